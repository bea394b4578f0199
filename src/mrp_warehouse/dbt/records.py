"""The plan as flat records. SQL reads each function's rows with the macro `study_table`."""

from collections.abc import Callable, Iterator
from typing import Any

from mrp_warehouse.config.coding import Range
from mrp_warehouse.config.presets import preset_of
from mrp_warehouse.errors import format_values
from mrp_warehouse.planning import methods_text
from mrp_warehouse.planning.areas import get_key_style
from mrp_warehouse.planning.inputs import Field, Input
from mrp_warehouse.planning.plan import Plan
from mrp_warehouse.utils.tables import Schema, build_schema

Records = Iterator[dict[str, Any]]
RECORDS: dict[str, tuple[Callable[[Plan], Records], Schema]] = {}


def register_records(**columns: str) -> Callable[[Callable[[Plan], Records]], None]:
    """Return a decorator that adds a function to `RECORDS`, with the schema `columns`.

    The function's name is that of the list in `raw_study`, so it is a noun.
    """

    def register(rows: Callable[[Plan], Records]) -> None:
        RECORDS[rows.__name__] = (rows, build_schema(**columns))

    return register


@register_records(
    text="input_id kind owner_name file_name units assigns census_table "
    "area_column amount_column count_column origin_column id_column party_column contest_column",
    number="allow_missing",
    flag="allow_outside expects_weights has_polls names_weights holds_results adds_rows",
)
def inputs(plan: Plan) -> Records:
    """Each file that is read, or table derived from census files, with the columns that have fixed
    roles. One row per input_id.

    Columns:
        kind: What the file is, such as `survey`, `frame` or `crosswalk`.
        owner_name: The survey, geography, parent group or units that the input belongs to.
        file_name: The input's path or table.
        assigns: The small units that an assignment file lists.
        census_table: Which table SQL derives from census files for this input.
        area_column: The file's column of areas.
        amount_column: The file's column of counts or weights.
        count_column: The survey's column of how many respondents a row stands for.
        origin_column: The file's column of ZIP codes or small units.
        id_column: The survey's column of respondents' ids.
        party_column: The file's column of parties.
        contest_column: The file's columns that tell contests apart.
        allow_missing: The share of respondents who may lack something that a fit needs.
        allow_outside: Whether respondents in areas that the frame lacks are expected.
        expects_weights: Whether the survey's preset has weights.
        has_polls: Whether the survey names a column of polls.
        names_weights: Whether the study names the survey's or the crosswalk's weights.
        holds_results: Whether the file is of known results.
        adds_rows: Whether an area's rows of votes are added up.
    """
    surveys = {survey.name: survey for survey in plan.study.surveys}
    for input_spec in plan.inputs:
        labels = {role: selection.label for role, selection in input_spec.roles.items()}
        wide = ", ".join(name for names in input_spec.wide.values() for name in names)
        row = input_spec.model_dump(
            include={"input_id", "kind", "units", "assigns", "census_table"}
        )
        if input_spec.kind == "survey":
            survey = surveys[input_spec.owner]
            row |= survey.model_dump(include={"allow_missing", "allow_outside"})
            has_weight_key = "weight" in survey.model_fields_set
            row["names_weights"] = has_weight_key and bool(survey.weight)
            row["expects_weights"] = not has_weight_key and bool(preset_of(survey).weight)
        if input_spec.kind == "crosswalk":
            row["names_weights"] = not input_spec.infers_weights
        yield row | {
            "owner_name": input_spec.owner,
            "file_name": str(input_spec.path / (input_spec.source.member or "")),
            "area_column": labels.get("area"),
            "amount_column": wide or labels.get("amount") or labels.get("weight"),
            "count_column": labels.get("count"),
            "origin_column": labels.get("origin") or labels.get("zip"),
            "id_column": labels.get("id"),
            "party_column": labels.get("party"),
            "contest_column": labels.get("contest"),
            "holds_results": input_spec.holds_results,
            "adds_rows": input_spec.adds_rows,
            "has_polls": "poll" in labels,
        }


