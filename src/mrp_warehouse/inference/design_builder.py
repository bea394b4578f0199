"""Build a design: each term's levels, links and standardisation, from a survey's rows."""

import numpy as np
import polars as pl

from mrp_warehouse import limits
from mrp_warehouse.errors import InputError, format_suggestion, format_values
from mrp_warehouse.formula.marginality import Marginality
from mrp_warehouse.formula.model_formula import Formula
from mrp_warehouse.formula.parser import Predictor, Term
from mrp_warehouse.inference import structured_priors
from mrp_warehouse.inference.calendar_order import validate_numeric_order
from mrp_warehouse.inference.covariates import Covariate, build_covariate
from mrp_warehouse.inference.design import Block, Design
from mrp_warehouse.inference.grouping import Grouper, Level, format_levels
from mrp_warehouse.inference.settings import Priors, Settings
from mrp_warehouse.inference.survey_data import NEAR_PREFIX, AreaMembership, SurveyData
from mrp_warehouse.utils.normalization import normalize_keys

MIN_LINKED_SHARE = 0.5


def build_design(
    formula: Formula, rows: SurveyData, members: AreaMembership, settings: Settings
) -> Design:
    """Return the design of `formula` on the survey `rows`, with the priors in `settings`."""
    priors = settings.priors
    check_priors(formula, priors)
    grouper = members.grouper
    sizes, respondents = map(
        members.distribute_to_members, (rows.compute_effective_counts(), rows.respondents)
    )
    numeric_predictors = (
        predictor
        for term in formula.terms
        for predictor in term.predictors
        if _is_numeric_predictor(predictor, term, grouper.table)
    )
    covariates = {
        predictor: build_covariate(grouper.table, predictor, sizes, respondents)
        for predictor in dict.fromkeys(numeric_predictors)
    }
    references = {
        predictor.variable: predictor.reference
        for predictor in formula.predictors
        if predictor.reference
    }
    marginality = Marginality(formula, covariates)
    blocks = [
        _build_block(term, marginality, covariates, references, grouper, sizes, respondents)
        for term in formula.terms
    ]
    for term, block in zip(formula.terms, blocks, strict=True):
        try:
            _add_structure(term, block, grouper, sizes, rows, settings)
        except InputError as error:
            raise InputError(f"{term.name}: {error}", min(term.variables)) from None
    for block in blocks:
        block.pool_size = sum(other.pool == block.pool for other in blocks) if block.pool else 1
    _widen_intercept_priors(blocks)
    design = Design(formula=formula.text, blocks=[block.apply_priors(priors) for block in blocks])
    limits.check_limit(limits.MAX_EFFECTS, int(design.offsets[-1]), "Effects in one model")
    return design


def _widen_intercept_priors(blocks: list[Block]) -> None:
    """Widen the priors of fixed terms with no covariate, which offset any uncentred covariates."""
    fixed = [block for block in blocks if not block.is_grouped]
    distances = [
        abs(np.prod([covariate.at_mean for covariate in block.covariates]))
        for block in fixed
        if block.covariates
    ]
    for block in fixed:
        if not block.covariates:
            block.prior_widening = float(np.hypot(1, max(distances, default=0)))


def check_priors(formula: Formula, priors: Priors) -> None:
    """Raise an InputError if a prior in `priors.terms` is for no term, or doesn't suit its term."""
    terms = {term.name: term for term in formula.terms}
    for name in priors.terms:
        if name not in terms:
            raise InputError(
                f"There is a prior for '{name}', but the formula's terms are "
                f"{format_values(terms)}.{format_suggestion(name, terms)}"
            )
    for name, prior in priors.terms.items():
        if terms[name].kind == "offset":
            raise InputError(f"'{name}' has no coefficient to give a prior.")
        if (terms[name].groups or terms[name].kind) and prior.mean != 0:
            raise InputError(f"'{name}' is a group term: its prior takes an sd, and no mean.")
        if terms[name].pool:
            raise InputError(f"'{name}' is in shrink(), so it can't have a prior of its own.")


def _build_block(
    term: Term,
    marginality: Marginality,
    covariates: dict[Predictor, Covariate],
    references: dict[str, str],
    grouper: Grouper,
    sizes: np.ndarray,
    respondents: np.ndarray,
) -> Block:
    categories = [
        predictor.variable for predictor in term.predictors if predictor not in covariates
    ]
    factors = list(dict.fromkeys([*term.groups, *categories]))
    centred = marginality.find_centred_predictors(term)
    block = Block(
        name=term.name,
        is_grouped=bool(term.groups) or term.kind == "s",
        pool=term.pool,
        is_offset=term.kind == "offset",
        covariates=[
            covariates[predictor]
            if predictor in centred
            else covariates[predictor].remove_centring(bool(term.groups))
            for predictor in term.predictors
            if predictor in covariates
        ],
        factors=factors,
        references={
            predictor.variable: _select_reference_level(
                grouper, predictor.variable, sizes, references.get(predictor.variable)
            )
            for predictor in marginality.find_contrasted_factors(term)
        },
        levels=[],
        prior_mean=0.0,
        prior_sd=1.0,
    )
    codes, levels = grouper.get_codes_and_levels(factors)
    block.levels = [level for level in levels if not block.is_reference(level)]
    block.reference_levels = [level for level in levels if block.is_reference(level)]
    order = np.argsort([block.is_reference(level) for level in levels], kind="stable")
    block.sizes, block.respondents = (
        np.bincount(codes + 1, values)[1:][order].tolist() for values in (sizes, respondents)
    )
    return block


