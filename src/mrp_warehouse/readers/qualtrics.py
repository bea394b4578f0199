"""Identify the rows of a Qualtrics export that are previews or generated test responses."""

from mrp_warehouse.readers.metadata import TableMetadata

STATUS_LABELS = ["Survey Preview", "Survey Test", "Survey Preview Spam", "Offline Survey Preview"]
STATUS_CODES = ["1", "2", "9", "17"]
CHANNELS = ["preview", "test"]
STATUS_DESCRIPTION = "Response Type"
METADATA_COLUMNS = ["StartDate", "EndDate", "ResponseId"]


def get_test_response_codes(metadata: TableMetadata) -> dict[str, list[str]]:
    """Return the values that mark a test response, for each Qualtrics column in `metadata`.

    Other surveys have a column `status` too, so its numeric codes count only in a file with
    Qualtrics's other metadata.
    """
    names = {name: name for name in metadata.columns}
    # The legacy export calls its columns V1, V2 and so on, and has these names in its second row.
    if "ResponseID" in metadata.aliases.get("V1", []):
        names |= {alias: name for name, aliases in metadata.aliases.items() for alias in aliases}
    codes = {}
    if status := names.get("Status"):
        has_metadata = STATUS_DESCRIPTION in metadata.aliases.get(status, []) or all(
            name.lower() in map(str.lower, names) for name in METADATA_COLUMNS
        )
        codes[status] = STATUS_LABELS + STATUS_CODES if has_metadata else STATUS_LABELS
    if channel := names.get("DistributionChannel"):
        codes[channel] = CHANNELS
    return codes
