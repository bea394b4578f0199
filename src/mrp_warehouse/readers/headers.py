"""Find the header in a file's first rows, below any titles and above a vendor's label rows."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from mrp_warehouse.readers.metadata import normalize_column_name

MAX_TITLE_ROWS = 50
HEADER_SAMPLE_ROWS = 8
QUALTRICS_ID_PREFIX = '{"ImportId"'
# Pairs of a column name and the label that Qualtrics writes below it.
QUALTRICS_LABELS = {
    ("StartDate", "Start Date"),
    ("ResponseId", "Response ID"),
    ("V1", "ResponseID"),
}
SURVEYMONKEY_ID_COLUMNS = {"respondent id", "respondentid"}
SURVEYMONKEY_RESPONSE_TYPES = {"Response", "Open-Ended Response"}


@dataclass(frozen=True)
class Header:
    """A candidate header. Its fields are copied to the `TableMetadata` fields of the same names."""

    columns: list[str]
    aliases: dict[str, list[str]] = field(default_factory=dict)
    label_rows: int = 0

    def score(self, expected_columns: Collection[str]) -> tuple[int, int]:
        """Return a sort key: the number of `expected_columns` present, or if none is, the width."""
        key_counts = Counter(map(normalize_column_name, filter(None, self.columns)))
        alias_keys = {
            normalize_column_name(name) for names in self.aliases.values() for name in names
        }
        match_count = sum(
            key in key_counts or key in alias_keys
            for key in map(normalize_column_name, expected_columns)
        )
        return match_count, 0 if match_count else key_counts.total()


def parse_header(rows: Sequence[Sequence[str | None]]) -> Header:
    """Return the header that starts at `rows[0]`, with any Qualtrics or SurveyMonkey labels."""
    names, *following_rows = (
        [" ".join((cell or "").splitlines()).strip() for cell in row] for row in rows
    )
    non_blank_rows = [(offset, row) for offset, row in enumerate(following_rows, 1) if any(row)][:2]
    if not non_blank_rows:
        return Header(names)
    label_offset, labels = non_blank_rows[0]
    pairs = list(zip_longest(names, labels, fillvalue=""))
    id_offsets = [
        offset
        for offset, row in non_blank_rows
        if any(cell.startswith(QUALTRICS_ID_PREFIX) for cell in row)
    ]
    if id_offsets or QUALTRICS_LABELS.intersection(pairs):
        return Header(
            names, {name: [text] for name, text in pairs if text}, max([label_offset, *id_offsets])
        )
    lacks_id = any(
        normalize_column_name(name) in SURVEYMONKEY_ID_COLUMNS and not label
        for name, label in pairs
    )
    # "Response" is not a SurveyMonkey label if it is below a title or also in the next row.
    has_response_type = [
        bool(SURVEYMONKEY_RESPONSE_TYPES.intersection(row)) for _, row in non_blank_rows
    ]
    is_type_row = has_response_type == [True, False] and sum(map(bool, names)) > 1
    if is_type_row or (lacks_id and _has_grid_question(pairs)):
        return _build_surveymonkey_header(pairs, label_offset)
    return Header(names)


def _has_grid_question(pairs: list[tuple[str, str]]) -> bool:
    """Return whether a (name, label) pair has only a label, as the items of a grid question do."""
    return any(label and not name for name, label in pairs)


def _build_surveymonkey_header(pairs: list[tuple[str, str]], label_rows: int) -> Header:
    """Return a header whose grid columns are named `<question> - <item>`.

    SurveyMonkey writes a question above its first column only, and its items in the next row.
    """
    columns = []
    aliases = {}
    question = ""
    for name, item in pairs:
        question = name or question
        if item and item not in SURVEYMONKEY_RESPONSE_TYPES:
            columns.append(f"{question} - {item}")
            aliases[columns[-1]] = [item]
        else:
            columns.append(name)
    return Header(columns, aliases, label_rows)
