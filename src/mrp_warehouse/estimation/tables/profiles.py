"""Profiles: the combinations of levels that respondents and cells have."""

from collections.abc import Iterable

import polars as pl

from mrp_warehouse.planning.plan import FitPlan

PROFILE = "`profile"


def pivot_wider(
    profiles: pl.DataFrame, names: Iterable[str], numeric: Iterable[str] = ()
) -> pl.DataFrame:
    """Return a row for each profile, sorted by id, with a column for each of `names`.

    A variable in `numeric` is cast to floats if all its values parse.
    """
    wide = profiles.select("profile_id").unique().sort("profile_id")
    columns = [wide["profile_id"].alias(PROFILE)]
    for name in names:
        rows = profiles.filter(variable_name=name).unique("profile_id")
        levels = wide.join(rows, on="profile_id", how="left", maintain_order="left")["level_name"]
        if name in numeric:
            numbers = levels.cast(pl.Float64, strict=False)
            levels = numbers if numbers.null_count() == levels.null_count() else levels
        columns.append(levels.alias(name))
    return pl.DataFrame(columns)


def list_numeric_variables(variables: pl.DataFrame, fit: FitPlan) -> list[str]:
    """Return the names of the fit's variables that are numeric."""
    return variables.filter("is_numeric", fit_id=fit.fit_id)["variable_name"].to_list()
