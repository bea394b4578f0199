"""Let a random walk jump where the data show a sudden change.

Normal steps with one scale spread a jump over its neighbours, and add noise to all other steps.
So a step that is clearly an outlier gets a much wider prior: a point estimate of heavy tails.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mrp_warehouse.inference.design import Block
from mrp_warehouse.inference.engines.fast.approximation import Approximation, fit_approximation
from mrp_warehouse.inference.engines.fast.precision import CholeskyFactor
from mrp_warehouse.inference.problem import Problem

JUMP_VARIANCE_RATIO = 400
MAX_JUMPS = 8
MAX_TRIALS_PER_JUMP = 3
MAX_SCREENED_STEPS = 100
PILOT_TOLERANCE_FACTOR = 3
# A jump inflates its walk's scale and so masks itself. The scan caps the scales at this value.
MAX_SCAN_SCALE = 0.03
# How far a squared z must exceed the expected maximum over a term's steps without a jump.
MIN_EXCESS_SQUARED_Z = 5.0
# A missed jump gives a false interval, while a spurious one mostly gives a wider one.
MIN_POSTERIOR_ODDS = 0.2
# An adjacent step whose squared z is this close to a jump's may be its true position.
MAX_SQUARED_Z_DEFICIT = 5.0


@dataclass(frozen=True)
class Jump:
    """A candidate jump in the walk of one block."""

    block_index: int
    signs: dict[int, int]
    """By link index: 1 for each step that may hold the jump, and -1 for one that reverses it."""
    excess: float
    """Its squared z in the scan, less the term's threshold."""


def allow_jumps(approximation: Approximation) -> Approximation:
    """Return the approximation of a problem with a wide prior on each step that is a clear jump."""
    widened: set[tuple[int, int]] = set()
    for _ in range(MAX_JUMPS):
        jumps = sorted(_scan_walks(approximation, widened), key=lambda jump: -jump.excess)
        for jump in jumps[:MAX_TRIALS_PER_JUMP]:
            problem = _widen_steps(approximation.surrogate.problem, jump)
            trial = fit_approximation(problem, PILOT_TOLERANCE_FACTOR, approximation)
            if _is_confirmed(approximation, trial, jump):
                break
        else:
            break
        approximation = trial
        widened |= {(jump.block_index, link_index) for link_index in jump.signs}
    return approximation


def _scan_walks(approximation: Approximation, widened: set[tuple[int, int]]) -> Iterator[Jump]:
    """Yield each term's best candidate, by score tests of the steps that aren't `widened` yet."""
    design = approximation.surrogate.problem.design
    walks = {index: block for index, block in enumerate(design.blocks) if is_walk(block)}
    if not walks:
        return
    scale_names = list(design.scales)
    log_scales = approximation.log_scales.copy()
    for block in walks.values():
        index = scale_names.index(str(block.scale))
        log_scales[index] = min(log_scales[index], np.log(MAX_SCAN_SCALE))
    factor = approximation.surrogate.factorize(log_scales)
    means = factor.compute_mean()
    for block_index, block in walks.items():
        endpoints, precisions = _get_links(approximation, block_index)
        precisions = precisions * np.exp(-2 * log_scales[scale_names.index(str(block.scale))])
        scores = precisions * (means[endpoints[1]] - means[endpoints[0]])
        # A spike is a step and its reversal, so it shows in the differences of the scores.
        largest = (
            np.argsort(-abs(values))[:MAX_SCREENED_STEPS] for values in (scores, np.diff(scores))
        )
        nearby = np.concatenate([*largest])[:, None] + [-1, 0, 1]
        candidates = np.unique(nearby.clip(0, len(scores) - 1))
        links = np.array([i for i in candidates if (block_index, i) not in widened], dtype=int)
        if not len(links):
            continue
        whitened = _whiten_steps(factor, endpoints[:, links]) * precisions[links]
        covariance = np.diag(precisions[links]) - whitened.T @ whitened
        is_adjacent = endpoints[1, links[:-1]] == endpoints[0, links[1:]]
        signs, squared_z = _select_steps(scores[links], covariance, is_adjacent)
        excess = squared_z - _get_threshold(block)
        if excess > 0:
            yield Jump(block_index, {int(links[i]): sign for i, sign in signs.items()}, excess)


