"""The schema of modelled variables: survey variables, such as past vote, added to the frame."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from mrp_warehouse import limits
from mrp_warehouse.config.coding import Name, Names, allow_single_item
from mrp_warehouse.config.files import Calibration
from mrp_warehouse.config.questions import Model
from mrp_warehouse.inference.settings import Strict


class Known(Calibration):
    """Known results for a modelled variable. `votes` fixes the proportions among the levels that it
    lists; by default, the levels that have a column in the file. With `non_voters`, vote counts
    also fix turnout. `share` and `value` give turnout or, without `non_voters`, the first level's
    share. The results need not cover every area."""

    shares: dict[Name, Name] = {}
    """For some or all levels, the column with the level's share of the whole population, from 0 to
    1."""

    @property
    def columns(self) -> list[str]:
        """The `shares` columns if there are any, or else those of `share` or `votes`."""
        return [*self.shares.values()] or super().columns

    @model_validator(mode="after")
    def _validate_result_form(self) -> Self:
        has_value = self.value is not None
        form_count = sum([bool(self.share), bool(self.shares), bool(self.votes), has_value])
        if form_count > 1 or bool(self.location) == has_value:
            raise ValueError(
                "give a `path` or `table` with `votes`, `share` or `shares`, or a `value`"
            )
        if (self.party and not self.votes) or len(self.votes) == 1:
            raise ValueError("`votes` needs at least two levels")
        if self.percent and not (self.share or self.shares):
            raise ValueError("`percent` needs `share` or `shares`")
        if self.period:
            raise ValueError("a modelled variable has no `period`")
        return self


def _expand_path_shorthand(value: Any) -> Any:
    return {"path": value} if isinstance(value, str) else value


class Modelled(Strict):
    """A variable that the surveys have and the frame lacks. It is modelled and added to the
    frame."""

    levels: Annotated[Names, Field(max_length=limits.MAX_MODELLED_LEVELS)] = []
    """The variable's levels in the population; by default, the levels that the surveys recode it
    to."""
    known: Annotated[
        list[Annotated[Known, BeforeValidator(_expand_path_shorthand)]],
        allow_single_item(str | Known),
    ] = []
    """Known results by area, parent group or frame variable, to which every posterior draw is
    calibrated."""
    non_voters: Name | None = None
    """The level for people who didn't vote."""
    undisclosed: Name | None = None
    """The survey level for respondents who decline to answer. They count as voters whose party is
    unknown."""
    too_young: Annotated[dict[Name, Names], Field(max_length=1)] = {}
    """A frame variable and its levels that were not eligible to vote, as in `{age: 18-19}`."""
    reported_exactly: bool = False
    """Whether the survey answers are free of recall error, as when a panel recorded them at the
    time. If so, the intervals include no recall error."""
    model: Model = Model()
    """The model for this variable. By default it is the study's, without the terms that use this or
    a later modelled variable."""
