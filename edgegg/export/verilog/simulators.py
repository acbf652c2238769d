"""Verilator and Icarus, each of which turns Verilog files into a command that simulates them."""

import hashlib
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs

from edgegg.files import staged_directory
from edgegg.tools import find_tool, run_tool

_FLAGS = "--cc --exe --main --timing -O3 --output-split 0 -Wno-fatal --prefix Vtop".split()  # noqa: SIM905


def verilator_version() -> str | None:
    """None unless a Verilator with delays, which came in version 5, can compile here."""
    if not all(map(shutil.which, ("verilator", "make", "g++"))):
        return None
    version = run_tool(["verilator", "--version"]).decode().split()[1]
    return version if int(version.split(".")[0]) >= 5 else None


def verilate(folder: Path, sources: Sequence[str], top: str, *flags: str) -> list[str]:
    verilator = find_tool("verilator", "verilator")
    run_tool([verilator, *_FLAGS, "--top-module", top, *flags, *sources], cwd=folder)
    # Verilator's own library takes longer to compile than a core, so its objects are kept.
    tools = run_tool([verilator, "--version"]) + run_tool(["g++", "--version"])
    key = hashlib.sha256(tools + repr(flags).encode()).hexdigest()[:16]
    kept, objects = platformdirs.user_cache_path("edgegg") / f"verilator-{key}", folder / "obj_dir"
    known = {shutil.copyfile(file, objects / file.name) for file in kept.glob("*.o")}
    run_tool(["make", "-j", "2", "-f", "Vtop.mk", "OPT_FAST=-O1", "OPT_GLOBAL=-O1"], cwd=objects)
    if new := set(objects.glob("verilated*.o")) - known:
        with suppress(OSError), staged_directory(kept) as staging:
            for file in new:
                shutil.copyfile(file, staging / file.name)
    return [str(objects / "Vtop")]


def icarus(folder: Path, sources: Sequence[str], top: str, *flags: str) -> list[str]:
    compiler = find_tool("iverilog", "iverilog")
    run_tool([compiler, "-g2005", "-s", top, "-o", "top.vvp", *flags, *sources], cwd=folder)
    return [find_tool("vvp", "iverilog"), "-n", str(folder / "top.vvp")]
