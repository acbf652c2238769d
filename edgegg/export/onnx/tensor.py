"""ONNX nodes written as expressions, so that a graph reads like the arithmetic it does."""

import itertools
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

_COMPARISONS = {"IsNaN", "Equal", "Less", "GreaterOrEqual", "LessOrEqual"}
_INDEX_OPERATORS = {"ArgMin", "ArgMax"}


def element_type(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


class Graph:
    """The nodes and constants written so far.

    A node that depends on constants alone goes among the `fixed_nodes`. A runtime works those
    out once, as it loads the file, so large tables can be built there from small ones.
    """

    def __init__(self) -> None:
        self.constants: list[onnx.TensorProto] = []
        self.fixed_nodes: list[onnx.NodeProto] = []
        self.nodes: list[onnx.NodeProto] = []
        self._numbers = itertools.count()
        self._fixed: dict[Hashable, Tensor] = {}  # so that two branches share their constants

    def constant(self, values: ArrayLike, dtype: DTypeLike, name: str = "") -> Tensor:
        array = np.asarray(values, dtype)
        key = name, array.dtype, array.shape, array.tobytes()
        if key not in self._fixed:
            name = name or f"constant_{next(self._numbers)}"
            self.constants.append(numpy_helper.from_array(array, name))
            self._fixed[key] = Tensor(self, name, array.dtype, fixed=True)
        return self._fixed[key]

    def node(self, operator: str, *inputs: Tensor, dtype: DTypeLike, **attributes: Any) -> Tensor:
        input_names = [tensor.name for tensor in inputs]
        key = operator, *input_names, repr(attributes)
        if key in self._fixed:
            return self._fixed[key]
        fixed = all(tensor.fixed for tensor in inputs)
        result = Tensor(self, f"{operator}_{next(self._numbers)}", np.dtype(dtype), fixed)
        node = helper.make_node(operator, input_names, [result.name], **attributes)
        (self.fixed_nodes if fixed else self.nodes).append(node)
        if fixed:
            self._fixed[key] = result
        return result

    def add_control_flow(
        self, operator: str, inputs: Sequence[Tensor], results: Sequence[Tensor], **bodies: Any
    ) -> list[Tensor]:
        """Add an If or a Loop, whose outputs have the types of a body's `results`."""
        outputs = [Tensor(self, f"{operator}_{next(self._numbers)}", r.dtype) for r in results]
        input_names, output_names = [t.name for t in inputs], [t.name for t in outputs]
        self.nodes.append(helper.make_node(operator, input_names, output_names, **bodies))
        return outputs

    @contextmanager
    def subgraph(self) -> Iterator[list[onnx.NodeProto]]:
        """Yield the list that takes the block's nodes, in place of `nodes`."""
        outer, self.nodes = self.nodes, []
        yield self.nodes
        self.nodes = outer


@dataclass(frozen=True)
class Tensor:
    """A value of the graph. Numbers and arrays beside it become constants of its own type."""

    graph: Graph
    name: str
    dtype: np.dtype[Any]
    fixed: bool = False

    def named(self, name: str) -> Tensor:
        """The same value under another name; no node may have used it yet."""
        outputs = next(node.output for node in self.graph.nodes if self.name in node.output)
        outputs[list(outputs).index(self.name)] = name
        return Tensor(self.graph, name, self.dtype)

    def port(self, *shape: int | str) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(self.name, element_type(self.dtype), shape)

    def apply(self, operator: str, *others: Operand, **attributes: Any) -> Tensor:
        dtype: DTypeLike = np.int64 if operator in _INDEX_OPERATORS else self.dtype
        dtype = bool if operator in _COMPARISONS else dtype
        inputs = map(self._beside, others)
        return self.graph.node(operator, self, *inputs, dtype=dtype, **attributes)

    def astype(self, dtype: DTypeLike) -> Tensor:
        """Rounds toward zero."""
        if self.dtype == dtype:
            return self
        return self.graph.node("Cast", self, dtype=dtype, to=element_type(dtype))

    def reshape(self, *shape: int) -> Tensor:
        return self.apply("Reshape", self.graph.constant(shape, np.int64))

    def reduce(self, operator: str, keepdims: bool = False) -> Tensor:
        """One value for each row."""
        if operator == "ReduceSum":
            return self.apply(operator, self.graph.constant([1], np.int64), keepdims=keepdims)
        axis = {"axis": 1} if operator in _INDEX_OPERATORS else {"axes": [1]}
        return self.apply(operator, keepdims=keepdims, **axis)

    def replace(self, where: Tensor, by: Operand) -> Tensor:
        return self.graph.node("Where", where, self._beside(by), self, dtype=self.dtype)

    def look_up(self, index: Tensor) -> Tensor:
        """On one axis, GatherElements is Gather at a quarter of the cost."""
        return self.apply(
            "GatherElements", index if index.dtype == np.int64 else index.astype(np.int32)
        )

    def _beside(self, other: Operand) -> Tensor:
        return other if isinstance(other, Tensor) else self.graph.constant(other, self.dtype)

    def __add__(self, other: Operand) -> Tensor:
        return self.apply("Add", other)

    def __sub__(self, other: Operand) -> Tensor:
        return self.apply("Sub", other)

    def __mul__(self, other: Operand) -> Tensor:
        return self.apply("Mul", other)

    def __truediv__(self, other: Operand) -> Tensor:
        return self.apply("Div", other)

    def __matmul__(self, other: Operand) -> Tensor:
        return self.apply("MatMul", other)

    def __getitem__(self, index: Tensor) -> Tensor:
        return self.apply("Gather", index)


Operand = Tensor | ArrayLike
