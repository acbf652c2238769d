"""Rows made from a model to reach the places where implementations go wrong."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgegg.model import Model, reference

Rows = NDArray[np.float32]
Codes = NDArray[np.int8]
Points = NDArray[np.float64]

_MOST_OF_A_KIND = 4096
_FEWEST_OF_A_KIND = 16
_STEPS_OF_A_KIND = 2**24  # multiplications: a large model gets fewer rows
_TIE_PAIRS = 64
_TIE_TRIAL_CELLS = 2**15


def made_rows(model: Model) -> dict[str, Rows]:
    """Raw rows by kind. The same model always gets the same rows."""
    rng = np.random.default_rng(model.checksum)
    steps = model.dimensions * (len(model.vertices) + model.features) + 8 * len(model.edges)
    most = int(np.clip(_STEPS_OF_A_KIND // steps, _FEWEST_OF_A_KIND, _MOST_OF_A_KIND))
    few = min(most, 128)

    vertices = model.vertices[_some(rng, len(model.vertices), most)].astype(np.float64)
    ends = model.vertices[model.edges[_some(rng, len(model.edges), most)]].astype(np.float64)
    midpoints = ends.mean(axis=1)
    rivals = _nearest_rivals(model, vertices[:_TIE_PAIRS])
    pairs = np.concatenate([rivals, ends[:_TIE_PAIRS], _nearest_others(midpoints)])
    ties = _tied_codes(model, pairs, rng)
    anywhere = _raw(model, rng.uniform(-135, 135, (few, model.features)))
    return {
        "extreme": _extremes(model, anywhere, rng),
        "NaN": _with_nan(anywhere[:16], rng),
        "rounding half": _halves(model, few, rng),
        "vertex": _raw(model, _codes_of(model, vertices)),
        "midpoint": _raw(model, _codes_of(model, np.r_[midpoints, rivals.mean(axis=1)])),
        "tie": _raw(model, ties[_some(rng, len(ties), most)]),
        "random": anywhere,
        "whole count": np.clip(np.rint(anywhere[: few // 2]), -(2**15), 2**15 - 1),
    }


def _some(rng: np.random.Generator, count: int, most: int) -> NDArray[np.int64]:
    return rng.choice(count, min(count, most), replace=False)


def _raw(model: Model, codes: NDArray[Any]) -> Rows:
    """The float32 rows nearest to those that the input stage takes to `codes`."""
    with np.errstate(over="ignore"):
        return (codes / model.stage.scale.astype(np.float64) + model.stage.offset).astype("f4")


def _codes_of(model: Model, points: Points) -> Codes:
    """Codes that land on `points`, or as near as the projection allows."""
    if (projection := model.projection) is None:
        return np.rint(points).astype(np.int8)
    matrix = projection.matrix.astype(np.float64)
    inverse = np.linalg.pinv(matrix)
    sums = (points + 0.5) * 2**projection.shift - projection.bias
    ideal = np.zeros((len(sums), model.features))
    for _ in range(16):  # what clipping takes from one code, the others make up
        ideal = np.clip(ideal + (sums - ideal @ matrix.T) @ inverse.T, -128, 127)
    best, least = np.empty(ideal.shape, np.int8), np.full(len(ideal), np.inf)
    for dither in np.random.default_rng(0).uniform(-0.25, 0.25, (16, model.features)):
        codes = np.rint(ideal + dither).astype(np.int8)
        miss = np.abs(codes @ matrix.T - sums).max(axis=1)
        best[miss < least], least = codes[miss < least], np.minimum(miss, least)
    return best


def _extremes(model: Model, ordinary: Rows, rng: np.random.Generator) -> Rows:
    """The ends of the codes' range, of int16 and of float32: in all columns, then mixed."""
    single = np.finfo(np.float32)
    sizes = np.array([0, single.smallest_subnormal, 2**15 - 1, 2**15, 2**31, single.max, np.inf])
    codes = np.array([-129, -128.5, -128, -127.5, 126.5, 127, 127.5, 128])
    across = np.ones(model.features, np.float32)
    range_ends = _raw(model, np.outer(codes, across))
    plain = np.r_[np.outer(np.r_[sizes, -sizes].astype(np.float32), across), range_ends]
    columns = np.arange(model.features)
    shape = (min(len(ordinary), 32), model.features)
    mixed = plain[rng.integers(len(plain), size=shape), columns]
    corners = range_ends[rng.choice([0, -1], shape), columns]
    # The corner opposite a vertex gives the largest distance that the model can meet.
    far = model.vertices[np.argsort(np.abs(model.vertices + 0.5).sum(axis=1))[-4:]]
    opposite = _raw(model, _codes_of(model, np.where(far < 0, 127.0, -128.0)))
    sprinkled = np.where(rng.random(shape) < 0.3, mixed, ordinary[: len(mixed)])
    return np.concatenate([plain, mixed, corners, opposite, sprinkled])


def _with_nan(ordinary: Rows, rng: np.random.Generator) -> Rows:
    """One NaN in a row, quiet or signalling and of either sign; last, a row of nothing else."""
    rows = ordinary.copy()
    rows[2] = np.inf
    columns = np.r_[0, -1, rng.integers(rows.shape[1], size=len(rows) - 2)]
    patterns = np.array([0x7FC00000, 0xFFC00000, 0x7F800001, 0xFFFFFFFF], np.uint32)
    rows.view(np.uint32)[np.arange(len(rows)), columns] = np.resize(patterns, len(rows))
    rows[-1] = np.nan
    return rows


def _halves(model: Model, count: int, rng: np.random.Generator) -> Rows:
    """Rows half way between two codes, and the float32 values on either side of them."""
    halves = _raw(model, rng.integers(-128, 127, (count // 2, model.features)) + 0.5)
    beside = rng.choice(np.array([-np.inf, np.inf], np.float32), halves.shape)
    with np.errstate(over="ignore"):
        return np.concatenate([halves, np.nextafter(halves, beside)])


def _nearest_rivals(model: Model, points: Points) -> Points:
    """Each point paired with the nearest vertex of another class than its own."""
    vertices, owners = model.vertices.astype(np.float64), model.vertex_classes
    lengths = (vertices**2).sum(axis=1)
    rivals = []
    for point in points:
        away = lengths - 2 * (vertices @ point)
        rivals.append(np.where(owners == owners[away.argmin()], np.inf, away).argmin())
    return np.stack([points, vertices[rivals]], axis=1)


def _nearest_others(points: Points) -> Points:
    """The first few points, each paired with the nearest of those that lie elsewhere."""
    pairs = np.empty((min(len(points), _TIE_PAIRS), 2, points.shape[1]))
    for pair, point in zip(pairs, points, strict=False):
        away = ((points - point) ** 2).sum(axis=1)
        pair[:] = point, points[np.where(away == 0, np.inf, away).argmin()]
    return pairs


def _tied_codes(model: Model, pairs: Points, rng: np.random.Generator) -> Codes:
    """Codes exactly as far from one point of a pair as from the other, found near the middle."""
    trials = max(16, _TIE_TRIAL_CELLS // model.features)
    nudges = rng.integers(-3, 4, (trials, model.features), np.int16)
    found = []
    for (a, b), middle in zip(pairs, _codes_of(model, pairs.mean(axis=1)), strict=True):
        codes = np.clip(middle + nudges, -128, 127).astype(np.int8)
        points = reference.project(model.projection, codes)
        found.append(np.unique(codes[2 * (points @ (b - a)) == b @ b - a @ a][:3], axis=0))
    return np.concatenate(found)