@register_records(
    text="input_id field_role field_name column_name otherwise_level unlisted filter_name "
    "counted_missing_codes",
    integer="field_number",
    flag="is_us_state is_audited is_category",
)
def fields(plan: Plan) -> Records:
    """Each coded column of an input: a variable, an area, a key, an answer or a filter. One row per
    input_id, field_number.

    Columns:
        otherwise_level: The level of codes that no rule lists.
        unlisted: What becomes of a value that no rule lists.
        counted_missing_codes: Codes that the file declares missing, and that count as other
            answers.
        is_us_state: Whether its values are matched as US states.
        is_audited: Whether many unlisted answers are a problem.
    """
    for input_spec in plan.inputs:
        for number, field in enumerate(input_spec.fields, 1):
            yield {
                "input_id": input_spec.input_id,
                "field_number": number,
                "field_role": field.role,
                "field_name": field.name,
                "column_name": field.selection.label,
                "otherwise_level": field.otherwise,
                "unlisted": field.unlisted,
                "filter_name": field.filter_name,
                "is_category": field.is_category,
                "is_audited": field.is_audited,
                "counted_missing_codes": _format_counted_missing_codes(input_spec, field),
                "is_us_state": plan.study.get_variable(field.name).type == "us_state",
            }


@register_records(
    text="input_id code rule_level",
    integer="field_number rule_number",
    number="lowest highest",
    flag="keeps_value must_occur",
)
def rules(plan: Plan) -> Records:
    """Each code or range that the study gives a level. One row per input_id, field_number,
    rule_number.

    Columns:
        rule_level: The level that the rule gives; null for a missing value.
        rule_number: The rule's position among the column's.
        lowest: The bottom of a range of codes.
        highest: The top of a range of codes.
        keeps_value: Whether the number itself is the answer.
        must_occur: Whether it is a problem if no row has the code.
    """
    for input_spec in plan.inputs:
        for field_number, field in enumerate(input_spec.fields, 1):
            for number, rule in enumerate(field.rules, 1):
                yield _build_code_columns(rule.code) | {
                    "input_id": input_spec.input_id,
                    "field_number": field_number,
                    "rule_number": number,
                    "rule_level": rule.level,
                    "keeps_value": rule.keeps_value,
                    "must_occur": rule.must_occur,
                }


def _format_counted_missing_codes(input_spec: Input, field: Field) -> str | None:
    """Return the codes that an SPSS file declares missing, if they count as other answers."""
    if not (input_spec.layout and field.role == "answer" and field.otherwise):
        return None
    codes = []
    for code in input_spec.layout.missing_codes.get(field.selection.columns[0], []):
        if isinstance(code, str):
            codes.append(code)
        elif code[0] == code[1]:
            codes.append(f"{code[0]:g}")
        else:
            codes.append(str(Range(min=code[0], max=code[1])))
    return format_values(code for code in codes if code not in field.codes) or None


@register_records(text="input_id question variable_name code", number="lowest highest")
def level_filters(plan: Plan) -> Records:
    """Each level or range that a question's `only` keeps, where it names a variable and not a
    column.

    Columns:
        lowest: The bottom of a range of codes.
        highest: The top of a range of codes.
    """
    for input_spec in plan.inputs:
        for condition in (condition for condition in input_spec.filters if condition.is_of_levels):
            row = {
                "input_id": input_spec.input_id,
                "question": condition.question,
                "variable_name": condition.name,
            }
            yield from (
                row | _build_code_columns(code)
                for code in condition.codes
                if isinstance(code, str | Range)
            )


def _build_code_columns(code: str | Range) -> dict[str, Any]:
    if isinstance(code, Range):
        return dict(zip(["lowest", "highest"], code.bounds, strict=True))
    return {"code": code}


@register_records(text="fit_id input_id question filter_name variable_name")
def frame_cuts(plan: Plan) -> Records:
    """Each condition of `only` on a variable of the frame, with the frame's name for it."""
    for fit in plan.fits:
        for cut in fit.cuts:
            row = {"question": cut.filter.question, "filter_name": cut.filter.name}
            yield row | {
                "fit_id": fit.fit_id,
                "input_id": cut.input_id,
                "variable_name": cut.variable,
            }


@register_records(text="input_id question column_name", integer="weight_number")
def question_weights(plan: Plan) -> Records:
    """The questions and scales that have weights of their own. One row per input_id, question. A
    scale takes the weights of the first of its questions that has its own.

    Columns:
        weight_number: The column's position in `raw_other_weights`.
    """
    for input_spec in plan.inputs:
        columns = dict(input_spec.weights)
        for scale in plan.study.scales:
            if weight_columns := [
                input_spec.weights[name] for name in scale.questions if name in input_spec.weights
            ]:
                columns[scale.name] = weight_columns[0]
        for question, column in columns.items():
            row = {"input_id": input_spec.input_id, "question": question, "column_name": column}
            yield row | {"weight_number": input_spec.weight_columns.index(column) + 1}


