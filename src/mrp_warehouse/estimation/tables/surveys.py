"""Cells of respondents, with their variables and the areas that they may live in."""

from collections.abc import Iterable

import polars as pl
from scipy import sparse

from mrp_warehouse.errors import InputError
from mrp_warehouse.estimation.result_cache import hash_tables
from mrp_warehouse.estimation.tables.areas import AREA_NUMBER, AreaTables, AreaTablesMixin
from mrp_warehouse.estimation.tables.profiles import PROFILE, list_numeric_variables, pivot_wider
from mrp_warehouse.inference.grouping import Grouper
from mrp_warehouse.inference.survey_data import LOCATION, NEAR_PREFIX, SHARE, SurveyData
from mrp_warehouse.planning.plan import FitPlan
from mrp_warehouse.poststratification.stages import UNKNOWN


class SurveyTables(AreaTablesMixin):
    """The survey variables and area memberships that cells refer to by id."""

    def __init__(
        self,
        profiles: pl.DataFrame,
        variables: pl.DataFrame,
        memberships: pl.DataFrame,
        areas: AreaTables,
    ) -> None:
        self._profiles = profiles
        self._variables = variables
        self.areas = areas
        self._key = hash_tables(memberships)
        self._memberships = memberships.sort("place_id", "area_number").partition_by(
            "geography", as_dict=True
        )

    def get_cache_key(self, cells: pl.DataFrame) -> str:
        """Return a cache key that covers `cells`, their variables and the area memberships."""
        profiles = self._profiles.join(cells, on="profile_id", how="semi")
        return self._key + hash_tables(cells, profiles)

    def build_table(self, fit: FitPlan, cells: pl.DataFrame) -> pl.DataFrame:
        """Return the membership id and the fit's survey variables for each of `cells`."""
        names = [name for name, source in fit.sources.items() if source in ("cell", "survey")]
        variables = self.get_variables(cells, names, list_numeric_variables(self._variables, fit))
        table = pl.DataFrame([cells["place_id"].alias(LOCATION), *variables])
        modelled = [variable.name for variable in fit.split_by if variable.name in names]
        optional = [name for name in fit.optional_variables if name in names]
        for name in optional:
            validate_optional_variable(table[name])
        return table.with_columns(
            table[name].fill_null(UNKNOWN)
            for name in [*modelled, *optional]
            if table[name].has_nulls()
        )

    def build_survey_data(self, fit: FitPlan, cells: pl.DataFrame) -> SurveyData:
        """Return the survey data of `cells` in the form that the inference package takes."""
        pairs = self.areas.get_neighbour_pairs(fit.geography)
        return SurveyData(
            self.build_table(fit, cells),
            respondents=cells["respondents"].to_numpy(),
            weights=cells["trials"].to_numpy(),
            squared_weights=cells["squared_weights"].to_numpy(),
            polls=Grouper(cells).get_codes(["input_id", "poll"]),
            membership=self.build_membership(fit),
            neighbours={
                column.name: pl.DataFrame(
                    [column[side].alias(str(n)) for n, side in enumerate(pairs)]
                )
                for column in self.areas.build_fit_columns(fit, fit.geography)
                if column.name in fit.formula.spatial_variables
            },
        )

    def get_variables(
        self, cells: pl.DataFrame, names: Iterable[str] | None = None, numeric: Iterable[str] = ()
    ) -> list[pl.Series]:
        """Return the survey variables `names` of each of `cells`, or by default all of them."""
        profiles = self._profiles.filter(
            pl.col("profile_id").is_in(cells["profile_id"].unique().implode())
        )
        wide = pivot_wider(
            profiles, profiles["variable_name"].unique().sort() if names is None else names, numeric
        )
        row_indices = wide[PROFILE].search_sorted(cells["profile_id"])
        return [column[row_indices] for column in wide.drop(PROFILE)]

    def get_memberships(self, geography: str) -> pl.DataFrame:
        """Return each `place_id` with the areas that it may be in, and their shares."""
        return self._memberships[geography,]

    def build_membership(self, fit: FitPlan) -> pl.DataFrame:
        """Return the area shares of each membership, with the fit's area-level variables."""
        memberships = self._memberships[fit.geography,]
        # A respondent with only a state gets its areas' mean covariates, and no area effect.
        known_areas = memberships.select(pl.when("is_in_area").then("area_number")).to_series()
        columns = [
            column.gather(
                known_areas if fit.sources[column.name] == "area" else memberships["area_number"]
            )
            for column in self.areas.build_fit_columns(fit, fit.geography)
        ]
        columns += [
            self.areas.get_ids(fit.geography)
            .gather(memberships["area_number"])
            .alias(NEAR_PREFIX + name)
            for name in fit.formula.spatial_variables
            if fit.sources.get(name) == "area"
        ]
        key_columns = {
            LOCATION: memberships["place_id"],
            SHARE: memberships["area_share"],
            AREA_NUMBER: known_areas,
        }
        return pl.DataFrame(key_columns).with_columns(columns)


def validate_optional_variable(column: pl.Series) -> None:
    """Raise an error unless the nulls in `column` can be a level beside its other levels."""
    name = column.name
    if column.null_count() == len(column):
        raise InputError(
            f"'{name}' is blank for every respondent, so the estimates can't be adjusted for it. "
            "Fill it in, or remove the column.",
            name,
        )
    if column.has_nulls() and column.dtype.is_numeric():
        raise InputError(
            f"'{name}' is a number that some polls lack. Add it to them, declare it with "
            "`type: category`, or write a formula without it.",
            name,
        )


def build_area_shares(
    cells: pl.DataFrame, memberships: pl.DataFrame, area_count: int
) -> sparse.csr_array:
    """Return each cell's share in each area, from the `memberships` with `is_in_area`."""
    links = (
        cells.select("place_id")
        .with_row_index("row")
        .join(memberships.filter("is_in_area"), on="place_id")
    )
    positions = (links["row"].to_numpy(), links["area_number"].to_numpy())
    return sparse.csr_array((links["area_share"].to_numpy(), positions), (cells.height, area_count))
