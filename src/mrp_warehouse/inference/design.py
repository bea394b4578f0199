"""Build a sparse model matrix from a formula and a table, for both engines and for prediction.

A plain term is a product of standardised numbers times an indicator of a combination of levels,
with independent effects. A slope on a category, `(sex | state)`, is one deviation per sex and state
with a common scale, which no choice of reference level can change. Other terms have a `Structure`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from pydantic import BaseModel
from scipy import sparse

from mrp_warehouse.formula.parser import INTERCEPT
from mrp_warehouse.inference.covariates import Covariate
from mrp_warehouse.inference.grouping import Grouper, Level
from mrp_warehouse.inference.settings import Priors
from mrp_warehouse.inference.structured_priors import SPLINE_DEGREE, Structure
from mrp_warehouse.inference.survey_data import NEAR_PREFIX

SIZE, RESPONDENTS = "`size", "`respondents"
# An offset is a coefficient whose prior has mean 1 and this sd.
OFFSET_SD = 1e-4
Entry = tuple[np.ndarray, np.ndarray]
"""A column and a value for each row."""


class Block(BaseModel):
    """One term's columns of the model matrix: one for each of its levels."""

    name: str
    is_grouped: bool
    covariates: list[Covariate]
    factors: list[str]
    references: dict[str, str]
    """For a fixed effect, the level of each contrasted factor that has no column."""
    levels: list[Level]
    prior_mean: float
    prior_sd: float
    """The prior sd of the coefficients or, if they have a learned scale, of that scale."""
    pool: str | None = None
    """The name of the learned scale that it shares with other terms."""
    pool_size: int = 1
    has_fixed_scale: bool = False
    """Whether `prior_sd` is a group term's scale itself."""
    is_offset: bool = False
    structure: Structure | None = None
    prior_widening: float = 1.0
    """Multiplies the default prior sd: with an uncentred covariate, an intercept can be large."""
    reference_levels: list[Level] = []
    """The surveyed levels that have no column."""
    sizes: list[float] = []
    """The effective sample size of each of `levels`, and then of `reference_levels`."""
    respondents: list[float] = []
    """In the same order. Fits saved by the first release have neither."""

    @property
    def variables(self) -> list[str]:
        names = self.factors + [covariate.variable for covariate in self.covariates]
        return list(dict.fromkeys(names))

    def is_reference(self, level: Level) -> bool:
        """Return whether `level` contains the reference level of a factor, and so has no column."""
        return bool(self.references) and any(
            self.references.get(factor) == value
            for factor, value in zip(self.factors, level, strict=True)
        )

    def apply_priors(self, priors: Priors) -> "Block":
        """Return a copy whose `prior_mean` and `prior_sd` are set from `priors`."""
        if self.is_offset:
            return self.model_copy(update={"prior_mean": 1.0, "prior_sd": OFFSET_SD})
        default = priors.scales if self.scale else priors.coefficients * self.prior_widening
        # The terms of a pool are expected to add up to half as much as one group term.
        if self.pool:
            default /= 2 * self.pool_size**0.5
        term_prior = priors.terms.get(self.name)
        mean, sd = (term_prior.mean, term_prior.sd) if term_prior else (0.0, default)
        return self.model_copy(update={"prior_mean": mean, "prior_sd": sd})

    @property
    def scale(self) -> str | None:
        """The name of the learned scale of its effects."""
        return self.pool or (self.name if self.is_grouped and not self.has_fixed_scale else None)

    def get_surveyed_levels(self) -> pl.DataFrame:
        """Return a row for each surveyed level, with the factors, SIZE and RESPONDENTS."""
        levels = self.levels + self.reference_levels
        if not self.sizes and len(self.references) == len(self.factors):
            levels = [*levels, tuple(self.references[name] for name in self.factors)]
        counts = {SIZE: self.sizes, RESPONDENTS: self.respondents}
        return pl.DataFrame(
            {name: [level[i] for level in levels] for i, name in enumerate(self.factors)}
            | {name: values or [1.0] * len(levels) for name, values in counts.items()}
        )

    def get_column_indices(self, grouper: Grouper) -> tuple[np.ndarray, list[Level]]:
        """Return each row's column index (-1 for none), and the levels that were not fitted.

        Unseen levels are numbered after the fitted ones.
        """
        near_columns = [
            NEAR_PREFIX + name
            for name in self.factors
            if NEAR_PREFIX + name in grouper.table.columns
        ]
        is_spatial = self.structure and self.structure.kind == "spatial"
        codes, levels = grouper.get_codes_and_levels(
            near_columns if near_columns and is_spatial else self.factors
        )
        column_of = {level: column for column, level in enumerate(self.levels)}
        unseen = [
            level for level in levels if level not in column_of and not self.is_reference(level)
        ]
        column_of.update((level, len(self.levels) + i) for i, level in enumerate(unseen))
        return np.array([column_of.get(level, -1) for level in levels] + [-1])[codes], unseen

    def build_entries(self, grouper: Grouper) -> tuple[list[Entry], list[Level]]:
        """Return each row's entries in this term's matrix, and the levels that were not fitted."""
        values = self.multiply_covariates(grouper.table)
        if self.structure and self.structure.knots:
            return self.structure.evaluate_basis(values), []
        columns, unseen = self.get_column_indices(grouper)
        return [(columns, values)], unseen

    @property
    def entries_per_row(self) -> int:
        """The number of matrix entries in each row."""
        return SPLINE_DEGREE + 1 if self.structure and self.structure.knots else 1

    def build_prior_root(self) -> sparse.csr_array:
        """Return the root D of the prior precision: D @ effects is independent under the prior."""
        size = len(self.levels)
        return (
            self.structure.build_prior_root(size)
            if self.structure
            else sparse.eye_array(size, format="csr")
        )

    def multiply_covariates(self, table: pl.DataFrame) -> np.ndarray:
        """Return the product of the standardised covariates for each row of `table`."""
        values = np.ones(table.height)
        for covariate in self.covariates:
            values *= covariate.standardise_column(table)
        return values


