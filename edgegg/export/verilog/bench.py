"""The testbench: exported with its answers inside, or made to print what a core answers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgegg.export.templates import render
from edgegg.export.verilog.netlist import TEMPLATES
from edgegg.export.verilog.stamp import Stamp
from edgegg.hdl.design import INPUT_BITS, Design
from edgegg.model import reference

_MOST_ROWS, _MOST_FEATURES, _MOST_CYCLES = 64, 4096, 100_000  # seconds in Icarus


def spread(count: int, most: int) -> NDArray[np.intp]:
    """Up to `most` of `count` positions, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def as_counts(X: NDArray[np.float32]) -> NDArray[np.float32]:
    with np.errstate(invalid="ignore"):
        return np.clip(np.rint(X), -(2**15), 2**15 - 1)


def inputs(design: Design, X: NDArray[np.float32]) -> NDArray[np.integer]:
    """What the core's port takes for rows that it can represent."""
    return X.astype(np.int16) if design.input == "int16" else design.model.quantize(X)


@dataclass(frozen=True)
class Bench:
    """Sends `rows` to the model built into the core, to that of an image, or to each in turn."""

    design: Design
    stamp: Stamp
    rows: NDArray[np.integer]
    built_in: bool
    image_words: int

    @property
    def rounds(self) -> int:
        return self.built_in + (self.image_words > 0)

    @property
    def feature_bits(self) -> int:
        return INPUT_BITS[self.design.input]

    @property
    def unsigned_rows(self) -> NDArray[np.int32]:
        return self.rows.astype(np.int32) % 2**self.feature_bits

    @property
    def patience(self) -> int:
        return 4 * self.design.cycles + 400

    def text(self, name: str, expected: reference.Answers | None, trace: bool = False) -> str:
        context = {"name": name, "stamp": self.stamp, "expected": expected, "trace": trace}
        return render(TEMPLATES / "testbench.v.j2", bench=self, **context)


def self_checking(design: Design, stamp: Stamp, name: str, image_words: int) -> str:
    """NAME_tb.v, with some of each kind of row that `verify` makes."""
    from edgegg.verify import made_rows

    model = design.model
    kinds = [rows[~np.isnan(rows).any(axis=1)] for rows in made_rows(model).values()]
    X = np.concatenate([rows[spread(len(rows), _MOST_ROWS // 4)] for rows in kinds])
    most = min(_MOST_ROWS, _MOST_FEATURES // model.features, _MOST_CYCLES // design.cycles)
    X = X[spread(len(X), max(2, most))]
    X = as_counts(X) if design.input == "int16" else X
    bench = Bench(design, stamp, inputs(design, X), stamp.checksum == model.checksum, image_words)
    return bench.text(name, reference.answers(model, X))
