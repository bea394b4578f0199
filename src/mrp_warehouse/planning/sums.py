"""Find the items of a table of counts that are sums of other items, whatever their names.

An item is an area, a level or a precinct, with a vector of counts. The search is O(n log n): each
item is compared with the adjacent runs in some orders, and with the groups of some groupings.

Among thousands of items some sums match by chance. So each match gets the probability of so close
a match in a table without totals, and is reported only if chance can't explain it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy.special import gammainc

SIGNIFICANCE_LEVEL = 1e-3
SUSPECT_SIGNIFICANCE_LEVEL = 5e-3
# The probabilities are approximate, so the expected number of chance matches is inflated.
SAFETY_FACTOR = 5
# Publishers round or perturb each count separately, so a total may differ slightly from its sum.
MAX_RELATIVE_ERROR = 1e-3
# A comparison with a whole group is counted if the two sides differ by less than this fraction.
COMPARISON_WINDOW = 0.25
MAX_HIERARCHY_DEPTH = 4
MAX_ITEMS_FOR_SUBSETS = 12
MAX_GROUPS_FOR_PAIRS = 6
MAX_COMPONENTS = 3
MAX_LATTICE_DIVISOR = 2000
# Exact totals in this fraction of a grouping's groups, of this many parts in all, are reported
# even if the counts are too round or too small for any one match to be unlikely.
MIN_EXACT_FRACTION = 0.8
MIN_EXACT_PARTS = 6


@dataclass(frozen=True)
class Comparisons:
    """Pairs of count vectors that are equal if the first is a total of the second."""

    items: Sequence[np.ndarray] | np.ndarray
    """For each comparison, the indices of the items that would be totals."""
    totals: np.ndarray
    sums: np.ndarray
    scales: np.ndarray
    """The range over which the difference in size of the two sides would vary by chance."""

    def filter_items(self, is_kept: np.ndarray) -> "Comparisons":
        """Return the comparisons whose items are all marked in `is_kept`."""
        mask = is_kept[np.asarray(self.items)]
        rows = mask if mask.ndim == 1 else mask.all(axis=1)
        items = np.asarray(self.items)[rows]
        return Comparisons(items, self.totals[rows], self.sums[rows], self.scales[rows])


def find_totals(
    counts: np.ndarray,
    orders: Sequence[np.ndarray] = (),
    groupings: Sequence[np.ndarray] = (),
    rounding_error: float = 0.0,
    is_suspect: np.ndarray | None = None,
) -> np.ndarray:
    """Return whether each item is a total of at least two others.

    Args:
        counts: Non-negative counts, with a row for each item and a column for each category.
        orders: Sort keys, besides the row order, under which a total may be next to its parts.
        groupings: Integer group codes under which a total's parts may form one group.
        rounding_error: How far the rounding of an item's cells may have moved its size.
        is_suspect: Marks a few items that stand out by something other than their counts. They
            are also tested apart from the rest, so a less unlikely match is enough.
    """
    is_total = np.zeros(len(counts), dtype=bool)
    indices = np.flatnonzero(counts.sum(axis=1) > 0)
    if len(indices) < 3:
        return is_total
    counts = counts[indices].astype(np.float64)
    permutations_by_key = [np.argsort(key[indices], kind="stable") for key in orders]
    sequences = [np.arange(len(counts)), *permutations_by_key]
    codes = [np.unique(grouping[indices], return_inverse=True)[1] for grouping in groupings]
    codes.append(np.zeros(len(counts), dtype=int))
    by_size = np.argsort(counts.sum(axis=1), kind="stable")
    model = NullModel(counts, rounding_error)
    # Each family is tested separately, so that a large one doesn't hide a match in a small one.
    for family in (
        [part for sequence in sequences for part in _compare_with_runs(counts, sequence)],
        [part for code in codes for part in _compare_within_groups(counts, code)],
        [_compare_with_other_groups(counts, code, by_size) for code in codes],
        [*_compare_blocks(counts, [*sequences, by_size], codes)],
        [*_compare_with_subsets(counts)],
    ):
        tests = [(family, SIGNIFICANCE_LEVEL)]
        if is_suspect is not None and is_suspect.any():
            suspects = [part.filter_items(is_suspect[indices]) for part in family]
            tests.append((suspects, SUSPECT_SIGNIFICANCE_LEVEL))
        for comparisons, level in tests:
            for items in _select_significant(comparisons, model, level):
                is_total[indices[items]] = True
    for code in codes:
        is_total[indices[_find_systematic_totals(counts, code)]] = True
    return is_total


def _find_systematic_totals(counts: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return the largest item of each group if, in most groups, it is exactly the rest's sum."""
    part_counts = np.bincount(codes) - 1
    largest = _find_largest(counts, codes)
    differences = np.abs(_sum_groups(counts, codes) - 2 * counts[largest]).max(axis=1)
    is_exact = (part_counts >= 2) & (differences < 1e-9 * counts[largest].sum(axis=1))
    is_systematic = (
        is_exact.sum() >= MIN_EXACT_FRACTION * (part_counts >= 2).sum()
        and part_counts[is_exact].sum() >= MIN_EXACT_PARTS
    )
    return largest[is_exact & is_systematic]


