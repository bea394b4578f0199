"""Compile numerical kernels with numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit


def compile_kernel(fastmath: set[str]) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that compiles a function with the LLVM flags `fastmath`, and caches it."""

    def decorate(function: Callable[..., Any]) -> Any:
        kernel = njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
        # numba raises if neither the package directory nor the user's cache is writable.
        with suppress(RuntimeError):
            kernel.enable_caching()
        return kernel

    return decorate
