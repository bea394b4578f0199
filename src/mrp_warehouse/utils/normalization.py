"""Normalize the spellings of a level to one key.

docs/make_reference.py generates the equivalent SQL macros from the constants here.
"""

import unicodedata
from collections.abc import Iterable

import polars as pl

from mrp_warehouse.errors import InputError, format_values

# How R, Stata, SQL and spreadsheets write a missing value.
MISSING_MARKERS = ["", "na", "n/a", "nan", "null", ".", "__na__", "#n/a", "<na>", "\\n"]
TOTAL_MARKERS = ["total", "totals", "all", "both", "overall"]
WHITESPACE_PATTERN = r"[\s\x{A0}]+"
# Leading zeros, a zero fraction, a period after a final letter, or a time of midnight. A match is
# replaced by its three groups.
REDUNDANT_TEXT_PATTERN = r"^(-?)0*(\d+)(?:\.0*)?$|(\pL)\.$| 00:00:00(?:\.0*)?$"
# A decimal digit of any script other than ASCII, or a typographic minus sign.
NON_ASCII_NUMERALS = r"[\d\x{2212}--0-9]"


def normalize_digits(text: str) -> str:
    """Return a number or a date with ASCII digits and punctuation. Other text is unchanged."""
    normalized = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    if any(character.isalpha() and character not in "eE年月日" for character in normalized):
        return text
    return "".join(str(unicodedata.decimal(character, character)) for character in normalized)


def normalize_keys(texts: pl.Series) -> pl.Series:
    """Return the comparison key of each of `texts`.

    `Male`, `male ` and `male.` have the same key. So do `9`, `09` and `9.0`, and a date and its
    midnight timestamp.
    """
    trimmed = (
        texts.str.normalize("NFC").str.replace_all(WHITESPACE_PATTERN, " ").str.strip_chars(" ")
    )
    return trimmed.str.to_lowercase().str.replace(REDUNDANT_TEXT_PATTERN, "${1}${2}${3}")


def index_by_key(spellings: Iterable[str], location: str) -> dict[str, str]:
    """Return `spellings` by normalized key.

    Two spellings with the same key could be one level or two, so they raise InputError.

    Args:
        location: The source of `spellings`, for the error message.
    """
    texts = pl.Series("text", list(spellings), pl.String)
    keys = normalize_keys(texts)
    if (is_duplicate := keys.is_duplicated()).any():
        duplicates = texts.filter(is_duplicate)[keys.filter(is_duplicate).arg_sort()]
        raise InputError(
            f"{location} has {format_values(duplicates)}, which differ only "
            "in case, spaces or zeros. "
            "Spell one level in one way, and give different levels different names."
        )
    return dict(zip(keys, texts, strict=True))
