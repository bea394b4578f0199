"""Validation jobs for worker processes. Each returns area estimates and held-out means."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from mrp_warehouse.evaluation.datasets import ValidationDataset
from mrp_warehouse.inference.disclosure_control import is_below_threshold
from mrp_warehouse.inference.fit_result import Fit
from mrp_warehouse.inference.fitting import derive_seed, limit_blas_threads
from mrp_warehouse.inference.likelihoods import inverse_logit
from mrp_warehouse.inference.problem import Cells
from mrp_warehouse.inference.stacking import build_mixture_fit
from mrp_warehouse.poststratification.design_check import resolve_applicable_levels
from mrp_warehouse.poststratification.poststratifier import Poststratifier
from mrp_warehouse.utils.tables import add_constant_columns

ROWS_PER_BLOCK = 20_000
MAX_LOSS_GROUPS = 200


@dataclass(frozen=True)
class SplitJob:
    """Warshaw and Rodden's design: a large unweighted baseline, and small samples of the rest."""

    dataset: ValidationDataset
    repeats: range
    sizes: list[int]
    baseline: float

    def run(self) -> pl.DataFrame:
        """Return each area's estimate and baseline mean, for each repeat, sample size and
        method."""
        dataset = self.dataset
        parts = []
        row_of_respondent = np.repeat(
            np.arange(len(dataset.is_positive)), dataset.respondents.round().astype(int)
        )
        for repeat in self.repeats:
            rng = np.random.default_rng(derive_seed(dataset.settings.seed, "split", repeat))
            baseline, remainder = np.split(
                rng.permutation(row_of_respondent), [round(self.baseline * len(row_of_respondent))]
            )
            truth = _summarise_held_out(dataset, self._count_respondents(baseline))
            for size in self.sizes:
                counts = self._count_respondents(rng.permutation(remainder)[:size])
                area_sample_sizes = counts @ dataset.membership
                # An area with no respondents gets the sample's mean, so both are scored there.
                sample_means = np.full(len(area_sample_sizes), counts @ dataset.is_positive / size)
                estimates = {
                    "direct": np.divide(
                        counts * dataset.is_positive @ dataset.membership,
                        area_sample_sizes,
                        out=sample_means,
                        where=area_sample_sizes > 0,
                    )
                }
                for method in dataset.methods:
                    fit = build_mixture_fit(dataset.fit(method, counts, repeat, size))
                    held_levels = resolve_applicable_levels(fit.design, dataset.at)
                    estimates[method] = (
                        Poststratifier([fit], dataset.frame, [held_levels], splits=dataset.splits)
                        .compute_means()[0]
                        .mean(axis=1, dtype=float)
                    )
                for method, values in estimates.items():
                    labels = {"method": method, "sample_size": size, "repeat": repeat}
                    parts.append(
                        add_constant_columns(
                            labels,
                            [
                                *truth,
                                pl.Series("estimate", values),
                                pl.Series("sampled", area_sample_sizes),
                            ],
                        )
                    )
        return pl.concat(parts).drop_nans("truth")

    def _count_respondents(self, row_indices: np.ndarray) -> np.ndarray:
        return np.bincount(row_indices, minlength=len(self.dataset.is_positive)).astype(float)


@dataclass(frozen=True)
class FoldJob:
    """Cross-validation of one method, in folds of respondents or of whole areas."""

    dataset: ValidationDataset
    method: str
    folds: int
    holds_out_areas: bool

    def run(self) -> pl.DataFrame:
        """Return each area's held-out estimate and mean, with the method's overall losses."""
        dataset = self.dataset
        cells = dataset.methods[self.method]
        if self.holds_out_areas:
            test_fractions, training_fractions = assign_area_folds(
                dataset.membership, self.folds, dataset.settings.seed
            )
        else:
            rng = np.random.default_rng(derive_seed(dataset.settings.seed, "folds"))
            counts = np.maximum(dataset.respondents.round(), 1).astype(int)
            test_fractions = (
                rng.multinomial(counts, np.full(self.folds, 1 / self.folds)) / counts[:, None]
            )
            training_fractions = 1 - test_fractions
        fits = (
            dataset.fit(
                self.method, dataset.fitted_counts[self.method] * training_fractions[:, fold], fold
            )
            for fold in range(self.folds)
        )
        probabilities = np.column_stack(
            [sum(map(_predict_weighted_probabilities, fold_fits, cells)) for fold_fits in fits]
        )
        probabilities = np.clip(probabilities, 1e-9, 1 - 1e-9)
        test_weights = dataset.weights[:, None] * test_fractions
        is_positive = dataset.is_positive[:, None]
        losses = -(
            test_weights * np.log(np.where(is_positive, probabilities, 1 - probabilities))
        ).sum(axis=1)
        labels = {
            "method": self.method,
            "sample_size": round(dataset.respondents.sum()),
            "log_loss": losses.sum() / test_weights.sum(),
            "brier_score": np.average((probabilities - is_positive) ** 2, weights=test_weights),
        }
        # Pooling folds of respondents would score an area on the answers that its fits had seen.
        if self.holds_out_areas:
            fold_slices = [slice(None)]
        else:
            fold_slices = [slice(fold, fold + 1) for fold in range(self.folds)]
        parts = []
        for repeat, folds in enumerate(fold_slices):
            predicted = (test_weights * probabilities)[:, folds].sum(axis=1) @ dataset.membership
            with np.errstate(invalid="ignore"):
                estimates = predicted / (test_weights[:, folds].sum(axis=1) @ dataset.membership)
            counts = dataset.respondents * test_fractions[:, folds].sum(axis=1)
            truth = _summarise_held_out(dataset, counts, dataset.weights / dataset.respondents)
            parts.append(
                add_constant_columns(
                    labels | {"repeat": repeat}, [*truth, pl.Series("estimate", estimates)]
                )
            )
        deviations = _compute_loss_deviations(losses, test_weights.sum(axis=1), dataset.membership)
        table = pl.concat(parts).drop_nans("truth")
        on_first_row = deviations.extend_constant(None, table.height).head(table.height)
        return table.with_columns(loss_deviations=on_first_row)


