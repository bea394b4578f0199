"""Download American Community Survey tables from the Census Data API."""

import csv
import json
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlencode

import requests
from requests.adapters import HTTPAdapter, Retry

from mrp_warehouse.config.files import Acs
from mrp_warehouse.errors import InputError, MrpError, format_values
from mrp_warehouse.planning.census import COVARIATE_TABLES, get_frame_table_ids
from mrp_warehouse.publishing.locations import get_project_directory
from mrp_warehouse.utils.console import log_progress
from mrp_warehouse.utils.files import write_atomically

API_URL = "https://api.census.gov/data"
# The API's name for each geography, and the `in` clause of those that need one request per state.
GEOGRAPHIES = {
    "state": ("state", None),
    "cd": ("congressional district", None),
    "county": ("county", None),
    "sldu": ("state legislative district (upper chamber)", "state:{}"),
    "sldl": ("state legislative district (lower chamber)", "state:{}"),
    "tract": ("tract", "state:{}"),
}
RETRY = Retry(total=5, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504))
TIMEOUT_SECONDS = 120
PARALLEL_REQUESTS = 4
MAX_ERROR_LENGTH = 200


@dataclass(frozen=True)
class AcsRequest:
    """The ACS tables to download. `states` has postal or FIPS codes, or is empty for all."""

    year: int
    geography: str
    release: str = "acs5"
    states: tuple[str, ...] = ()
    age: bool = False


def fetch_acs(acs_request: AcsRequest, output_directory: Path) -> list[Path]:
    """Write one JSON file per table to `output_directory`, and return their paths.

    Responses are cached, so a second run requests only the missing ones.
    """
    _, state_clause = GEOGRAPHIES[acs_request.geography]
    if state_clause and acs_request.release == "acs1":
        raise InputError(f"The one-year release has no '{acs_request.geography}'. Use acs5.")
    states: list[str | None] = [None]
    if state_clause or acs_request.states:
        states = [*_get_fips_codes(acs_request.states)]
    _reserve_directory(
        output_directory,
        f"{acs_request.year} {acs_request.release} {acs_request.geography} {states}",
    )
    required_tables, optional_tables = get_frame_table_ids(
        Acs(path=".", cells="citizens", age=acs_request.age), with_asian=True
    )
    tables = sorted({*required_tables, *optional_tables, *COVARIATE_TABLES.values()})

    def fetch_cached_response(table_and_state: tuple[str, str | None]) -> Path:
        table, state = table_and_state
        path = output_directory / ".cache" / f"{table}_{state or 'all'}.json"
        if not path.exists():
            query = _build_query(table, acs_request.geography, state)
            rows = _request_rows(f"{acs_request.year}/acs/{acs_request.release}", query)
            with write_atomically(path) as temporary_path:
                temporary_path.write_text(json.dumps(rows))
        return path

    table_states = [(table, state) for table in tables for state in states]
    with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
        response_paths = list(
            log_progress(
                pool.map(fetch_cached_response, table_states), len(table_states), "requests"
            )
        )
    return [
        _merge_responses(
            response_paths[index * len(states) : (index + 1) * len(states)],
            output_directory / f"{table}.json",
        )
        for index, table in enumerate(tables)
    ]


def _build_query(table: str, geography: str, state: str | None) -> dict[str, str]:
    api_name, state_clause = GEOGRAPHIES[geography]
    query = {"get": f"group({table})", "for": f"{api_name}:*"}
    if state and api_name == "state":
        query["for"] = f"state:{state}"
    elif state:
        query["in"] = (state_clause or "state:{}").format(state)
    return query


def _get_fips_codes(states: tuple[str, ...]) -> list[str]:
    """Return the sorted FIPS codes of `states`, or of all states if it is empty."""
    with (get_project_directory() / "seeds" / "us_states.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["is_territory"] == "false"]
    codes = {row[key]: row["fips"] for row in rows for key in ("fips", "postal")}
    if unknown := [state for state in states if state.upper().zfill(2) not in codes]:
        raise InputError(f"{format_values(unknown)} is not the postal or FIPS code of a state.")
    return sorted({codes[state.upper().zfill(2)] for state in states} or set(codes.values()))


def _reserve_directory(output_directory: Path, description: str) -> None:
    """Record `description` in `output_directory`, and raise if it has a different download.

    Tables of two years or geographies in one directory would be read as one data set.
    """
    marker_path = output_directory / ".cache" / "download.txt"
    if marker_path.exists() and marker_path.read_text() != description:
        raise InputError(
            f"{output_directory} holds another download. Choose a folder for this one."
        )
    with write_atomically(marker_path) as temporary_path:
        temporary_path.write_text(description)


def _request_rows(dataset: str, query: dict[str, str]) -> list[list[str | None]]:
    """Return the rows of the API's response, header first, or an empty list if it has none."""
    # The API key is in the URL, which these loggers and the exceptions of requests would reveal.
    for logger in ("urllib3.connectionpool", "urllib3.util.retry"):
        logging.getLogger(logger).disabled = True
    api_key = os.environ.get("CENSUS_API_KEY", "").strip()
    parameters = urlencode(query, safe=":*()", quote_via=quote)
    url = f"{os.environ.get('MRP_CENSUS_API', API_URL)}/{dataset}?{parameters}"
    with requests.Session() as session:
        session.mount(url, HTTPAdapter(max_retries=RETRY))
        try:
            response = session.get(
                url + (f"&key={quote(api_key)}" if api_key else ""),
                timeout=TIMEOUT_SECONDS,
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise MrpError(
                f"No answer from {url} ({type(error).__name__}). Run again to resume."
            ) from None
    if response.status_code == requests.codes.no_content:
        return []
    if response.status_code == requests.codes.ok and response.text.lstrip().startswith("["):
        return list(response.json())
    if response.is_redirect or response.status_code == requests.codes.ok:
        raise MrpError(f"{url} requires a valid key. Put yours in CENSUS_API_KEY.")
    reason = response.text.replace(api_key, "...") if api_key else response.text
    raise MrpError(f"{url} answered {response.status_code}: {reason[:MAX_ERROR_LENGTH].strip()}")


def _merge_responses(response_paths: list[Path], destination: Path) -> Path:
    """Concatenate the cached responses of one table into `destination`, and return its path."""
    tables = [table for table in (json.loads(path.read_text()) for path in response_paths) if table]
    if not tables:
        raise MrpError(f"The Census API has no rows of {destination.stem} for this geography.")
    header = list(dict.fromkeys(tables[0][0]))
    records = (dict(zip(table[0], row, strict=True)) for table in tables for row in table[1:])
    with write_atomically(destination) as temporary_path:
        temporary_path.write_text(
            json.dumps([header, *([record[name] for name in header] for record in records)])
        )
    return destination
