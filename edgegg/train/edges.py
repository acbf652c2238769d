"""Fitting `hyperplane` and `chip`: the support edges that matter, and vertices that suit them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from edgegg.graph import support_edges
from edgegg.model.vote import MAX_UNIT
from edgegg.train import descent
from edgegg.train.descent import Cloud, Layout
from edgegg.train.loss import GAP_FLOOR
from edgegg.train.selection import energies, select, with_gain
from edgegg.train.support import merge

# For each round: the edges that it moves, as a multiple of those that will stay, and its pace.
_ROUNDS = ((2, 0.25), (1.4, 0.25), (1, 0.25), (1, 0.08))
_FIRST_MARGIN = 2.0


def on_grid(layout: Layout, cloud: Cloud) -> Layout:
    """The vertices rounded to int8, with no edges. Those that meet go to the commoner class."""
    codes = np.rint(np.clip(layout.vertices, -128, 127)).astype(np.int8)
    shares = np.bincount(cloud.y[cloud.order[:8192]], minlength=cloud.y.max() + 1) + 1
    codes, classes = merge(codes, layout.vertex_classes, shares[layout.vertex_classes])
    vertices, edges = codes.astype(np.float32), descent.NO_EDGES
    return replace(layout, vertices=vertices, vertex_classes=classes, edges=edges)


def fit_edges(
    layout: Layout,
    cloud: Cloud,
    count: int,
    chip: bool,
    move: Callable[[Layout, float], Layout],
    rng: np.random.Generator,
) -> Layout:
    """`count` support edges. Moving vertices changes their graph, so each round builds it anew."""
    for spare, pace in _ROUNDS:
        layout = _reselect(layout, cloud, int(spare * count), rng)
        # The layout's gain stays that of `hyperplane`, which selection goes by.
        slope = _chip_slope(layout, cloud, rng) if chip else 1
        layout = move(replace(layout, gain=layout.gain * slope), pace)
        layout = replace(layout, gain=layout.gain / slope)
    return _reselect(layout, cloud, count, rng)


def chip_unit(layout: Layout, cloud: Cloud, rng: np.random.Generator) -> int:
    """The unit at which the vote is as sharp as the soft minimum that the descent ended on."""
    gain = layout.gain * _chip_slope(layout, cloud, rng) * descent.HARDNESS[1]
    return int(np.clip(np.rint(1 / (2 * gain * layout.scales[0])), 1, MAX_UNIT))


def _reselect(old: Layout, cloud: Cloud, count: int, rng: np.random.Generator) -> Layout:
    """The best of the old edges that are still in the graph, and new ones if those are too few."""
    layout = on_grid(old, cloud)
    edges = support_edges(layout.vertices.astype(np.int8), layout.vertex_classes, device="cpu")
    layout = replace(layout, edges=np.ascontiguousarray(edges, np.int32))
    if not len(old.edges):
        return select(with_gain(layout, cloud, _FIRST_MARGIN, rng), cloud, count, rng)
    trained = np.zeros(len(edges), np.bool_)
    if len(layout.vertices) == len(old.vertices):
        trained = np.isin(_keys(edges), _keys(old.edges))
    return select(layout, cloud, count, rng, favoured=trained)


def _keys(edges: NDArray[np.int32]) -> NDArray[np.int64]:
    return edges[:, 0].astype(np.int64) << 32 | edges[:, 1]


def _chip_slope(layout: Layout, cloud: Cloud, rng: np.random.Generator) -> float:
    """How much 4δ² changes, for a typical row, while `chip`'s energy changes by 1."""
    X, _ = cloud.draw(128, rng)
    gaps = energies(layout, X).reshape(-1, 2, len(X)).min(axis=1)
    least, most = np.maximum(gaps.min(axis=0), 0), np.maximum(gaps.max(axis=0), 1e-9)
    return float(np.median(2 * (least + GAP_FLOOR * most).astype(np.float64) ** 1.5 / most))
