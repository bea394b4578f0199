"""The input and output types of the inference engines."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import BaseModel
from scipy import sparse

from mrp_warehouse.errors import InputError
from mrp_warehouse.inference.design import Design
from mrp_warehouse.inference.likelihoods import Gaussian, Likelihood
from mrp_warehouse.inference.survey_data import AreaMembership

RESIDUAL_PRIOR = 1.0


@dataclass(frozen=True)
class Problem:
    """A likelihood for `matrix @ effects`, under the design's priors."""

    design: Design
    matrix: sparse.csr_array
    likelihood: Likelihood

    @property
    def has_residual(self) -> bool:
        return isinstance(self.likelihood, Gaussian)

    @cached_property
    def scale_of_column(self) -> np.ndarray:
        """The index of each column's learned scale, or -1 for none."""
        index_by_name = {name: index for index, name in enumerate(self.design.scales)}
        return self.design.repeat_per_column(
            [index_by_name.get(block.scale or "", -1) for block in self.design.blocks]
        )

    @cached_property
    def scale_priors(self) -> np.ndarray:
        """The sd of each scale's half-normal prior, with any residual sd last."""
        priors = list(self.design.scales.values())
        if self.has_residual:
            priors.append(RESIDUAL_PRIOR)
        return np.array(priors)

    @cached_property
    def prior_means(self) -> np.ndarray:
        return self.design.repeat_per_column([block.prior_mean for block in self.design.blocks])

    @cached_property
    def prior_sds(self) -> np.ndarray:
        return self.design.repeat_per_column([block.prior_sd for block in self.design.blocks])


class Diagnostics(BaseModel):
    """How a fit's draws were made, and their accuracy and convergence statistics."""

    engine: str
    """The engine whose draws these are."""
    method: str
    """`approximation`, `refined` or `nuts`."""
    approximation_error: float | None = None
    scale_ess: float | None = None
    max_r_hat: float | None = None
    min_ess: float | None = None
    divergences: int | None = None
    chains: int = 1
    note: str | None = None
    effective_respondents: float | None = None
    """Kish's effective size of the stabilised weights."""
    withheld_respondents: int = 0
    """The number of respondents whose answers disclosure control withheld from the fit."""


@dataclass(frozen=True)
class Posterior:
    """An engine's draws and diagnostics."""

    effects: np.ndarray
    """Columns of the model matrix by draws."""
    scales: np.ndarray
    """The learned scales, then any residual sd, by draws."""
    diagnostics: Diagnostics


@dataclass(frozen=True)
class Cells:
    """The distinct rows of the model matrix, which are the same for any answers of the survey."""

    design: Design
    matrix: sparse.csr_array
    cell_of_row: np.ndarray

    @classmethod
    def from_membership(
        cls,
        design: Design,
        members: AreaMembership,
        excluded_from_term: Mapping[str, np.ndarray] | None = None,
    ) -> "Cells":
        """Build each cell's row as the mean of its areas' rows, weighted by their shares."""
        matrix = design.build_matrix(members.grouper, excluded_from_term)
        is_split = len(members.cell) > members.cell[-1] + 1
        return cls(design, members.averaging @ matrix if is_split else matrix, members.cell_of_row)

    def build_problem(self, answers: Likelihood) -> Problem:
        """Return the problem for per-row `answers`. Levels with no answers keep their prior."""
        summed = answers.sum_by_cell(self.cell_of_row)
        answered = np.flatnonzero(summed.trials > 0)
        if not len(answered):
            raise InputError("There are no respondents to fit.")
        if len(answered) == self.matrix.shape[0]:
            return Problem(self.design, self.matrix, summed)
        return Problem(self.design, self.matrix[answered], summed.select_rows(answered))
