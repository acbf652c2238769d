"""The table of targets. A new target is one module and one entry in `TARGETS`."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from edgegg.errors import InputError
from edgegg.files import PathLike, staged_directory
from edgegg.model import Model
from edgegg.model.reference import Answers

TARGETS = {
    "onnx": "edgegg.export.onnx",
    "kernel": "edgegg.export.kernel",
    "c": "edgegg.export.c",
    "arduino": "edgegg.export.arduino",
    "verilog": "edgegg.export.verilog",
}


class Run(NamedTuple):
    """What an exported artefact answered."""

    rows: NDArray[np.intp]  # which of the rows it ran: an int8 input has no NaN, for one
    answers: Answers  # for those rows
    runner: str  # what ran it, such as "onnxruntime 1.22"


class Target(Protocol):
    """What the module of a target provides."""

    FILES: tuple[str, ...]  # those that `run` needs, with `{name}`; no other target has the first

    def write(self, model: Model, directory: Path, name: str, **options: Any) -> None:
        """Write the target's files into an empty folder. Its options are keyword-only."""

    def run(self, model: Model, directory: Path, name: str, X: NDArray[np.float32]) -> Run:
        """Answer `X` from the files in `directory`, changing none, or raise a `ToolError`."""


def find_target(target: str) -> Target:
    if target not in TARGETS:
        raise InputError(f"the target must be one of {', '.join(TARGETS)}, not {target!r}")
    return cast(Target, import_module(TARGETS[target]))


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,63}", name):
        raise InputError(
            f"the name {name!r} is no identifier: use a letter, then up to 63 letters, digits or _"
        )


def export(
    model: Model, target: str, directory: PathLike, name: str = "model", **options: Any
) -> list[Path]:
    """Write `model` as `target` into `directory` and list the files. A failure changes none."""
    check_name(name)
    writer = find_target(target)
    with staged_directory(directory) as staging:
        writer.write(model, staging, name, **options)
        files = [file.relative_to(staging) for file in staging.rglob("*") if file.is_file()]
    return [Path(directory, file) for file in sorted(files)]
