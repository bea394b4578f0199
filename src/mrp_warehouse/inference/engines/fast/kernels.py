"""Compiled kernels for a precision matrix with a sparse and a dense diagonal block.

The matrix is [[A, B], [B', C]]: A is the sparse block, B the off-diagonal block and C the dense
block. A's lower triangle is stored by columns on the pattern of its Cholesky factor L: column j
holds `rows[starts[j]:starts[j + 1]]` in order, the diagonal first.
"""

import numpy as np

from mrp_warehouse.inference.engines.fast.compilation import compile_kernel

vectorized_kernel = compile_kernel(fastmath={"reassoc", "contract"})
Array = np.ndarray
# Rows are short, so loops over them are fastest when they are not vectorised or checked for signs.
scalar_kernel = compile_kernel(fastmath={"contract"})
ONE = np.uint64(1)


@vectorized_kernel
def compute_factor_pattern(
    indptr: Array, indices: Array, max_operations: int
) -> tuple[Array, Array, int]:
    """Return `starts` and `rows` of the Cholesky factor, and the operation count of factorising.

    This is the symbolic factorisation, by the elimination tree, of the symmetric CSR pattern
    `indptr`, `indices`. Beyond `max_operations` it stops early, and the pattern is invalid.
    """
    size = len(indptr) - 1
    parent = np.full(size, -1)
    starts = np.zeros(size + 1, dtype=np.uint32)
    rows = np.zeros(0, dtype=np.uint32)
    for is_filling in (False, True):
        column_counts = np.zeros(size, dtype=np.int64)
        visited = np.full(size, -1)
        operation_count = 0
        for row in range(size):
            if operation_count > max_operations:
                return starts, rows, operation_count
            for entry in range(indptr[row], indptr[row + 1]):
                column = int(indices[entry])
                while column <= row and visited[column] != row:
                    visited[column] = row
                    if is_filling:
                        rows[starts[column] + column_counts[column]] = row
                    column_counts[column] += 1
                    operation_count += column_counts[column]
                    if column == row:
                        break
                    if parent[column] < 0:
                        parent[column] = row
                    column = parent[column]
        if not is_filling:
            for column in range(size):
                starts[column + 1] = starts[column] + column_counts[column]
            rows = np.zeros(starts[size], dtype=np.uint32)
    return starts, rows, operation_count


@vectorized_kernel
def add_cross_products(
    starts: Array, columns: Array, values: Array, pair_slots: Array,
    dense_starts: Array, dense_columns: Array, dense_values: Array,
    weights: Array, sparse_block: Array, off_diagonal_block: Array, dense_block: Array,
) -> None:  # fmt: skip
    """Add W' diag(weights) W to the three blocks, in place.

    W is given as two CSR matrices: its sparse columns (`starts`, `columns`, `values`) and its dense
    columns (`dense_*`). `pair_slots` is the result of `locate_pairs`.
    """
    pair = np.uint64(0)
    for row in range(len(weights)):
        end, dense_end = np.uint64(starts[row + 1]), np.uint64(dense_starts[row + 1])
        for first in range(np.uint64(starts[row]), end):
            weighted, column = weights[row] * values[first], columns[first]
            for second in range(first, end):
                sparse_block[pair_slots[pair]] += weighted * values[second]
                pair += ONE
            for second in range(np.uint64(dense_starts[row]), dense_end):
                off_diagonal_block[column, dense_columns[second]] += weighted * dense_values[second]
        for first in range(np.uint64(dense_starts[row]), dense_end):
            weighted, column = weights[row] * dense_values[first], dense_columns[first]
            for second in range(first, dense_end):
                dense_block[column, dense_columns[second]] += weighted * dense_values[second]


@scalar_kernel
def compute_row_variances(
    starts: Array, columns: Array, values: Array, pair_slots: Array,
    dense_starts: Array, dense_columns: Array, dense_values: Array,
    sparse_block: Array, off_diagonal_block: Array, dense_block: Array,
) -> Array:  # fmt: skip
    """Return the diagonal of W S W', for a covariance S stored like the precision.

    W is given as in `add_cross_products`.
    """
    variances = np.zeros(len(starts) - 1)
    pair = np.uint64(0)
    for row in range(len(variances)):
        end, dense_end = np.uint64(starts[row + 1]), np.uint64(dense_starts[row + 1])
        half_variance = 0.0
        for first in range(np.uint64(starts[row]), end):
            total, column = -0.5 * sparse_block[pair_slots[pair]] * values[first], columns[first]
            for second in range(first, end):
                total += sparse_block[pair_slots[pair]] * values[second]
                pair += ONE
            for second in range(np.uint64(dense_starts[row]), dense_end):
                total += off_diagonal_block[column, dense_columns[second]] * dense_values[second]
            half_variance += total * values[first]
        for first in range(np.uint64(dense_starts[row]), dense_end):
            column = dense_columns[first]
            total = 0.5 * dense_block[column, column] * dense_values[first]
            for second in range(first + ONE, dense_end):
                total += dense_block[column, dense_columns[second]] * dense_values[second]
            half_variance += total * dense_values[first]
        variances[row] = 2 * half_variance
    return variances