def assign_area_folds(
    membership: sparse.csr_array, fold_count: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the test and training masks, as rows by folds, given `membership` (rows by areas)."""
    fold_of_area = (
        np.random.default_rng(derive_seed(seed, "folds")).permutation(membership.shape[1])
        % fold_count
    )
    fold_membership = membership @ np.eye(fold_count)[fold_of_area]
    # A row that may be in a held-out area is excluded from training, and is tested only once.
    return (fold_membership.argmax(axis=1)[:, None] == np.arange(fold_count)) & (
        fold_membership > 0
    ), fold_membership == 0


def run_experiment(keyed_job: tuple[str, SplitJob | FoldJob]) -> tuple[str, pl.DataFrame]:
    """Run a job, and return its cache key and result."""
    key, job = keyed_job
    with limit_blas_threads():
        return key, job.run()


def _predict_weighted_probabilities(fit: Fit, cells: Cells) -> np.ndarray:
    """Return each row's posterior mean probability, times the stacking weight of `fit`."""
    starts = range(0, cells.matrix.shape[0], ROWS_PER_BLOCK)
    blocks = (cells.matrix[start : start + ROWS_PER_BLOCK] @ fit.effects for start in starts)
    probabilities = np.concatenate([inverse_logit(logits).mean(axis=1) for logits in blocks])
    return fit.weight * probabilities[cells.cell_of_row]


def _compute_loss_deviations(
    losses: np.ndarray, weights: np.ndarray, membership: sparse.csr_array
) -> pl.Series:
    """Return each group of areas' contribution to the deviation from the mean loss.

    The distance between two methods' vectors is the standard error of the difference in their
    losses. It is clustered, because the errors of an area's respondents are correlated.
    """
    group_indices = np.unique(membership.argmax(axis=1), return_inverse=True)[1] % MAX_LOSS_GROUPS
    deviations = (
        np.bincount(group_indices, losses - weights * losses.sum() / weights.sum()) / weights.sum()
    )
    return pl.Series([deviations * (len(deviations) / max(len(deviations) - 1, 1)) ** 0.5])


def _summarise_held_out(
    dataset: ValidationDataset, counts: np.ndarray, weights: np.ndarray | float = 1.0
) -> list[pl.Series]:
    """Return columns with each area's raw mean and the estimated sampling variance of that mean."""
    total_weights = counts * weights @ dataset.membership
    with np.errstate(invalid="ignore", divide="ignore"):
        means = counts * weights * dataset.is_positive @ dataset.membership / total_weights
        effective_sizes = total_weights**2 / (counts * weights**2 @ dataset.membership.power(2))
        overall_mean = np.average(dataset.is_positive, weights=counts * weights)
        sampling_variances = np.where(
            effective_sizes >= 2,
            means * (1 - means) / (effective_sizes - 1),
            overall_mean * (1 - overall_mean) / effective_sizes,
        )
    # A score, less the published errors by area, would disclose a lone respondent's answer.
    min_respondents = dataset.settings.thresholds.min_for_own_effect
    is_lone = is_below_threshold(min_respondents, dataset.respondents @ dataset.membership)
    columns = {
        "area_number": np.arange(len(total_weights)),
        "truth": np.where(is_lone, np.nan, means),
        "noise": sampling_variances,
        "behind_truth": counts @ dataset.membership,
    }
    return list(pl.DataFrame(columns))
