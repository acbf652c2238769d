"""The `c` target: NAME.h and NAME.c, which holds the model and the parts of the runtime it uses."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgegg.export import Run, c_memory
from edgegg.export.harness import run_harness
from edgegg.export.header import label_bytes, label_characters, write_header
from edgegg.export.templates import write_template
from edgegg.firmware import FIRMWARE
from edgegg.model import Model, narrowest_uint, vote

FILES = ("{name}.c", "{name}.h")
_LINE_WIDTH = 96


def _lines(values: NDArray[Any], form: str = "%d") -> list[str]:
    """The lines of an array's initialiser. A row of a matrix starts a line."""
    widest = max(len(form % value) for value in (values.min(), values.max())) + 2
    step = _LINE_WIDTH // widest
    return [
        ", ".join(form % value for value in row[start : start + step])
        for row in np.atleast_2d(values).tolist()
        for start in range(0, len(row), step)
    ]


def _bits(largest: int) -> int:
    return 8 * narrowest_uint(int(largest)).itemsize


def write(model: Model, directory: Path, name: str) -> None:
    write_header(model, directory, name)
    label_starts = np.cumsum([0] + [len(label) + 1 for label in label_bytes(model)[:-1]])
    write_template(
        FIRMWARE / "model.c.j2",
        directory / f"{name}.c",
        model=model,
        name=name,
        NAME=name.upper(),
        lines=_lines,
        narrow=model.dimensions <= c_memory.NARROW_DIMENSIONS,
        vertices=model.vertices.astype(np.int16) + 128,
        widest_first=np.argsort(-model.vertices.var(axis=0), kind="stable"),
        vertex_bits=_bits(len(model.vertices)),
        length_bits=_bits(int(model.edge_lengths.max(initial=0))),
        vote=vote,
        vote_bytes=c_memory.vote_bytes(model),
        labels=label_characters(model),
        label_starts=label_starts,
        label_bits=_bits(label_starts[-1]),
    )


def run(model: Model, directory: Path, name: str, X: NDArray[np.float32]) -> Run:
    return run_harness(model, directory, name, X, [(directory / f"{name}.c").resolve()])