def _add_structure(
    term: Term,
    block: Block,
    grouper: Grouper,
    sizes: np.ndarray,
    rows: SurveyData,
    settings: Settings,
) -> None:
    """Complete `block` in place, if `term` is an offset, a spline, a walk or a spatial term."""
    if term.kind == "offset":
        block.covariates = [covariate.remove_scaling() for covariate in block.covariates]
    elif term.kind == "s":
        values = block.multiply_covariates(grouper.table)
        if len(np.unique(values)) < 3:
            raise InputError("a curve needs at least three different values.")
        block.structure = structured_priors.build_spline_structure(values, sizes)
        _extend_levels(
            block, [(str(index + 1),) for index in range(len(block.structure.links) + 1)]
        )
    elif term.kind == "rw":
        periods = sorted({level[0] for level in block.levels})
        order = settings.order.get(term.groups[0], [])
        if len(periods) < 2:
            raise InputError("a walk needs at least two levels.")
        if not order:
            validate_numeric_order(term.groups[0], periods)
        positions = structured_priors.parse_level_positions(periods, order)
        walks = sorted({level[1:] for level in block.levels})
        limits.check_limit(limits.MAX_EFFECTS, len(periods) * len(walks), "Levels times walks")
        block.structure = structured_priors.build_walk_structure(
            np.sort(positions), len(walks), order
        )
        _extend_levels(
            block, [(periods[index], *walk) for walk in walks for index in np.argsort(positions)]
        )
    elif term.kind == "spatial":
        _link_neighbours(block, grouper, rows.neighbours.get(term.groups[0]))


def _link_neighbours(block: Block, grouper: Grouper, pairs: pl.DataFrame | None) -> None:
    """Give `block` a spatial structure from the adjacent `pairs`, in place.

    Areas with no respondents become levels too, so that they borrow from their neighbours.
    """
    if pairs is None:
        raise InputError("give the pairs of `neighbours`.")
    surveyed = pl.Series([level for (level,) in block.levels], dtype=pl.String)
    listed_areas = pl.concat(map(format_levels, pairs))
    surveyed_keys = normalize_keys(surveyed)
    keys = normalize_keys(listed_areas)
    is_linked = surveyed_keys.is_in(keys.implode()).to_numpy()
    if np.average(is_linked, weights=block.respondents) < MIN_LINKED_SHARE:
        raise InputError(
            f"most respondents are in areas with no neighbours, such as "
            f"{format_values(surveyed.filter(~is_linked))}. The pairs have "
            f"{format_values(listed_areas.unique().sort())}."
        )
    near_column = NEAR_PREFIX + block.factors[0]
    columns = [near_column] if near_column in grouper.table.columns else block.factors
    reached = pl.Series(
        [level for (level,) in grouper.get_codes_and_levels(columns)[1]], dtype=pl.String
    )
    label_by_key = dict(
        zip([*keys, *normalize_keys(reached)], [*listed_areas, *reached], strict=True)
    )
    _extend_levels(block, [(label_by_key[key],) for key in sorted(label_by_key)])
    first, second = (
        keys.replace_strict(sorted(label_by_key), range(len(label_by_key)))
        .to_numpy()
        .reshape(2, -1)
    )
    block.structure = structured_priors.build_spatial_structure(len(label_by_key), first, second)


def _extend_levels(block: Block, levels: list[Level]) -> None:
    """Replace the levels of `block` by `levels`, in place. New levels have no respondents."""
    sizes = dict(zip(block.levels, block.sizes, strict=True))
    respondents = dict(zip(block.levels, block.respondents, strict=True))
    block.sizes = [sizes.get(level, 0.0) for level in levels]
    block.respondents = [respondents.get(level, 0.0) for level in levels]
    block.levels = levels


def _is_numeric_predictor(predictor: Predictor, term: Term, table: pl.DataFrame) -> bool:
    is_numeric = table[predictor.variable].dtype.is_numeric()
    if not (predictor.needs_numbers or term.kind):
        return is_numeric and predictor.function is None and not predictor.reference
    if not is_numeric:
        values = table[predictor.variable].drop_nulls().unique().sort()
        name = term.name if term.kind else predictor.name
        raise InputError(
            f"{name} needs numbers, but the column holds {format_values(values)}.",
            predictor.variable,
        )
    return True


def _select_reference_level(
    grouper: Grouper, variable: str, weights: np.ndarray, requested: str | None
) -> str:
    codes, levels = grouper.get_codes_and_levels([variable])
    names = [level for (level,) in levels]
    if requested is None:
        # By size, so that renaming the levels leaves the prior as it was.
        return names[int(np.bincount(codes + 1, weights)[1:].argmax())]
    *keys, requested_key = normalize_keys(pl.Series([*names, requested]))
    if requested_key not in keys:
        raise InputError(
            f"No respondent has the reference level '{requested}', only {format_values(names)}.",
            variable,
        )
    return names[keys.index(requested_key)]
