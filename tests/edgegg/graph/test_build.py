"""The graph as users call it."""

import subprocess
import sys
import textwrap
import threading

import numpy as np
import pandas as pd
import pytest
import torch
from graphs import SHAPES, exact_edges, shape
from scipy.sparse.csgraph import connected_components
from threadpoolctl import threadpool_limits

import edgegg
from edgegg.errors import InputError
from edgegg.graph import Degrees, class_degrees, memory
from edgegg.graph.noise import passes_noise_filter
from edgegg.threads import parallel_map


@pytest.mark.parametrize(
    ("X", "keep", "drop"),
    [
        ([[3, 4]], [], []),
        ([[0, 0], [1, 1]], [[0, 1]], [[0, 1]]),
        ([[0, 0], [4, 0], [0, 3]], [[0, 1], [0, 2], [1, 2]], [[0, 1], [0, 2]]),
        ([[0, 0], [4, 0], [2, np.nextafter(2, 0)]], [[0, 2], [1, 2]], [[0, 2], [1, 2]]),
        ([[0, 0], [4, 0], [2, np.nextafter(2, 3)]], *[[[0, 1], [0, 2], [1, 2]]] * 2),
        ([[1], [5], [1]], [[0, 1], [0, 2], [1, 2]], [[0, 2]]),
        ([[1], [1], [1]], [[0, 1], [0, 2], [1, 2]], []),
    ],
)
def test_small_examples(X, keep, drop):
    for ties, edges in ("keep", keep), ("drop", drop):
        graph = edgegg.gabriel_graph(X, ties=ties)
        assert graph.edges.tolist() == edges
        assert graph.edges.shape == (len(edges), 2)
        assert graph.to_scipy().nnz == 2 * len(edges)


@pytest.mark.parametrize("name", SHAPES)
def test_keep_graph_is_connected_and_ignores_row_order(name):
    X = shape(name, 300)
    order = np.random.default_rng(0).permutation(len(X))
    adjacency = edgegg.gabriel_graph(X).to_scipy()
    assert connected_components(adjacency)[0] == 1
    assert (edgegg.gabriel_graph(X[order]).to_scipy() != adjacency[order][:, order]).nnz == 0


@pytest.mark.parametrize("ties", ["keep", "drop"])
@pytest.mark.parametrize("name", ["wide", "repeats", "lattice", "signed zeros"])
def test_support_edges_and_degrees(name, ties):
    X, y = shape(name, 120), np.random.default_rng(1).choice(["a", "b", "c"], 120)
    edges = np.array(exact_edges(X, ties))
    differ = y[edges[:, 0]] != y[edges[:, 1]]
    assert np.array_equal(edgegg.support_edges(X, y, ties=ties), edges[differ])
    same, total = class_degrees(X, y, ties=ties)
    assert np.array_equal(total, np.bincount(edges.ravel(), minlength=120))
    assert np.array_equal(same, np.bincount(edges[~differ].ravel(), minlength=120))


def test_many_copies_of_one_row_cost_only_their_support_edges():
    X, y = np.r_[np.zeros((300_000, 2)), [[1, 1]]], np.arange(300_001) == 300_000
    assert len(edgegg.support_edges(X, y)) == 300_000
    assert (class_degrees(X, y).total == 300_000).all()


def test_frames_tensors_and_views_give_the_same_graph():
    X = shape("lattice", 60).astype(np.float32)
    read_only = X.astype(float)
    read_only.flags.writeable = False
    tensor = torch.tensor(X, requires_grad=True)
    for form in pd.DataFrame(X), tensor, tensor.bfloat16(), np.asfortranarray(X), read_only:
        assert edgegg.gabriel_graph(form).edges.tolist() == exact_edges(X)


def test_a_frame_of_timestamps_and_floats_is_not_rounded():
    X = shape("lattice", 40)
    frame = pd.DataFrame({"time": X[:, 0] + 2**60, "x": X[:, 1] * 1.0})
    assert edgegg.gabriel_graph(frame).edges.tolist() == exact_edges(X[:, :2])


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[0, 1], [2, np.nan]], {}, "row 1, column 1 is NaN"),
        (pd.DataFrame({"a": [0, 1], "b": [np.inf, 1]}), {}, "row 0, column 'b' is infinite"),
        (pd.DataFrame({"a": [0, 1], "b": ["1", "x"]}), {}, "row 1, column 'b' is 'x'"),
        ([1, 2], {}, "two axes"),
        ([[1, 2], [3]], {}, "differ in length"),
        (np.empty((0, 3)), {}, "a row and a column"),
        ([[1j]], {}, "real numbers"),
        ([[0], [2**60 + 1]], {}, "can't tell apart"),
        ([[0]], {"ties": "maybe"}, "ties must be"),
        ([[0]], {"device": "tpu"}, "device must be"),
        ([[0]], {"device": "cuda:99"}, "no device cuda:99"),
        ([[0, 1], [2, 0]], {"metric": "precomputed"}, "symmetric"),
        ([[0, 1]], {"metric": "precomputed"}, "square"),
        ([[1, 1], [1, 1]], {"metric": "precomputed"}, "diagonal"),
    ],
)
def test_bad_input_names_its_cause(X, options, message):
    with pytest.raises(InputError, match=message):
        edgegg.gabriel_graph(X, **options)


@pytest.mark.parametrize("columns", [0, 100])
def test_a_graph_too_large_is_refused_before_it_is_built(monkeypatch, columns):
    monkeypatch.setattr(memory, "free_bytes", lambda: 2**28)
    monkeypatch.setattr("edgegg.graph.build.adjacency", None)
    X = np.random.default_rng(0).normal(size=(20_000, columns)) if columns else np.ones((20_000, 1))
    with pytest.raises(InputError, match=r"would take about 1\.\d GB.*take a sample"):
        edgegg.gabriel_graph(X)


def test_a_thread_limit_is_respected():
    with threadpool_limits(1):
        used = set(parallel_map(lambda _: threading.get_ident(), range(20)))
    assert used == {threading.get_ident()}


def test_ctrl_c_stops_a_long_run():
    code = """
        import _thread, signal, threading, numpy as np, edgegg
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        X = np.random.default_rng(0).normal(size=(600_000, 12))  # many minutes of work
        edgegg.gabriel_graph(X[:1000], device="cpu")
        threading.Timer(2, _thread.interrupt_main).start()
        edgegg.gabriel_graph(X, device="cpu")
    """
    command = [sys.executable, "-c", textwrap.dedent(code)]
    assert (
        "KeyboardInterrupt"
        in subprocess.run(command, capture_output=True, text=True, timeout=300).stderr
    )


def test_noise_filter_keeps_rows_that_equal_the_mean():
    # In floating point the mean of three tenths is above a tenth.
    degrees = Degrees(np.array([1, 1, 1, 0, 1, 2, 0]), np.array([10, 10, 10, 2, 2, 2, 0]))
    passes = passes_noise_filter(degrees, np.array([0, 0, 0, 1, 1, 1, 2]))
    assert passes.tolist() == [True, True, True, False, True, True, True]
