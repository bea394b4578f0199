"""Which of the project's features a study uses. Each is a tag on its models."""

from mrp_warehouse.planning.plan import Plan


def list_unused_features(plan: Plan) -> list[str]:
    """Return the tags of the features that the study does not use."""
    study, validation = plan.study, plan.study.validation
    uses = {
        "census": plan.get_inputs("census"),
        "raking": plan.get_inputs("seed"),
        "shapes": plan.get_inputs("shapes"),
        "small_units": study.units,
        "crosswalks": plan.get_inputs("crosswalk", "assignment", "neighbours"),
        "neighbours": plan.neighbours_from,
        "new_plans": any(geography.fit_on for geography in study.geographies),
        "results": any(input_spec.holds_results for input_spec in plan.inputs),
        "question_weights": any(input_spec.weights for input_spec in plan.inputs),
        "subgroups": any(geography.subgroups for geography in study.geographies),
        "modelled": any(fit.modelled for fit in plan.fits),
        "elections": study.elections,
        "intervals": study.intervals,
        "scenarios": any(election.scenarios for election in study.elections),
        "scales": study.scales,
        "validation": validation.comparisons or validation.outside or validation.model_checks,
    }
    return [tag for tag, is_used in uses.items() if not is_used]
