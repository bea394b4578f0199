"""Locate the attributes of a geography's areas: covariates, parent groups, shapes, crosswalks."""

import hashlib

from mrp_warehouse.config.coding import Recode
from mrp_warehouse.config.files import AreasFile, Crosswalk, Parent, Shapes, Source, Units
from mrp_warehouse.config.geographies import Geography
from mrp_warehouse.config.schema import Study
from mrp_warehouse.errors import InputError, format_suggestion
from mrp_warehouse.planning.census import COVARIATE_TABLES, CensusFiles
from mrp_warehouse.planning.frames import get_area_columns, open_frame
from mrp_warehouse.planning.input_registry import DerivedTable, InputRegistry, InputTable
from mrp_warehouse.planning.plan import AREA, Attribute

# The names that Geocorr, HUD and the Census Bureau's relationship files use, preferred first.
ZIP_COLUMNS = ["zip", "zcta", "zcta5", "zipcode", "zip_code", "GEOID_ZCTA5_20", "GEOID_ZCTA5_10"]
WEIGHT_COLUMNS = [
    "population", "pop20", "pop10", "POPPT", "RES_RATIO", "afact", "weight", "share",
    "AREALAND_PART",
]  # fmt: skip
DENSITY = ("total_population", "land_area")


def open_parent(files: InputRegistry, parent: Parent, variables: set[str]) -> InputTable:
    """Register the table of a parent group and its key. `variables` are expected column names."""
    key = parent.key or parent.name
    table = files.open_table("parent", parent.name, parent, [key, *variables])
    table.add_recoded_fields(
        "key", parent.name, table.recodes.get(parent.name, [Recode(column=[key])]), key
    )
    return table


def open_units(files: InputRegistry, units: Units) -> InputTable:
    """Register the table of `units`, and their shapes if they have any."""
    table = files.open_table("units", units.name, units, [*units.key, units.population])
    table.input.units = units.name
    table.add_role("area", units.key, "the unit's key")
    table.add_role("amount", units.population, "the unit's population")
    if units.shapes:
        _open_shapes(files, units.name, units.shapes, units.key).input.units = units.name
    return table


