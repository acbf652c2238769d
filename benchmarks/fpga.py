"""The core after place and route, beside the Cortex-M4 code, and how long `verify` takes.

    python benchmarks/fpga.py DATA [--models DIR] [--tables boards verify]

The models are those of `letter`. Nothing here needs a board, and none has been used.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from datasets import DEFAULT_MODELS, edge_model, edge_split
from instructions import model_instructions
from measure import print_table

from edgegg.boards import find_board
from edgegg.boards.flash import build
from edgegg.export import export, verilog
from edgegg.model import reference

# The board, the model's kilobytes and rule, and the lanes; None lets the build choose.
BUILDS = [
    *[("icebreaker", 8, "nearest", lanes) for lanes in (1, 4, 8, None)],
    *[("ulx3s", 8, "nearest", lanes) for lanes in (16, None)],
    *[
        (board, 2, rule, None)
        for board in ("icebreaker", "ulx3s")
        for rule in ("hyperplane", "chip")
    ],
]
VERIFIED_ROWS = 5000


def boards(data: Path, models: Path) -> None:
    X, _ = edge_split(data, "letter", "test")

    @cache
    def instructions(kilobytes: int, rule: str) -> float:
        model = edge_model(data, models, "letter", kilobytes, rule)
        return model_instructions(model, model.quantize(X[:50]), "cortex-m4")

    def rows() -> Iterator[list[object]]:
        for board, kilobytes, rule, lanes in BUILDS:
            model = edge_model(data, models, "letter", kilobytes, rule)
            with tempfile.TemporaryDirectory() as folder:
                made = build(model, find_board(board), folder, lanes=lanes)
            cycles, m4 = made["cycles"], instructions(kilobytes, rule)
            yield [
                board,
                f"{kilobytes} kB `{rule}`",
                f"{made['lanes']}{' (chosen)' * (lanes is None)}",
                *(f"{made[cells]:,}" for cells in ("luts", "dsps", "brams")),
                f"{made['clock_mhz']:g} ({made['fmax_mhz']:.0f})",
                *(f"{figure:,.0f}" for figure in (cycles, 1e6 * made["clock_mhz"] / cycles, m4)),
                f"{m4 / cycles:.1f}",
            ]

    area = ["LUTs", "DSPs", "block RAMs"]
    speed = ["MHz (fmax)", "cycles", "predictions a second", "M4 instructions", "a cycle"]
    print_table(["board", "model", "lanes", *area, *speed], rows())


def verify(data: Path, models: Path) -> None:
    model = edge_model(data, models, "letter", 8, "nearest")
    X = model.check_rows(edge_split(data, "letter", "train")[0][:VERIFIED_ROWS])
    with tempfile.TemporaryDirectory() as folder:
        times = [time.perf_counter()]
        export(model, "verilog", folder)
        for rows in (X[:1], X[:1], X):
            times.append(time.perf_counter())
            run = verilog.run(model, Path(folder), "model", rows)
        times.append(time.perf_counter())
    assert np.array_equal(run.answers, reference.answers(model, X))
    exporting, _, compiling, both = np.diff(times)  # the first run may compile Verilator's library
    print(f"Seconds, for the 8 kB `nearest` model in {run.runner}.\n")
    figures = [f"{seconds:.1f}" for seconds in (exporting, compiling, both - compiling)]
    print_table(["export", "compile", f"{len(X):,} rows"], [figures])


def main() -> None:
    tables = {"boards": boards, "verify": verify}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds edge/")
    parser.add_argument("--models", type=Path, default=DEFAULT_MODELS)
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    options = parser.parse_args()
    for table in options.tables:
        tables[table](options.data, options.models)


if __name__ == "__main__":
    main()
