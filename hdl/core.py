"""`Core`: the components that a model needs, joined."""

from itertools import pairwise
from typing import Any

from amaranth import Module, Signal, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from edgegg.hdl import ports
from edgegg.hdl.chip import Chip
from edgegg.hdl.counts import Counts
from edgegg.hdl.design import INPUT_BITS, Design
from edgegg.hdl.distance import Distance
from edgegg.hdl.hyperplane import Hyperplane
from edgegg.hdl.layout import WORD_BITS
from edgegg.hdl.loader import Loader
from edgegg.hdl.nearest import Nearest
from edgegg.hdl.part import Part
from edgegg.hdl.pipeline import counter
from edgegg.hdl.projection import Projection

RULES = {"chip": Chip, "hyperplane": Hyperplane, "nearest": Nearest}


class Core(Part):
    """A whole classifier. A prediction takes at most `design.cycles`.

    i: a row's features in turn, as int8 codes or int16 counts.
    o: each row's `class_index` and `score`.
    row_ends: the next feature is a row's last.
    busy: a row has begun, and its result has not been taken.
    checksum: that of the model inside.

    A reloadable core also has `load`, `abort`, `in_image` and `loading`, which are `Loader`'s.
    While it is loading, it finishes the rows that it has begun and begins no other.
    """

    def __init__(self, design: Design) -> None:
        members = {
            "i": In(stream.Signature(signed(INPUT_BITS[design.input]))),
            "o": Out(ports.RESULTS),
            "row_ends": Out(1),
            "busy": Out(1),
            "checksum": Out(32),
        }
        if design.reloadable:
            members |= {"load": In(stream.Signature(WORD_BITS)), "abort": In(1)}
            members |= {"in_image": Out(1), "loading": Out(1)}
        super().__init__(design, members)

    def elaborate(self, platform: Any) -> Module:
        m, design = Module(), self.design
        in_row, admits = Signal(name="in_row"), 1
        if design.reloadable:
            m.submodules.loader = loader = Loader(design)
            self.writes = loader.writes
            wiring.connect(m, wiring.flipped(self.load), loader.i)
            m.d.comb += [loader.idle.eq(~self.busy), loader.abort.eq(self.abort)]
            m.d.comb += [self.in_image.eq(loader.in_image), self.loading.eq(loader.loading)]
            admits = in_row | ~loader.loading

        kinds = [Counts] * (design.input == "int16") + [Projection] * design.projects
        kinds += [Distance, RULES[design.room.rule]]
        parts = [self.add(m, kind.__name__.lower(), kind(design)) for kind in kinds]
        for earlier, later in pairwise(parts):
            wiring.connect(m, earlier.o, later.i)
        wiring.connect(m, parts[-1].o, wiring.flipped(self.o))
        m.d.comb += [
            parts[0].i.payload.eq(self.i.payload),
            parts[0].i.valid.eq(self.i.valid & admits),
            self.i.ready.eq(parts[0].i.ready & admits),
        ]

        taken, answered = self.i.valid & self.i.ready, self.o.valid & self.o.ready
        _, row_ends = counter(m, taken, self.setting(m, "last_feature"), "feature")
        with m.If(taken):
            m.d.sync += in_row.eq(~row_ends)
        rows = Signal(6, name="rows")  # with one feature, a row fits in each place of `Counts`
        m.d.sync += rows.eq(rows + (taken & ~in_row) - answered)
        m.d.comb += [self.row_ends.eq(row_ends), self.busy.eq(rows.any())]
        m.d.comb += self.checksum.eq(self.setting(m, "checksum"))
        return m
