"""A forecast: each area starts from its baseline, and the survey estimates the change.

Each party has a multilevel regression against all others, with its baseline as an offset.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import expit

from mrp_warehouse import limits
from mrp_warehouse.elections.change_posterior import (
    AreaTerm,
    ChangeDraws,
    Observations,
    SharedTerms,
    draw_antithetic_noise,
    sample_change,
)
from mrp_warehouse.elections.contests import restrict_to_candidates
from mrp_warehouse.elections.sample_adjustment import (
    Adjustment,
    Controls,
    build_demographic_controls,
    build_recall_controls,
    compute_adjustment,
)
from mrp_warehouse.elections.swing_data import SwingData
from mrp_warehouse.elections.swing_design import AREA, SwingDesign, build_swing_design
from mrp_warehouse.elections.swing_priors import (
    SwingPriors,
    build_scale_prior,
    compute_size_factors,
)
from mrp_warehouse.inference.fit_result import Fit
from mrp_warehouse.inference.fitting import derive_seed, limit_blas_threads
from mrp_warehouse.inference.grouping import Grouper
from mrp_warehouse.inference.problem import Diagnostics
from mrp_warehouse.poststratification.calibration import safe_logit, solve_shifts
from mrp_warehouse.poststratification.predictor import get_term_columns

MIN_LOGIT_SD = 1e-3
# An area effect moves a mean share by at most this fraction of its distance to 0 or 1.
MAX_LINEAR_CHANGE = 0.95


@dataclass(frozen=True)
class SwingForecast:
    """Posterior draws of the target areas' vote shares."""

    shares: np.ndarray
    """Parties by areas by draws."""
    is_standing: np.ndarray
    area_sds: np.ndarray
    """The sd of each area's own change, for the largest party."""


def forecast_swing(
    data: SwingData, priors: SwingPriors, draw_count: int, learned_area_sd: float | None = None
) -> SwingForecast:
    """Return the forecast for the target areas of `data`.

    Args:
        data: From `gather_swing_data`.
        priors: The sizes of change and of standing error.
        draw_count: The number of posterior draws.
        learned_area_sd: From an earlier forecast, the prior median of a typical area's sd.
    """
    party_count = len(data.baseline.shares)
    modelled_parties = range(party_count if party_count > 2 else 1)
    with limit_blas_threads():
        fits = [
            _forecast_party(data, party, priors, draw_count, learned_area_sd)
            for party in modelled_parties
        ]
    shares = np.array([party_shares for party_shares, _ in fits])
    shares = np.vstack([shares, 1 - shares]) if party_count == 2 else shares
    is_standing = data.baseline.is_standing[:, data.target_areas]
    if party_count > 2:
        shares = _normalise_shares(shares * is_standing[..., None])
    largest_party = data.baseline.shares.mean(axis=1)[: len(fits)].argmax()
    return SwingForecast(
        restrict_to_candidates(shares, is_standing), is_standing, fits[largest_party][1]
    )


def _normalise_shares(shares: np.ndarray) -> np.ndarray:
    """Make independent draws of the parties' `shares` add up to 1.

    Dividing by their sum averages out part of each party's error, so its sd is restored in logits.
    """
    logits = safe_logit(shares / shares.sum(axis=0))
    means = logits.mean(axis=2, keepdims=True)
    sds = logits.std(axis=2, keepdims=True)
    factors = safe_logit(shares).std(axis=2, keepdims=True) / np.maximum(sds, MIN_LOGIT_SD)
    restored = expit(means + factors * (logits - means))
    return restored / restored.sum(axis=0)


