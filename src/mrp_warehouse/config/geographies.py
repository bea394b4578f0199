"""The schema of a geography: a set of areas and the files that describe them."""

from typing import Literal

from pydantic import Field

from mrp_warehouse.config.coding import Columns, Name, Names
from mrp_warehouse.config.files import (
    AreasFile,
    Assignment,
    Crosswalk,
    FrameSource,
    Neighbours,
    Shapes,
    Units,
)
from mrp_warehouse.config.questions import Model
from mrp_warehouse.inference.settings import Strict


def split_subgroup(subgroup: str) -> list[str]:
    """Return the variables of a subgroup such as `race:degree`."""
    return [variable.strip() for variable in subgroup.split(":")]


class Geography(Strict):
    """A set of areas to estimate for, such as the districts of one plan."""

    name: Name
    """The geography's name in the published tables."""
    label: str | None = Field(None, exclude=True)
    """The areas' display name in the report, such as `State senate districts`."""
    area: Columns = ["area_id"]
    """The area ID column in the surveys, the frame and the areas file."""
    keys: Literal["as_spelled", "us_state", "us_congress", "us_legislature"] = "as_spelled"
    """The format of area IDs. The US options accept all common spellings, and publish standard IDs
    such as `VT-01`."""
    same_plan: list[int] = []
    """Congress numbers, or years of legislatures, whose district boundaries are identical in the
    region that the study covers."""
    within: Name = "state"
    """The parent group used to locate respondents whose area or ZIP code is unknown."""
    frame: FrameSource
    """The poststratification frame: the population of each demographic cell in each area."""
    areas: AreasFile | None = None
    """A table of the areas' names, covariates, parent groups and seats."""
    covariates: list[AreasFile] = []
    """Additional tables in the same format as `areas`."""
    crosswalk: Crosswalk | None = None
    """The share of each ZIP code in each area, used to locate respondents."""
    shapes: Shapes | None = None
    """The areas' boundaries, used for maps and to aggregate counts from small units."""
    neighbours: Neighbours | None = None
    """The adjacent areas, for `spatial()` and `neighbours()`. By default, areas are adjacent if
    they touch or share a ZIP code."""
    assignment: Assignment | None = None
    """A table that assigns each small unit to a district, used instead of shapes."""
    fit_on: Name | None = None
    """Another geography whose fitted models are poststratified to these areas."""
    roll_ups: Names = []
    """Groupings of areas to estimate for, in addition to the whole geography and the `within`
    groups."""
    subgroups: Names = []
    """Frame variables whose levels get separate estimates. `race:degree` crosses two variables."""
    subgroup_draws: bool = False
    """Whether to publish the posterior draws of each area's subgroups too. That table is large."""
    chambers: Name | None = None
    """A grouping, such as `state`, in which each group has its own legislature. By default all
    areas form one chamber."""
    model: Model = Model()
    """Keys that override the study's `model` for this geography."""

    @property
    def subgroup_variables(self) -> list[str]:
        """The distinct variables in `subgroups`."""
        return list(
            dict.fromkeys(
                variable for subgroup in self.subgroups for variable in split_subgroup(subgroup)
            )
        )

    def get_locating_units(self, units: Units) -> str:
        """Return the name of the units whose district membership locates `units`.

        These are the `split_by` units if there are any, unless `assignment` lists `units` itself.
        """
        is_assigned = self.assignment and self.assignment.units == units.name
        return units.split_by if units.split_by and not is_assigned else units.name

    @property
    def units(self) -> list[str]:
        """The names of the small units that any of this geography's files describe."""
        frame = self.frame
        sources = (
            frame,
            frame.acs,
            *frame.margins,
            self.areas,
            *self.covariates,
            self.crosswalk,
            self.assignment,
        )
        return list(dict.fromkeys(source.units for source in sources if source and source.units))
