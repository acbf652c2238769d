"""Which rows validate together.

Neighbouring rows of a sensor log are near copies, so a shuffled split promises too much. A part
is whole groups where the user names them, and otherwise a contiguous run of each class.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgegg.train.examples import Examples, rank_in_class

ALWAYS_TRAINED = -1


def split(examples: Examples, parts: int) -> NDArray[np.intp]:
    """Each row's part. No part takes all of a class: such rows are `ALWAYS_TRAINED`."""
    y, groups = examples.y, examples.groups
    if groups is None:
        groups = _equal_rows(examples.X)
        part = _runs(y, groups, parts)
    else:
        part = _balanced_groups(y, np.unique(groups, return_inverse=True)[1], parts)
    per_part = np.zeros((examples.classes, parts), np.intp)
    np.add.at(per_part, (y, part), 1)
    stranded = (per_part > 0).sum(axis=1) == 1
    return np.where(np.isin(groups, groups[stranded[y]]), ALWAYS_TRAINED, part)


def _equal_rows(X: NDArray[np.float32]) -> NDArray[np.intp]:
    """For each row, the number of the first row that equals it."""
    rows = np.ascontiguousarray(X + np.float32(0))  # -0 and 0 are one value
    keys = rows.view(f"V{rows.strides[0]}").ravel()
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return first[which]


def _runs(y: NDArray[Any], first: NDArray[np.intp], parts: int) -> NDArray[np.intp]:
    """Each class's distinct rows cut into runs; a repeated row follows its first copy."""
    distinct = np.flatnonzero(first == np.arange(len(y)))
    labels = y[distinct]
    part = np.zeros(len(y), np.intp)
    part[distinct] = (2 * rank_in_class(labels) + 1) * parts // (2 * np.bincount(labels)[labels])
    return part[first]


def _balanced_groups(y: NDArray[Any], groups: NDArray[Any], parts: int) -> NDArray[np.intp]:
    """Deal the groups, largest first, each to the part that has least of its classes."""
    sizes, totals = np.bincount(groups), np.bincount(y)
    members = np.split(y[np.argsort(groups, kind="stable")], np.cumsum(sizes)[:-1])
    filled, part = np.zeros((len(totals), parts)), np.zeros(len(sizes), np.intp)
    rows = np.zeros(parts)
    for group in np.argsort(-sizes, kind="stable"):
        labels = members[group]
        part[group] = chosen = np.argmin(filled[labels].mean(axis=0) + 1e-6 * rows / len(y))
        np.add.at(filled[:, chosen], labels, 1 / totals[labels])
        rows[chosen] += len(labels)
    return part[groups]
