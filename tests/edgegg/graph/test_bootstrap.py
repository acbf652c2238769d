import itertools

import numpy as np
import pytest
from graphs import exact_edges, shape

import edgegg
from edgegg.errors import InputError


def pairs(graph):
    return set(map(tuple, graph.edges.tolist()))


@pytest.mark.parametrize("ties", ["keep", "drop"])
@pytest.mark.parametrize("rows", [1, 2, 63, 64, 65, 128])
def test_one_whole_batch_is_exact(rows, ties):
    X = shape("lattice", rows)
    graph = edgegg.bootstrap_graph(X, batch=1.0, ties=ties)
    assert (graph.edges.tolist(), graph.epochs, graph.bound) == (exact_edges(X, ties), 1, 0)


@pytest.mark.parametrize("batch", [0.5, 0.2, 7])
def test_pairs_only_go_and_true_edges_stay(batch):
    X, seen = shape("plane", 45), []
    graph = edgegg.bootstrap_graph(X, batch, random_state=0, on_epoch=seen.append)
    true = set(map(tuple, exact_edges(X)))
    assert [each.epochs for each in seen] == list(range(1, graph.epochs + 1))
    assert all(pairs(a) >= pairs(b) >= true for a, b in itertools.pairwise(seen))
    assert graph.approximate and graph.bound <= 0.01 < seen[-2].bound
    assert len(pairs(graph) - true) <= graph.bound * 45 * 44 / 2
    assert pairs(edgegg.bootstrap_graph(X, batch, random_state=0)) == pairs(graph)


def test_the_bound_is_the_chance_that_a_lone_blocker_is_missed():
    # Only row 2 blocks (0, 1). Batches of 4, 4 and 2 hold 48 of the 720 ordered triples.
    X = np.r_[[[-1, 0], [1, 0], [0, 0]], 9 + shape("plane", 7)]
    graphs = [edgegg.bootstrap_graph(X, 4, epochs=10, random_state=seed) for seed in range(300)]
    assert graphs[0].bound == pytest.approx((1 - 48 / 720) ** 10)
    assert np.mean([(0, 1) in pairs(g) for g in graphs]) == pytest.approx(graphs[0].bound, abs=0.08)


@pytest.mark.gpu
def test_a_card_gives_the_same_pairs():
    X = shape("wide", 500)
    cpu, card = (edgegg.bootstrap_graph(X, random_state=0, device=d) for d in ("cpu", "cuda"))
    assert np.array_equal(cpu.edges, card.edges)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (20, {"batch": 2}, "three rows"),
        (20, {"batch": 0.1}, "three rows"),
        (20, {"batch": 1.5}, "fraction"),
        (20, {"epochs": 0}, "epochs"),
        (20, {"tolerance": 0}, "tolerance"),
        (5000, {"batch": 3}, "past the limit.*gabriel_graph"),
        (5_000_000, {}, "GB.*gabriel_graph"),
    ],
)
def test_refusals(rows, options, message):
    with pytest.raises(InputError, match=message):
        edgegg.bootstrap_graph(shape("one column", rows), **options)
