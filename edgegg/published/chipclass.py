"""Chipclass (Torres, Castro, Coelho, Sill Torres and Braga, 2015)."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from edgegg.arrays import encode_labels
from edgegg.errors import InputError
from edgegg.graph import class_degrees, support_edges
from edgegg.graph.noise import passes_noise_filter
from edgegg.model import RULES, Rule
from edgegg.simd import kernel
from edgegg.threads import parallel_run

Floats = NDArray[np.float64]

_BATCH_CELLS = 2**21
_FARTHEST = 1e100  # squares stay finite


class ChipClassifier(ClassifierMixin, BaseEstimator):
    """The published classifier: each support edge's hyperplane votes, the nearer the heavier.

    Features are scaled to [0, 1] by their training range. `rule` may also be `"hyperplane"` or
    `"nearest"`. For a classifier that fits a device, see `GabrielClassifier`.

    Attributes:
        support_edges_: E × 2 numbers of training rows.
        support_: the numbers of the rows that have a support edge.
        midpoints_, normals_, offsets_: the hyperplane of each edge (a, b), in the units of X.
            `normals_[e] @ x + offsets_[e]` is positive where the edge votes for b's class.

    >>> ChipClassifier().fit([[0], [1], [3], [4]], ["low", "low", "high", "high"]).midpoints_
    array([[2.]])
    """

    def __init__(
        self,
        ties: str = "keep",
        *,
        noise_filter: bool = True,
        rule: Rule = "chip",
        device: str = "auto",
    ) -> None:
        self.ties = ties
        self.noise_filter = noise_filter
        self.rule = rule
        self.device = device

    def fit(self, X: Any, y: Any) -> Self:
        if self.rule not in RULES:
            raise InputError(f"the rule must be one of {', '.join(RULES)}, not {self.rule!r}")
        X, y = validate_data(self, X, y, dtype=np.float64, order="C")
        check_classification_targets(y)
        self.classes_, classes = encode_labels(y, len(X))
        if len(self.classes_) < 2:
            raise InputError("training needs two classes or more, and y has one class")
        self.minimum_, span = X.min(axis=0), np.ptp(X, axis=0)
        self.range_ = np.where(span > 0, span, 1)
        scaled = self._scale(X)

        kept = np.arange(len(X))
        if self.noise_filter:
            degrees = class_degrees(scaled, classes, self.ties, self.device)
            kept = kept[passes_noise_filter(degrees, classes)]
        self.support_edges_ = kept[
            support_edges(scaled[kept], classes[kept], self.ties, self.device)
        ]
        if not len(self.support_edges_):
            raise InputError('no support edge is left with ties="drop": use ties="keep"')
        self.support_, ends = np.unique(self.support_edges_, return_inverse=True)
        self._ends = ends.reshape(-1, 2)
        self._vertices, self._vertex_classes = scaled[self.support_], classes[self.support_]
        self._lengths = _squared_lengths(self._vertices, self._ends)
        return self

    def _scale(self, X: Floats) -> Floats:
        return (X - self.minimum_) / self.range_

    # These three take E × d floats, so they are worked out only for a caller who asks.
    @property
    def midpoints_(self) -> Floats:
        return self._vertices[self._ends].mean(axis=1) * self.range_ + self.minimum_

    @property
    def normals_(self) -> Floats:
        return np.diff(self._vertices[self._ends], axis=1)[:, 0] / self.range_

    @property
    def offsets_(self) -> Floats:
        return -(self.normals_ * self.midpoints_).sum(axis=1)

    def predict_proba(self, X: Any) -> Floats:
        """Each class's share of the vote. Under the other two rules the winner has it all."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, order="C", reset=False)
        X = np.clip(self._scale(X), -_FARTHEST, _FARTHEST)
        votes = np.zeros((len(X), len(self.classes_)))

        def vote(start: int, stop: int) -> None:
            rows, shares = X[start:stop], votes[start:stop]
            D = cdist(rows, self._vertices, "sqeuclidean")
            if self.rule == "nearest":
                shares[np.arange(len(D)), self._vertex_classes[D.argmin(axis=1)]] = 1
            else:
                edges = self._vertices, self._vertex_classes, self._ends, self._lengths
                _add_votes(rows, D, *edges, self.rule == "chip", shares)

        parallel_run(vote, len(X), _BATCH_CELLS // (self._vertices.size + len(self._ends)))
        return votes / votes.sum(axis=1, keepdims=True)

    def decision_function(self, X: Any) -> Floats:
        """The shares of the vote or, for two classes, the second's less the first's."""
        shares = self.predict_proba(X)
        return shares[:, 1] - shares[:, 0] if len(self.classes_) == 2 else shares

    def predict(self, X: Any) -> NDArray[Any]:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]


@kernel
def _squared_lengths(vertices: Floats, ends: NDArray[np.intp]) -> Floats:
    return np.array([((vertices[a] - vertices[b]) ** 2).sum() for a, b in ends])


@kernel
def _add_votes(
    rows: Floats,
    D: Floats,
    vertices: Floats,
    vertex_classes: NDArray[np.intp],
    ends: NDArray[np.intp],
    lengths: Floats,
    weighted: bool,
    votes: Floats,
) -> None:
    delta, voted = np.empty(len(ends)), np.empty(len(ends), np.intp)
    for row in range(len(rows)):
        for edge in range(len(ends)):
            a, b = ends[edge, 0], ends[edge, 1]
            squared = (D[row, a] + D[row, b]) / 2 - lengths[edge] / 4
            if squared < 1e-6 * lengths[edge]:  # the difference has lost its digits
                squared = ((rows[row] - (vertices[a] + vertices[b]) / 2) ** 2).sum()
            delta[edge] = np.sqrt(squared)
            voted[edge] = vertex_classes[a if D[row, a] <= D[row, b] else b]
        least, sharpness = delta.min(), delta.max() ** 2
        if not weighted:
            votes[row, voted[delta.argmin()]] = 1
            continue
        for edge in range(len(ends)):
            if delta[edge] == least:
                votes[row, voted[edge]] += 1
            elif least > 0:
                votes[row, voted[edge]] += np.exp(sharpness / delta[edge] - sharpness / least)
