"""Select the columns about areas that `formula: auto` uses, as groups or as numbers."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from mrp_warehouse.errors import format_values
from mrp_warehouse.estimation.area_means import AreaMeans
from mrp_warehouse.estimation.tables.areas import AreaTables
from mrp_warehouse.formula.parser import Predictor
from mrp_warehouse.inference.covariates import apply_transform, build_covariate
from mrp_warehouse.planning.plan import Candidates, FitPlan
from mrp_warehouse.poststratification.design_check import (
    MAX_UNSURVEYED_SHARE,
    ValidationIssue,
    check_covariate,
)

# Such a name only marks integers as a possible code. It never excludes a column by itself.
CODE_NAME = re.compile(
    r"(?i)(.*[ _.])?(\w*fips|geoid\d*|ids?|codes?|keys?|zip|zcta\d*|region|division)"
    r"|state|county|district"
)
MIN_SKEWNESS = 1.0
MAX_PERCENTAGE = 100
MIN_AREAS_PER_GROUP = 3
MAX_CODED_LEVELS = 12
# A filtered row index still has a value for at least this fraction of the integers up to its last.
MIN_INDEX_DENSITY = 0.5
MIN_MONOTONE_VALUES = 8
GAP_MESSAGE = "some areas have no number for it. Mend them, or give it a `fill`."


@dataclass(frozen=True)
class AreaColumns:
    """The area-level columns that are candidates for one fit's automatic formula."""

    fit: FitPlan
    candidates: Candidates
    areas: AreaTables
    respondents: np.ndarray
    """By area."""
    means: AreaMeans
    issues: list[ValidationIssue] = field(default_factory=list)
    """The columns that were left out, and why."""

    def select_groups(self) -> dict[str, int]:
        """Return one column for each partition into a few groups, with its surveyed level count."""
        level_counts = {}
        partitions = []
        candidates = self.candidates
        for name in [*candidates.groups, *candidates.columns]:
            column, *others = (
                self.areas.get_attribute(geography, name) for geography in candidates.geographies
            )
            is_declared = name in candidates.groups
            is_number = column.dtype.is_numeric() and not (is_declared or _is_coded(column))
            if is_number or any(attribute.has_nulls() for attribute in (column, *others)):
                continue
            codes = self.areas.get_groups(self.fit.geography, name)[0]
            partition = np.unique(codes, return_index=True)[1][codes].tolist()
            surveyed_count = len(np.unique(codes[self.respondents > 0]))
            has_few_levels = MIN_AREAS_PER_GROUP * (codes.max() + 1) <= len(codes)
            is_shared = all(set(other) <= set(column) for other in others)
            if surveyed_count < 2 or partition in partitions:
                continue
            if is_declared or (has_few_levels and is_shared and not self._is_leaked(column)):
                level_counts[name] = surveyed_count
                partitions.append(partition)
        return level_counts

    def select_numbers(self, groups: Collection[str]) -> Iterator[Predictor]:
        """Yield the covariates. A code that is one of `groups` has its term already."""
        for name in self.candidates.columns:
            if name in groups and CODE_NAME.fullmatch(name):
                continue
            column = self.areas.get_attribute(self.fit.geography, name)
            if not column.dtype.is_numeric() or self._is_identifier(column):
                continue
            form = self.select_form(name)
            if form is not None and self._is_leaked(column):
                form = (
                    "it follows the survey's own means by area more closely than sampling error "
                    "allows, so it was computed from these answers."
                )
            if isinstance(form, Predictor):
                yield form
                continue
            gap_error = self._check_gaps(column) if form == GAP_MESSAGE else None
            if gap_error:
                self.issues.append(gap_error)
            elif form:
                text = f"`formula: auto` leaves out '{name}': {form}"
                self.issues.append(ValidationIssue(name, text, is_error=False))

    def select_form(self, name: str) -> Predictor | str | None:
        """Return the first transform that the design check accepts, or else the first error.

        Returns None if the column is the same for every respondent.
        """
        columns = {
            geography: self.areas.get_covariate(geography, name)
            for geography in self.candidates.geographies
        }
        fitted = columns[self.fit.geography].to_frame()
        all_values = pl.concat(columns.values())
        if fitted.filter(self.respondents > 0).n_unique() < 2:
            return None
        if not all_values.is_finite().fill_null(False).all():
            return GAP_MESSAGE
        accepted = self.fit.model.settings.extrapolate
        errors = []
        for predictor in _list_forms(all_values):
            covariate = build_covariate(fitted, predictor, self.respondents, self.respondents)
            issues: list[ValidationIssue] = []
            for geography, column in columns.items():
                populations = self._get_described_populations(geography)
                values = column.filter(populations > 0).to_frame()
                issues += check_covariate(
                    accepted, covariate, values, populations[populations > 0], None
                )
            if not any(issue.is_error for issue in issues):
                return predictor
            errors += [issue.text for issue in issues if issue.is_error]
        return errors[0]

    def _check_gaps(self, column: pl.Series) -> ValidationIssue | None:
        """Return an error if `column` covers only the surveyed part of a much larger frame."""
        is_missing = column.is_null().to_numpy()
        share = np.average(is_missing, weights=self.areas.get_populations(self.fit.geography))
        if share <= MAX_UNSURVEYED_SHARE or self.respondents[is_missing].any():
            return None
        ids = self.areas.get_ids(self.fit.geography).filter(is_missing)
        return ValidationIssue(
            None,
            f"the frame's areas {format_values(ids)}, with {share:.0%} of its people, have neither "
            "respondents nor covariates. Give the `frame` an `only` that keeps the surveyed areas, "
            "or add the others' covariates.",
        )

    def _list_partitions(self, column: pl.Series) -> list[tuple[np.ndarray, pl.Series]]:
        """Return codes and labels: of the areas, then of groups in which `column` is constant."""
        geography = self.fit.geography
        partitions = [(np.arange(len(column)), self.areas.get_ids(geography))]
        for name in self.candidates.groups:
            codes = self.areas.get_groups(geography, name)[0]
            labels = self.areas.get_attribute(geography, name)
            pairs = pl.DataFrame({"label": labels, "value": column})
            if codes.min() >= 0 and pairs.n_unique() == labels.n_unique():
                partitions.append((codes, labels))
        return partitions

    def _is_leaked(self, column: pl.Series) -> bool:
        return column.dtype.is_numeric() and any(
            self.means.is_leaked(column.to_numpy(), codes)
            for codes, _ in self._list_partitions(column)
        )

    def _is_identifier(self, column: pl.Series) -> bool:
        """Return whether `column` looks like a row index or a code, and predicts nothing.

        A rank has the same values as an index, so only the answers can tell them apart.
        """
        values = column.drop_nulls()
        if values.n_unique() <= 2 or (values != values.round()).any():
            return False
        codes, labels = min(self._list_partitions(column), key=lambda partition: partition[0].max())
        if not (CODE_NAME.fullmatch(column.name) or _is_enumeration(column, labels)):
            return False
        parents = np.zeros(len(column))
        if (
            codes.max() + 1
            == len(column)
            > self.areas.get_parent_codes(self.fit.geography).max() + 1
        ):
            parents = self.areas.get_parent_codes(self.fit.geography)
        return column.has_nulls() or not self.means.is_predictive(column.to_numpy(), codes, parents)

    def _get_described_populations(self, geography: str) -> np.ndarray:
        """Return each area's population, or 0 where `only` leaves the area out."""
        populations = self.areas.get_populations(geography)
        for name in (cut.variable for cut in self.fit.cuts):
            if self.areas.has_attribute(geography, name):
                levels = self.areas.get_attribute(self.fit.geography, name)
                surveyed = levels.filter(self.respondents > 0)
                is_kept = self.areas.get_attribute(geography, name).is_in(surveyed.implode())
                populations = populations * is_kept.fill_null(False).to_numpy()
        return populations


