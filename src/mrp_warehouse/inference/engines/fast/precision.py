"""Linear algebra for the Gaussian posterior of the effects, given the scales.

A level of a many-level term (areas, states, state by race) shares respondents with few other such
levels, so these terms form a sparse block of the precision matrix, also when respondents belong to
several areas. The other terms form a small dense block. Effects are in this module's order
throughout the engine; `Sparsity.order` maps them to the design's.

The largest term, called the leading term, is eliminated first. That is most of the work of the
Cholesky factorisation, and depends on that term's scale alone.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack
from scipy.sparse.linalg import spilu

from mrp_warehouse import limits
from mrp_warehouse.errors import format_values
from mrp_warehouse.inference.design import Design
from mrp_warehouse.inference.engines.fast import kernels

MAX_DENSE_LEVELS = 48
MAX_SPARSE_POOLS = 3
# A term with this fraction of the sparse block comes first in any good elimination order.
MIN_LEADING_FRACTION = 2 / 3
VERY_LARGE_LEVEL_COUNT = 1000
# Beside the largest term, this many effects stay far within every limit however they cross it.
MAX_UNCHECKED_EFFECTS = 300
# The number of LAPACK operations that take as long as one sparse operation.
DENSE_SPEED = 10
# The fraction of factorisations that must eliminate the leading term again.
LEADING_REFACTOR_FRACTION = 0.1
NEGLIGIBLE_OPERATION_COUNT = 5e6

Array = np.ndarray
KernelRows = tuple[Array, Array, Array, Array, Array, Array, Array]


def may_be_too_large(design: Design) -> bool:
    """Return whether `design` has enough effects for its factorisation to exceed a limit."""
    return bool(design.offsets[-1] - np.diff(design.offsets).max() > MAX_UNCHECKED_EFFECTS)


def needs_held_scales(design: Design) -> bool:
    """Return whether the terms in `shrink()` are too large to integrate over all their scales.

    It is true of a design whose scales are held already, too.
    """
    pooled = [
        block for block in design.blocks if block.pool and len(block.levels) > MAX_DENSE_LEVELS
    ]
    return (
        any(len(block.levels) > VERY_LARGE_LEVEL_COUNT for block in pooled)
        or len({block.pool for block in pooled}) > MAX_SPARSE_POOLS
        or any(block.has_fixed_scale for block in design.blocks)
    )


@dataclass(frozen=True)
class CrossProducts:
    """W' diag(w) W in blocks, with the right-hand side as one more dense column.

    One Cholesky factorisation then also solves for the mean and yields the marginal likelihood.
    """

    sparse_block: np.ndarray
    off_diagonal_block: np.ndarray
    dense_block: np.ndarray

    def set_rhs(self, rhs: np.ndarray) -> None:
        """Store the right-hand side `rhs`, which has one value per effect, in place."""
        sparse_size = len(self.off_diagonal_block)
        self.off_diagonal_block[:, -1] = rhs[:sparse_size]
        self.dense_block[-1, :-1] = rhs[sparse_size:]
        # Any value that keeps the matrix positive definite will do: its pivot is never used.
        self.dense_block[-1, -1] = 1e200


class Sparsity:
    """The elimination order and the Cholesky factor's pattern, computed once for a problem."""

    pattern: tuple[Array, Array]
    _rows: KernelRows

    def __init__(self, design: Design, matrix: sparse.csr_array) -> None:
        sizes = design.repeat_per_column(np.diff(design.offsets))
        large_terms = format_values(
            block.name for block in design.blocks if len(block.levels) > MAX_DENSE_LEVELS
        )
        advice = f"(drop or coarsen one of {large_terms})"
        root, column_of_row = design.build_prior_root()
        operation_count = self._order_effects(
            design, matrix, root, sizes > MAX_DENSE_LEVELS, advice
        )
        if operation_count > limits.MAX_FACTOR_STEPS and needs_held_scales(design):
            # National terms, such as a walk for each race, link all areas and cause fill-in.
            operation_count = self._order_effects(
                design, matrix, root, sizes > VERY_LARGE_LEVEL_COUNT, advice
            )
        limits.check_limit(
            limits.MAX_FACTOR_STEPS, operation_count, f"Steps to solve crossed terms {advice}"
        )
        is_largest = sizes == sizes.max()
        if self._is_faster_dense(is_largest):
            self._order_effects(design, matrix, root, is_largest, advice)
        self.matrix = matrix[:, self.order]
        self.matrix.sort_indices()
        self.transposed = self.matrix.T
        self._rows = self._to_kernel_rows(self.matrix)

        # The prior's root is treated as extra data rows, whose weights are precisions.
        engine_indices = np.argsort(self.order)[column_of_row]
        row_order = np.argsort(engine_indices, kind="stable")
        self.prior_root = root[row_order][:, self.order].sorted_indices()
        self.column_of_prior_row = column_of_row[row_order]
        self.leading_rows = int((engine_indices < self.leading_size).sum())
        root_parts = self.prior_root[: self.leading_rows], self.prior_root[self.leading_rows :]
        self.prior_rows = [self._to_kernel_rows(rows) for rows in root_parts]

    def _order_effects(
        self,
        design: Design,
        matrix: sparse.csr_array,
        root: sparse.csr_array,
        is_sparse: Array,
        advice: str,
    ) -> int:
        """Set the effects' order and the factor's pattern, and return the operation count.

        Args:
            is_sparse: Whether each column of `matrix` goes in the sparse block.
            advice: Appended to the error message if a limit is exceeded.
        """
        sparse_columns, dense_columns = np.flatnonzero(is_sparse), np.flatnonzero(~is_sparse)
        limits.check_limit(
            limits.MAX_DENSE_EFFECTS, len(dense_columns), "Effects of terms with few levels"
        )
        sparse_part = matrix[:, sparse_columns]
        limits.check_limit(
            limits.MAX_FACTOR_ENTRIES,
            _count_pairs(sparse_part) + len(sparse_columns) * len(dense_columns),
            f"Pairs of effects that share respondents {advice}",
        )
        adjacency = _build_adjacency(sparse_part) + _build_adjacency(root[:, sparse_columns])
        ranks = _compute_minimum_degree_order(adjacency)
        is_leading = _get_leading_mask(design, sparse_columns[ranks])
        ranks = ranks[np.argsort(~is_leading, kind="stable")]
        self.leading_size = is_leading.sum()
        self.order = np.concatenate([sparse_columns[ranks], dense_columns])
        self.sparse_size, self.dense_size = len(sparse_columns), len(dense_columns)
        ordered = _get_index_arrays(adjacency[ranks][:, ranks].sorted_indices())
        starts, rows, operation_count = kernels.compute_factor_pattern(
            *ordered, limits.MAX_FACTOR_STEPS
        )
        self.pattern = starts, rows
        return int(operation_count)

    def _is_faster_dense(self, is_largest: np.ndarray) -> bool:
        """Return whether it is faster to put all terms but the largest in the dense block.

        That is so if crossed terms, such as weeks and states, fill in the sparse block.
        """
        column_counts = np.diff(self.pattern[0]).astype(float)[self.leading_size :]
        other_count = float((~is_largest).sum())
        dense_operations = (
            other_count**3 / 6 + LEADING_REFACTOR_FRACTION * is_largest.sum() * other_count**2 / 2
        )
        sparse_operations = DENSE_SPEED * (column_counts @ column_counts) / 2
        is_filled = sparse_operations > max(dense_operations, NEGLIGIBLE_OPERATION_COUNT)
        return bool(is_filled and self.dense_size < other_count <= limits.MAX_DENSE_EFFECTS)

    def _to_kernel_rows(self, matrix: sparse.csr_array) -> KernelRows:
        sparse_part, dense_part = matrix[:, : self.sparse_size], matrix[:, self.sparse_size :]
        slots = kernels.locate_pairs(
            *_get_index_arrays(sparse_part), *self.pattern, _count_pairs(sparse_part)
        )
        return (
            *_get_index_arrays(sparse_part),
            sparse_part.data,
            slots,
            *_get_index_arrays(dense_part),
            dense_part.data,
        )

    def compute_cross_products(self, weights: np.ndarray, rhs: np.ndarray) -> CrossProducts:
        """Return W' diag(weights) W for the model matrix W, with the right-hand side `rhs`."""
        size, width = self.sparse_size, self.dense_size + 1
        sparse_block = np.zeros(len(self.pattern[1]))
        off_diagonal_block, dense_block = np.zeros((size, width)), np.zeros((width, width))
        kernels.add_cross_products(
            *self._rows, weights, sparse_block, off_diagonal_block, dense_block
        )
        products = CrossProducts(sparse_block, off_diagonal_block, dense_block.T)
        products.set_rhs(rhs)
        return products

    def compute_variances(self, factor: "CholeskyFactor") -> tuple[np.ndarray, np.ndarray]:
        """Return the posterior variance of each row of the prior's root, and of each cell."""
        inverse_factor = factor.solve_dense_block(np.eye(self.dense_size))
        dense_block = inverse_factor.T @ inverse_factor
        factor_off_diagonal = np.vstack(factor.off_diagonal_blocks)
        off_diagonal_block = factor_off_diagonal[:, :-1] @ -dense_block
        kernels.solve_backward(*self.pattern, factor.sparse_block, off_diagonal_block)
        sparse_block = kernels.invert_on_pattern(
            *self.pattern, factor.sparse_block, factor_off_diagonal, off_diagonal_block
        )
        *prior_row_variances, cell_variances = (
            kernels.compute_row_variances(*rows, sparse_block, off_diagonal_block, dense_block)
            for rows in (*self.prior_rows, self._rows)
        )
        return np.concatenate(prior_row_variances), np.maximum(cell_variances, 0)


