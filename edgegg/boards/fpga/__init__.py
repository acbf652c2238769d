"""Boards with an FPGA, which get the core behind a UART."""

import json
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np

from edgegg.boards import Board, protocol
from edgegg.boards.fpga import sizing
from edgegg.boards.fpga.fabric import Fabric
from edgegg.errors import InputError, ToolError
from edgegg.hdl.design import Design
from edgegg.model import Model
from edgegg.tools import run_tool

_CLOCKS_MHZ = (16, 275)  # what the PLLs of both families make


def budget(board: Board) -> int:
    return Fabric.of(board).budget


def misfit(model: Model, board: Board) -> str | None:
    fabric = Fabric.of(board)
    why = sizing.shortage(sizing.choose(model, fabric), fabric)
    return why and f"{why}; train with a smaller --budget, or with --rule nearest"


def build(
    model: Model,
    board: Board,
    directory: Path,
    *,
    lanes: int | None = None,
    clock: float | None = None,
) -> dict[str, Any]:
    from edgegg.boards.fpga import flow
    from edgegg.hdl.simulate import simulate

    fabric = Fabric.of(board)
    if why := misfit(model, board):
        raise InputError(f"the model does not fit {board.name}: {why}")
    if clock is not None and not _CLOCKS_MHZ[0] <= clock <= _CLOCKS_MHZ[1]:
        raise InputError(f"the clock must lie in {list(_CLOCKS_MHZ)} MHz, not {clock:g}")

    if lanes is not None:
        designs = [Design(model, lanes=lanes, dsps=fabric.dsps)]
    else:
        designs = [sizing.choose(model, fabric)]
        # Should that miss the board's usual clock, fewer lanes have shorter wires.
        if clock is None and (half := designs[0].lanes // 2):
            fewer = Design(model, lanes=half, dsps=fabric.dsps)
            designs += [] if sizing.shortage(fewer, fabric) else [fewer]

    mhz = flow.write_pll(fabric, clock or fabric.clock_mhz, directory)
    for design in designs:
        area, best = flow.implement(design, fabric, mhz, directory)
        if best >= mhz:
            break
    else:
        raise ToolError(
            f"the design reaches {best:.1f} MHz on {board.name}, not {mhz:g}: use --clock "
            f"{int(0.95 * best)}, or fewer --lanes than {design.distance_lanes.total}"
        )
    flow.pack(fabric.family, directory)

    ((*_, cycles),) = simulate(design, np.zeros((1, model.features), int).tolist())
    figures = {"image": fabric.family.image, "lanes": design.distance_lanes.total, **area}
    return figures | {"clock_mhz": mhz, "fmax_mhz": round(best, 2), "cycles": cycles}


def load(board: Board, image: Path, port: str) -> None:
    """The programmers find the board on USB by themselves."""
    run_tool(Fabric.of(board).loader.fill(image=image), timeout=300)


def emulate(board: Board, image: Path) -> AbstractContextManager[str]:
    """No simulator runs a bitstream, so this runs the Verilog that it was made from."""
    from edgegg.boards.fpga.emulator import emulated

    figures = json.loads(image.with_name("build.json").read_text())
    return emulated(
        Fabric.of(board).family,
        [image.with_name("top.v"), *image.parent.glob("top__*.hex")],
        cycles_a_bit=1e6 * figures["clock_mhz"] / protocol.BAUD,
        cycles=figures["cycles"],
    )
