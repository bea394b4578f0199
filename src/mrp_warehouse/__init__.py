"""Multilevel regression and poststratification. docs/python.md describes the names below."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mrp_warehouse.errors import FitError, InputError, MrpError

if TYPE_CHECKING:
    from mrp_warehouse.api import Fit, SplitFrame, fit, poststratify, split_frame, study_fit

__all__ = [
    "Fit",
    "FitError",
    "InputError",
    "MrpError",
    "SplitFrame",
    "fit",
    "poststratify",
    "split_frame",
    "study_fit",
]


def __getattr__(name: str) -> Any:
    # NumPy and numba take a second to import, which the command line should not pay.
    if name in __all__:
        return getattr(import_module("mrp_warehouse.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