class SchurComplement:
    """The Schur complement of Q, the cross-products plus the prior precision.

    From `CrossProducts` it eliminates the leading terms' columns. From that first complement it
    eliminates the other columns of the sparse block.
    """

    sparse_block: np.ndarray
    off_diagonal_block: np.ndarray
    dense_block: np.ndarray

    def __init__(
        self,
        sparsity: Sparsity,
        previous: "CrossProducts | SchurComplement",
        precisions: np.ndarray,
    ) -> None:
        """Eliminate the next columns. `precisions` has one value per row of the prior's root."""
        if isinstance(previous, SchurComplement):
            begin, stop = sparsity.leading_size, sparsity.sparse_size
            prior_rows = sparsity.prior_rows[1]
            row_precisions = precisions[sparsity.leading_rows :]
        else:
            begin, stop = 0, sparsity.leading_size
            prior_rows = sparsity.prior_rows[0]
            row_precisions = precisions[: sparsity.leading_rows]
        self.sparse_block = previous.sparse_block.copy()
        off_diagonal_block = previous.off_diagonal_block.copy()
        self.dense_block = previous.dense_block.copy(order="F")
        kernels.add_cross_products(
            *prior_rows, row_precisions, self.sparse_block, off_diagonal_block, self.dense_block.T
        )
        self.log_determinant = kernels.factorize_sparse_block(
            *sparsity.pattern, self.sparse_block, begin, stop
        )
        kernels.solve_forward(*sparsity.pattern, self.sparse_block, off_diagonal_block, begin, stop)
        self.factor_off_diagonal = off_diagonal_block[: stop - begin]
        self.off_diagonal_block = off_diagonal_block[stop - begin :]
        if stop > begin:
            self.dense_block = blas.dsyrk(
                -1.0, self.factor_off_diagonal.T, 1.0, self.dense_block, lower=1, overwrite_c=1
            )


