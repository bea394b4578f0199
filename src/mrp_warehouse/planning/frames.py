"""Register the inputs from which a geography's population cells are built."""

from mrp_warehouse.config.coding import Recode
from mrp_warehouse.config.files import AreaSource, Margin, SeedTable
from mrp_warehouse.config.geographies import Geography
from mrp_warehouse.planning.census import CELL_VARIABLES, CensusFiles, get_frame_table_ids
from mrp_warehouse.planning.input_registry import InputRegistry, InputTable


def get_area_columns(files: InputRegistry, geography: Geography, source: AreaSource) -> list[str]:
    """Return the key columns of `source`: its own, else those of its units or of `geography`."""
    default = files.study.get_units(source.units).key if source.units else geography.area
    return source.area or default


def open_frame(
    files: InputRegistry, geography: Geography, variables: set[str], census: CensusFiles | None
) -> InputTable:
    """Register the frame's inputs, and return the table of its variables: the frame or seed."""
    frame = geography.frame
    if census:
        table = _open_acs(census, "race5" in variables)
    elif frame.seed:
        table = _open_seed(files, geography, frame.seed, variables)
    else:
        area = get_area_columns(files, geography, frame)
        kind = "seed" if frame.margins else "frame"
        table = files.open_table(kind, geography.name, frame, [*area, frame.count, *variables])  # type: ignore[arg-type]
        table.add_role("area", area, "the area")
        table.add_role("amount", frame.count, "population counts; set `count`")
    for margin in frame.margins:
        table.input.kind = "seed"
        _open_margin(files, geography, margin)
        for name in margin.by:
            table.add_variable(name)
    return table


def _open_seed(
    files: InputRegistry, geography: Geography, seed: SeedTable, variables: set[str]
) -> InputTable:
    table = files.open_table("seed", geography.name, seed, [seed.count, seed.by, *variables])
    table.add_role("amount", seed.count, "counts or weights; set `count`")
    if seed.by:
        table.add_recoded_fields("key", seed.by, table.recodes.get(seed.by, [Recode()]), seed.by)
    return table


def _open_margin(files: InputRegistry, geography: Geography, margin: Margin) -> None:
    area = get_area_columns(files, geography, margin)
    level_columns = [column for columns in margin.columns.values() for column in columns]
    table = files.open_table(
        "margin", geography.name, margin, [*area, margin.count, *margin.by, *level_columns]
    )
    table.input.is_shares = margin.shares
    table.add_role("area", area, "the area")
    if margin.columns:
        table.input.wide = {
            level: table.select_columns(columns, f"for '{level}'").columns
            for level, columns in margin.columns.items()
        }
        table.add_recoded_fields("variable", margin.by[0], [Recode(value="")], margin.by[0])
        return
    table.add_role("amount", margin.count, "population counts; set `count`")
    for name in margin.by:
        table.add_variable(name)


def _open_acs(census: CensusFiles, uses_race5: bool) -> InputTable:
    """Register the frame and margins that models/intermediate/census/int_acs_cells.sql fills."""
    acs = census.acs
    is_citizens = acs.cells == "citizens"
    with_asian = uses_race5 or is_citizens
    census.add_tables(*get_frame_table_ids(acs, with_asian))
    if acs.cvap and is_citizens:
        census.add_cvap(acs.cvap)
    race = "race5" if with_asian else "race"
    margins: dict[str, list[str]] = {}
    if is_citizens:
        margins["citizens"] = [race] if acs.cvap else ["sex", race]
    if acs.age and is_citizens:
        margins["age_education"] = ["age", "education"]
    elif acs.age:
        margins = {"age_education": ["sex", "age", "education"], "age": ["sex", "age", race]}

    names = [*CELL_VARIABLES]
    if with_asian:
        names.append("race5")
    if acs.age:
        names.append("age")
    table = census.add_derived_table("seed" if margins else "frame", names)
    table.input.census_table = "education_age" if acs.age else "education"
    table.add_variable(race)
    for name, variables in margins.items():
        margin = census.add_derived_table("margin", variables)
        margin.input.census_table = name
        margin.input.is_shares = is_citizens and name != "citizens"
        for variable in variables:
            margin.add_variable(variable)
            table.add_variable(variable)
    return table
