"""A fit's linear predictor on a frame, as the sum of two small tables.

One table has a row for each area, and the other a row for each demographic profile. A term that
mixes the two sides refines one of them: state by race makes the second table state by profile,
and income by race makes the first area by race. Cells by draws is never formed.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress

import numpy as np
import polars as pl
from scipy import sparse

from mrp_warehouse.inference.design import SIZE, Block, assemble_matrix
from mrp_warehouse.inference.fit_result import Fit
from mrp_warehouse.inference.grouping import Grouper, find_representative_rows
from mrp_warehouse.poststratification.frame import ROW, Frame


@dataclass(frozen=True)
class LogitTable:
    """One side's part of a linear predictor, for each combination of variables in `rows`."""

    rows: pl.DataFrame
    matrix: sparse.csr_array
    effects: list[np.ndarray]
    """The draws of the matrix's columns, in blocks. Concatenating them would copy the fit."""
    is_linear: bool

    def compute_logits(self, draws: slice) -> np.ndarray:
        """Return the logits, as rows by `draws`."""
        return self.matrix @ np.vstack([block[:, draws] for block in self.effects])


def build_linear_predictors(
    fits: Sequence[Fit], frame: Frame, at: Sequence[Mapping[str, str]], shifted_by: Collection[str]
) -> tuple[list[list[LogitTable]], np.ndarray]:
    """Return the logit tables, by side and fit, and row indices, by side, fit and cell.

    Side 0 is by area and side 1 by profile. A row index counts through all of a side's tables.

    Args:
        fits: The stages.
        frame: The cells to predict.
        at: For each fit, the levels of variables that the frame lacks. Others are averaged over.
        shifted_by: Further variables that the tables must distinguish, for shifts.
    """
    tables: list[list[LogitTable]] = [[], []]
    row_indices = np.empty((2, len(fits), frame.counts.nnz), dtype=np.int32)
    cross_variables = lru_cache(2)(frame.cross_variables)
    for stage, (fit, held_levels) in enumerate(zip(fits, at, strict=True)):
        sides = [_select_side(frame, block.variables) for block in fit.design.blocks]
        for side in (0, 1):
            blocks = list(compress(fit.design.blocks, np.equal(sides, side)))
            names = {name for block in blocks for name in block.variables}
            names |= {name for name in shifted_by if _select_side(frame, [name]) == side}
            if side == 0:
                names |= set(frame.areas.columns)
            combinations, row_of_cell = cross_variables(frozenset(names))
            offset = sum(table.rows.height for table in tables[side])
            np.add(row_of_cell, offset, out=row_indices[side, stage])
            tables[side].append(_build_logit_table(fit, combinations, blocks, held_levels))
    return tables, row_indices


def _select_side(frame: Frame, variables: Collection[str]) -> int:
    """Return the table that `variables` add fewer rows to: 0 by area, or 1 by profile."""
    area_classes, profile_classes = (codes.max() + 1 for codes in frame.encode_classes(variables))
    area_rows, profile_rows = frame.counts.shape
    return int(profile_classes > 1 and area_rows * profile_classes > area_classes * profile_rows)


def build_reference_levels(
    block: Block, present: Collection[str], at: Mapping[str, str]
) -> pl.DataFrame:
    """Return the values of a block's variables that are not `present`, with shares in SIZE.

    A variable in `at` is held at that level. Other levels are weighted by effective size, so that a
    small survey does not outweigh a large one.
    """
    held_levels = {name: at[name] for name in block.variables if name in at}
    averaged = [name for name in block.factors if name not in [*present, *held_levels]]
    if not averaged:
        return pl.DataFrame({SIZE: 1.0, **held_levels})
    levels = block.get_surveyed_levels()
    for name in held_levels.keys() & set(block.factors):
        is_held = levels[name] == held_levels[name]
        levels = levels.filter(is_held) if is_held.any() else levels
    levels = levels.group_by(averaged, maintain_order=True).agg(pl.sum(SIZE))
    constants = (pl.lit(level).alias(name) for name, level in held_levels.items())
    return levels.with_columns(*constants, pl.col(SIZE) / pl.sum(SIZE))


def _build_logit_table(
    fit: Fit, rows: pl.DataFrame, blocks: list[Block], at: Mapping[str, str]
) -> LogitTable:
    grouper = Grouper(rows)
    matrices = [sparse.csr_array((rows.height, 0))]
    effects = [np.zeros((0, fit.draw_count), dtype=np.float32)]
    for block in blocks:
        matrix, draws = _average_term_columns(fit, block, grouper, at)
        matrices.append(matrix)
        effects += draws
    matrix = sparse.hstack(matrices, format="csr", dtype=np.float32)
    return LogitTable(rows, matrix, effects, fit.design.link == "identity")


def _average_term_columns(
    fit: Fit, block: Block, grouper: Grouper, at: Mapping[str, str]
) -> tuple[sparse.csr_array, list[np.ndarray]]:
    """Return a block's columns and their draws, averaged over the variables that rows lack."""
    rows = grouper.table
    reference_levels = build_reference_levels(block, rows.columns, at)
    if reference_levels.width == 1:
        return get_term_columns(fit, block, grouper)
    # Rows with the same levels share one average, however many reference levels there are.
    codes = grouper.get_codes([name for name in block.factors if name in rows.columns])
    combinations = rows[find_representative_rows(codes)].with_columns(
        pl.int_range(pl.len()).alias(ROW)
    )
    crossed = combinations.join(reference_levels, how="cross", maintain_order="left_right")
    frame_covariates = [
        covariate for covariate in block.covariates if covariate.variable in rows.columns
    ]
    other_covariates = [
        covariate for covariate in block.covariates if covariate not in frame_covariates
    ]
    matrix, draws = get_term_columns(
        fit, block.model_copy(update={"covariates": other_covariates}), Grouper(crossed)
    )
    positions = (crossed[ROW].to_numpy(), np.arange(crossed.height))
    weights = sparse.csr_array((crossed[SIZE].to_numpy(), positions))
    mean_matrix = (weights @ matrix).astype(np.float32)
    values = block.model_copy(update={"covariates": frame_covariates}).multiply_covariates(rows)
    combination_matrix = assemble_matrix([(codes, values)], 1, (rows.height, combinations.height))
    return combination_matrix, [mean_matrix @ np.vstack(draws)]


def get_term_columns(
    fit: Fit, block: Block, grouper: Grouper
) -> tuple[sparse.csr_array, list[np.ndarray]]:
    """Return a term's matrix, and the draws of its fitted levels and of its unseen levels."""
    entries, unseen = block.build_entries(grouper)
    shape = grouper.table.height, len(block.levels) + len(unseen)
    matrix = assemble_matrix(entries, block.entries_per_row, shape)
    return matrix, [
        fit.effects[fit.design.get_column_slice(block.name)],
        fit.draw_unseen_effects(block, unseen),
    ]
