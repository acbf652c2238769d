"""Compiling one model's kernel to an object file for any platform."""

import json
import re
import sys
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from edgegg.errors import InputError, ToolError
from edgegg.export.header import label_bytes
from edgegg.export.kernel.layout import Layout, Table
from edgegg.export.kernel.platforms import Platform
from edgegg.export.templates import write_template
from edgegg.model import Model
from edgegg.tools import run_tool

# Of stack: a thread under musl has 128 kB, and a small microcontroller 16 kB in all.
HOSTED_SCRATCH_BYTES = 96 * 1024
BARE_METAL_DISTANCE_BYTES = 4 * 1024

_UNKNOWN_CPU = "is not a recognized processor"
_VECTOR_REGISTERS = {64: r"%zmm", 32: r"%ymm", 16: r"%xmm|\.8h|\.i16\sq"}


def compile_object(
    model: Model, name: str, platform: Platform, cpu: str | None, stamp: str, output: Path
) -> None:
    triple, layout = _probe(platform, cpu)
    table, lanes = fit_to_stack(model, layout, platform)
    labels = [label + b"\0" for label in label_bytes(model)]
    source = output.with_suffix(".ll")
    write_template(
        Path(__file__).with_name("library.ll.j2"),
        source,
        name=name,
        stamp=stamp,
        bare_metal=platform.bare_metal,
        size_t="i64" if "64" in triple.partition("-")[0] else "i32",
        features=model.features,
        classes=len(labels),
        takes_counts=model.stage.counts is not None,
        labels=b"".join(labels),
        label_starts=np.cumsum([0, *map(len, labels[:-1])], dtype="<u4").tobytes(),
        head=table.head.tobytes(),
        data=table.data.tobytes(),
        alignment=max(8, layout.vector_bytes),
        lanes=lanes,
        row_scratch=table.scratch_bytes(1),
        block_scratch=table.scratch_bytes(lanes),
    )
    files = {"source": str(source), "output": str(output)}
    _llvm("emit", platform, cpu, layout=asdict(layout), lanes=lanes, **files)


def fit_to_stack(model: Model, layout: Layout, platform: Platform) -> tuple[Table, int]:
    """The table, and the most lanes that a batch has the stack for."""
    if platform.bare_metal:
        return Table(model, layout, BARE_METAL_DISTANCE_BYTES), 1
    table, lanes = Table(model, layout), layout.best_lanes
    if table.scratch_bytes(1) > HOSTED_SCRATCH_BYTES:
        return Table(model, layout, distance_bytes=0), 1
    while table.scratch_bytes(lanes) > HOSTED_SCRATCH_BYTES:
        lanes //= 2
    return table, lanes if lanes >= 4 else 1


@cache
def _probe(platform: Platform, cpu: str | None) -> tuple[str, Layout]:
    """The platform's triple, and the layout for one row on that processor."""
    if cpu == "native" and platform.triple:
        raise InputError(f"--cpu native means this machine: name a processor for {platform.name}")
    try:
        said = _llvm("probe", platform, cpu)
    except ToolError as error:
        if cpu is None:
            raise
        if _UNKNOWN_CPU not in (said := str(error)):
            raise InputError(f"LLVM can't compile for {platform.name} with --cpu {cpu}") from None
    if _UNKNOWN_CPU in said or cpu in ("", "help"):
        raise InputError(f"LLVM knows no processor {cpu!r} for {platform.name}")
    triple = said.split()[0]
    widths = [width for width, sign in _VECTOR_REGISTERS.items() if re.search(sign, said)]
    if platform.bare_metal or not widths:
        return triple, Layout(0, x86=False)
    return triple, Layout(widths[0], x86=triple.startswith("x86"))


def _llvm(step: str, platform: Platform, cpu: str | None, **request: Any) -> str:
    features = ("" if cpu else platform.baseline, platform.abi_features)
    machine = {
        "triple": platform.triple,
        "cpu": cpu or platform.cpu,
        "features": ",".join(filter(None, features)),
        "abi_name": platform.abi_name,
        "shared": not platform.bare_metal,
    }
    request |= {"step": step, "machine": machine}
    # With this process's import path, the child loads this very edgegg, whose table it is given.
    program = f"import sys; sys.path = sys.argv[1:]; from {__package__}.llvm import main; main()"
    command = [sys.executable, "-c", program, *sys.path]
    return run_tool(command, stdin=json.dumps(request).encode()).decode(errors="replace")