def _forecast_party(
    data: SwingData, party: int, priors: SwingPriors, draw_count: int, learned_area_sd: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the party's share by target areas and draws, and the sd of each area's change."""
    if not data.baseline.is_contesting[party].any():
        area_count = len(data.populations[data.target_areas])
        return np.full((area_count, draw_count), 0.5, np.float32), np.zeros(area_count)
    design = build_swing_design(data, party, priors)
    observations, adjustment = _summarise_respondents(data, party, design, priors)
    relative_sds = compute_size_factors(data.populations) * design.logit_scale
    relative_sds *= np.where(data.baseline.is_new[party], priors.new_candidacy_factor, 1)
    typical_sd = float(np.median(relative_sds[: data.fitted_area_count]))
    scale_prior = _select_area_scale_prior(data, priors, typical_sd, learned_area_sd)
    area_term = _build_area_term(design, relative_sds, scale_prior)
    study_seed = data.preference.plan.model.settings.seed
    seed = derive_seed(study_seed, data.election.name, data.preference.answers[party])
    draws = sample_change(observations, _build_shared_terms(design), area_term, draw_count, seed)
    fit = replace(_convert_to_fit(design, draws, seed), overlaps={AREA: data.overlaps})

    area_sds = draws.area_scale * relative_sds[data.target_areas]
    shared_logits, area_effects = _predict_logits(design, fit, data.target_areas)
    area_effects *= area_sds[:, None]
    # The false recall is as uncertain as it is large, and moves all areas together.
    recall_sd = 4 * design.logit_scale**2 * adjustment.false_recall
    level_sd = np.hypot(recall_sd, design.unshrunk_level_sd)
    rng = np.random.default_rng(derive_seed(seed, "level"))
    shared_logits += level_sd * draw_antithetic_noise(rng, 1, draw_count)
    is_new = data.baseline.is_new[party, data.target_areas]
    shares = expit(shared_logits + area_effects)
    if is_new.any():
        shares[is_new] = _compute_new_shares(shared_logits[is_new], area_effects[is_new])
    return shares, area_sds


def _compute_new_shares(shared_logits: np.ndarray, area_effects: np.ndarray) -> np.ndarray:
    """Return draws of new candidacies' shares, whose means are linear in the `area_effects`.

    The likelihood is linearised in the area effects. A new candidacy's are so large that passing
    them through the logistic function unchanged would inflate the party's mean share.
    """
    base_shares = expit(shared_logits.mean(axis=1))
    changes = area_effects.mean(axis=1)
    max_changes = MAX_LINEAR_CHANGE / (1 - base_shares), MAX_LINEAR_CHANGE / base_shares
    means = base_shares + base_shares * (1 - base_shares) * changes.clip(
        -max_changes[0], max_changes[1]
    )
    logits = shared_logits + area_effects
    shifts = solve_shifts(
        lambda trial: expit(logits + trial.astype(np.float32)).mean(axis=1, keepdims=True), means, 1
    )
    return expit(logits + shifts.astype(np.float32))


def _summarise_respondents(
    data: SwingData, party: int, design: SwingDesign, priors: SwingPriors
) -> tuple[Observations, Adjustment]:
    """Poststratify the answers, and sum them over the regression's cells."""
    regression = design.regression
    membership = design.membership
    rows = replace(regression.rows, table=data.rows.table[design.row_indices])
    cell_of_row = regression.cells.cell_of_row
    answers = 1.0 * (data.chosen_parties[design.row_indices] == party)
    demographics = build_demographic_controls(
        rows, membership, data.compositions, bool(data.election.turnout)
    )
    recall = [
        build_recall_controls(
            rows.table[vote.variable],
            rows.weights,
            membership,
            vote.composition,
            vote.is_known_by_area,
            data.parent_indices,
        )
        for vote in data.recalled_votes
    ]
    # A negligible weight leaves the prior where every respondent is withheld.
    weights = rows.weights * np.where(regression.protection.withheld, 1e-30, 1)
    adjustment = compute_adjustment(
        answers - membership @ expit(design.offsets),
        weights,
        demographics,
        Controls.concatenate(recall, len(answers)),
        priors.recall_weight,
    )
    sizes = np.bincount(cell_of_row, weights)
    observations = Observations(
        means=np.bincount(cell_of_row, weights * (answers - adjustment.values)) / sizes,
        sizes=sizes / adjustment.dispersion,
        offsets=np.bincount(cell_of_row, weights * (membership @ design.offsets)) / sizes,
    )
    return observations, adjustment


def _select_area_scale_prior(
    data: SwingData, priors: SwingPriors, typical_sd: float, learned_area_sd: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return candidate scales and their log prior. At scale 1, a typical sd is `typical_sd`."""
    if data.election.errors.area is not None:
        return np.array([data.election.errors.area / typical_sd]), np.zeros(1)
    if learned_area_sd is not None:
        return build_scale_prior({learned_area_sd / typical_sd: 1})
    probability = data.local_probability
    return build_scale_prior(
        {priors.local_area_sd: probability, priors.shared_area_sd: 1 - probability}
    )


def _build_area_term(
    design: SwingDesign, relative_sds: np.ndarray, scale_prior: tuple[np.ndarray, np.ndarray]
) -> AreaTerm:
    model = design.regression.design
    [block] = [block for block in model.blocks if block.name == AREA]
    area_indices = [int(level) for (level,) in block.levels]
    matrix = design.regression.cells.matrix[:, model.get_column_slice(AREA)]
    return AreaTerm(matrix, design.area_standing_sd, relative_sds[area_indices], *scale_prior)


def _convert_to_fit(design: SwingDesign, draws: ChangeDraws, seed: int) -> Fit:
    """Return the change as a fit of the regression, with lone respondents' effects hidden."""
    model = design.regression.design
    is_area = model.repeat_per_column([block.name == AREA for block in model.blocks])
    effects = np.empty((len(is_area), draws.area.shape[1]), dtype=np.float32)
    effects[is_area] = draws.area
    effects[~is_area] = draws.shared
    sds = np.ones_like(effects)
    sds[~is_area] = draws.shared_sds
    scales = np.array([sds[model.get_column_slice(name).start] for name in model.scales])
    fit = Fit(model, effects, scales, Diagnostics(engine="fast", method="approximation"), seed)
    design.regression.hide_protected_effects(fit)
    return fit


def _build_shared_terms(design: SwingDesign) -> SharedTerms:
    model = design.regression.design
    blocks = [block for block in model.blocks if block.name != AREA]
    is_shared = model.repeat_per_column([block.name != AREA for block in model.blocks])
    limits.check_limit(
        limits.MAX_DENSE_EFFECTS, int(is_shared.sum()), "Groups, polls and periods in a forecast"
    )
    terms = [design.terms[block.name] for block in blocks]
    components = {term.component: term.prior.log_scale_sd for term in terms}
    widths = [len(block.levels) for block in blocks]
    root = sparse.block_diag([block.build_prior_root() for block in blocks], format="csr")
    # The design standardises covariates again, among respondents.
    covariate_sds = np.repeat(
        [np.prod([covariate.spread for covariate in block.covariates]) for block in blocks], widths
    )
    return SharedTerms(
        matrix=design.regression.cells.matrix[:, is_shared],
        structure=(root.T @ root).toarray(),
        standing_sds=covariate_sds * np.repeat([term.prior.standing_sd for term in terms], widths),
        change_sds=covariate_sds * np.repeat([term.prior.change_sd for term in terms], widths),
        scale_indices=np.repeat([[*components].index(term.component) for term in terms], widths),
        log_scale_sds=np.array([*components.values()]),
    )


def _predict_logits(
    design: SwingDesign, fit: Fit, target_areas: slice
) -> tuple[np.ndarray, np.ndarray]:
    """Return, by areas and draws, the logits without the area effects, and those in their sds."""
    table = design.area_table[target_areas]
    grouper = Grouper(
        table.with_columns(**{name: pl.lit(level) for name, level in design.held_levels.items()})
    )
    logits = np.zeros((table.height, fit.draw_count), dtype=np.float32)
    logits += design.offsets[target_areas, None]
    for block in fit.design.blocks:
        if {*block.factors} <= {*grouper.table.columns}:
            matrix, draws = get_term_columns(fit, block, grouper)
            effects = matrix.astype(np.float32) @ np.vstack(draws)
            if block.name == AREA:
                area_effects = effects
            else:
                logits += effects
    # The survey says nothing about a covariate that is constant among its respondents.
    for name, term in design.unsurveyed_terms.items():
        rng = np.random.default_rng(derive_seed(fit.seed, name))
        slopes = term.prior.change_sd * draw_antithetic_noise(rng, 1, fit.draw_count)
        logits += table[name].to_numpy()[:, None] * slopes
    return logits, area_effects
