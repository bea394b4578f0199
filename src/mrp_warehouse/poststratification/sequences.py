"""Several answers as continuation-ratio stages, each the probability of a later answer.

One shift determines one stage. So results can fix the first answers' shares of everyone, such as
turnout, and the last answers' proportions among themselves, such as the two-party vote.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import polars as pl

from mrp_warehouse.errors import InputError, format_suggestion, format_values
from mrp_warehouse.inference.likelihoods import Binomial
from mrp_warehouse.utils.normalization import normalize_keys

# A split frame has one draw for every DRAWS_PER_SPLIT draws of a question.
DRAWS_PER_SPLIT = 8
MIN_SPLIT_DRAWS = 20


def count_split_draws(draw_count: int) -> int:
    """Return the even number of draws that a modelled variable needs for a question's draws."""
    return max(MIN_SPLIT_DRAWS, 2 * -(-draw_count // (2 * DRAWS_PER_SPLIT)))


def to_stages(shares: np.ndarray) -> np.ndarray:
    """Convert answers' `shares`, along the first axis, to each stage's conditional pass rate.

    A stage that nobody reaches has NaN.
    """
    tail_sums = np.cumsum(shares[::-1], axis=0)[::-1]
    with np.errstate(invalid="ignore"):
        return tail_sums[1:] / tail_sums[:-1]


def to_answers(passing: np.ndarray) -> np.ndarray:
    """Convert the shares that pass each stage and all before it to the answers' shares."""
    return np.concatenate([1 - passing[:1], passing[:-1] - passing[1:], passing[-1:]])


def compute_known_stages(
    shares: Mapping[str, np.ndarray], sequence: list[str], rest: np.ndarray | None = None
) -> np.ndarray:
    """Return the pass rates that `shares` determine, as stages by units, with NaN for the others.

    Args:
        shares: Some answers' shares by unit: the last of `sequence` or, with `rest`, the first.
        sequence: All answers, in the order of the stages.
        rest: The total share of the later answers.
    """
    known_answers = [answer for answer in sequence if answer in shares]
    answer_shares = [shares[answer] for answer in known_answers]
    if rest is not None:
        answer_shares.append(rest)
    pass_rates = to_stages(np.array(answer_shares))
    stages = np.full((len(sequence), pass_rates.shape[1]), np.nan)
    start = sequence.index(known_answers[0])
    stages[start : start + len(pass_rates)] = pass_rates
    return stages[:-1]


def count_stages_before(answers: Collection[str], sequence: list[str]) -> int:
    """Return the number of stages that precede all of `answers` in `sequence`."""
    return min(map(sequence.index, answers))


def order_levels(
    levels: Sequence[str], of_everyone: Sequence[Collection[str]], among: Sequence[Collection[str]]
) -> list[str]:
    """Return `levels` in an order of stages that lets all known results be matched.

    Args:
        levels: The variable's levels.
        of_everyone: Subsets of levels with known shares of the population. They come first.
        among: Subsets of levels with known proportions among themselves. They come last.
    """
    for name in {name for subset in (*of_everyone, *among) for name in subset} - {*levels}:
        raise InputError(
            f"'{name}' is not one of {format_values(levels)}.{format_suggestion(name, levels)}"
        )

    def get_sort_key(name: str) -> tuple[int, int]:
        return -sum(name in subset for subset in of_everyone), sum(
            name in subset for subset in among
        )

    order = sorted(levels, key=get_sort_key)
    expected_prefixes = [(subset, order) for subset in of_everyone]
    expected_prefixes += [(subset, order[::-1]) for subset in among]
    for prefix, ordering in expected_prefixes:
        if {*prefix} != {*ordering[: len(prefix)]}:
            raise InputError(
                f"what is known of {format_values(prefix)} can't be matched "
                "beside the rest. Of two "
                "results, one must name all the levels that the other does."
            )
    return order


def build_stage_outcomes(
    answers: pl.Series,
    sequence: list[str],
    non_voters: str | None,
    undisclosed: str | None,
    is_eligible: np.ndarray,
) -> dict[str, Binomial]:
    """Return each stage's trials and successes by row, keyed by the answer that stops there.

    Args:
        answers: Each row's answer.
        sequence: The answers, in the order of the stages.
        non_voters: The answer of those who did not vote.
        undisclosed: The answer of voters who withheld their choice. It informs only turnout.
        is_eligible: Whether each row could vote.
    """
    levels = [*sequence, *filter(None, [undisclosed])]
    if unlisted := sorted({*answers.unique()} - {*levels}):
        raise InputError(
            f"some respondents have {format_values(unlisted)}, but its levels "
            f"are {format_values(levels)}. "
            "Recode them, or name their level as `undisclosed`."
        )
    position = answers.cast(pl.Enum(levels)).to_physical().to_numpy()
    stages = {}
    for stage, answer in enumerate(sequence[:-1]):
        is_observed = is_eligible & ((position < len(sequence)) | (answer == non_voters))
        stages[answer] = Binomial(
            1.0 * is_observed * (position >= stage), 1.0 * is_observed * (position > stage)
        )
    return stages


def get_too_young_mask(values: pl.Series, young_levels: Sequence[str]) -> pl.Series:
    """Return whether each of `values` matches one of `young_levels`, after normalisation."""
    return normalize_keys(values.cast(pl.String)).is_in(
        normalize_keys(pl.Series(young_levels)).implode()
    )
