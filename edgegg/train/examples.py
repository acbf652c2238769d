"""The training rows, checked once."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgegg.errors import InputError
from edgegg.model import InputStage, Model, Projection, Rule
from edgegg.model.stages import MAX_SCALE

# A class with less than this part of an even share of the rows is drawn more often.
RARE = 0.25
_RUNS = 30
_LEAST_FLOAT32_STEPS = 16


@dataclass(frozen=True, eq=False)
class Examples:
    """Rows as the input stage sees them, each with a class index and a weight above zero."""

    X: NDArray[np.float32]
    y: NDArray[np.int32]
    weights: NDArray[np.float64]
    classes: int
    whole: NDArray[np.bool_]  # for each feature: all its values are int16 counts
    groups: NDArray[np.intp] | None = None

    @classmethod
    def checked(
        cls, rows: NDArray[Any], y: NDArray[Any], weights: NDArray[Any], names: tuple[str, ...]
    ) -> "Examples":
        largest = np.finfo(np.float32).max
        with np.errstate(over="ignore"):
            X = np.clip(rows.astype(np.float32, order="C"), -largest, largest)
        _refuse_erased_columns(rows, X, names)
        whole = (
            (X.min(axis=0) >= -(2**15)) & (X.max(axis=0) < 2**15) & (np.rint(X) == X).all(axis=0)
        )
        return cls(X, y.astype(np.int32), weights / weights.mean(), int(y.max()) + 1, whole)

    def __len__(self) -> int:
        return len(self.y)

    @property
    def features(self) -> int:
        return int(self.X.shape[1])

    def take(self, rows: NDArray[Any]) -> "Examples":
        groups = None if self.groups is None else self.groups[rows]
        return replace(
            self, X=self.X[rows], y=self.y[rows], weights=self.weights[rows], groups=groups
        )

    def blocks(self) -> NDArray[np.intp]:
        """Numbers for sets of rows that may be near copies: groups, or short runs of each class."""
        if self.groups is not None:
            return self.groups
        return rank_in_class(self.y) * _RUNS // np.bincount(self.y)[self.y]

    def lift(self) -> NDArray[np.float64]:
        """For each row, a factor that keeps a rare class from being ignored."""
        even = len(self) / self.classes
        return np.sqrt(np.maximum(RARE * even / np.bincount(self.y)[self.y], 1))

    def sample(self, count: int, rng: np.random.Generator) -> NDArray[np.intp]:
        """About `count` row numbers in order: each class's share, and a few rows of any class."""
        if count >= len(self):
            return np.arange(len(self))
        shuffled = rng.permutation(len(self))
        quota = np.maximum(np.bincount(self.y) * count / len(self), count / self.classes / 8)
        return np.sort(shuffled[rank_in_class(self.y[shuffled]) < quota[self.y[shuffled]]])

    def model(
        self,
        rule: Rule,
        stage: InputStage,
        projection: Projection | None,
        vertices: NDArray[Any],
        vertex_classes: NDArray[Any],
        edges: NDArray[Any],
        unit: int = 255,
    ) -> Model:
        """A model of these rows, whose labels are class indices."""
        return Model(
            rule=rule,
            classes=np.arange(self.classes),
            feature_names=tuple(map(str, range(self.features))),
            stage=stage,
            projection=projection,
            vertices=vertices,
            vertex_classes=vertex_classes,
            edges=edges,
            unit=unit,
        )


def rank_in_class(y: NDArray[Any]) -> NDArray[np.intp]:
    """For each row, how many earlier rows share its class."""
    order = np.argsort(y, kind="stable")
    rank = np.empty(len(y), np.intp)
    rank[order] = np.arange(len(y)) - np.searchsorted(y[order], y[order])
    return rank


def _refuse_erased_columns(
    rows: NDArray[Any], X: NDArray[np.float32], names: tuple[str, ...]
) -> None:
    for column, name in enumerate(names):
        given = rows[:: len(rows) // 100_000 + 1, column].astype(np.float64)
        trim = len(given) // 100 + (len(given) > 4)  # a wild reading is no variation
        low, high = np.sort(given)[[trim, -1 - trim]]
        size = max(abs(low), abs(high))
        if high - low <= 8 * np.spacing(size):  # constant, but for rounding
            continue
        if size > np.finfo(np.float32).max or (high - low) * MAX_SCALE < 256:
            raise InputError(
                f"column {name!r} runs from {low:.3g} to {high:.3g}, which a device's float32 "
                "can't scale: change its unit"
            )
        coarse = high - low < _LEAST_FLOAT32_STEPS * np.spacing(np.float32(size))
        if coarse and len(np.unique(X[:, column])) < len(np.unique(rows[:, column])):
            raise InputError(
                f"column {name!r} varies only from {low:.17g} to {high:.17g}, which a device's "
                "float32 erases: subtract a constant from it, or leave it out"
            )
