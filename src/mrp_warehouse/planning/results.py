"""Plan the reading of known results, which the pipeline treats as area attributes."""

from mrp_warehouse.config.coding import Recode
from mrp_warehouse.config.files import AreasFile, Parent, Results, Source
from mrp_warehouse.errors import InputError, format_values
from mrp_warehouse.planning.areas import AreaSources, open_parent
from mrp_warehouse.planning.duplicate_rows import CONTEST, find_matching_columns
from mrp_warehouse.planning.input_registry import InputRegistry, InputTable
from mrp_warehouse.planning.plan import Attribute, ResultsUse


def open_results(
    files: InputRegistry, results: Results, areas: AreaSources | None = None
) -> InputTable:
    """Register the file of `results` and return its table.

    `areas` is required without `results.by`.
    """
    source_fields = {key: getattr(results, key) for key in Source.model_fields}
    columns = [] if results.party else results.columns
    source_fields["variables"] = results.variables | {
        results.get_attribute_name(name): [Recode(column=[name])] for name in columns
    }
    if results.by:
        key_recodes = {results.by: [Recode(column=results.area)]} if results.area else {}
        source_fields["variables"] = key_recodes | source_fields["variables"]
        table = open_parent(files, Parent(**source_fields, name=results.by), set())
    else:
        assert areas is not None
        table = areas.open_areas(
            AreasFile(**source_fields, area=results.area, units=results.units), set()
        )
    table.input.holds_results = True
    table.input.adds_rows = bool(results.votes) and not results.party
    for name in columns:
        table.add_variable(results.get_attribute_name(name))
        table.input.fields[-1].selection.is_percent = results.percent
        table.input.fields[-1].selection.blank = "0" if results.blank_is_zero else None
    if results.party:
        table.add_role("party", results.party, "for `party`")
        table.add_role("amount", results.count, "the votes; set `count`")
        table.add_role(
            "candidate",
            results.candidate or table.find_first_column(["candidate"]),
            "for `candidate`",
        )
        table.add_role(
            "contest", find_matching_columns(CONTEST, table.layout) if table.layout else [], ""
        )
        table.input.parties = dict.fromkeys(results.other_parties)
        table.input.parties |= {
            label: results.get_attribute_name(label) for label in results.columns
        }
    return table


def plan_results(
    areas: AreaSources,
    results: Results,
    answers: list[str],
    is_required: bool = False,
    is_by_level: bool = False,
) -> ResultsUse:
    """Register `results` for the geography of `areas`, and return how it uses them.

    Args:
        answers: The names that `results.votes` may use.
        is_required: Whether every area must have a value.
        is_by_level: Whether `results.by` is a frame variable, and not a group of areas.
    """
    if set(results.votes) != set(answers) and (
        results.votes or len(answers) > max(len(results.columns), 1) + 1
    ):
        raise InputError(
            f"The results in {results.location or 'the study'} need `votes` "
            f"for {format_values(answers)}."
        )
    names = [results.get_attribute_name(column) for column in results.columns]
    use = ResultsUse(
        geography=areas.geography.name,
        results=results,
        answers=answers,
        input_id=None,
        calibrates=False,
        is_by_level=is_by_level,
        is_required=is_required,
    )
    if is_by_level:
        areas.add_frame_variable(str(results.by))
        existing_inputs = [
            input_spec
            for input_spec in areas.files.inputs
            if names[0] in [*input_spec.parties.values(), *(f.name for f in input_spec.fields)]
        ]
        use.input_id = (
            existing_inputs[0] if existing_inputs else open_results(areas.files, results).input
        ).input_id
        return use
    if results.units and results.units not in areas.geography.units:
        raise InputError(
            f"{results.location}: '{areas.geography.name}' isn't built from '{results.units}'."
        )
    if results.by:
        areas.require_attribute(
            results.by,
            f"the `by` of {results.location}, which must be a parent group",
            is_category=True,
        )
    if not areas.attributes.keys() >= set(names):
        table = open_results(areas.files, results, areas)
        for name in names:
            areas.attributes[name] = Attribute(
                geography=areas.geography.name,
                variable=name,
                source="parent" if results.by else "table",
                input_id=table.input.input_id,
                via=results.by,
                is_number=True,
                is_count=bool(results.votes),
                is_published=False,
            )
    for name in names:
        areas.attributes[name].is_required |= is_required
    use.input_id = areas.attributes[names[0]].input_id if names else None
    return use
