"""Hold the scales of many-level terms at their posterior mode, in very large models.

Integrating over them needs hundreds of sparse factorisations, which takes minutes when several
terms cross the areas. With them held, the sparse part is factorised once. Their many levels also
determine them better than the other scales, which are still integrated over.
"""

from dataclasses import replace

import numpy as np

from mrp_warehouse.inference.engines.fast.approximation import Approximation
from mrp_warehouse.inference.engines.fast.engine import sample_fast
from mrp_warehouse.inference.engines.fast.precision import MAX_DENSE_LEVELS
from mrp_warehouse.inference.problem import Posterior, Problem
from mrp_warehouse.inference.settings import Settings


def sample_with_held_scales(pilot: Approximation, settings: Settings) -> Posterior:
    """Sample the problem of `pilot`. Each held scale has the mode of `pilot` in every draw."""
    problem = pilot.surrogate.problem
    design = problem.design
    names = {block.scale for block in design.blocks if len(block.levels) > MAX_DENSE_LEVELS}
    modes = zip(design.scales, np.exp(pilot.log_scales).tolist(), strict=False)
    held = {name: mode for name, mode in modes if name in names}
    reduced = _hold_scales(problem, held)
    posterior = sample_fast(reduced, settings, pilot)
    draws_by_scale = dict(zip(reduced.design.scales, posterior.scales, strict=False))
    draws_by_scale |= {
        name: np.full(posterior.effects.shape[1], mode) for name, mode in held.items()
    }
    residual = posterior.scales[len(reduced.design.scales) :]
    return replace(
        posterior, scales=np.vstack([*(draws_by_scale[name] for name in design.scales), residual])
    )


def _hold_scales(problem: Problem, held: dict[str, float]) -> Problem:
    blocks = [
        block.model_copy(
            update={"pool": None, "has_fixed_scale": True, "prior_sd": held[block.scale]}
        )
        if block.scale in held
        else block
        for block in problem.design.blocks
    ]
    return replace(problem, design=problem.design.model_copy(update={"blocks": blocks}))
