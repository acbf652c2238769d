"""The `verilog` target: the Amaranth core as Verilog-2005, with a self-checking testbench."""

import re
from pathlib import Path

from edgegg.errors import InputError
from edgegg.export.verilog import bench, source
from edgegg.export.verilog.running import run, write_vcd
from edgegg.export.verilog.stamp import Stamp
from edgegg.files import PathLike
from edgegg.hdl.capacity import Capacity
from edgegg.model import Model

__all__ = ["FILES", "run", "write", "write_vcd"]

FILES = ("{name}.v", "{name}_tb.v")


def _sizes(capacity: str) -> dict[str, int]:
    items = [re.fullmatch(r"\s*(\w+)\s*=\s*([0-9]{1,12})\s*", item) for item in capacity.split(",")]
    if not all(items):
        raise InputError(f"a capacity looks like vertices=512,classes=32, not {capacity!r}")
    return {item[1]: int(item[2]) for item in items if item}


def write(
    model: Model,
    directory: Path,
    name: str,
    *,
    lanes: int | None = None,
    input: str | None = None,
    bus: str | None = None,
    reloadable: bool = False,
    capacity: str | None = None,
    image_for: PathLike | None = None,
) -> None:
    """Write a core (by default 8 lanes, int8 input, plain streams) and its testbench.

    With `image_for`, the file of a reloadable core, write only the image that loads `model`
    into that core, and a testbench that does so.
    """
    if image_for is None:
        sizes = {} if capacity is None else _sizes(capacity)
        stamp = Stamp(
            name=name,
            checksum=model.checksum,
            lanes=8 if lanes is None else lanes,
            input=input or "int8",
            bus=bus or "stream",
            capacity=Capacity.around(model, **sizes) if reloadable or sizes else None,
        )
    elif (lanes, input, bus, capacity) != (None,) * 4:
        raise InputError("an image takes its lanes, input, bus and capacity from the core")
    elif not (stamp := Stamp.read(Path(image_for))).capacity:
        raise InputError(f"{image_for} takes no image: it was exported without --reloadable")

    design = stamp.design(model)
    files = {} if image_for else source.core_files(design, stamp)
    if design.reloadable:
        files |= source.image_files(design, name)
    image_words = files.get(f"{name}_image.hex", "").count("\n")
    files[f"{name}_tb.v"] = bench.self_checking(design, stamp, name, image_words)
    for file, text in files.items():
        (directory / file).write_text(text, encoding="utf-8", newline="\n")
