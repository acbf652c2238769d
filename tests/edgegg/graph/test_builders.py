"""Every builder, forced in turn, gives the edges of exact arithmetic."""

import os
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from graphs import SHAPES, edges_from_squared_distances, exact_edges, exact_integers, shape
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist

from edgegg.graph import gabriel_graph
from edgegg.graph.cpu import CpuPanels
from edgegg.graph.panels import panel_adjacency
from edgegg.graph.points import distinct_points
from edgegg.graph.predicate import COORDINATES, blocks
from edgegg.graph.rows import list_edges
from edgegg.graph.tree import build_tree, tree_adjacency


def cpu_in_batches(points):
    backend = CpuPanels(points)
    backend.max_listed = 100
    return panel_adjacency(points, backend)


def on_tensors(kernels, device="cpu", memory=2**19):
    def build(points):
        from importlib import import_module

        from edgegg.graph.gpu import GpuPanels

        module = import_module(f"edgegg.graph.{kernels}_kernels")
        return panel_adjacency(points, GpuPanels(points, device, module, memory))

    return build


BUILDERS = {
    "tree": lambda points: tree_adjacency(points, build_tree(points), 1e5),
    "panels": lambda points: panel_adjacency(points, CpuPanels(points)),
    "panels in batches": cpu_in_batches,
    "torch": on_tensors("torch"),
    "interpreted triton": on_tensors("triton"),
    "torch on a card": on_tensors("torch", "cuda"),
    "triton on a card": on_tensors("triton", "cuda"),
}
ON_CPU = ["tree", "panels", "panels in batches", "torch"]
ON_CARD = [pytest.param(name, marks=pytest.mark.gpu) for name in BUILDERS if "card" in name]


def edge_array(builder, X, ties, metric="euclidean"):
    points = distinct_points(X, ties, metric)
    return list_edges(points, BUILDERS[builder](points), np.empty(0, np.int32))


def edges(*arguments):
    return edge_array(*arguments).tolist()


@cache
def expected(name, ties):
    return exact_edges(shape(name, 140), ties)


@pytest.mark.parametrize("builder", ON_CPU + ON_CARD)
@pytest.mark.parametrize("ties", ["keep", "drop"])
@pytest.mark.parametrize("name", SHAPES)
def test_hard_shapes(name, ties, builder):
    assert edges(builder, shape(name, 140), ties) == expected(name, ties)


@pytest.mark.parametrize("name", sorted(set(SHAPES) - {"every size"}))
@pytest.mark.parametrize("builder", ["panels", "torch", *ON_CARD])
def test_builders_agree_on_many_tiles(name, builder):
    X = shape(name, 700 if builder == "torch" else 1500, seed=1)
    assert np.array_equal(edge_array(builder, X, "keep"), edge_array("tree", X, "keep"))


@pytest.mark.parametrize("builder", ON_CPU[1:] + ON_CARD)
@pytest.mark.parametrize("ties", ["keep", "drop"])
@pytest.mark.parametrize("power", [1, 2])
def test_precomputed_distances(builder, ties, power):
    X = shape("lattice", 100)
    given = cdist(X, X) ** power
    squared = exact_integers(given) ** (3 - power)
    metric = "precomputed" if power == 1 else "precomputed_squared"
    assert edges(builder, given, ties, metric) == edges_from_squared_distances(squared, ties)


ANY_FLOAT = st.floats(allow_nan=False, allow_infinity=False)
NEAR_TIES = st.sampled_from([0, 1, -1, 2, 0.1, 0.2, 0.3, 1 - 2**-53, 1 + 2**-52, 1e-200, 1e200])


@given(
    arrays(float, st.tuples(st.integers(1, 12), st.integers(1, 4)), elements=ANY_FLOAT | NEAR_TIES),
    st.sampled_from(["keep", "drop"]),
)
def test_any_floats_match_rational_arithmetic(X, ties):
    assert edges("tree", X, ties) == edges("panels", X, ties) == exact_edges(X, ties)


@given(arrays(float, (3, 3), elements=ANY_FLOAT | NEAR_TIES, fill=st.nothing()))
def test_predicate_matches_rational_arithmetic(X):
    a, b, c = exact_integers(X)
    product = ((a - c) * (b - c)).sum()
    assert blocks(X, COORDINATES, False, 0, 1, 2) == (product < 0)
    assert blocks(X, COORDINATES, True, 0, 1, 2) == (product <= 0)


def check_interpreted_triton():
    for name in SHAPES:
        for ties in ("keep", "drop"):
            X = shape(name, 140)
            assert edges("interpreted triton", X, ties) == edges("tree", X, ties), name


def test_triton_kernels_in_the_interpreter():
    # Triton reads its setting once, when the kernels are defined.
    code = f"import runpy; runpy.run_path({__file__!r})['check_interpreted_triton']()"
    environment = os.environ | {"TRITON_INTERPRET": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)


@pytest.mark.parametrize("real", ["*fp32", "*fp64"])
def test_triton_kernels_compile_for_an_h100(real):
    import triton
    from triton.backends.compiler import GPUTarget

    from edgegg.graph import triton_kernels

    types = dict.fromkeys(["values", "panel", "listed_distances", "error", "absolute"], real)
    types |= dict.fromkeys(["listed_points", "tiles", "points"], "*i32")
    types |= dict.fromkeys(["starts", "masks", "unsure"], "*i64")
    types |= {"longest": real, "WORDS": "constexpr"}
    for kernel, constants in (triton_kernels._fill_panel, {}), (triton_kernels._walk, {"WORDS": 4}):
        signature = {name: types.get(name, "i32") for name in kernel.arg_names}
        source = triton.compiler.ASTSource(kernel, signature, constants)
        target, options = GPUTarget("cuda", 90, 32), {"enable_fp_fusion": True}
        assert triton.compile(source, target, options).asm["cubin"]


@pytest.mark.gpu
def test_tf32_changes_no_edge():
    import torch

    X = torch.randn(3000, 48, generator=torch.Generator().manual_seed(0))
    torch.set_float32_matmul_precision("medium")
    try:
        on_card = gabriel_graph(X.cuda(), device="cuda:0").edges
    finally:
        torch.set_float32_matmul_precision("highest")
    assert np.array_equal(on_card, gabriel_graph(X, device="cpu").edges)
