from dataclasses import replace

import numpy as np

from edgegg.train.descent import Cloud, Layout
from edgegg.train.selection import select


def stripes():
    """Rows on a line whose class changes at 1 and at 2."""
    X = np.linspace(0, 3, 300, dtype=np.float32)[:, None]
    y = ((X[:, 0] > 1) & (X[:, 0] < 2)).astype(np.int32)
    return Cloud(X, y, np.arange(300, dtype=np.int32), np.zeros((1, 1), np.float32))


def layout(places, classes, edges=()):
    edges = np.array(edges, np.int32).reshape(-1, 2)
    found = Layout.plain(np.float32(places)[:, None], np.int32(classes), edges)
    return replace(found, gain=20.0)


def test_the_vertices_that_draw_the_boundary_stay():
    start = layout([0.1, 0.5, 2.5, 2.9, 1.5, 0.3, 2.7], [0, 0, 0, 0, 1, 1, 1])
    kept = select(start, stripes(), 3, np.random.default_rng(0))
    assert kept.vertices.ravel().tolist() == [0.5, 2.5, 1.5]


def test_the_edges_on_the_boundary_stay():
    start = layout([0.5, 2.5, 1.5, 0.1, 2.9], [0, 0, 1, 1, 1], [(0, 3), (0, 2), (1, 2), (1, 4)])
    assert select(start, stripes(), 2, np.random.default_rng(0)).edges.tolist() == [[0, 2], [1, 2]]


def test_no_class_loses_its_last_vertex():
    start = layout([0.5, 2.5, 1.5, 9], [0, 0, 1, 2])
    kept = select(start, stripes(), 1, np.random.default_rng(0))
    assert kept.vertex_classes.tolist() == [0, 1, 2]