class NullModel:
    """How closely two count vectors of a table without totals agree by chance."""

    def __init__(self, counts: np.ndarray, rounding_error: float) -> None:
        sizes = counts.sum(axis=1)
        self.mean_size = sizes.mean()
        self.resolution = float(np.gcd.reduce(np.rint(sizes * 1e3).astype(np.int64)) or 1) / 1e3
        self.lattice_step = _find_lattice_step(sizes, rounding_error)
        # Only deviations from the common composition are evidence beyond an item's size.
        deviations = counts - np.outer(sizes, counts.sum(axis=0) / sizes.sum())
        deviations /= self._scale_deviations(sizes)[:, None]
        components = np.linalg.eigh(deviations.T @ deviations)[1][:, ::-1][:, :MAX_COMPONENTS]
        ranges = 2 * np.median(np.abs(deviations @ components), axis=0)
        self.deviation_ranges = np.maximum(ranges - rounding_error, 0)

    def compute_probabilities(
        self, totals: np.ndarray, scales: np.ndarray, errors: np.ndarray
    ) -> np.ndarray:
        """Return the probability that a sum is within `errors` of each of `totals` by chance."""
        widths = 2 * errors + self.resolution
        probabilities = np.minimum(np.maximum(widths, self.lattice_step) / scales, 1)
        factors = self._scale_deviations(totals.sum(axis=1))
        # A count of zero, such as that of a party that didn't stand, can't deviate.
        other_counts = -np.sort(-totals, axis=1)[:, 1:]
        for deviation_range, count in zip(self.deviation_ranges, other_counts.T, strict=False):
            ranges = np.minimum(deviation_range * factors, count)
            probabilities *= widths / np.maximum(ranges, widths)
        return probabilities

    def _scale_deviations(self, sizes: np.ndarray) -> np.ndarray:
        ratios = sizes / self.mean_size
        return np.minimum(ratios, np.sqrt(ratios))