class CholeskyFactor:
    """The Cholesky factor L, with L L' = Q, completed from the leading term's Schur complement."""

    sparse_block: np.ndarray
    off_diagonal_blocks: tuple[np.ndarray, np.ndarray]

    def __init__(
        self, sparsity: Sparsity, leading: SchurComplement, precisions: np.ndarray
    ) -> None:
        self._pattern = sparsity.pattern
        self._size = sparsity.sparse_size
        complement = SchurComplement(sparsity, leading, precisions)
        self.sparse_block = complement.sparse_block
        self.off_diagonal_blocks = leading.factor_off_diagonal, complement.factor_off_diagonal
        lower, failure = lapack.dpotrf(complement.dense_block, lower=1, overwrite_a=1)
        if failure:
            raise np.linalg.LinAlgError("the precision matrix is not positive definite")
        self._dense_factor = np.asfortranarray(lower[:-1, :-1])
        self.log_determinant = leading.log_determinant + complement.log_determinant
        self.log_determinant += np.log(self._dense_factor.diagonal()).sum()
        self.whitened_mean = np.concatenate(
            [*(block[:, -1] for block in self.off_diagonal_blocks), lower[-1, :-1]]
        )

    def compute_mean(self) -> np.ndarray:
        """Return the posterior mean of the effects."""
        return self.solve_upper(self.whitened_mean[:, None])[:, 0]

    def solve_lower(self, columns: np.ndarray) -> np.ndarray:
        """Return inverse(L) @ columns."""
        solved = np.array(columns, order="C")
        kernels.solve_forward(*self._pattern, self.sparse_block, solved, 0, self._size)
        for off_diagonal_block, sparse_rows in self._pair_with_off_diagonal_blocks(solved):
            solved[self._size :] -= off_diagonal_block.T @ sparse_rows
        solved[self._size :] = self.solve_dense_block(solved[self._size :])
        return solved

    def solve_upper(self, columns: np.ndarray) -> np.ndarray:
        """Return inverse(L') @ columns, which turns white noise into posterior deviations."""
        solved = np.array(columns, order="C")
        solved[self._size :] = self.solve_dense_block(solved[self._size :], transposed=True)
        for off_diagonal_block, sparse_rows in self._pair_with_off_diagonal_blocks(solved):
            sparse_rows -= off_diagonal_block @ solved[self._size :]
        kernels.solve_backward(*self._pattern, self.sparse_block, solved)
        return solved

    def solve_dense_block(self, columns: np.ndarray, transposed: bool = False) -> np.ndarray:
        """Return inverse(T) @ columns, where T is the dense block of L or its transpose."""
        if not len(columns):
            return columns
        return blas.dtrsm(1.0, self._dense_factor, columns, lower=1, trans_a=transposed)

    def _pair_with_off_diagonal_blocks(
        self, columns: np.ndarray
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Pair each off-diagonal block of L with a view of the matching rows of `columns`."""
        first, second = (
            off_diagonal_block[:, :-1] for off_diagonal_block in self.off_diagonal_blocks
        )
        return [(first, columns[: len(first)]), (second, columns[len(first) : self._size])]


def _get_index_arrays(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    # One index type, so that each kernel is compiled once; unsigned, so it needs no sign checks.
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)


def _build_adjacency(matrix: sparse.csr_array) -> sparse.csr_array:
    """Return a positive definite matrix with the pattern of `matrix.T @ matrix`."""
    ones = sparse.csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)
    return (ones.T @ ones + sparse.eye_array(matrix.shape[1])).tocsr()


def _count_pairs(matrix: sparse.csr_array) -> int:
    per_row = np.diff(matrix.indptr).astype(np.int64)
    return int((per_row * (per_row + 1) // 2).sum())


def _get_leading_mask(design: Design, columns: np.ndarray) -> np.ndarray:
    """Return whether each of `columns` is eliminated first.

    All are if their scales are held. Otherwise those of the largest term are, or those of two terms
    that are both very large, as the two parts of a spatial term are.
    """
    sizes = np.diff(design.offsets)
    block_of_column = design.repeat_per_column(np.arange(len(design.blocks)))
    if all(design.blocks[index].has_fixed_scale for index in np.unique(block_of_column[columns])):
        return np.ones(len(columns), dtype=bool)
    by_size = np.argsort(-sizes, kind="stable")
    for blocks in (by_size[:1], by_size[:2][sizes[by_size[:2]] > VERY_LARGE_LEVEL_COUNT]):
        is_leading = np.isin(block_of_column[columns], blocks)
        if is_leading.sum() > MIN_LEADING_FRACTION * len(columns):
            return is_leading
    return np.zeros(len(columns), dtype=bool)


def _compute_minimum_degree_order(adjacency: sparse.csr_array) -> np.ndarray:
    size = adjacency.shape[0]
    if not size:
        return np.arange(0)
    # Only the permutation is needed, so the incomplete factorisation drops every entry it can.
    factors = spilu(
        (adjacency + adjacency.sum() * sparse.eye_array(size)).tocsc(),
        drop_tol=1,
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        options={"SymmetricMode": True},
    )
    return np.argsort(factors.perm_c)