class AreaSources:
    """One geography's input tables.

    `find_attribute` looks up a variable and registers its column.
    """

    def __init__(
        self,
        files: InputRegistry,
        geography: Geography,
        variables: set[str],
        shared_tables: list[InputTable],
    ) -> None:
        self.files = files
        self.geography = geography
        self.attributes: dict[str, Attribute] = {}
        self.neighbours_from: str | None = None
        acs = geography.frame.acs
        self._census = CensusFiles(files, geography.name, acs) if acs else None
        self.frame = open_frame(files, geography, variables, self._census)
        self.parents = [table for table in shared_tables if table.input.kind == "parent"]
        area_files = [*filter(None, [geography.areas]), *geography.covariates]
        self.tables = [self.open_areas(source, variables) for source in area_files]
        self.covariate_tables = [*self.tables, *self.parents]
        self._census_table = None
        if self._census:
            self._census_table = self._census.add_derived_table(
                "areas", self._census.list_covariates()
            )
            self._census_table.input.census_table = "covariates"
            self.tables.append(self._census_table)
            self.covariate_tables.append(self._census_table)
        if geography.shapes:
            self.tables.append(
                _open_shapes(files, geography.name, geography.shapes, geography.area)
            )
        self._link_units([table for table in shared_tables if table.input.kind == "units"])
        if geography.crosswalk:
            self._open_crosswalk(geography.crosswalk)
        for source in area_files:
            for name in source.keep:
                self.require_attribute(name, "listed in `keep`", is_required=False)

    def is_area(self, name: str) -> bool:
        """Return whether `name` is the area identifier."""
        return name == AREA or [name] == self.geography.area

    def is_in_frame(self, name: str) -> bool:
        """Return whether the frame supplies the variable `name`.

        A seed table has no data on single areas, so area and parent tables take precedence over it.
        """
        seed = self.geography.frame.seed
        if seed and not any(name in margin.by for margin in self.geography.frame.margins):
            tables = [table for table in [*self.tables, *self.parents] if table.layout]
            if name == seed.by or any(table.has_variable(name) for table in tables):
                return False
        return self.frame.has_variable(name)

    def is_modelled(self, name: str) -> bool:
        """Return whether the study lists `name` under `modelled`."""
        return name in self.files.study.modelled

    def add_frame_variable(self, name: str) -> None:
        """Register `name` for reading from the frame, unless it is a modelled variable."""
        if not self.is_modelled(name):
            self.frame.add_variable(name)

    def is_cell_variable(self, name: str) -> bool:
        """Return whether the frame has `name` after it is split by the modelled variables."""
        return self.is_modelled(name) or self.is_in_frame(name)

    @property
    def groupings(self) -> set[str]:
        """The variables that the study treats as groups of whole areas."""
        owners = (table.input.owner for table in self.parents)
        return {self.geography.within, *self.geography.roll_ups, *owners}

    def require_attribute(self, name: str, purpose: str, **flags: bool) -> None:
        """Register the attribute `name`, or else record an error that cites `purpose`."""
        if not self.find_attribute(name, **{"is_required": True, **flags}):
            self.files.errors.append(self.format_missing_variable(name, purpose, []))

    def require_neighbours(self) -> None:
        """Set `neighbours_from`, and register the file of adjacent pairs if there is one."""
        geography, pairs = self.geography, self.geography.neighbours
        if pairs and not self.neighbours_from:
            area = pairs.area or geography.area
            table = self.files.open_table(
                "neighbours", geography.name, pairs, [*area, *pairs.neighbour]
            )
            table.add_role("area", area, "the area")
            table.add_role("origin", pairs.neighbour, "its neighbour; set `neighbour`")
        if not (pairs or geography.shapes or geography.crosswalk):
            raise InputError(
                f"Geography '{geography.name}' needs `neighbours`, `shapes` or a `crosswalk`, to "
                "tell which areas touch."
            )
        self.neighbours_from = "pairs" if pairs else "shapes" if geography.shapes else "zips"

    def format_missing_variable(self, name: str, purpose: str, surveys: list[InputTable]) -> str:
        """Return the error message for a variable `name` that is not an area attribute."""
        if self.is_in_frame(name):
            requirement = (
                "a survey must have it too" if surveys else "it isn't a group of whole areas"
            )
            location = f"{self.frame.input.path}, column '{name}' ({purpose})"
            return f"{location}: it varies within areas, so {requirement}."
        return _format_missing_column(
            name, purpose, [*surveys, self.frame, *self.tables, *self.parents]
        )

    def find_attribute(self, name: str, _visited: tuple[str, ...] = (), /, **flags: bool) -> bool:
        """Register `name` as an area attribute, and return whether any input supplies it.

        Args:
            _visited: The variables whose lookup led to this one, to stop cycles.
            flags: Boolean fields of `Attribute` to set. They accumulate over calls, so a variable
                that one caller requires stays required.
        """
        attribute = self.attributes.get(name) or self._locate_attribute(name, _visited)
        if attribute is None:
            return False
        declared_type = self.files.study.get_variable(name).type
        flags = {
            **flags,
            "is_category": flags.get("is_category") or declared_type in ("category", "us_state"),
            "is_number": flags.get("is_number") or declared_type in ("number", "count"),
            "is_count": flags.get("is_count") or declared_type == "count" or name == DENSITY[0],
        }
        for flag, is_set in flags.items():
            if is_set:
                setattr(attribute, flag, True)
        attribute.is_candidate = False
        self.attributes[name] = attribute
        return True

    def find_candidate(self, name: str) -> bool:
        """Register `name` as a candidate for `formula: auto`, and return whether it exists."""
        was_registered = name in self.attributes
        if not was_registered and self.find_attribute(name):
            self.attributes[name].is_candidate = True
        return name in self.attributes

    def open_areas(self, source: AreasFile, variables: set[str]) -> InputTable:
        """Register a table of area attributes. `variables` are expected column names."""
        area = get_area_columns(self.files, self.geography, source)
        expected = [*area, source.name, *variables, *source.keep]
        table = self.files.open_table("areas", self.geography.name, source, expected)
        table.add_role("area", area, "the area")
        table.add_role("label", source.name, "the area's name")
        return table

    def _locate_attribute(self, name: str, visited: tuple[str, ...]) -> Attribute | None:
        """Return the attribute `name` from the first source that has it, or None."""
        attribute = Attribute(geography=self.geography.name, variable=name, source="table")
        if name in visited:
            return None
        if name == "state" and get_key_style(self.files.study, self.geography) != "as_spelled":
            return attribute.model_copy(update={"source": "us_key", "is_category": True})
        if self.is_area(name):
            return attribute.model_copy(update={"source": "area_id", "is_published": False})
        if self.is_in_frame(name) and not self.geography.frame.seed:
            self.frame.add_variable(name)
            return attribute.model_copy(
                update={"source": "frame", "input_id": self.frame.input.input_id}
            )
        for table in self.tables:
            if table.has_variable(name):
                table.add_variable(name)
                if self._census and table is self._census_table:
                    self._census.add_tables([COVARIATE_TABLES[name]], [])
                return attribute.model_copy(update={"input_id": table.input.input_id})
        for table in self.parents:
            via = table.input.owner
            if table.has_variable(name) and self.find_attribute(
                via, (*visited, name), is_category=True
            ):
                table.add_variable(name)
                update = {"source": "parent", "input_id": table.input.input_id, "via": via}
                return attribute.model_copy(update=update)
        ratio = self.files.study.get_variable(name).ratio or (
            DENSITY if name == "density" else None
        )
        if ratio and all(
            self.find_attribute(operand, (*visited, name), is_number=True) for operand in ratio
        ):
            return attribute.model_copy(
                update={"source": "ratio", "via": ratio[0], "divisor": ratio[1]}
            )
        return None

    def _link_units(self, tables: list[InputTable]) -> None:
        """Add the tables of the geography's units, and register how units are assigned to areas."""
        geography, study = self.geography, self.files.study
        for name in geography.units:
            self.tables += [table for table in tables if table.input.owner == name]
            shapes = [
                input_spec
                for input_spec in self.files.inputs
                if (input_spec.kind, input_spec.units) == ("shapes", name)
            ]
            self.tables += [
                DerivedTable(self.files, input_spec, ["density"]) for input_spec in shapes
            ]
        assigned_units = (
            geography.get_locating_units(study.get_units(name)) for name in geography.units
        )
        for name in dict.fromkeys(assigned_units):
            units, assignment = study.get_units(name), geography.assignment
            if assignment and assignment.units == name:
                unit, area = assignment.unit or units.key, assignment.area or geography.area
                table = self.files.open_table(
                    "assignment", geography.name, assignment, [*unit, *area]
                )
                table.input.units, table.input.assigns = None, name
                table.add_role("origin", unit, "the unit")
                table.add_role("area", area, "the unit's district")
            elif not (geography.shapes and units.shapes):
                raise InputError(
                    f"Geography '{geography.name}' is built from '{name}', so it needs an "
                    "`assignment`, or both need `shapes`."
                )

    def _open_crosswalk(self, crosswalk: Crosswalk) -> None:
        area = get_area_columns(self.files, self.geography, crosswalk)
        if not crosswalk.location:
            units = self.files.study.get_units(str(crosswalk.units))
            overrides = {
                key: getattr(units, key) for key in Source.model_fields if key != "variables"
            }
            overrides |= {"zip": units.key[-1], "weight": units.population}
            crosswalk = crosswalk.model_copy(update=overrides)
        expected = [*area, crosswalk.zip, crosswalk.weight, *ZIP_COLUMNS]
        table = self.files.open_table("crosswalk", self.geography.name, crosswalk, expected)
        table.add_role("area", area, "the area")
        origin = crosswalk.zip or table.find_first_column(ZIP_COLUMNS) or "zip"
        table.add_role("origin", origin, "ZIP codes; set `zip`")
        is_explicit = "weight" in crosswalk.model_fields_set
        weight = crosswalk.weight if is_explicit else table.find_first_column(WEIGHT_COLUMNS)
        table.input.infers_weights = not is_explicit
        table.add_role("amount", weight, "the ZIP's population in the area")
        # HUD gives a ZIP code of businesses no residential weight, and Geocorr's `afact` shows
        # the share that is missing from a file that was filtered to one district plan.
        table.add_role("second_amount", weight and table.find_first_column(["TOT_RATIO"]), "")
        table.add_role("share", weight and table.find_first_column(["afact"]), "")
        if crosswalk.by:
            self.frame.add_variable(crosswalk.by)


