"""Choosing the lanes, from estimates that need no toolchain."""

from collections.abc import Iterator
from typing import NamedTuple

from edgegg.boards.fpga.fabric import Fabric, Family
from edgegg.hdl.design import Design
from edgegg.hdl.layout import bits, ceil_div
from edgegg.model import Model


def _memories(design: Design) -> Iterator[tuple[int, int, bool]]:
    """The width and depth of each, and whether it is written."""
    room = design.room
    yield from ((width, depth, False) for width, depth, _ in design.tables.values() if depth > 1)
    sweeps = [design.distance_lanes, *[design.projection_lanes] * design.projects]
    yield from ((8 * lanes.width, lanes.chunks, True) for lanes in sweeps if lanes.chunks > 1)
    if design.projects:
        yield 9, room.dimensions, True
    if room.rule != "nearest":
        yield from [(bits(room.max_distance), room.vertices, True)] * 2
    if room.rule == "chip":
        yield 15 + bits(room.edges), room.classes, True


class Area(NamedTuple):
    luts: int
    brams: int


def estimate(design: Design, family: Family) -> Area:
    """Generous, and in iCE40 logic cells. The ECP5, with registers to spare, needs fewer."""
    luts = {"nearest": 700, "hyperplane": 1000, "chip": 2650}[design.room.rule]
    luts += 300 * design.projects + 130 * (design.distance_lanes.abreast - 1)
    for part, with_dsp, without in (("vertices", 60, 160), ("projection", 50, 190)):
        dsps = design.dsps_for(part)
        luts += dsps * with_dsp + (design.multipliers[part] - dsps) * without
    brams = 0
    for width, depth, written in _memories(design):
        blocks = min(ceil_div(width, w) * ceil_div(depth, d) for w, d in family.bram_shapes)
        if width * depth > blocks * (family.least_ram_bits if written else family.least_rom_bits):
            brams += blocks
        else:
            luts += 3 * width * depth // 2 if written else width * depth // 10
    return Area(luts, brams)


def shortage(design: Design, fabric: Fabric) -> str | None:
    luts, brams = estimate(design, fabric.family)
    if brams > fabric.brams:
        return f"it needs {brams:,} block RAMs of {fabric.brams}"
    if luts > 0.92 * fabric.luts:  # a fuller chip misses its clock
        return f"it needs about {luts:,} LUTs of {fabric.luts:,}"
    return None


def choose(model: Model, fabric: Fabric) -> Design:
    """The fewest lanes that come within a tenth of the quickest design that fits, or else one."""
    designs = [Design(model, lanes=n, dsps=fabric.dsps) for n in range(1, fabric.lanes + 1)]
    # A model that is plainly too large is not worth laying out many times.
    if model.nbytes > fabric.brams * max(w * d for w, d in fabric.family.bram_shapes) // 4:
        return designs[0]
    fitting = [
        design
        for design in designs
        if sum(design.multipliers.values()) <= 1.5 * fabric.lanes and not shortage(design, fabric)
    ] or designs[:1]
    quickest = min(design.cycles for design in fitting)
    return next(design for design in fitting if design.cycles <= 1.1 * quickest)