def _find_lattice_step(sizes: np.ndarray, rounding_error: float) -> float:
    """Return a step of which all `sizes` are multiples but for rounding, or 0 if there is none.

    Frames that are computed from round shares or populations have one, and many exact sums.
    """
    steps = sizes.max() / np.arange(1, min(2 * len(sizes) ** 2, MAX_LATTICE_DIVISOR) + 1)
    steps = steps[steps > 4 * rounding_error]
    multiples = sizes[:: len(sizes) // 50 + 1, None] / steps
    errors = np.abs(multiples - np.rint(multiples)) * steps
    return float(steps[(errors <= rounding_error + 1e-6).all(axis=0)].max(initial=0))


def _select_significant(
    family: list[Comparisons], model: NullModel, level: float
) -> Iterator[np.ndarray]:
    """Yield the items of the matches in `family` that are too close or too many for chance."""
    if not family:
        return
    totals, sums, scales = (
        np.concatenate([getattr(part, name) for part in family])
        for name in ("totals", "sums", "scales")
    )
    differences = totals - sums
    sizes = totals.sum(axis=1)
    errors = np.maximum(np.abs(differences).max(axis=1), np.abs(differences.sum(axis=1)))
    # The same comparison may arise from several orders or groupings, and is counted once.
    weights = np.sqrt(np.arange(2, totals.shape[1] + 2))
    signatures = np.round(totals @ weights + 1j * (sums @ weights), 4)
    distinct = np.unique(signatures, return_index=True)[1]
    matches = distinct[errors[distinct] <= MAX_RELATIVE_ERROR * sizes[distinct]]
    probabilities = model.compute_probabilities(totals[matches], scales[matches], errors[matches])
    ranking = np.argsort(probabilities)
    matches, probabilities = matches[ranking], probabilities[ranking]

    # Tarone's correction: count only the comparisons that could attain each probability.
    minimums = model.compute_probabilities(
        totals[distinct], scales[distinct], np.zeros(len(distinct))
    )
    comparison_counts = np.searchsorted(np.sort(minimums), probabilities, side="right")
    expected = SAFETY_FACTOR * probabilities * comparison_counts
    # The Poisson probability of at least 1, 2, ... matches.
    is_significant = gammainc(np.arange(1, len(matches) + 1), expected) < level
    if not is_significant.any():
        return
    match_count = max(is_significant.argmax() + 1, (expected < level).sum())
    offsets = np.cumsum([0, *(len(part.scales) for part in family)])
    for index in matches[:match_count]:
        part_index = np.searchsorted(offsets, index, side="right") - 1
        yield family[part_index].items[index - offsets[part_index]]


def _compare_with_runs(counts: np.ndarray, sequence: np.ndarray) -> Iterator[Comparisons]:
    """Compare each item with the runs just before and after it that are nearest to it in size."""
    for order in (sequence, sequence[::-1]):
        cumulative = counts[order].cumsum(axis=0)
        sizes, cumulative_sizes = counts[order].sum(axis=1), cumulative.sum(axis=1)
        ends = _find_nearest(cumulative_sizes, cumulative_sizes + sizes)
        lengths = ends - np.arange(len(order))
        shortfalls = cumulative_sizes + sizes - cumulative_sizes[ends]
        starts = np.flatnonzero((lengths >= 2) & (shortfalls * lengths <= sizes))
        sums = cumulative[ends[starts]] - cumulative[starts]
        items = order[starts]
        yield Comparisons(items, counts[items], sums, sizes[starts] / lengths[starts])


def _compare_within_groups(counts: np.ndarray, codes: np.ndarray) -> Iterator[Comparisons]:
    """Compare each group's largest item with the rest, which may hold several complete levels."""
    item_counts = np.bincount(codes)
    sums = _sum_groups(counts, codes)
    largest = _find_largest(counts, codes)
    for level_count in range(1, MAX_HIERARCHY_DEPTH):
        groups = np.flatnonzero(item_counts > 2 * level_count)
        totals = counts[largest[groups]]
        yield _keep_comparable(largest[groups], totals, (sums[groups] - totals) / level_count)


def _compare_with_other_groups(
    counts: np.ndarray, codes: np.ndarray, by_size: np.ndarray
) -> Comparisons:
    """Compare each group with the item that is nearest to it in size, if that is outside it."""
    sizes = counts.sum(axis=1)[by_size]
    groups = np.flatnonzero(np.bincount(codes) >= 2)
    sums = _sum_groups(counts, codes)[groups]
    ranks = _find_nearest(sizes, sums.sum(axis=1))
    lower, upper = np.maximum(ranks - 2, 0), np.minimum(ranks + 2, len(sizes) - 1)
    gaps = np.maximum((sizes[upper] - sizes[lower]) / (upper - lower), 1e-9)
    is_outside = codes[by_size[ranks]] != groups
    items = by_size[ranks[is_outside]]
    return _keep_comparable(items, counts[items], sums[is_outside], gaps[is_outside])


def _compare_blocks(
    counts: np.ndarray, sequences: list[np.ndarray], groupings: list[np.ndarray]
) -> Iterator[Comparisons]:
    """Compare a few large items with many small ones, such as all states with all districts."""
    sizes = counts.sum(axis=1)
    pairs = []
    for order in sequences:
        split_index = _find_nearest(sizes[order].cumsum(), sizes.sum(keepdims=True) / 2)[0] + 1
        pairs += [
            (
                order[:split_index],
                order[split_index:],
                sizes[order[split_index - 1 : split_index + 1]].mean(),
            )
        ]
    for codes in (codes for codes in groupings if codes.max() < MAX_GROUPS_FOR_PAIRS):
        groups = [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]
        pairs += [(first, second, np.inf) for first, second in permutations(groups, 2)]
    for first, second, scale in pairs:
        total_items, part_items = sorted([first, second], key=len)
        if len(part_items) >= 2 * len(total_items) > 0:
            totals, sums = (
                counts[items].sum(axis=0, keepdims=True) for items in (total_items, part_items)
            )
            yield _keep_comparable(total_items[None], totals, sums, scale)


def _compare_with_subsets(counts: np.ndarray) -> Iterator[Comparisons]:
    """Compare each item of a small table with every subset of the others."""
    if len(counts) > MAX_ITEMS_FOR_SUBSETS:
        return
    subsets = (np.arange(2 ** len(counts))[:, None] >> np.arange(len(counts))) & 1
    subsets = subsets[subsets.sum(axis=1) >= 2]
    sums = subsets @ counts
    for item in range(len(counts)):
        others = sums[subsets[:, item] == 0]
        items = np.full(len(others), item)
        yield _keep_comparable(items, counts[items], others)


def _keep_comparable(
    items: np.ndarray, totals: np.ndarray, sums: np.ndarray, max_scales: np.ndarray | float = np.inf
) -> Comparisons:
    """Return the comparisons whose two sides differ in size by at most `COMPARISON_WINDOW`."""
    sizes = totals.sum(axis=1)
    is_kept = np.abs(sums.sum(axis=1) - sizes) <= COMPARISON_WINDOW * sizes
    scales = np.minimum(2 * COMPARISON_WINDOW * sizes, max_scales)
    return Comparisons(items[is_kept], totals[is_kept], sums[is_kept], scales[is_kept])


def _find_largest(counts: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return the index of the largest item of each group."""
    return np.lexsort([counts.sum(axis=1), codes])[np.bincount(codes).cumsum() - 1]


def _sum_groups(counts: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(codes, column) for column in counts.T])


def _find_nearest(sorted_values: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the index of the value that is nearest to each of `targets`."""
    return np.searchsorted((sorted_values[1:] + sorted_values[:-1]) / 2, targets)