@register_records(text="input_id question answer", number="answer_share")
def undecided(plan: Plan) -> Records:
    """How the undecided are shared out. One row per input_id, question, answer.

    Columns:
        answer_share: The part of an undecided respondent that counts for it.
    """
    for input_spec in plan.inputs:
        for question, shares in input_spec.undecided.items():
            row = {"input_id": input_spec.input_id, "question": question}
            total = sum(shares.values())
            yield from (
                row | {"answer": answer, "answer_share": share / total}
                for answer, share in shares.items()
            )


@register_records(text="input_id party_label variable_name")
def parties(plan: Plan) -> Records:
    """The labels that the study lists for results with a row for each candidate. One with no
    variable is left out. One row per input_id, party_label.

    Columns:
        party_label: The party, as the file or the study spells it.
    """
    for input_spec in plan.inputs:
        for label, variable in input_spec.parties.items():
            yield {"input_id": input_spec.input_id, "party_label": label, "variable_name": variable}


@register_records(number="coverage")
def intervals(plan: Plan) -> Records:
    """Each interval coverage that the study requests."""
    return ({"coverage": coverage} for coverage in sorted({*plan.study.intervals}))


@register_records(text="fit_id subject geography design")
def designs(plan: Plan) -> Records:
    """What each fit and election does, in words.

    Columns:
        subject: The question or the election.
        design: Its sentences.
    """
    for fit in plan.fits:
        row = {"fit_id": fit.fit_id, "subject": fit.question, "geography": fit.geography}
        yield row | {"design": methods_text.describe_fit_methods(plan, fit)}
    for election in plan.study.elections:
        for geography in plan.study.get_geographies(election):
            row = {"subject": election.name, "geography": geography.name}
            yield row | {"design": methods_text.describe_election_methods(election, geography.name)}


@register_records(text="geography units finer_units", flag="nests_by_key")
def unit_splits(plan: Plan) -> Records:
    """Small units that are shared among districts by the people of finer ones. One row per
    geography, units.

    Columns:
        finer_units: The units that `split_by` names.
        nests_by_key: Whether, without shapes, a finer unit's key must start with its unit's.
    """
    for geography in plan.study.geographies:
        for units in map(plan.study.get_units, geography.units):
            if (finer := plan.study.get_units(geography.get_locating_units(units))) != units:
                row = {"geography": geography.name, "units": units.name}
                has_shapes = units.shapes and finer.shapes
                yield row | {"finer_units": finer.name, "nests_by_key": not has_shapes}


@register_records(text="geography", integer="plan_number")
def same_plans(plan: Plan) -> Records:
    """The plans that a geography accepts as one.

    Columns:
        plan_number: A Congress, or a legislature's year.
    """
    for geography in plan.study.geographies:
        yield from (
            {"geography": geography.name, "plan_number": number} for number in geography.same_plan
        )


@register_records(integer="fewest_published fewest_for_own_effect")
def thresholds(plan: Plan) -> Records:
    """The smallest groups whose figures are published. One row.

    Columns:
        fewest_published: A smaller group has no published raw mean or coefficient.
        fewest_for_own_effect: A smaller group has no effect of its own in any estimate.
    """
    min_published, min_for_own_effect = plan.study.model.settings.thresholds
    yield {"fewest_published": min_published, "fewest_for_own_effect": min_for_own_effect}


@register_records(text="input_id code value_label", integer="field_number")
def value_labels(plan: Plan) -> Records:
    """The value labels of Stata and SPSS columns. One row per input_id, field_number, code.

    Columns:
        value_label: The code's label in a Stata or SPSS file.
    """
    for input_spec in plan.inputs:
        labels = input_spec.layout.value_labels if input_spec.layout else {}
        for number, field in enumerate(input_spec.fields, 1):
            code_labels = (
                {} if field.selection.lookup else labels.get(field.selection.label or "", {})
            )
            row = {"input_id": input_spec.input_id, "field_number": number}
            yield from (
                row | {"code": code, "value_label": text} for code, text in code_labels.items()
            )


@register_records(text="input_id variable_name finer_variable finer_level level_name")
def coarsenings(plan: Plan) -> Records:
    """Which finer levels make each level of a derived variable. One row per input_id,
    variable_name, finer_level.

    Columns:
        finer_variable: The variable that is coarsened.
        finer_level: A level of the finer variable.
    """
    for input_spec in plan.inputs:
        for name in input_spec.derived:
            variable = plan.study.get_variable(name)
            row = {
                "input_id": input_spec.input_id,
                "variable_name": name,
                "finer_variable": variable.of,
            }
            for level, finer in variable.levels.items():
                yield from (
                    row | {"finer_level": finer_level, "level_name": level} for finer_level in finer
                )


