"""Class probabilities that agree with the integer model's answers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from edgegg.model import Model, reference
from edgegg.threads import spans
from edgegg.train.descent import Layout
from edgegg.train.selection import energies

_BLOCK_CELLS = 2**20
# The log odds of the median row, where no rows could be set aside to fit them.
UNCALIBRATED = 3.0


def class_gaps(model: Model, X: NDArray[np.float32]) -> NDArray[np.float64]:
    """How far each class's best voter trails the best of all. A class with none has infinity."""
    points = reference.project(model.projection, reference.quantize(model.stage, X))
    layout = Layout.plain(model.vertices.astype(np.float32), model.vertex_classes, model.edges)
    by_class = np.argsort(layout.voters, kind="stable")
    present, firsts = np.unique(layout.voters[by_class], return_index=True)
    gaps = np.full((len(X), len(model.classes)), np.inf)
    for start, stop in spans(len(X), _BLOCK_CELLS // len(by_class)):
        energy = energies(layout, points[start:stop].astype(np.float32))
        gaps[start:stop, present] = np.minimum.reduceat(energy[by_class], firsts).T
    return gaps - gaps.min(axis=1, keepdims=True)


def typical_gap(model: Model, X: NDArray[np.float32]) -> float:
    """The median lead of the winning class, which makes gaps comparable between models."""
    runners_up = np.partition(class_gaps(model, X[:: len(X) // 512 + 1]), 1, axis=1)[:, 1]
    return float(np.clip(np.median(runners_up), 1, 2.0**40))


def fit_confidence(gaps: NDArray[np.float64], y: NDArray[Any], weights: NDArray[Any]) -> float:
    """The factor on `gaps` whose softmax best predicts `y`. Few rows never make it certain."""
    doubt = 1 / (len(y) + 2)

    def surprise(log_factor: float) -> float:
        logs = np.log(np.maximum(softmax(-np.exp(log_factor) * gaps, axis=1), 1e-12))
        others = np.partition(logs, -2, axis=1)[:, -2]
        return -np.average(
            (1 - doubt) * logs[np.arange(len(y)), y] + doubt * others, weights=weights
        )

    return float(np.exp(minimize_scalar(surprise, bounds=(-4, 5), method="bounded").x))


def probabilities(model: Model, X: NDArray[np.float32], factor: float) -> NDArray[np.float64]:
    """A softmax of the class gaps, in which the model's answer always leads."""
    logits = -factor * class_gaps(model, X)
    logits[np.arange(len(X)), model.answers(X).class_index] = 1e-6
    return np.asarray(softmax(logits, axis=1))