def _list_forms(column: pl.Series) -> list[Predictor]:
    """Return the plain and the log form. For a size, unlike a share, the less skewed is first."""
    values = column.to_numpy()
    forms = [Predictor(column.name)]
    if values.min() >= 0:
        forms.append(Predictor(column.name, "log" if values.min() > 0 else "log1p"))
    if values.max() > MAX_PERCENTAGE and (column.skew() or 0) > MIN_SKEWNESS:
        forms.sort(
            key=lambda form: abs(pl.Series(apply_transform(column.to_frame(), form)).skew() or 0)
        )
    return forms


def _is_coded(column: pl.Series) -> bool:
    """Return whether the numbers in `column` may be the codes of categories, such as regions."""
    values = column.drop_nulls().unique().sort().to_numpy()
    if (values % 1).any():
        return False
    is_consecutive = 2 < len(values) <= MAX_CODED_LEVELS and (np.diff(values) == 1).all()
    return bool(is_consecutive or CODE_NAME.fullmatch(column.name))


def _is_enumeration(column: pl.Series, labels: pl.Series) -> bool:
    """Return whether the integers in `column` number `labels` densely, or in sorted order."""
    rows = pl.DataFrame({"label": labels.cast(pl.String), "value": column}).drop_nulls().unique()
    if rows.is_empty() or not rows["value"].is_unique().all():
        return False
    values = rows["value"].to_numpy()
    is_consecutive = np.ptp(values) + 1 == len(values)
    if is_consecutive or (values.min() >= 0 and len(values) >= MIN_INDEX_DENSITY * values.max()):
        return True
    texts = rows.sort("value")["label"].to_list()
    padded = [re.sub(r"\d+", lambda match: match[0].zfill(20), text) for text in texts]
    is_sorted = texts == sorted(texts) or padded == sorted(padded)
    return is_sorted and rows.height >= MIN_MONOTONE_VALUES
