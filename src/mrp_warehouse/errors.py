"""Errors that a user can fix, which are printed without a traceback, and message formatting."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

MAX_VALUES_SHOWN = 8
MIN_SUGGESTION_SIMILARITY = 0.5
# Characters that a terminal interprets: controls other than line feed, and bidirectional overrides.
UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class MrpError(Exception):
    """Base class of user-facing errors. The message gives the problem, its location and a fix."""

    def __str__(self) -> str:
        return escape_control_characters(super().__str__())


class InputError(MrpError, ValueError):
    """A study, file or table is invalid. `variable` names the variable at fault, if known."""

    def __init__(self, message: str, variable: str | None = None) -> None:
        super().__init__(message)
        self.variable = variable


class FitError(MrpError):
    """No inference engine produced a reliable posterior."""


def escape_control_characters(text: str) -> str:
    """Return `text` with terminal control characters replaced by escape sequences."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def format_values(values: Iterable[object]) -> str:
    """Return the first `MAX_VALUES_SHOWN` values, quoted, followed by a count of the rest."""
    quoted = [f"'{value}'".replace("\n", "\\n") for value in values]
    omitted_count = len(quoted) - MAX_VALUES_SHOWN
    text = ", ".join(quoted[:MAX_VALUES_SHOWN])
    return f"{text} and {omitted_count:,} more" if omitted_count > 0 else text


def format_suggestion(word: str, choices: Iterable[str]) -> str:
    """Return " Did you mean ...?" with the choice closest to `word`, or "" if none is close."""
    choices_by_lowercase = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(
        word.lower(), choices_by_lowercase, n=1, cutoff=MIN_SUGGESTION_SIMILARITY
    )
    return f" Did you mean '{choices_by_lowercase[matches[0]]}'?" if matches else ""


def group_by_message(issues: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Return the distinct locations of each message, from (location, message) pairs.

    One mistake in a YAML anchor is reported at every alias of that anchor.
    """
    locations_by_message: dict[str, list[str]] = {}
    for location, message in dict.fromkeys(issues):
        locations_by_message.setdefault(message, []).append(location)
    return locations_by_message


def format_other_locations(locations: list[str]) -> str:
    """Return a sentence that lists further `locations` of an error, or "" if there are none."""
    return f" The same holds for {format_values(locations)}." if locations else ""


@contextmanager
def prefix_input_errors(file: object) -> Iterator[None]:
    """Prefix `file` to the message of an InputError that the block raises about a column."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}, {error}") from None
