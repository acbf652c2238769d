"""The right answer, in plain NumPy. Every target is held to this file, bit for bit."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgegg.model.stages import InputStage, Projection
from edgegg.model.vote import INVERSE_ROOTS, WEIGHTS

if TYPE_CHECKING:
    from edgegg.model.model import Model

Integers = NDArray[np.int64]

NAN_CLASS, NAN_SCORE = -1, 2**31 - 1
_BATCH_CELLS = 2**18


class Answers(NamedTuple):
    """A class index and a score for each row. A lower score is a surer answer."""

    class_index: NDArray[np.int32]
    score: NDArray[np.int32]


def quantize(stage: InputStage, X: NDArray[np.float32]) -> NDArray[np.int8]:
    with np.errstate(over="ignore"):
        return np.rint(np.clip((X - stage.offset) * stage.scale, -128, 127)).astype(np.int8)


def project(projection: Projection | None, codes: NDArray[np.int8]) -> NDArray[np.int8]:
    if projection is None:
        return codes
    sums = codes.astype(np.int64) @ projection.matrix.T + projection.bias
    return np.clip(sums >> projection.shift, -128, 127).astype(np.int8)


def distances(model: "Model", codes: NDArray[np.int8]) -> Integers:
    """D: the squared distance from each row to each vertex, exact in float64."""
    x = project(model.projection, codes).astype(np.float64)
    v = model.vertices.astype(np.float64)
    return ((x * x).sum(axis=1)[:, None] - 2 * x @ v.T + (v * v).sum(axis=1)).astype(np.int64)


def hyperplanes(model: "Model", D: Integers) -> tuple[Integers, Integers]:
    """For each row and edge: the class that it votes for, and 4δ² to its midpoint."""
    a, b = model.edges.T
    votes = model.vertex_classes[np.where(D[:, a] <= D[:, b], a, b)]
    gaps = 2 * (D[:, a] + D[:, b]) - model.edge_lengths
    return votes.astype(np.int64), gaps.astype(np.int64, copy=False)


def nearest(model: "Model", D: Integers) -> tuple[Integers, Integers]:
    return model.vertex_classes[D.argmin(axis=1)].astype(np.int64), D.min(axis=1)


def hyperplane(model: "Model", D: Integers) -> tuple[Integers, Integers]:
    votes, gaps = hyperplanes(model, D)
    return votes[np.arange(len(D)), gaps.argmin(axis=1)], gaps.min(axis=1)


def inverse_root(gaps: Integers) -> tuple[Integers, Integers]:
    """(root, octave) with 1 / √gap ≈ root / 2^(15 + octave). A gap of 0 counts as 1."""
    gaps = np.maximum(gaps, 1)
    octave = (np.frexp(gaps)[1].astype(np.int64) - 1) // 2  # 4^octave ≤ gap < 4^(octave + 1)
    top = (gaps << 14) >> (2 * octave)  # 2^14 ≤ top < 2^16
    knots = INVERSE_ROOTS.astype(np.int64)
    left, right = knots[(top >> 10) - 16], knots[(top >> 10) - 15]
    return left - ((left - right) * (top & 1023) >> 10), octave


def chip_votes(model: "Model", D: Integers) -> Integers:
    """Each class's sum of exp(δmax² / δ), with the heaviest vote scaled to 2^15."""
    votes, gaps = hyperplanes(model, D)
    least, most = gaps.min(axis=1, keepdims=True), gaps.max(axis=1, keepdims=True)
    best_root, best_octave = inverse_root(least)
    gain = np.minimum(most * model.sharpness >> (11 + best_octave), 65535)

    root, octave = inverse_root(gaps)
    level = (best_root - (root >> (octave - best_octave))) * gain >> 16
    weights = WEIGHTS.astype(np.int64)[level & 15] >> np.minimum(level >> 4, 16)
    weights[(least == 0) & (gaps > 0)] = 0

    totals = np.zeros((len(D), len(model.classes)), np.int64)
    np.add.at(totals, (np.arange(len(D))[:, None], votes), weights)
    return totals


def chip(model: "Model", D: Integers) -> tuple[Integers, Integers]:
    totals = chip_votes(model, D)
    return totals.argmax(axis=1), (totals.sum(axis=1) - totals.max(axis=1)) >> model.vote_shift


def code_answers(model: "Model", codes: NDArray[np.int8]) -> Answers:
    """The answers for int8 codes, as the integer entry points give them."""
    rule = {"chip": chip, "hyperplane": hyperplane, "nearest": nearest}[model.rule]
    found = Answers(np.empty(len(codes), np.int32), np.empty(len(codes), np.int32))
    step = max(1, _BATCH_CELLS // max(len(model.vertices), len(model.edges), len(model.classes)))
    for start in range(0, len(codes), step):
        batch = slice(start, start + step)
        found.class_index[batch], found.score[batch] = rule(model, distances(model, codes[batch]))
    return found


def answers(model: "Model", X: NDArray[np.float32]) -> Answers:
    """The answers for raw rows, as a target gives them: a row with a NaN has no class."""
    has_nan = np.isnan(X).any(axis=1)
    found = code_answers(model, quantize(model.stage, np.where(np.isnan(X), np.float32(0), X)))
    found.class_index[has_nan], found.score[has_nan] = NAN_CLASS, NAN_SCORE
    return found