@vectorized_kernel
def locate_pairs(
    indptr: Array, indices: Array, starts: Array, rows: Array, pair_count: int
) -> Array:
    """Return the index in A's storage of each pair of columns in each row of a CSR matrix."""
    slots = np.zeros(pair_count, dtype=np.uint32)
    pair = 0
    for row in range(len(indptr) - 1):
        for first in range(indptr[row], indptr[row + 1]):
            slot = np.int64(starts[indices[first]])
            for second in range(first, indptr[row + 1]):
                while rows[slot] != indices[second]:
                    slot += 1
                slots[pair] = slot
                pair += 1
    return slots


@vectorized_kernel
def factorize_sparse_block(
    starts: Array, rows: Array, sparse_block: Array, begin: int, stop: int
) -> float:
    """Overwrite columns `begin:stop` of A with L's, and the rest with the Schur complement.

    Returns these columns' contribution to the log determinant of L.
    """
    log_determinant = 0.0
    for column in range(begin, stop):
        start, end = np.uint64(starts[column]), np.uint64(starts[column + 1])
        pivot = np.sqrt(sparse_block[start])
        sparse_block[start] = pivot
        log_determinant += np.log(pivot)
        for entry in range(start + ONE, end):
            sparse_block[entry] *= 1 / pivot
        for first in range(start + ONE, end):
            slot, multiplier = np.uint64(starts[rows[first]]), sparse_block[first]
            for second in range(first, end):
                while rows[slot] != rows[second]:
                    slot += ONE
                sparse_block[slot] -= multiplier * sparse_block[second]
                slot += ONE
    return log_determinant


@vectorized_kernel
def solve_forward(
    starts: Array, rows: Array, factor: Array, rhs: Array, begin: int, stop: int
) -> None:
    """Apply columns `begin:stop` of the forward substitution inverse(L) @ rhs, in place.

    Row 0 of `rhs` corresponds to column `begin`.
    """
    for column in range(begin, stop):
        pivot_row, reciprocal = np.uint64(column - begin), 1.0 / factor[starts[column]]
        for k in range(rhs.shape[1]):
            rhs[pivot_row, k] *= reciprocal
        for entry in range(starts[column] + ONE, np.uint64(starts[column + 1])):
            target_row, multiplier = np.uint64(rows[entry] - begin), factor[entry]
            for k in range(rhs.shape[1]):
                rhs[target_row, k] -= multiplier * rhs[pivot_row, k]


@vectorized_kernel
def solve_backward(starts: Array, rows: Array, factor: Array, rhs: Array) -> None:
    """Overwrite `rhs` with inverse(L') @ rhs."""
    for column in range(len(starts) - 2, -1, -1):
        pivot_row, reciprocal = np.uint64(column), 1.0 / factor[starts[column]]
        for entry in range(starts[column] + ONE, np.uint64(starts[column + 1])):
            target_row, multiplier = rows[entry], factor[entry]
            for k in range(rhs.shape[1]):
                rhs[pivot_row, k] -= multiplier * rhs[target_row, k]
        for k in range(rhs.shape[1]):
            rhs[pivot_row, k] *= reciprocal


@vectorized_kernel
def invert_on_pattern(
    starts: Array,
    rows: Array,
    factor: Array,
    factor_off_diagonal: Array,
    inverse_off_diagonal: Array,
) -> Array:
    """Return the sparse block of the inverse on the pattern of L, by Takahashi's recursion.

    The off-diagonal blocks of the Cholesky factor and of the inverse must be given.
    """
    inverse = np.zeros(len(factor))
    for column in range(len(starts) - 2, -1, -1):
        start, end = np.int64(starts[column]), np.int64(starts[column + 1])
        for first in range(start + 1, end):
            slot = np.int64(starts[rows[first]])
            inverse[first] += factor[first] * inverse[slot]
            for second in range(first + 1, end):
                while rows[slot] != rows[second]:
                    slot += 1
                inverse[first] += factor[second] * inverse[slot]
                inverse[second] += factor[first] * inverse[slot]
        inverse[start] = -1.0 / factor[start]
        for entry in range(end - 1, start - 1, -1):
            for k in range(inverse_off_diagonal.shape[1]):
                inverse[entry] += (
                    factor_off_diagonal[column, k] * inverse_off_diagonal[rows[entry], k]
                )
            inverse[entry] /= -factor[start]
            if entry > start:
                inverse[start] += factor[entry] * inverse[entry]
    return inverse
