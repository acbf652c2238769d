"""The vote of `reference.chip_votes` in floats, where a shift is a product with a power of two."""

import numpy as np

from edgegg.export.onnx.points import FLOAT32_EXACT, exact_type
from edgegg.export.onnx.tensor import Graph, Tensor
from edgegg.limits import check_limit
from edgegg.model import Model
from edgegg.model.vote import INVERSE_ROOTS, LEVELS_PER_OCTAVE, WEIGHTS

_MOST_BALLOT_CELLS = 2**26
_TABLED_GAPS = 2**16
_WEIGHTLESS = 16 * LEVELS_PER_OCTAVE  # the first level that weighs nothing
_ROOT_OF_ZERO = 2**25  # beside it, every other edge is weightless at a gain of 1


def weights(model: Model, gaps: Tensor) -> Tensor:
    """The weight of each row's vote from each edge."""
    graph, edges = gaps.graph, len(model.edges)
    gaps, most = _as_float32(model, gaps), gaps.reduce("ReduceMax", keepdims=True)
    least = gaps.reduce("ReduceMin", keepdims=True)
    best_power = _octave_power(least)
    gain = most.astype(np.float64) * (model.sharpness / 2**11) / best_power.astype(np.float64)
    gain = gain.apply("Min", 65535).astype(np.int32).astype(np.float32)
    gain = gain.apply("Max", least.apply("LessOrEqual", 0).astype(np.float32))

    roots = (_inverse_roots(model, gaps.reshape(-1)).reshape(-1, edges) * best_power).apply("Floor")
    # A product that float32 has to round is weightless either way.
    levels = (roots.reduce("ReduceMax", keepdims=True) - roots) * (gain * 2.0**-16)
    every = np.arange(_WEIGHTLESS + 1)
    table = WEIGHTS[every % LEVELS_PER_OCTAVE].astype(int) >> every // LEVELS_PER_OCTAVE
    by_level = graph.constant(table, np.uint16, "weights").astype(np.float32)
    return by_level.look_up(levels.apply("Min", _WEIGHTLESS).reshape(-1)).reshape(-1, edges)


def totals(model: Model, weights: Tensor, sides: Tensor, of_a: Tensor, of_b: Tensor) -> Tensor:
    """Each class's sum of weights, given the classes of each edge's ends."""
    classes = len(model.classes)
    check_limit(len(model.edges) * classes, _MOST_BALLOT_CELLS, "edges × classes in ONNX")
    dtype = exact_type(len(model.edges) * int(WEIGHTS[0]))
    for_a, for_b = (
        owner.reshape(len(model.edges), 1).apply("Equal", np.arange(classes)).astype(dtype)
        for owner in (of_a, of_b)
    )
    moved = weights * sides.astype(np.float32)
    return weights.astype(dtype) @ for_a + moved.astype(dtype) @ (for_b - for_a)


def _as_float32(model: Model, gaps: Tensor) -> Tensor:
    """Gaps too large for float32 lose their low bits, which `inverse_root` never reads."""
    if gaps.dtype == np.int32 and 4 * model.max_distance > FLOAT32_EXACT:
        large = gaps.apply("GreaterOrEqual", FLOAT32_EXACT).astype(np.int32)
        gaps = gaps - gaps.apply("Mod", 256) * large
    return gaps.astype(np.float32)


def _octave_power(gaps: Tensor) -> Tensor:
    """2^octave, for a column of gaps."""
    octaves = np.arange(1, 16)
    unreached = gaps.apply("Less", 4.0**octaves).astype(np.float32)
    return unreached @ -(2.0 ** (octaves[:, None] - 1)) + 2**15


def _inverse_roots(model: Model, gaps: Tensor) -> Tensor:
    """root / 2^octave. A gap past the table is brought into its last octave first."""
    tables = np.arange(4 * model.max_distance // _TABLED_GAPS + 1)
    octaves_past = (np.frexp(tables)[1] + 1) // 2
    shrinks = gaps.graph.constant(2.0**-octaves_past, np.float32, "octave_shrinks")
    shrink = shrinks.look_up(gaps * (1 / _TABLED_GAPS))
    return _root_table(gaps.graph).look_up(gaps * shrink * shrink) * shrink


def _root_table(graph: Graph) -> Tensor:
    # onnxruntime folds a node only if it can tell the size of its result beforehand.
    count = _TABLED_GAPS - 1
    gaps = graph.constant(1, np.float32).apply("Range", count + 1, 1).reshape(count, 1)
    power = _octave_power(gaps)
    place = gaps * 16 / (power * power) - 16
    knot = place.astype(np.int32)
    knots = graph.constant(INVERSE_ROOTS, np.uint16, "inverse_roots").astype(np.float32)
    left, right = knots[knot], knots[knot + 1]
    roots = left - ((left - right) * (place - knot.astype(np.float32))).apply("Floor")
    of_zero = graph.constant([_ROOT_OF_ZERO], np.float32)
    return of_zero.apply("Concat", (roots / power).reshape(count), axis=0)
