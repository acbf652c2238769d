"""From a design to a bitstream, with YoWASP's Yosys and nextpnr."""

import json
import re
import shutil
import sysconfig
from pathlib import Path
from typing import Any

from amaranth import ClockDomain, Instance, Module, Signal
from amaranth.lib import cdc

from edgegg.boards.fpga.fabric import Fabric, Family
from edgegg.errors import InputError, ToolMissingError
from edgegg.export.templates import write_template
from edgegg.export.verilog.netlist import convert
from edgegg.hdl.design import Design
from edgegg.hdl.serial_core import SerialCore
from edgegg.tools import run_tool

TEMPLATES = Path(__file__).parent
_SEEDS, _NEAR_MISS = 4, 0.88


def yowasp(tool: str, *arguments: str, cwd: Path) -> str:
    """These tools see only relative paths."""
    program = f"yowasp-{tool}"
    path = shutil.which(program, path=sysconfig.get_path("scripts")) or shutil.which(program)
    if path is None:
        raise ToolMissingError(f"{program} is not installed (pip install 'edgegg[fpga]')")
    return run_tool([path, *arguments], cwd=cwd).decode(errors="replace")


def write_pll(fabric: Fabric, mhz: float, folder: Path) -> float:
    """Write pll.v, the one file with a vendor's primitive. Returns the clock that it makes."""
    frequencies = ["-i", f"{fabric.oscillator_mhz:g}", "-o", f"{mhz:g}"]
    said = yowasp(*fabric.family.pll, *frequencies, "-n", "pll", "-f", "pll.v", cwd=folder)
    return float(re.findall(fabric.family.pll_achieved, said)[0])


def write_top(design: Design, family: Family, mhz: float, folder: Path) -> None:
    """Write top.v: the PLL's clock, a reset until it has locked, and the core on a UART."""
    m = Module()
    m.domains.sync = domain = ClockDomain()
    oscillator, locked = Signal(), Signal()
    clock_in, clock_out = family.pll_ports
    m.submodules.pll = Instance(
        "pll", ("i", clock_in, oscillator), ("o", clock_out, domain.clk), o_locked=locked
    )
    running = Signal(reset_less=True)
    m.submodules.reset = cdc.FFSynchronizer(locked, running)
    m.d.comb += domain.rst.eq(~running)
    m.submodules.serial = serial = SerialCore(design, clock_hz=round(1e6 * mhz))
    verilog, tables = convert(
        m, "top", {"oscillator": oscillator, "rx": serial.rx, "tx": serial.tx}
    )
    for name, text in ({"top.v": verilog} | tables).items():
        (folder / name).write_text(text, encoding="utf-8")


def synthesise(fabric: Fabric, folder: Path) -> None:
    script = f"read_verilog pll.v top.v; {fabric.family.synthesis} -top top -json top.json"
    yowasp("yosys", "-q", "-l", "yosys.log", "-p", script, cwd=folder)
    _, pins = fabric.family.pins
    write_template(TEMPLATES / f"{pins}.j2", folder / pins, fabric=fabric)


def _nextpnr(fabric: Fabric, folder: Path, *arguments: str) -> dict[str, Any]:
    files = ["--json", "top.json", *fabric.family.pins, "--report", "report.json"]
    yowasp(
        fabric.family.router,
        *fabric.device,
        *files,
        "-q",
        "-l",
        "nextpnr.log",
        *arguments,
        cwd=folder,
    )
    return json.loads((folder / "report.json").read_text())


def measure_area(fabric: Fabric, folder: Path) -> dict[str, int]:
    """The cells that the packed design takes. More than the board has is an error."""
    cells = _nextpnr(fabric, folder, "--pack-only")["utilization"]
    area = {kind: cells[cell]["used"] for kind, cell in fabric.family.cells.items()}
    for kind, used in area.items():
        if used > getattr(fabric, kind):
            raise InputError(
                f"the design needs {used:,} {kind}, and the board has "
                f"{getattr(fabric, kind):,}: use fewer --lanes, or train with a smaller --budget"
            )
    return area


def route(fabric: Fabric, mhz: float, seed: int, folder: Path) -> float:
    """Place and route, and return the highest clock that the result would stand."""
    options = ["--freq", f"{mhz:g}", "--timing-allow-fail", "--seed", str(seed)]
    options += ["--placer-heap-timingweight", "30"]
    report = _nextpnr(fabric, folder, *options, fabric.family.routed, "routed.txt")
    return min(clock["achieved"] for clock in report["fmax"].values())


def implement(
    design: Design, fabric: Fabric, mhz: float, folder: Path
) -> tuple[dict[str, int], float]:
    """The design's area and its best clock. A near miss gets more placements."""
    write_top(design, fabric.family, mhz, folder)
    synthesise(fabric, folder)
    area, best = measure_area(fabric, folder), 0.0
    for seed in range(1, _SEEDS + 1):
        best = max(best, route(fabric, mhz, seed, folder))
        if not _NEAR_MISS * mhz <= best < mhz:
            break
    return area, best


def pack(family: Family, folder: Path) -> None:
    yowasp(*family.packer, "routed.txt", family.image, cwd=folder)
    for bulky in ("routed.txt", "top.json"):
        (folder / bulky).unlink()
