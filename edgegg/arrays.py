"""The one check of the rows and labels that Python callers pass in."""

import re
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgegg.errors import InputError

_PLAIN_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]*)(\.[0-9]+)?")


def as_rows(X: Any, *, allow_infinite: bool = False) -> NDArray[Any]:
    """An array, data frame, tensor or nested list as a 2-D array of real numbers, none a NaN.

    Numbers keep their type, so that nothing is rounded here.
    """
    if hasattr(X, "detach"):
        X = X.detach().cpu()
        X = (X.float() if X.is_floating_point() and X.element_size() < 4 else X).numpy()
    if hasattr(X, "toarray"):
        raise InputError("sparse matrices are not supported: pass X.toarray()")
    names = list(getattr(X, "columns", ()))
    try:
        rows = np.asarray(X)
    except ValueError:
        raise InputError("the rows of X differ in length") from None
    if rows.ndim != 2:
        raise InputError(f"X must have two axes, rows and columns, not the shape {rows.shape}")
    if rows.dtype.kind not in "biuf":
        rows = _parse_cells(rows, names)
    if rows.dtype.kind == "f":
        bad = np.isnan(rows) if allow_infinite else ~np.isfinite(rows)
        if bad.any():
            row, column = np.argwhere(bad)[0]
            value = "NaN" if np.isnan(rows[row, column]) else "infinite"
            raise InputError(f"{_cell(row, column, names)} is {value}")
    return rows


def _cell(row: int, column: int, names: list[Any]) -> str:
    return f"row {row}, column {names[column]!r}" if names else f"row {row}, column {column}"


def _parse_cells(cells: NDArray[Any], names: list[Any]) -> NDArray[np.float64]:
    if cells.dtype.kind not in "OUS":
        raise InputError(f"X must hold real numbers, not {cells.dtype}")
    rows = np.empty(cells.shape)
    for (row, column), cell in np.ndenumerate(cells):
        try:
            rows[row, column] = float(cell)
        except (TypeError, ValueError):
            raise InputError(
                f"{_cell(row, column, names)} is {str(cell)!r}, which is not a number"
            ) from None
    return rows


def encode_labels(y: Any, rows: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted classes of `y`, and each row's position among them.

    Text sorts as numbers when every class is a plainly written number.
    """
    if hasattr(y, "detach"):
        y = y.detach().cpu()
    labels = np.asarray(y, object if isinstance(y, list | tuple) else None)
    if labels.shape != (rows,):
        raise InputError(f"y must hold one label for each of {rows} rows, not shape {labels.shape}")
    if labels.dtype.kind not in "biufU":
        labels = _narrow_labels(labels.tolist())
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise InputError(f"the label of row {np.argmin(np.isfinite(labels))} is missing")
    classes, index = np.unique(labels, return_inverse=True)
    if classes.dtype.kind == "U" and all(map(_PLAIN_NUMBER.fullmatch, classes)):
        order = np.array(sorted(range(len(classes)), key=lambda c: Decimal(classes[c])), np.intp)
        return classes[order], np.argsort(order)[index]
    return classes, index


def _narrow_labels(labels: list[Any]) -> NDArray[Any]:
    """Python objects as an array of text or of numbers; NumPy alone would make a mix all text."""
    for row, label in enumerate(labels):
        if not isinstance(label, str | int | float | np.number | np.bool_) or label != label:
            raise InputError(f"the label of row {row} is {label!r}, not text or a number")
        if isinstance(label, str) != isinstance(labels[0], str):
            raise InputError(f"the labels mix text and numbers: {labels[0]!r} and {label!r}")
    return np.array(labels)
