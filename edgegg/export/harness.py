"""Running NAME.h's functions from a real C program, with no Python in its process."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgegg.errors import ToolError
from edgegg.export import Run
from edgegg.export.header import label_bytes
from edgegg.export.templates import write_template
from edgegg.files import PathLike
from edgegg.firmware import FIRMWARE
from edgegg.model import Model
from edgegg.model.reference import NAN_CLASS, NAN_SCORE, Answers
from edgegg.tools import find_tool, run_tool

_STATUSES = ("quantize", "predict", "predict_batch", "predict_q_unscored")
_ANSWERS = ("predict_q", "predict_i16", "counts_as_floats")


def run_harness(
    model: Model,
    directory: Path,
    name: str,
    X: NDArray[np.float32],
    inputs: Sequence[PathLike],
    *,
    compiler: Sequence[str] = (),
    emulator: Sequence[str] = (),
) -> Run:
    """Answer `X` through `directory`/NAME.h, linked with `inputs`: sources, libraries and flags.

    `compiler` is a command with its flags, `cc -O2` by default, and `emulator` one that runs the
    program. Entry points that disagree, and wrong codes or labels, raise a `ToolError`.
    """
    header = directory / f"{name}.h"
    if not header.is_file():
        raise ToolError(f"{header} does not exist")
    compiler = compiler or [find_tool("cc", "gcc"), "-O2"]
    with tempfile.TemporaryDirectory(prefix="edgegg-") as scratch:
        source, program = Path(scratch, "harness.c"), Path(scratch, "harness")
        write_template(FIRMWARE / "harness.c.j2", source, name=name, NAME=name.upper())
        run_tool([*compiler, "-iquote", directory.resolve(), source, *inputs, "-o", program])
        output = run_tool([*emulator, program], stdin=X.astype("<f4").tobytes())
    rows = _parse(model, header, output, len(X))
    runner = " under ".join(Path(command[0]).name for command in (compiler, emulator) if command)
    return Run(np.arange(len(X)), _agreed_answers(model, name, X, rows), runner)


def _parse(model: Model, header: Path, output: bytes, count: int) -> NDArray[Any]:
    checksum, output = int.from_bytes(output[:4], "little"), output[4:]
    if checksum != model.checksum:
        raise ToolError(
            f"{header} is of another model: its checksum is {checksum:08x}, "
            f"not {model.checksum:08x}"
        )
    labels = b"-" + b"".join(b"+" + label + b"\0" for label in label_bytes(model)) + b"-"
    if not output.startswith(labels):
        raise ToolError(f"{header.stem}_label does not return the model's labels")
    row = np.dtype(
        [(field, "<i4") for field in _STATUSES]
        + [(field, "<i4", (2,)) for field in _ANSWERS]
        + [("codes", "i1", (model.features,))]
    )
    if len(output) != len(labels) + count * row.itemsize:
        raise ToolError(f"the program built on {header} did not answer each of {count} rows")
    return np.frombuffer(output[len(labels) :], row)


def _agreed_answers(model: Model, name: str, X: NDArray[np.float32], rows: NDArray[Any]) -> Answers:
    has_nan = np.isnan(X).any(axis=1)
    class_index = np.where(has_nan, NAN_CLASS, rows["predict_q"][:, 0]).astype(np.int32)
    score = np.where(has_nan, NAN_SCORE, rows["predict_q"][:, 1]).astype(np.int32)
    codes = rows["codes"].copy()
    codes[~has_nan] = model.quantize(X[~has_nan])
    checks: tuple[tuple[str, NDArray[Any], str, NDArray[Any]], ...] = (
        ("quantize", rows["quantize"], "the reference", np.where(has_nan, -1, 0)),
        ("quantize", rows["codes"], "the reference", codes),
        ("predict", rows["predict"], f"{name}_predict_q", class_index),
        ("predict_batch", rows["predict_batch"], f"{name}_predict_q", class_index),
        ("predict_q", rows["predict_q_unscored"], "a call with a score", rows["predict_q"][:, 0]),
        ("predict_i16", rows["predict_i16"], "the float path", rows["counts_as_floats"]),
    )
    for function, found, witness, wanted in checks:
        if not np.array_equal(found, wanted):
            first = tuple(np.argwhere(found != wanted)[0])
            raise ToolError(
                f"mismatch on row {first[0]}: {name}_{function} gives {found[first]} "
                f"where {witness} gives {wanted[first]}"
            )
    return Answers(class_index, score)