def _select_steps(
    scores: np.ndarray, covariance: np.ndarray, is_adjacent: np.ndarray
) -> tuple[dict[int, int], float]:
    """Return the signs and the squared z of the strongest shift or spike."""
    variances = np.maximum(covariance.diagonal(), 1e-6)
    shifts = scores**2 / variances
    spike_variances = variances[:-1] + variances[1:] - 2 * covariance.diagonal(1)
    spikes = is_adjacent * np.diff(scores) ** 2 / np.maximum(spike_variances, 1e-6)
    if spikes.max(initial=0) > shifts.max():
        first = int(spikes.argmax())
        return {first: 1, first + 1: -1}, float(spikes[first])
    best = int(shifts.argmax())
    signs = {best: 1}
    for other in (best - 1, best + 1):
        is_neighbour = 0 <= other < len(shifts) and is_adjacent[min(best, other)]
        if is_neighbour and shifts[other] > shifts[best] - MAX_SQUARED_Z_DEFICIT:
            signs[other] = 1
    return signs, float(shifts[best])


def _is_confirmed(current: Approximation, trial: Approximation, jump: Jump) -> bool:
    """Return whether `trial` is plausible beside `current`, each at the mode of its scales.

    A priori, a term is as likely to have one jump as none, and any step may be that jump.
    """
    baseline = current.surrogate
    problem = trial.surrogate.problem
    # Log densities are comparable only under one Gaussian approximation of the likelihood.
    widened = type(baseline)(
        problem, trial.surrogate.sparsity, baseline.weight, baseline.linear_term
    )
    log_ratio = widened.compute_log_density(trial.log_scales) - baseline.compute_log_density(
        current.log_scales
    )
    log_ratio -= len(jump.signs) * np.log(JUMP_VARIANCE_RATIO) / 2
    step_count = len(problem.design.blocks[jump.block_index].levels)
    return bool(log_ratio > np.log(MIN_POSTERIOR_ODDS * step_count))


def _get_threshold(block: Block) -> float:
    return float(2 * np.log(len(block.levels)) + MIN_EXCESS_SQUARED_Z)


def _get_links(approximation: Approximation, block_index: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each step's two effects, in the engine's order, and its precision at scale 1."""
    surrogate = approximation.surrogate
    design = surrogate.problem.design
    structure = design.blocks[block_index].structure
    assert structure is not None
    links = np.array(structure.links).T
    columns = design.offsets[block_index] + links[:2].astype(int)
    return np.argsort(surrogate.sparsity.order)[columns], links[2]


def _whiten_steps(factor: CholeskyFactor, endpoints: np.ndarray) -> np.ndarray:
    """Return W, such that W'W is the posterior covariance of the steps between `ends`."""
    differences = np.zeros((len(factor.whitened_mean), endpoints.shape[1]))
    differences[endpoints, np.arange(endpoints.shape[1])] = [[-1], [1]]
    return factor.solve_lower(differences)


def is_walk(block: Block) -> bool:
    """Return whether `block` is a random walk with a learned scale."""
    return bool(block.structure and block.structure.kind == "rw" and block.scale)


def _widen_steps(problem: Problem, jump: Jump) -> Problem:
    blocks = list(problem.design.blocks)
    block = blocks[jump.block_index]
    assert block.structure is not None
    links = [
        (start, end, precision / JUMP_VARIANCE_RATIO if index in jump.signs else precision)
        for index, (start, end, precision) in enumerate(block.structure.links)
    ]
    structure = block.structure.model_copy(update={"links": links})
    blocks[jump.block_index] = block.model_copy(update={"structure": structure})
    return replace(problem, design=problem.design.model_copy(update={"blocks": blocks}))
