"""`Design`: a model, and the choices that shape its core."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import NamedTuple

from edgegg.errors import InputError
from edgegg.hdl import layout
from edgegg.hdl.capacity import Capacity
from edgegg.hdl.layout import ceil_div
from edgegg.model import InputStage, Model

INPUT_BITS = {"int8": 8, "int16": 16}
MAX_LANES = 256
EDGE_PASSES = {"nearest": 0, "hyperplane": 1, "chip": 2}
# No part's pipeline is deeper than this, at any number of lanes.
DEPTHS = {"nearest": 28, "hyperplane": 36, "chip": 80, "projection": 28, "int16": 20}


class Lanes(NamedTuple):
    """How multipliers cover a table: `abreast` rows at once, in `chunks` cycles of `width`."""

    width: int
    chunks: int
    abreast: int = 1

    @classmethod
    def covering(cls, length: int, lanes: int) -> Lanes:
        """The fewest lanes that take a row of `length` in as few cycles as `lanes` would."""
        chunks = ceil_div(length, lanes)
        return cls(ceil_div(length, chunks), chunks)

    @property
    def total(self) -> int:
        return self.width * self.abreast

    def cycles(self, rows: int, length: int) -> int:
        return ceil_div(rows, self.abreast) * ceil_div(length, self.width)


@dataclass(frozen=True)
class Design:
    """What every component is built from.

    `lanes` caps the multipliers that measure distances. `input` is "int8" for codes or "int16"
    for raw counts. A `capacity` makes the core reloadable, and `model` is then what it holds at
    power-up. `dsps` caps the multipliers written as `*`; the rest are pipelined adders.
    """

    model: Model
    _: KW_ONLY
    lanes: int = 8
    input: str = "int8"
    capacity: Capacity | None = None
    dsps: int | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.lanes <= MAX_LANES:
            raise InputError(f"the lanes must lie in [1, {MAX_LANES}], not {self.lanes}")
        if self.input not in INPUT_BITS:
            raise InputError(f"the input must be int8 or int16, not {self.input!r}")
        if self.input == "int16" and self.model.stage.counts is None:
            stage = self.model.stage
            alone = map(InputStage, stage.offset[:, None], stage.scale[:, None], strict=True)
            at = next(at for at, one in enumerate(alone) if one.counts is None)
            which = repr(self.model.feature_names[at]) if len(stage.scale) > 1 else "some feature"
            raise InputError(
                f"an int16 input needs whole numbers from -32768 to 32767, but {which} had "
                "others in training: train on raw counts, or --ignore that column"
            )
        if self.capacity:
            self.capacity.check(self.model)

    @property
    def reloadable(self) -> bool:
        return self.capacity is not None

    @cached_property
    def room(self) -> Capacity:
        return self.capacity or Capacity.of(self.model)

    @property
    def projects(self) -> bool:
        return self.room.max_sum > 0

    @cached_property
    def distance_lanes(self) -> Lanes:
        lanes = Lanes.covering(self.room.dimensions, self.lanes)
        if self.room.rule != "nearest" or lanes.chunks > 1:
            return lanes
        abreast = Lanes.covering(self.room.vertices, self.lanes // lanes.width).width
        return lanes._replace(abreast=abreast)

    @cached_property
    def projection_lanes(self) -> Lanes:
        """Enough to take about an eighth as long as the distances, and no more than they have."""
        wanted = ceil_div(8 * self.distance_lanes.total * self.room.features, self.room.vertices)
        return Lanes.covering(self.room.features, min(wanted, self.lanes))

    @property
    def multipliers(self) -> dict[str, int]:
        """How many each part has, with the widest, which gain most from a DSP block, first."""
        return {
            "vote": 2 * (self.room.rule == "chip"),
            "counts": int(self.input == "int16"),
            "projection": self.projects * self.projection_lanes.total,
            "vertices": self.distance_lanes.total,
        }

    def dsps_for(self, part: str) -> int:
        """How many of a part's multipliers are written as `*`."""
        if self.dsps is None:
            return self.multipliers[part]
        earlier = list(self.multipliers.values())[: list(self.multipliers).index(part)]
        return max(0, min(self.multipliers[part], self.dsps - sum(earlier)))

    @property
    def work(self) -> int:
        """The cycles of a prediction in which features, lanes or edges are busy."""
        model = self.model
        cycles = model.features + EDGE_PASSES[model.rule] * len(model.edges)
        if self.projects:
            cycles += self.projection_lanes.cycles(model.dimensions, model.features)
        return cycles + self.distance_lanes.cycles(len(model.vertices), model.dimensions)

    @property
    def cycles(self) -> int:
        """From a row's first feature to its result, at most, when nothing stalls."""
        depth = DEPTHS[self.room.rule] + self.projects * DEPTHS["projection"]
        return self.work + depth + DEPTHS.get(self.input, 0)

    @cached_property
    def tables(self) -> dict[str, layout.Table]:
        return layout.tables(self)