@register_records(text="variable_name level_name")
def fit_only_levels(plan: Plan) -> Records:
    """Survey levels that the frame is allowed to lack."""
    for name, variable in plan.study.variables.items():
        yield from ({"variable_name": name, "level_name": level} for level in variable.fit_only)


@register_records(text="variable_name level_name", flag="is_non_voters")
def modelled_levels(plan: Plan) -> Records:
    """The levels of the modelled variables. One row per variable_name, level_name.

    Columns:
        is_non_voters: Whether it is the variable's `non_voters` level.
    """
    for variable in {fit.question: fit.modelled for fit in plan.fits if fit.modelled}.values():
        for level in [*variable.levels, *filter(None, [variable.undisclosed])]:
            is_non_voters = level == variable.non_voters
            yield {
                "variable_name": variable.name,
                "level_name": level,
                "is_non_voters": is_non_voters,
            }


@register_records(
    text="geography key_style parent_variable chamber_variable fitted_geography "
    "crosswalk_rule crosswalk_variable seed_variable "
    "neighbours_from",
    flag="publishes_keys is_fitted fills_seed",
)
def geographies(plan: Plan) -> Records:
    """Each geography's settings. One row per geography."""
    for geography in plan.study.geographies:
        yield {
            "geography": geography.name,
            "key_style": get_key_style(plan.study, geography),
            "publishes_keys": geography.keys != "as_spelled",
            "parent_variable": geography.within,
            "chamber_variable": geography.chambers,
            "fitted_geography": geography.fit_on,
            "crosswalk_rule": geography.crosswalk and geography.crosswalk.rule,
            "crosswalk_variable": geography.crosswalk and geography.crosswalk.by,
            "seed_variable": geography.frame.seed and geography.frame.seed.by,
            "fills_seed": bool(geography.frame.seed and geography.frame.seed.add),
            "neighbours_from": plan.neighbours_from.get(geography.name),
            "is_fitted": any(fit.geography == geography.name for fit in plan.fits),
        }


@register_records(
    text="geography variable_name column_name origin input_id via divisor fill",
    flag="is_required is_category is_number is_count is_published is_candidate",
)
def attributes(plan: Plan) -> Records:
    """What must be known of each geography's areas, and where it is found. One row per geography,
    variable_name.

    Columns:
        via: The parent group that leads to it, or a ratio's numerator.
        divisor: For a ratio, the variable that it is divided by.
        fill: What a missing value is filled with.
        is_number: Whether the study or the formula says that it is a number.
        is_count: Whether it is added up over small units, and not averaged.
        is_published: Whether it is a column of `areas`.
        is_candidate: Whether only the automatic formula asked for it.
    """
    for attribute in plan.attributes:
        fill = plan.study.get_variable(attribute.variable).fill
        yield attribute.model_dump(exclude={"variable", "source"}) | {
            "variable_name": attribute.variable,
            "origin": attribute.source,
            "column_name": attribute.variable
            if attribute.is_published
            else attribute.variable.rsplit(" (", 1)[0],
            "fill": None if fill is None else str(fill),
        }


@register_records(text="question kind answer", integer="answer_number")
def questions(plan: Plan) -> Records:
    """Each question's published answers. One row per question, answer.

    Columns:
        kind: `binary`, `categorical`, `numeric` or `scale`.
        answer_number: The answer's position in the study.
    """
    for name, fit in {fit.question: fit for fit in plan.fits}.items():
        if fit.modelled:
            continue
        for number, answer in enumerate(fit.answers, 1):
            yield {"question": name, "kind": fit.kind, "answer": answer, "answer_number": number}


@register_records(text="kind scope name label")
def labels(plan: Plan) -> Records:
    """The readable names that the study gives.

    Columns:
        kind: `study`, `question`, `geography`, `election`, `party`, `period`, `variable` or
            `level`.
        scope: A party's election, or a level's variable.
        name: As the other tables spell it.
        label: The study's label, or else the name.
    """
    return (
        dict(zip(("kind", "scope", "name", "label"), row, strict=True))
        for row in methods_text.iter_labels(plan)
    )


@register_records(text="scale_name question", integer="item_number")
def scale_items(plan: Plan) -> Records:
    """The questions of each scale. One row per scale_name, question.

    Columns:
        scale_name: The scale.
        item_number: The question's position in its scale.
    """
    for scale in plan.study.scales:
        for number, name in enumerate(scale.questions, 1):
            yield {"scale_name": scale.name, "question": name, "item_number": number}


