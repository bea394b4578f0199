"""Maximum input sizes, and minimum group sizes for disclosure control.

docs/limits.md lists them for users.
"""

from mrp_warehouse.errors import InputError

MAX_STUDY_BYTES = 2_000_000
MAX_STUDY_VALUES = 500_000
MAX_STUDY_DEPTH = 30
MAX_FORMULA_CHARACTERS = 20_000
MAX_FORMULA_TERMS = 200
MAX_FORMULAS = 20
MAX_CANDIDATE_COVARIATES = 1_000
MAX_DRAWS = 20_000
MAX_EFFECTS = 500_000
MAX_DENSE_EFFECTS = 3_000
MAX_LINKED_EFFECTS_IN_NUTS = 8_000
MAX_EFFECT_DRAWS = 200_000_000
MAX_ESTIMATE_DRAWS = 500_000_000
MAX_MATRIX_ENTRIES = 150_000_000
MAX_FACTOR_STEPS = 200_000_000
MAX_FACTOR_ENTRIES = 200_000_000
MAX_PUBLISHED_DRAWS = 4_000_000_000
MAX_ANSWERS = 100
MAX_MODELLED_LEVELS = 30
MAX_SPLIT_CELLS = 100_000_000
MAX_DECOMPRESSED_BYTES = 8_000_000_000
MAX_FILES_IN_PATTERN = 10_000
MAX_WILDCARDS = 6
MAX_SCENARIOS = 500
MAX_FILE_ROWS = 30_000_000
MAX_SURVEY_ROWS = 5_000_000
MIN_PUBLISHED_GROUP_SIZE = 10
MIN_EFFECT_GROUP_SIZE = 3


def check_limit(limit: int, actual: int, description: str) -> None:
    """Raise InputError if `actual` exceeds `limit`. `description` names the counted quantity."""
    if actual > limit:
        raise InputError(f"{description}: {actual:,} is more than the limit of {limit:,}.")
