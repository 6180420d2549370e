"""Columns of a design matrix that the data cannot tell apart."""

import numpy as np

from priorwise.core.arrays import Floats, Mask

_TOLERANCE = 1e-9


def independent(matrix: Floats) -> Mask:
    """Which columns are not combinations of earlier ones."""
    scaled = unit_columns(matrix)
    rows, size = scaled.shape
    if size <= rows and (np.abs(np.diag(np.linalg.qr(scaled, mode="r"))) > _TOLERANCE).all():
        return np.ones(size, dtype=bool)
    kept, basis = np.zeros(size, dtype=bool), np.zeros(scaled.shape)
    for at, column in enumerate(scaled.T):
        # The second pass removes the rounding error of the first.
        for _ in range(2):
            column = column - basis[:, :at] @ (column @ basis[:, :at])
        if np.linalg.norm(column) > _TOLERANCE:
            kept[at], basis[:, at] = True, column / np.linalg.norm(column)
    return kept


def added_by(columns: Floats, others: Floats) -> Floats:
    """Orthonormal axes for what `columns` can express and `others` cannot."""
    both = np.hstack([others, columns])
    kept = independent(both)
    return np.linalg.qr(unit_columns(both[:, kept]))[0][:, kept[: others.shape[1]].sum() :]


def spanned(known: Floats, rows: Floats) -> Mask:
    """Which of `rows` are linear combinations of the `known` rows."""
    if not len(known):
        return np.zeros(len(rows), dtype=bool)
    weights = np.linalg.lstsq(known.T, rows.T, rcond=None)[0]
    return np.linalg.norm(known.T @ weights - rows.T, axis=0) <= 1e-6 * np.linalg.norm(rows, axis=1)


def unit_columns(matrix: Floats) -> Floats:
    return matrix / np.maximum(np.linalg.norm(matrix, axis=0), 1e-300)