class Design(BaseModel):
    """The columns of a model matrix and their priors, as one block per term."""

    formula: str
    blocks: list[Block]
    link: Literal["logit", "identity"] = "logit"
    bounds: tuple[float | None, float | None] = (None, None)
    """The lowest and highest value that a numeric answer can take."""
    extrapolate: list[str] = []
    """Variables whose values a frame may hold although no respondent is near them."""

    @cached_property
    def offsets(self) -> np.ndarray:
        """The first column of each block, followed by the total number of columns."""
        return np.cumsum([0] + [len(block.levels) for block in self.blocks])

    @property
    def has_intercept(self) -> bool:
        return any(block.name == INTERCEPT for block in self.blocks)

    @property
    def grouped_blocks(self) -> list[Block]:
        return [block for block in self.blocks if block.is_grouped]

    @property
    def walk_variables(self) -> list[str]:
        """The variables that have an effect at any level, surveyed or not."""
        return [
            block.factors[0]
            for block in self.blocks
            if block.structure and block.structure.kind == "rw"
        ]

    @property
    def scales(self) -> dict[str, float]:
        """The learned scales, those of group terms first, with the sd of each one's prior."""
        return {
            block.scale: block.prior_sd
            for block in self.grouped_blocks + self.blocks
            if block.scale
        }

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(name for block in self.blocks for name in block.variables))

    @property
    def covariates(self) -> list[Covariate]:
        return list(
            {
                covariate.predictor: covariate
                for block in self.blocks
                for covariate in block.covariates
            }.values()
        )

    def repeat_per_column(self, values: Sequence[object] | np.ndarray) -> np.ndarray:
        """Repeat one value for each block over that block's columns."""
        return np.repeat(np.asarray(values), np.diff(self.offsets))

    def get_column_slice(self, name: str) -> slice:
        """Return the model matrix columns of the term `name`."""
        index = [block.name for block in self.blocks].index(name)
        return slice(self.offsets[index], self.offsets[index + 1])

    def count_respondents_by_level(self, variable: str) -> dict[str, float]:
        """Return the respondent count of each level of `variable`; empty if it is only numeric."""
        blocks = [block for block in self.blocks if variable in block.factors]
        if not blocks:
            return {}
        levels = min(blocks, key=lambda block: len(block.factors)).get_surveyed_levels()
        return dict(sorted(levels.group_by(variable).agg(pl.sum(RESPONDENTS)).rows()))

    def build_matrix(
        self, grouper: Grouper, excluded_from_term: Mapping[str, np.ndarray] | None = None
    ) -> sparse.csr_array:
        """Return the model matrix for the table of `grouper`, whose levels must all be fitted.

        Args:
            excluded_from_term: By term name, a mask of the rows that get no entry for that term.
        """

        def iter_entries() -> Iterator[Entry]:
            for block, start in zip(self.blocks, self.offsets, strict=False):
                is_excluded = (excluded_from_term or {}).get(block.name, False)
                block_entries, unseen = block.build_entries(grouper)
                assert not unseen, "SciPy would write past the matrix's end"
                for columns, values in block_entries:
                    yield np.where(is_excluded | (columns < 0), -1, columns + start), values

        width = sum(block.entries_per_row for block in self.blocks)
        return assemble_matrix(iter_entries(), width, (grouper.table.height, self.offsets[-1]))

    def build_prior_root(self) -> tuple[sparse.csr_array, np.ndarray]:
        """Return the block diagonal prior root, and for each of its rows a column of that block."""
        if not any(block.structure for block in self.blocks):
            return sparse.eye_array(self.offsets[-1], format="csr"), np.arange(self.offsets[-1])
        root = sparse.block_diag([block.build_prior_root() for block in self.blocks], format="csr")
        return root, root.indices[root.indptr[:-1]]


def assemble_matrix(
    entries: Iterable[Entry], width: int, shape: tuple[int, int]
) -> sparse.csr_array:
    """Return a CSR matrix from `width` entries per row, omitting those whose column is -1."""
    columns: np.ndarray = np.empty((width, shape[0]), dtype=np.int32)
    values: np.ndarray = np.empty((width, shape[0]))
    for index, (entry_columns, entry_values) in enumerate(entries):
        np.maximum(entry_columns, 0, out=columns[index])
        np.multiply(entry_values, entry_columns >= 0, out=values[index])
    values = values.T.ravel()
    columns = columns.T.ravel()
    starts = np.arange(shape[0] + 1, dtype=np.int32) * width
    matrix = sparse.csr_array((values, columns, starts), shape)
    matrix.eliminate_zeros()
    return matrix