def get_key_style(study: Study, geography: Geography) -> str:
    """Return the style in which the area keys of `geography` are matched.

    Keys that are declared as `us_state` are matched as states, whatever their published style.
    """
    names = [geography.name]
    if len(geography.area) == 1:
        names.append(geography.area[0])
    is_state = any(study.get_variable(name).type == "us_state" for name in names)
    return "us_state" if geography.keys == "as_spelled" and is_state else geography.keys


def _format_missing_column(name: str, purpose: str, tables: list[InputTable]) -> str:
    layouts = [table.layout for table in tables if table.layout]
    available_names = [column for layout in layouts for column in layout.columns]
    available_names += [variable for table in tables for variable in table.recodes]
    paths = ", ".join(dict.fromkeys(str(table.input.path) for table in tables))
    return (
        f"No column '{name}' ({purpose}) is in {paths}.{format_suggestion(name, available_names)}"
    )


def _open_shapes(
    files: InputRegistry, owner: str, shapes: Shapes, default_key: list[str]
) -> InputTable:
    input_spec = files.add_input("shapes", owner, shapes)
    input_spec.source.sheet = shapes.layer
    input_spec.only = shapes.only
    if input_spec.sha256 and input_spec.path.suffix.lower() == ".shp":
        component_paths = sorted(
            path
            for path in input_spec.path.parent.iterdir()
            if path.stem == input_spec.path.stem and path.is_file()
        )
        input_spec.sha256 = hashlib.sha256(
            "".join(files.hash_file(input_spec, path) for path in component_paths).encode()
        ).hexdigest()
    table = DerivedTable(files, input_spec, ["land_area"])
    table.add_role("area", shapes.area or default_key, "the shape's key")
    return table
