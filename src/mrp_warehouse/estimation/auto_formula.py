"""Write `formula: auto` from a fit's respondents and areas.

docs/formulas.md gives the rules. Terms that are added in bulk share a learned scale, so that a
survey too small to distinguish their effects from noise shrinks them to zero.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations, product

import numpy as np
import polars as pl
from scipy import sparse

from mrp_warehouse.errors import InputError
from mrp_warehouse.estimation.area_means import PERIOD, AreaMeans
from mrp_warehouse.estimation.covariate_choice import AreaColumns
from mrp_warehouse.estimation.poll_terms import find_confounded_polls
from mrp_warehouse.estimation.tables.surveys import SurveyTables, build_area_shares
from mrp_warehouse.formula.model_formula import parse_formula
from mrp_warehouse.formula.parser import Predictor, Term, quote_name
from mrp_warehouse.inference.covariates import apply_transform
from mrp_warehouse.inference.design_builder import MIN_LINKED_SHARE
from mrp_warehouse.inference.grouping import Grouper, format_levels
from mrp_warehouse.inference.structured_priors import parse_level_positions
from mrp_warehouse.planning.plan import AREA, Candidates, FitPlan

MAX_COVARIATES = 40
MAX_SLOPES = 6
MAX_PAIRS = 21
MAX_SPATIAL_AREAS = 5000
MAX_CROSSED_LEVELS = 100
MIN_WALK_PERIODS = 2
MIN_WALK_LEVELS = 10
MIN_SPATIAL_AREAS = 20
MIN_SPLINE_VALUES = 100
# The effective respondents that a term needs for each of its levels.
MIN_SIZE_FOR_PAIRS = 10
MIN_SIZE_FOR_GROUP_PAIRS = 50
MIN_SIZE_FOR_SLOPES = 200
MIN_SIZE_FOR_SPATIAL = 3
MIN_SIZE_FOR_UNSHRUNK_COVARIATES = 1000
# The strongest covariate isn't shrunk if its z exceeds the expected maximum of noise by this much.
MIN_EXCESS_Z = 0.5


class AutoFormulaBuilder:
    """Selects the terms of one fit's automatic formula."""

    def __init__(
        self,
        fit: FitPlan,
        candidates: Candidates,
        cells: pl.DataFrame,
        table: pl.DataFrame,
        tables: SurveyTables,
    ) -> None:
        """`table` has the survey variables of each of `cells`."""
        self.fit = fit
        self.candidates = candidates
        self.areas = tables.areas
        self.table = table
        self.answers = cells["answer"]
        self.weights = cells["trials"].to_numpy()
        self.size = float(self.weights.sum())
        places = tables.get_memberships(fit.geography)
        self.area_count = len(self.areas.get_ids(fit.geography))
        self.shares = build_area_shares(
            cells, places.with_columns(is_in_area=True), self.area_count
        )
        respondents = cells["respondents"].to_numpy() @ self.shares
        if fit.model.period:
            cells = cells.with_columns(table[fit.model.period].alias(PERIOD))
        area_means = AreaMeans(
            fit, cells, self.shares, build_area_shares(cells, places, self.area_count)
        )
        self.columns = AreaColumns(fit, candidates, self.areas, respondents, area_means)
        self.groups = self.columns.select_groups()
        self.level_counts = {column.name: column.n_unique() for column in table} | self.groups
        for name in candidates.groups:
            columns = (
                self.areas.get_attribute(geography, name) for geography in candidates.geographies
            )
            if len({level for column in columns for level in column}) == 1:
                self.level_counts[name] = 1
        self.shared_numbers = [n for n in candidates.shared if table[n].dtype.is_numeric()]
        categories = [name for name in candidates.shared if name not in self.shared_numbers]
        self.demographics = _select_finest(table, categories)

    def build_formula(self, planned: str, contrast_terms: Sequence[Term]) -> str:
        """Return the formula, from the `planned` terms that need no data.

        `contrast_terms` get scales of their own afterwards, so they are kept out of the pools.
        """
        reserved = [term.variables for term in contrast_terms]
        numbers = sorted(
            self.columns.select_numbers(self.groups), key=self._score_number, reverse=True
        )
        periods = [name for name in filter(None, [self.fit.model.period]) if self._has_walk(name)]
        crossed = self._cross_with_parent(numbers, reserved)
        is_spatial = self._is_spatial()
        walks = [*filter(self._has_walk, self.demographics), *periods]
        excluded = {_format_group(name) for name in [*periods, *self._list_redundant_groups()]}
        groups = [*self._filter_planned(planned), *map(_format_group, self.groups)]
        terms = [
            *self._format_covariates(numbers[:MAX_COVARIATES], is_spatial),
            *map(_format_group, self.demographics),
            *_pool_terms(
                self._select_pairs(combinations(self.demographics, 2), MIN_SIZE_FOR_PAIRS, reserved)
            ),
            *(f"rw({quote_name(name)})" for name in walks),
            *_pool_terms(
                Term(groups=pair, kind="rw").text
                for pair in product(periods, self.demographics)
                if self.size >= MIN_SIZE_FOR_GROUP_PAIRS * self._count_levels(pair)
                if {*pair} not in reserved
            ),
            *(text for text in groups if text not in excluded),
            *crossed,
        ]
        # Beside crossed terms it adds little, and takes several times as long.
        if is_spatial and not crossed and self.area_count <= MAX_SPATIAL_AREAS:
            terms.append(f"spatial({AREA})")
        return " + ".join(dict.fromkeys(terms))

    def _list_redundant_groups(self) -> list[str]:
        """Return the groups that repeat the areas, and the polls that would absorb a contrast."""
        geographies = self.candidates.geographies
        duplicates = [
            name
            for name in self.candidates.groups
            if all(
                self.areas.get_attribute(geography, name).is_unique().all()
                for geography in geographies
            )
        ]
        area_of_cell = self.shares.argmax(axis=1)
        partitions = [area_of_cell]
        for name in self.groups:
            partitions.append(self.areas.get_groups(self.fit.geography, name)[0][area_of_cell])
        partitions += [Grouper(self.table).get_codes([name]) for name in self.demographics]
        polls = find_confounded_polls(
            self.fit, self.candidates.polls, self.table, self.weights, partitions
        )
        return duplicates + polls

    def _filter_planned(self, text: str) -> list[str]:
        """Return the terms of the area, the polls and the modelled variables that vary."""
        shared = {*self.candidates.shared}
        fixed_variables = [self.fit.model.period, *(self.fit.model.at or {})]
        return [
            term.text
            for term in parse_formula(text).terms
            if term.variables
            and shared.isdisjoint(predictor.variable for predictor in term.predictors)
            if shared.intersection(term.groups) <= {*self.demographics}
            if all(
                name in fixed_variables or self.level_counts.get(name) != 1 for name in term.groups
            )
        ]

    def _format_covariates(self, numbers: list[Predictor], is_spatial: bool) -> list[str]:
        texts = [number.text for number in numbers]
        texts += [quote_name(name) for name in self.shared_numbers if self.level_counts[name] > 1]
        min_z = np.sqrt(2 * np.log(len(texts) + 1)) + MIN_EXCESS_Z
        unshrunk_count = int(bool(numbers) and self._score_number(numbers[0]) > min_z)
        if self.size >= MIN_SIZE_FOR_UNSHRUNK_COVARIATES * len(texts):
            unshrunk_count = len(texts)
            if numbers and self._count_values(numbers[0]) >= MIN_SPLINE_VALUES:
                texts[0] = f"s({texts[0]})"
        max_group_levels = max(self.groups.values(), default=0)
        forms = (
            self.columns.select_form(f"neighbours({number.variable})")
            for number in numbers
            if is_spatial and self._count_values(number) > max_group_levels
        )
        means = [form.text for form in forms if isinstance(form, Predictor)]
        shrunk = texts[unshrunk_count:]
        return [*texts[:unshrunk_count], *_pool_terms(shrunk, 1), *_pool_terms(means, 1)]

    def _cross_with_parent(self, numbers: list[Predictor], reserved: list[set[str]]) -> list[str]:
        """Return the strongest variables by parent group, and all of them by larger regions."""
        declared = [name for name in self.candidates.groups if name in self.groups]
        if not declared or self.groups[declared[0]] > MAX_CROSSED_LEVELS:
            return []
        parent = declared[0]
        levels = pl.DataFrame(
            [self.areas.get_attribute(self.fit.geography, n) for n in self.groups]
        )
        regions = [n for n in self.groups if n != parent and _determines(levels, parent, n)]
        strongest = sorted(self.demographics, key=self._score_category)[-1:]
        pairs = [*product(strongest, [parent]), *product(self.demographics, regions[:1])]
        slopes = [
            f"(0 + {number.text} | {quote_name(parent)})"
            for number in numbers
            if self.size >= MIN_SIZE_FOR_SLOPES * self.groups[parent]
            if self._count_values(number) > self.groups[parent]
        ]
        interactions = self._select_pairs(pairs, MIN_SIZE_FOR_GROUP_PAIRS, reserved)
        return [*_pool_terms(interactions), *_pool_terms(slopes[:MAX_SLOPES])]

    def _select_pairs(
        self, pairs: Iterable[tuple[str, str]], min_size: int, reserved: list[set[str]]
    ) -> list[str]:
        smallest = sorted(pairs, key=lambda pair: (self._count_levels(pair), pair))[:MAX_PAIRS]
        return [
            _format_group(*pair)
            for pair in smallest
            if self.size >= min_size * self._count_levels(pair) and {*pair} not in reserved
        ]

    def _count_levels(self, pair: tuple[str, str]) -> int:
        return self.level_counts[pair[0]] * self.level_counts[pair[1]]

    def _count_values(self, number: Predictor) -> int:
        return self.areas.get_covariate(self.fit.geography, number.variable).n_unique()

    def _has_walk(self, name: str) -> bool:
        order = self.fit.model.settings.order.get(name, [])
        try:
            count = len(
                parse_level_positions(format_levels(self.table[name]).unique().to_list(), order)
            )
        except InputError:
            return False
        return count >= (MIN_WALK_LEVELS if name in self.demographics else MIN_WALK_PERIODS)

    def _is_spatial(self) -> bool:
        linked = np.unique(self.areas.get_neighbour_pairs(self.fit.geography)[0])
        respondents = self.columns.respondents
        return (
            self.candidates.has_neighbours
            and bool(respondents[linked].sum() >= MIN_LINKED_SHARE * respondents.sum())
            and MIN_SPATIAL_AREAS <= len(linked) <= self.size / MIN_SIZE_FOR_SPATIAL
        )

    def _score_number(self, predictor: Predictor) -> float:
        """Return an approximate z statistic, as if the respondents were independent."""
        column = self.areas.get_covariate(self.fit.geography, predictor.variable).to_frame()
        values = self._standardise(self.shares @ apply_transform(column, predictor))
        return max(self._sum_squares(sparse.csr_array(values[None] * self.weights)), 0) ** 0.5

    def _score_category(self, name: str) -> float:
        """Return an approximate chi-squared statistic, less its degrees of freedom."""
        level = Grouper(self.table).get_codes([name])
        scaled = self.weights * np.sqrt(self.size / np.bincount(level, self.weights))[level]
        return self._sum_squares(sparse.csr_array((scaled, (level, np.arange(len(level))))))

    def _sum_squares(self, contrasts: sparse.csr_array) -> float:
        """Return the squared sums of `contrasts` over the answers, less their null expectation."""
        if self.fit.kind == "numeric":
            sums = contrasts @ self._standardise(self.answers.cast(pl.Float64).to_numpy())
            return float(sums @ sums / self.size - len(sums))
        answer = Grouper(self.answers.to_frame()).get_codes([self.answers.name])
        scaled = np.bincount(answer, self.weights)[answer] ** -0.5
        sums = contrasts @ sparse.csr_array((scaled, (np.arange(len(answer)), answer)))
        return float(sums.power(2).sum() - contrasts.shape[0] * answer.max())

    def _standardise(self, values: np.ndarray) -> np.ndarray:
        centred = values - np.average(values, weights=self.weights)
        return centred / (np.average(centred**2, weights=self.weights) ** 0.5 + 1e-300)


def _select_finest(table: pl.DataFrame, names: list[str]) -> list[str]:
    """Return the `names` that vary and that no other determines, as education does a degree."""
    kept: list[str] = []
    for name in sorted(names, key=lambda name: -table[name].n_unique()):
        is_determined = any(_determines(table, other, name) for other in kept)
        if table[name].n_unique() > 1 and not is_determined:
            kept.append(name)
    return [name for name in names if name in kept]


def _determines(table: pl.DataFrame, finer: str, coarser: str) -> bool:
    return table.n_unique([finer, coarser]) == table[finer].n_unique()


def _format_group(*names: str) -> str:
    return Term(groups=names).text


def _pool_terms(terms: Iterable[str], min_count: int = 2) -> list[str]:
    """Wrap `terms` in `shrink()`. A single group term has a learned scale already."""
    texts = list(terms)
    return [f"shrink({' + '.join(texts)})"] if len(texts) >= min_count else texts
