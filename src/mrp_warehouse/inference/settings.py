"""The settings of a fit, other than its formula: engine, draws, seed and priors."""

from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from mrp_warehouse import limits
from mrp_warehouse.formula.model_formula import Formula

PriorSd = Annotated[float, Field(ge=1e-3, le=1e3)]
Draws = Annotated[int, Field(ge=20, le=limits.MAX_DRAWS)]
Seed = Annotated[int, Field(ge=0, lt=2**63)]
Engine = Literal["fast", "nuts"]


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )


class TermPrior(Strict):
    mean: float = 0.0
    """Centre of a fixed effect's normal prior, in logits per standard deviation."""
    sd: PriorSd
    """Spread of a fixed effect's normal prior, or of a group scale's half-normal prior."""


class Priors(Strict):
    coefficients: PriorSd = 2.5
    """Standard deviation of the normal prior on the intercept and standardised coefficients."""
    scales: PriorSd = 1.0
    """Scale of the half-normal prior on each group term's standard deviation."""
    terms: dict[str, TermPrior] = {}
    """Priors for single terms, named as the `coefficients` table names them."""


class Thresholds(NamedTuple):
    """Minimum numbers of respondents in a group."""

    min_published: int
    """For its raw mean, coefficient or model check to be published."""
    min_for_own_effect: int
    """For it to have an effect of its own."""


class Settings(Strict):
    engine: Engine = "fast"
    draws: Draws = 1000
    seed: Seed = 1
    priors: Priors = Priors()
    extrapolate: list[str] = []
    """Variables whose values are accepted however far they lie from the survey's."""
    order: dict[str, list[str]] = {}
    """For a walk over levels that aren't numbers or dates, those levels in order."""
    fallback: bool = True
    """Whether a poor fast fit may be refined or handed to NUTS. If not, it is an error."""
    disclosure_control: bool = True
    """Whether small groups of respondents are protected."""

    @property
    def thresholds(self) -> Thresholds:
        if not self.disclosure_control:
            return Thresholds(0, 0)
        return Thresholds(limits.MIN_PUBLISHED_GROUP_SIZE, limits.MIN_EFFECT_GROUP_SIZE)

    def restrict_priors(self, formula: Formula) -> "Settings":
        """Return a copy that keeps only the term priors that apply to `formula`."""
        names = {term.name for term in formula.terms}
        terms = {name: prior for name, prior in self.priors.terms.items() if name in names}
        return self.model_copy(update={"priors": self.priors.model_copy(update={"terms": terms})})
