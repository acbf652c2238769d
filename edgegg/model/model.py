"""`Model`: frozen integer arrays whose ranges are checked once, when it is made."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from edgegg.arrays import as_rows
from edgegg.errors import InputError
from edgegg.files import PathLike
from edgegg.limits import MAX_CLASSES, MAX_FEATURES, MAX_MODEL_BYTES, check_limit
from edgegg.model import file, reference, vote
from edgegg.model.stages import InputStage, Projection, frozen

Rule = Literal["chip", "hyperplane", "nearest"]
RULES: tuple[Rule, ...] = get_args(Rule)


def narrowest_uint(largest: int) -> np.dtype[Any]:
    """The unsigned type in which a device stores numbers up to `largest`."""
    return np.min_scalar_type(largest)


def model_nbytes(
    rule: Rule,
    *,
    features: int,
    classes: int,
    vertices: int,
    edges: int = 0,
    longest_edge: int = 2**32 - 1,
    projected_to: int | None = None,
    shared_stage: bool = False,
) -> int:
    """The constant bytes that a device holds for a model of this shape, label text aside."""
    vertex_number = narrowest_uint(vertices).itemsize
    total = 6 * (1 if shared_stage else features)  # a 4-byte offset and a 2-byte scale
    if projected_to is not None:
        total += projected_to * (features + 4)  # a row of the matrix and its bias
    total += vertices * (projected_to or features) + classes * vertex_number
    total += edges * (2 * vertex_number + narrowest_uint(longest_edge).itemsize)
    if rule == "chip":
        total += vote.INVERSE_ROOTS.nbytes + vote.WEIGHTS.nbytes
    return total


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Model:
    """An integer classifier that every target reproduces bit for bit.

    `vertices` are stored class by class, so a device keeps `class_ends` and no class for each.
    `edges` pairs vertices of different classes, the lower number first; `nearest` has none.
    `unit` is how many int8 steps stand for the 1 of the `chip` formula.
    `record` tells how the model was trained, in JSON's types, and changes no answer.
    """

    rule: Rule
    classes: NDArray[Any]
    feature_names: tuple[str, ...]
    stage: InputStage
    vertices: NDArray[np.int8]
    vertex_classes: NDArray[np.int32]
    edges: NDArray[np.int32] = field(default_factory=lambda: np.empty((0, 2), np.int32))
    projection: Projection | None = None
    unit: int = 255
    record: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        classes = np.array(self.classes)
        classes.flags.writeable = False
        for name, value in {
            "classes": classes,
            "feature_names": tuple(map(str, self.feature_names)),
            "vertices": frozen(self.vertices, np.int8, 2, "the vertices"),
            "vertex_classes": frozen(self.vertex_classes, np.int32, 1, "the vertices' classes"),
            "edges": frozen(self.edges, np.int32, 2, "the edges"),
            "unit": int(frozen(self.unit, np.int32, 0, "the unit")),
        }.items():
            object.__setattr__(self, name, value)
        self._check_inputs()
        self._check_vertices()
        self._check_rule()
        check_limit(self.nbytes, MAX_MODEL_BYTES, "bytes of model")

    def _check_inputs(self) -> None:
        check_limit(max(self.features, self.dimensions), MAX_FEATURES, "features")
        if not self.features or len(set(self.feature_names)) != self.features:
            raise InputError("a model needs one feature or more, each with a name of its own")
        if len(self.stage.scale) not in (1, self.features):
            raise InputError(f"{len(self.stage.scale)} scales can't serve {self.features} features")
        shape = self.projection.matrix.shape if self.projection else (self.features, self.features)
        if shape != (self.dimensions, self.features):
            raise InputError(
                f"{self.features} features don't lead to vertices of {self.dimensions} dimensions"
            )

    def _check_vertices(self) -> None:
        classes, owners = self.classes, self.vertex_classes
        if classes.ndim != 1 or classes.dtype.kind not in "biufU":
            raise InputError("the classes must be a list of texts, numbers or booleans")
        check_limit(len(classes), MAX_CLASSES, "classes")
        if len(classes) < 2 or len(np.unique(classes)) != len(classes):
            raise InputError("a model needs two classes or more, all different")
        if not len(owners) or len(owners) != len(self.vertices):
            raise InputError("a model needs one vertex or more, each with a class")
        if owners[0] < 0 or owners[-1] >= len(classes) or (owners[1:] < owners[:-1]).any():
            raise InputError("the vertices' classes must be class indices in rising order")

    def _check_rule(self) -> None:
        if self.rule not in RULES:
            raise InputError(f"the rule must be one of {', '.join(RULES)}, not {self.rule!r}")
        if not 1 <= self.unit <= vote.MAX_UNIT:
            raise InputError(f"the unit must lie in [1, {vote.MAX_UNIT}], not {self.unit}")
        if self.edges.shape[1] != 2 or (self.rule == "nearest") != (len(self.edges) == 0):
            raise InputError("`chip` and `hyperplane` need pairs of vertices, and `nearest` none")
        a, b = self.edges.T
        if ((a < 0) | (a >= b) | (b >= len(self.vertices))).any():
            raise InputError("an edge must hold two vertex numbers, the lower first")
        if (self.vertex_classes[a] == self.vertex_classes[b]).any():
            raise InputError("an edge must join vertices of different classes")

    @property
    def features(self) -> int:
        return len(self.feature_names)

    @property
    def dimensions(self) -> int:
        """The length of a vertex: the number of features, unless they are projected."""
        return int(self.vertices.shape[1])

    @cached_property
    def class_ends(self) -> NDArray[np.int32]:
        """For each class, one past the number of its last vertex. A class may have none."""
        counts = np.bincount(self.vertex_classes, minlength=len(self.classes))
        return frozen(np.cumsum(counts), np.int32, 1, "the classes' ends")

    @cached_property
    def edge_lengths(self) -> NDArray[np.int32]:
        """‖a − b‖² for each edge."""
        lengths = np.zeros(len(self.edges), np.int32)
        a, b = np.ascontiguousarray(self.edges.T)
        for column in np.ascontiguousarray(self.vertices.T, np.int32):
            lengths += (column[a] - column[b]) ** 2
        return frozen(lengths, np.int32, 1, "the edges' lengths")

    @cached_property
    def max_distance(self) -> int:
        """No input is further, squared, from any vertex. 4δ² is at most four times this."""
        vertices = self.vertices.astype(np.int32)
        return int((np.maximum(127 - vertices, vertices + 128) ** 2).sum(axis=1).max())

    @property
    def sharpness(self) -> int:
        """The unit as the `chip` vote uses it; it fits 16 bits."""
        return vote.sharpness(self.unit)

    @property
    def vote_shift(self) -> int:
        """How far `chip` shifts its sums right, so that the votes of all edges fit an int32."""
        return max(0, len(self.edges).bit_length() - 16)

    @cached_property
    def nbytes(self) -> int:
        """All the constant data that a device must hold, label text aside."""
        return model_nbytes(
            self.rule,
            features=self.features,
            classes=len(self.classes),
            vertices=len(self.vertices),
            edges=len(self.edges),
            longest_edge=int(self.edge_lengths.max(initial=0)),
            projected_to=self.dimensions if self.projection else None,
            shared_stage=len(self.stage.scale) == 1,
        )

    @cached_property
    def checksum(self) -> int:
        """32 bits that tell this model from others on a board or in an export."""
        return int.from_bytes(hashlib.sha256(file.pack(self, record={})).digest()[:4], "big")

    def check_rows(self, X: Any) -> NDArray[np.float32]:
        """`X` as the float32 rows that the input stage takes. A frame's columns go by name."""
        columns = getattr(X, "columns", None)
        if columns is not None and self.feature_names != default_feature_names(self.features):
            by_name = {str(column): column for column in columns}
            missing = [name for name in self.feature_names if name not in by_name]
            if missing:
                raise InputError(f"X lacks the columns {', '.join(map(repr, missing))}")
            X = X[[by_name[name] for name in self.feature_names]]
        rows = as_rows(X, allow_infinite=True)
        if rows.shape[1] != self.features:
            raise InputError(f"X has {rows.shape[1]} columns, but the model takes {self.features}")
        with np.errstate(over="ignore"):
            return np.ascontiguousarray(rows, np.float32)

    def quantize(self, X: Any) -> NDArray[np.int8]:
        """The int8 codes that the integer entry points take, before any projection."""
        return reference.quantize(self.stage, self.check_rows(X))

    def answers(self, X: Any) -> reference.Answers:
        """The class index and score of each row, from the same kernel that is exported."""
        from edgegg.export.kernel import native  # loads Numba

        return native.answers(self, self.check_rows(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of each row."""
        return self.classes.take(self.answers(X).class_index)

    def save(self, path: PathLike) -> None:
        """Write the model file; an earlier one stays whole until the new one is."""
        file.save(self, path)

    def __repr__(self) -> str:
        return (
            f"<Model {self.rule}: {self.features} features, {len(self.classes)} classes, "
            f"{len(self.vertices)} vertices, {len(self.edges)} edges, {self.nbytes} bytes>"
        )


def default_feature_names(features: int) -> tuple[str, ...]:
    """The names of columns that came with none."""
    return tuple(f"x{column}" for column in range(features))
