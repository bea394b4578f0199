"""A fitted model: its design and posterior draws, which can be summarised, saved and loaded."""

import hashlib
import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pydantic import BaseModel

from mrp_warehouse.errors import InputError, format_suggestion, format_values
from mrp_warehouse.formula.model_formula import RESIDUAL
from mrp_warehouse.inference.convergence import import_arviz
from mrp_warehouse.inference.design import Block, Design
from mrp_warehouse.inference.grouping import Level
from mrp_warehouse.inference.item_response import Item
from mrp_warehouse.inference.problem import Diagnostics
from mrp_warehouse.utils.files import write_atomically
from mrp_warehouse.utils.summaries import summarise

FORMAT_VERSION = 1
SCALE_LEVEL = "(scale)"


class _Header(BaseModel):
    format_version: int
    design: Design
    diagnostics: Diagnostics
    seed: int
    seconds: float
    items: list[Item] = []
    weight: float = 1.0


@dataclass(frozen=True)
class Overlap:
    """The population that a new area shares with one fitted area, as a share of each."""

    fitted_level: str
    share_of_new: float
    share_of_fitted: float


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A fitted model: its design, posterior draws and diagnostics."""

    design: Design
    effects: np.ndarray
    """Columns of the model matrix by draws, in logits or in the answers' own units."""
    scales: np.ndarray
    """The learned scales, then any residual sd, by draws."""
    diagnostics: Diagnostics
    seed: int
    seconds: float = 0.0
    items: list[Item] = field(default_factory=list)
    """For a scale, its questions' parameters."""
    weight: float = 1.0
    """Its stacking weight among several formulas."""
    log_likelihood: np.ndarray | None = None
    """The survey's rows by draws, if they were asked for. They are never saved."""
    overlaps: Mapping[str, Mapping[str, Sequence[Overlap]]] = field(default_factory=dict)
    """By variable and by level, the fitted areas that a new area inherits from. Never saved."""

    def __repr__(self) -> str:
        return f"Fit({self.design.formula!r}, {self.draw_count} draws, {self.diagnostics.method})"

    @property
    def draw_count(self) -> int:
        return int(self.effects.shape[1])

    def coefficients(self) -> pl.DataFrame:
        """Return a summary row for each level of each term, and one for each learned scale.

        Slopes are per sd of their covariate, and in the `unit_` columns per unit.
        """
        names = [
            (block.name, _format_level(level))
            for block in self.design.blocks
            for level in block.levels
        ]
        names += [(name, SCALE_LEVEL) for name in self.design.scales]
        names += [(RESIDUAL, SCALE_LEVEL)] * (len(self.scales) - len(self.design.scales))
        kinds = ["group" if block.is_grouped else "fixed" for block in self.design.blocks]
        units = [
            np.prod([covariate.spread for covariate in block.covariates])
            if block.covariates and block.entries_per_row == 1
            else np.nan
            for block in self.design.blocks
        ]
        unit = pl.Series(
            np.append(self.design.repeat_per_column(units), [np.nan] * len(self.scales)),
            nan_to_null=True,
        )
        return (
            pl.DataFrame(names, schema=["term", "level"], orient="row")
            .with_columns(
                kind=np.append(self.design.repeat_per_column(kinds), ["scale"] * len(self.scales))
            )
            .hstack(pl.concat([summarise(self.effects), summarise(self.scales)]))
            .with_columns(
                (pl.col("estimate", "sd", "lower_90", "upper_90") / unit).name.prefix("unit_")
            )
        )

    def draws(self, term: str) -> pl.DataFrame:
        """Return the draws of `term`: a column for each level, and one for any learned scale."""
        blocks = {block.name: block for block in self.design.blocks}
        if term not in blocks:
            raise InputError(
                f"The terms are {format_values(blocks)}.{format_suggestion(term, blocks)}"
            )
        effects = self.effects[self.design.get_column_slice(term)]
        names = [_format_level(level) or term for level in blocks[term].levels]
        columns = dict(zip(names, effects, strict=True))
        if blocks[term].scale:
            columns[SCALE_LEVEL] = self.get_scale_draws(blocks[term])
        return pl.DataFrame(columns)

    def get_scale_draws(self, block: Block) -> np.ndarray:
        """Return the draws of the learned scale of `block`."""
        return self.scales[[*self.design.scales].index(str(block.scale))]

    def draw_from_prior(self, block: Block, levels: list[Level]) -> np.ndarray:
        """Return prior draws of the effects, `levels` by draws, for levels with no usable data.

        A level gets the same draws in every call.
        """
        effects = np.empty((len(levels), self.draw_count), dtype=np.float32)
        for row, level in zip(effects, levels, strict=True):
            digest = hashlib.sha256(json.dumps([self.seed, block.name, level]).encode()).digest()
            np.random.default_rng(int.from_bytes(digest[:16])).standard_normal(
                dtype=np.float32, out=row
            )
        effects *= self.get_scale_draws(block) if block.scale else block.prior_sd
        effects += block.prior_mean
        if not (block.structure and levels):
            return effects
        fitted = self.effects[self.design.get_column_slice(block.name)]
        if block.structure.kind == "spatial":
            return effects + fitted.mean(axis=0)
        for walk in {level[1:] for level in levels}:
            fitted_rows = [i for i, level in enumerate(block.levels) if level[1:] == walk]
            new_rows = [i for i, level in enumerate(levels) if level[1:] == walk]
            effects[new_rows] = block.structure.interpolate_walk(
                [block.levels[i][0] for i in fitted_rows],
                fitted[fitted_rows],
                [levels[i][0] for i in new_rows],
                effects[new_rows],
            )
        return effects

    def draw_unseen_effects(self, block: Block, levels: list[Level]) -> np.ndarray:
        """Return the effects of levels that were not fitted, `levels` by draws.

        A new area has the weighted mean effect of the fitted areas that it overlaps, plus as much
        of a prior draw as those areas leave undetermined.
        """
        effects = self.draw_from_prior(block, levels)
        variable = next((name for name in block.factors if self.overlaps.get(name)), None)
        if variable is None or (block.structure and block.structure.kind == "rw"):
            return effects
        factor_index = block.factors.index(variable)
        fitted = self.effects[self.design.get_column_slice(block.name)]
        fitted_by_level = dict(zip(block.levels, fitted, strict=True))
        mean = fitted.mean(axis=0) if block.structure else 0.0
        for row, level in zip(effects, levels, strict=True):
            overlaps = self.overlaps[variable].get(level[factor_index], ())
            determined = sum(part.share_of_new * part.share_of_fitted for part in overlaps)
            row[:] = mean + np.sqrt(max(1 - determined, 0)) * (row - mean)
            for overlap in overlaps:
                source = (*level[:factor_index], overlap.fitted_level, *level[factor_index + 1 :])
                if source not in fitted_by_level:
                    fitted_by_level[source] = self.draw_from_prior(block, [source])[0]
                row += overlap.share_of_new * (fitted_by_level[source] - mean)
        return effects

    def redraw_effects(self, block: Block, indices: np.ndarray) -> np.ndarray:
        """Return new draws for the fitted levels at `indices`, as if they had no respondents."""
        if not block.structure:
            return self.draw_from_prior(block, [block.levels[index] for index in indices])
        rng = np.random.default_rng([self.seed, *block.name.encode()])
        fitted = self.effects[self.design.get_column_slice(block.name)]
        return block.structure.redraw_effects(fitted, indices, self.get_scale_draws(block), rng)

    def to_arviz(self) -> Any:
        """Return the posterior as an xarray Dataset, which ArviZ's functions accept.

        If the fit has a log likelihood, the result is InferenceData, for `loo` and `compare`.
        """
        import xarray

        chains = self.diagnostics.chains if self.draw_count % self.diagnostics.chains == 0 else 1
        dataset = xarray.Dataset(
            coords={"chain": np.arange(chains), "draw": np.arange(self.draw_count // chains)}
        )
        for block in self.design.blocks:
            draws = self.effects[self.design.get_column_slice(block.name)].astype(np.float64)
            by_chain = draws.T.reshape(chains, self.draw_count // chains, len(block.levels))
            if block.factors or block.structure:
                dimension = f"{block.name} level"
                dataset.coords[dimension] = [_format_level(level) for level in block.levels]
                dataset[block.name] = (("chain", "draw", dimension), by_chain)
            else:
                dataset[block.name] = (("chain", "draw"), by_chain[:, :, 0])
            if block.scale:
                scale = self.get_scale_draws(block).astype(np.float64).reshape(chains, -1)
                dataset[f"{block.scale} {SCALE_LEVEL}"] = (("chain", "draw"), scale)
        if self.log_likelihood is None:
            return dataset
        rows = self.log_likelihood.T.reshape(chains, self.draw_count // chains, -1)
        answers = xarray.Dataset(
            {"answer": (("chain", "draw", "row"), rows)}, dataset[["chain", "draw"]].coords
        )
        return import_arviz().InferenceData(posterior=dataset, log_likelihood=answers)

    def save(self, path: str | Path) -> None:
        """Write a NumPy archive of the draws and a JSON header. It holds no respondents."""
        header = _Header(
            format_version=FORMAT_VERSION,
            design=self.design,
            diagnostics=self.diagnostics,
            seed=self.seed,
            seconds=self.seconds,
            items=self.items,
            weight=self.weight,
        )
        encoded = np.frombuffer(header.model_dump_json().encode(), dtype=np.uint8)
        with write_atomically(Path(path)) as temporary, temporary.open("wb") as file:
            np.savez(file, header=encoded, effects=self.effects, scales=self.scales)

    @classmethod
    def load(cls, path: str | Path) -> "Fit":
        """Read a fit that `save` wrote. Raises InputError if `path` doesn't hold one."""
        try:
            with Path(path).open("rb") as file, np.load(file, allow_pickle=False) as archive:
                fields = json.loads(archive["header"].tobytes())
                if fields["format_version"] > FORMAT_VERSION:
                    raise ValueError("a later release wrote it; upgrade mrp-warehouse")
                header = _Header.model_validate(fields)
                effects, scales = archive["effects"], archive["scales"]
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} can't be read as a saved fit: {error}") from error
        return cls(
            header.design,
            effects,
            scales,
            header.diagnostics,
            header.seed,
            header.seconds,
            header.items,
            header.weight,
        )


def _format_level(level: Level) -> str:
    return ":".join(level)
