"""Convergence diagnostics for Markov chains: ArviZ's rank-normalised R-hat and bulk ESS."""

import warnings
from typing import Any

import numpy as np

MAX_R_HAT = 1.05
MIN_ESS = 100
MAX_CHECKED_EFFECTS = 300


def import_arviz() -> Any:
    """Import and return ArviZ, with its FutureWarning suppressed."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        import arviz
    return arviz


def compute_mixing_diagnostics(
    effects: np.ndarray, log_scales: np.ndarray, chain_count: int
) -> tuple[float, float]:
    """Return the largest R-hat and the smallest ESS.

    Both arrays have a row per parameter, with the chains concatenated in it. Every scale is
    checked, and the `MAX_CHECKED_EFFECTS` effects whose chains agree least.
    """
    # ArviZ's functions on arrays, without its plots, which are slower to import than a small fit.
    from arviz_stats.base import array_stats

    by_chain = effects.reshape(len(effects), chain_count, -1)
    half = by_chain.shape[2] // 2
    means = np.hstack([by_chain[:, :, :half].mean(axis=2), by_chain[:, :, half:].mean(axis=2)])
    worst = np.argsort(means.std(axis=1) / (effects.std(axis=1) + 1e-30))[-MAX_CHECKED_EFFECTS:]
    checked = np.vstack([effects[worst], log_scales]).reshape(-1, *by_chain.shape[1:])
    return float(array_stats.rhat(checked).max()), float(array_stats.ess(checked).min())


def has_mixed(r_hat: float, ess: float) -> bool:
    """Return whether `r_hat` and `ess` are both within their limits."""
    return r_hat <= MAX_R_HAT and ess >= MIN_ESS


def thin_draws(chains: np.ndarray, draw_count: int) -> np.ndarray:
    """Return `draw_count` evenly spaced columns of `chains`."""
    return chains[:, np.linspace(0, chains.shape[1] - 1, draw_count).round().astype(int)]