@register_records(
    text="fit_id question geography period_variable reweighting_input",
    flag="is_weighted is_checked has_outside_results sets_turnout_of_others hides_small_counts",
)
def fits(plan: Plan) -> Records:
    """Each model to fit. One row per fit_id.

    Columns:
        period_variable: The variable whose levels are the fit's periods.
        reweighting_input: The input of known shares that the fit is reweighted to.
        is_weighted: Whether the fit uses the survey's weights.
        is_checked: Whether the fit has model checks.
        has_outside_results: Whether the fit is scored against real results.
        sets_turnout_of_others: Whether an election applies the fit to people that its `only` leaves
            out.
        hides_small_counts: Whether `only` picks respondents by a modelled variable.
    """
    checked = plan.checked_fits
    compared = [(outside.question, outside.geography) for outside in plan.study.validation.outside]
    unanchored = [
        election.turnout for election in plan.study.elections if not election.official_turnout
    ]
    for fit in plan.fits:
        yield fit.model_dump(include={"fit_id", "question", "geography", "reweighting_input"}) | {
            "period_variable": fit.model.period,
            "is_weighted": fit.model.weighted is not False,
            "is_checked": fit in checked,
            "hides_small_counts": any(cut.variable in plan.study.modelled for cut in fit.cuts),
            "has_outside_results": (fit.question, fit.geography) in compared,
            "sets_turnout_of_others": fit.question in unanchored and bool(fit.unframed_filters),
        }


@register_records(text="fit_id variable_name origin", flag="is_category is_number")
def fit_variables(plan: Plan) -> Records:
    """Where each variable of each formula is found. One row per fit_id, variable_name.

    Columns:
        is_number: Whether the study or the formula says that it is a number.
    """
    for fit in plan.fits:
        formula = fit.formula
        for name, source in fit.sources.items():
            if name in plan.study.modelled:
                continue
            declared = plan.study.get_variable(name).type
            yield {
                "fit_id": fit.fit_id,
                "variable_name": name,
                "origin": source,
                "is_category": name in formula.categorical_variables
                or declared in ("category", "us_state"),
                "is_number": name in formula.numeric_variables or declared in ("number", "count"),
            }


@register_records(text="fit_id variable_name", flag="is_required is_optional_by_poll")
def cell_variables(plan: Plan) -> Records:
    """The survey variables that tell a fit's cells apart: its formula's, and those that validation
    needs. One row per fit_id, variable_name.

    Columns:
        is_optional_by_poll: Whether a poll with no values of the variable is used.
    """
    checked = plan.checked_fits
    for fit in plan.fits:
        formula_variables, compared = (
            [name for name, source in variable_sources.items() if source in ("cell", "survey")]
            for variable_sources in (fit.sources, fit.compared_sources)
        )
        for input_spec in plan.get_inputs("survey") if fit in checked else ():
            compared += [
                *(field.name for field in input_spec.fields if field.role == "variable"),
                *input_spec.derived,
            ]
        for name in sorted({*formula_variables, *compared}):
            is_required = name in formula_variables and name not in plan.study.modelled
            yield {
                "fit_id": fit.fit_id,
                "variable_name": name,
                "is_required": is_required,
                "is_optional_by_poll": name in fit.optional_variables,
            }


@register_records(text="fit_id spec")
def fit_specs(plan: Plan) -> Records:
    """Each fit's own settings. One row per fit_id."""
    for fit in plan.fits:
        yield {"fit_id": fit.fit_id, "spec": fit.model_dump_json()}


@register_records(text="spec")
def sources(plan: Plan) -> Records:
    """The study's inputs as JSON. One row."""
    yield {"spec": plan.sources.model_dump_json()}


@register_records(text="spec")
def plan(plan: Plan) -> Records:
    """The plan as JSON, without labels, so that changing one invalidates no estimate. One row."""
    labels = {subjects: {"__all__": {"label"}} for subjects in ("questions", "scales")}
    yield {
        "spec": plan.model_dump_json(
            exclude={"study": {**labels, "history": True, "intervals": True}}
        )
    }


@register_records(text="question geography fit_id among_voters_of")
def targets(plan: Plan) -> Records:
    """Each question to estimate on each geography, and the fit that serves it. One row per
    question, geography.

    Columns:
        among_voters_of: The election whose voters the question describes.
    """
    return (target.model_dump() for target in plan.targets)
