"""Answering a batch block by block, which bounds a run's memory and keeps its work in cache."""

from collections.abc import Callable, Sequence

import numpy as np
from onnx import helper

from edgegg.export.onnx.tensor import Tensor

type Answer = Callable[[Tensor], Sequence[Tensor]]

_CACHED_CELLS = 2**16
_FEWEST_ROWS = 16  # for a product to be worth reading its matrix...
_MOST_CELLS = 2**20  # ...unless they are this wide


def block_rows(width: int) -> int:
    """The rows of a block, where each needs `width` numbers in a step."""
    return max(_CACHED_CELLS // width, min(_FEWEST_ROWS, _MOST_CELLS // width), 1)


def in_blocks(X: Tensor, features: int, most_rows: int, answer: Answer) -> list[Tensor]:
    """`answer(X)`, whose results have one value a row, for at most `most_rows` at a time.

    A batch of one block bypasses the Loop, which costs a single row three times what an If does.
    """
    graph = X.graph
    is_one_block = graph.node("Size", X, dtype=np.int64).apply("LessOrEqual", most_rows * features)
    branches = {}
    for name, build in {
        "then_branch": lambda: answer(X),
        "else_branch": lambda: _loop_over_blocks(X, features, most_rows, answer),
    }.items():
        with graph.subgraph() as nodes:
            results = build()
        branches[name] = helper.make_graph(nodes, name, [], [r.port("N") for r in results])
    return graph.add_control_flow("If", [is_one_block], results, **branches)


def _loop_over_blocks(X: Tensor, features: int, most_rows: int, answer: Answer) -> list[Tensor]:
    graph = X.graph
    zero = graph.constant([0], np.int64)
    rows = graph.node("Shape", X, dtype=np.int64)[zero]
    last = rows - 1
    count = last / most_rows + 1
    size = last / count + 1
    padded = X.apply("Pad", zero.apply("Concat", zero, count * size - rows, zero, axis=0))
    blocks = padded.apply("Reshape", count.apply("Concat", size, [features], axis=0))

    turn, going = Tensor(graph, "turn", np.dtype(np.int64)), Tensor(graph, "going", np.dtype(bool))
    still_going = graph.constant(True, bool)
    with graph.subgraph() as nodes:
        kept, results = going.apply("Identity"), answer(blocks[turn])
    outputs = [kept.port(), *(result.port("block") for result in results)]
    body = helper.make_graph(nodes, "block", [turn.port(), going.port()], outputs)
    stacks = graph.add_control_flow("Loop", [count.reshape(), still_going], results, body=body)
    return [stack.reshape(-1).apply("Slice", zero, rows) for stack in stacks]
