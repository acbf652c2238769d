"""How the kernel's work is spread over a processor's vectors, and its data over memory."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from edgegg.model import RULES, Model, narrowest_uint

# A table's head has one int32 for each of these: a number, or where in its data an array starts.
NUMBERS = (
    *("rule", "features", "dimensions", "classes", "vertex_count", "edge_count"),
    *("feature_stride", "dimension_stride", "stage_step", "projects", "projection_shift"),
    *("sharpness", "vote_shift", "index_bytes", "length_bytes", "owner_bytes", "keeps_distances"),
    "row_bytes",
)
COORDINATE = "coordinate"  # stands for `Layout.coordinate`
ARRAYS = {
    "offsets": "float32",
    "scales": "float32",
    "count_halves": "int32",
    "count_mantissas": "uint8",
    "count_shifts": "uint8",
    "matrix": COORDINATE,
    "bias": "int32",
    "vertices": COORDINATE,
    # These hold numbers of `index_bytes`, `length_bytes` or `owner_bytes` each.
    "class_ends": "uint8",
    "edge_ends": "uint8",
    "edge_lengths": "uint8",
    "owners": "uint8",
}
# Working memory: one row of `row_bytes`, then these, whose offsets are for each lane.
SCRATCH = {
    "totals": "int64",
    "recent_totals": "int32",
    "has_nan": "int32",
    "distances": "int32",
    "codes": COORDINATE,
    "points": COORDINATE,
}
HEAD = (*NUMBERS, *ARRAYS, *SCRATCH)


@dataclass(frozen=True)
class Layout:
    """The kernel answers `lanes` rows at once, and takes `group` coordinates of each in a step.

    A batch fills a vector with rows; a single row fills it with coordinates.
    """

    vector_bytes: int  # 0 on a processor with no vectors
    x86: bool
    lanes: int = 1

    @property
    def compact(self) -> bool:
        """Whether tables are as small as can be, for a microcontroller, and not as quick."""
        return not self.vector_bytes

    @property
    def coordinate(self) -> str:
        return "int8" if self.compact else "int16"

    @property
    def chunk(self) -> int:
        """How many features are quantised in a step. Rows are padded to a multiple of it."""
        return min(max(self.vector_bytes // 2, 1), 16)

    @property
    def group(self) -> int:
        """x86 multiplies and adds pairs of neighbours in one instruction."""
        return self.chunk if self.lanes == 1 else 2 if self.x86 else 1

    @property
    def words(self) -> int:
        return self.lanes * self.group

    @property
    def partial_sums(self) -> int:
        return self.words // 2 if self.x86 else self.words

    @property
    def permutes(self) -> int:
        """How many int32 one instruction can pick among by index; 0 if there is none."""
        return self.vector_bytes // 4 if self.vector_bytes >= 32 and self.lanes > 1 else 0

    @property
    def best_lanes(self) -> int:
        """Enough rows to keep the multipliers busy."""
        return self.vector_bytes // 2 if self.x86 else max(self.vector_bytes, 1)


class Table:
    """A model as the bytes that the kernel reads, for every `lanes` of a layout.

    The edge rules keep each vertex's distance while that takes at most `distance_bytes` a lane,
    and otherwise work it out again for every edge.
    """

    def __init__(self, model: Model, layout: Layout, distance_bytes: float = np.inf) -> None:
        self._model, self._layout = model, layout
        self._keeps = model.rule != "nearest" and 4 * len(model.vertices) <= distance_bytes
        self._head = self._numbers()
        self._lane_bytes = 0
        for name, count in self._scratch_counts().items():
            self._head[name] = self._lane_bytes
            self._lane_bytes += count * self._dtype(SCRATCH[name]).itemsize
        alignment, data = max(4, 2 * layout.chunk), bytearray()
        for name, array in self._arrays().items():
            data += bytes(-len(data) % alignment)
            self._head[name] = len(data)
            data += array.tobytes()
        self.head = np.array([self._head.get(name, 0) for name in HEAD], np.int32)
        self.data = np.frombuffer(data, np.uint8)

    def scratch_bytes(self, lanes: int) -> int:
        return self._head["row_bytes"] + lanes * self._lane_bytes

    def _dtype(self, name: str) -> np.dtype[Any]:
        return np.dtype(self._layout.coordinate if name == COORDINATE else name)

    def _stride(self, count: int) -> int:
        return count + -count % self._layout.chunk

    def _padded(self, values: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
        rows = np.atleast_2d(np.asarray(values, dtype))
        return np.pad(rows, ((0, 0), (0, self._stride(rows.shape[1]) - rows.shape[1])))

    def _numbers(self) -> dict[str, int]:
        model, compact = self._model, self._layout.compact

        def width(largest: int) -> int:
            return narrowest_uint(largest).itemsize if compact else 4

        return {
            "rule": RULES.index(model.rule),
            "features": model.features,
            "dimensions": model.dimensions,
            "classes": len(model.classes),
            "vertex_count": len(model.vertices),
            "edge_count": len(model.edges),
            "feature_stride": self._stride(model.features),
            "dimension_stride": self._stride(model.dimensions),
            "stage_step": len(model.stage.scale) > 1 or not compact,
            "projects": model.projection is not None,
            "projection_shift": model.projection.shift if model.projection else 0,
            "sharpness": model.sharpness,
            "vote_shift": model.vote_shift,
            "index_bytes": width(len(model.vertices)),
            "length_bytes": width(int(model.edge_lengths.max(initial=0))),
            "owner_bytes": width(len(model.classes) - 1),
            "keeps_distances": self._keeps,
            "row_bytes": 0 if compact else 2 * model.features + -2 * model.features % 64,
        }

    def _scratch_counts(self) -> dict[str, int]:
        model, head = self._model, self._head
        votes = len(model.classes) if model.rule == "chip" else 0
        return {
            "totals": votes,
            "recent_totals": votes,
            "has_nan": 1,
            "distances": len(model.vertices) if self._keeps else 0,
            "codes": head["feature_stride"],
            "points": head["dimension_stride"] if model.projection else 0,
        }

    def _arrays(self) -> dict[str, NDArray[Any]]:
        model, head, coordinate = self._model, self._head, self._layout.coordinate
        pairs = model.features if head["stage_step"] else 1
        arrays = {
            "offsets": self._padded(np.resize(model.stage.offset, pairs), np.float32),
            "scales": self._padded(np.resize(model.stage.scale, pairs), np.float32),
            "vertices": self._padded(model.vertices, coordinate),
            "class_ends": model.class_ends.astype(f"u{head['index_bytes']}"),
            "edge_ends": model.edges.astype(f"u{head['index_bytes']}"),
            "edge_lengths": model.edge_lengths.astype(f"u{head['length_bytes']}"),
        }
        if counts := model.stage.counts:
            arrays["count_halves"] = np.resize(counts.halves, pairs)
            arrays["count_mantissas"] = np.resize(counts.mantissa, pairs)
            arrays["count_shifts"] = np.resize(counts.shift, pairs)
        if model.projection:
            arrays["matrix"] = self._padded(model.projection.matrix, coordinate)
            arrays["bias"] = model.projection.bias
        if model.rule == "chip":
            arrays["owners"] = model.vertex_classes.astype(f"u{head['owner_bytes']}")
        return arrays
