"""Instructions, cycles and bytes of the C runtime in emulators, beside emlearn's.

    python benchmarks/firmware.py DATA [--models DIR] [--tables nearest processors]

Nothing here is timed, so the figures don't depend on the computer.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

import emlearn
import numpy as np
from datasets import DEFAULT_MODELS, EDGE_SETS, edge_model, edge_split
from instructions import COMPILERS, count, flash_bytes, link, model_instructions
from measure import print_table
from sklearn.ensemble import RandomForestClassifier

from edgegg.boards import find_board, flash
from edgegg.boards.link import time_on_port
from edgegg.export import export
from edgegg.export.templates import write_template
from edgegg.model import InputStage, Model, default_feature_names, reference

CORTEX = ("cortex-m4", "cortex-m0")
ROWS = 50
TREES = 5


def spread_rows(data: Path, name: str) -> np.ndarray:
    X, _ = edge_split(data, name, "test")
    return X[np.linspace(0, len(X) - 1, ROWS).astype(int)].astype(np.float32)


def after_projection(model: Model, X: np.ndarray) -> tuple[Model, np.ndarray]:
    """The model that starts from the projection's output, and its codes."""
    names, stage = default_feature_names(model.dimensions), InputStage([0.0], [1.0])
    codes = reference.project(model.projection, model.quantize(X))
    return replace(model, projection=None, feature_names=names, stage=stage), codes


def emlearn_nearest(model: Model, codes: np.ndarray, cpu: str, folder: Path) -> float:
    source = folder / "nearest.c"
    write_template(Path(__file__).with_name("emlearn_nearest.c.j2"), source, model=model)
    counted = count(cpu, link(cpu, source, "-O2", "-I", emlearn.includedir), codes.astype("<i2"))
    roots = np.sqrt(reference.code_answers(model, codes).score).astype(int)
    np.testing.assert_array_equal(counted.score, roots)
    return counted.instructions


def emlearn_forest(model: Model, data: Path, name: str, budget: int, folder: Path) -> Path:
    """The source of about the largest forest of `TREES` trees that links within the budget."""
    X, y = edge_split(data, name, "train")
    source, leaves = folder / "forest.c", budget // (8 * TREES)
    while True:
        forest = RandomForestClassifier(TREES, max_leaf_nodes=leaves, random_state=0)
        code = emlearn.convert(forest.fit(model.quantize(X), y)).save(name="forest")
        write_template(
            Path(__file__).with_name("emlearn_forest.c.j2"), source, forest=code, model=model
        )
        size = flash_bytes(link("cortex-m4", source, "-Os"))
        if size <= budget:
            return source
        leaves = leaves * budget // size


def uno_cycles(model: Model, X: np.ndarray, folder: Path) -> float:
    """By the emulated Uno's own timer, through the board program."""
    board = find_board("uno")
    image = folder / flash.build(model, board, folder)["image"]
    with board.module.emulate(board, image) as port:
        run, seconds = time_on_port(model, port, X, patience=600)
    np.testing.assert_array_equal(run.answers, reference.answers(model, X))
    return seconds * board.settings["simavr"]["clock_hz"]


def code_bytes(model: Model, folder: Path) -> int:
    """What NAME_predict_q links on Cortex-M4 at -Os, beyond the constants that it reads."""
    export(model, "c", folder)
    constants = model.nbytes - 6 * len(model.stage.scale)
    return flash_bytes(link("cortex-m4", folder / "model.c", "-Os")) - constants


def nearest(options: argparse.Namespace, folder: Path) -> None:
    """`nearest` against emlearn on the same vertices, with any projection left out of both."""
    ratios: dict[str, list[float]] = {cpu: [] for cpu in CORTEX}

    def rows():
        for name in options.sets:
            X = spread_rows(options.data, name)
            for kilobytes in (2, 8):
                whole = edge_model(options.data, options.models, name, kilobytes, "nearest")
                model, codes = after_projection(whole, X)
                row = [f"{name}, {kilobytes} kB", f"{len(model.vertices)} × {model.dimensions}"]
                for cpu in CORTEX:
                    ours = model_instructions(model, codes, cpu)
                    theirs = emlearn_nearest(model, codes, cpu, folder)
                    ratios[cpu].append(theirs / ours)
                    row += [f"{ours:,.0f}", f"{theirs:,.0f}", f"{theirs / ours:.1f}×"]
                yield row
        means = [f"**{geometric_mean(ratios[cpu]):.1f}×**" for cpu in CORTEX]
        yield ["geometric mean", "", "", "", means[0], "", "", means[1]]

    print_table(["model", "vertices", "M4", "emlearn", "ratio", "M0", "emlearn", "ratio"], rows())


def processors(options: argparse.Namespace, folder: Path) -> None:
    """The whole of NAME_predict_q for each rule, and emlearn's forest in the same bytes."""

    def rows():
        for name in options.sets:
            X = spread_rows(options.data, name)
            cases = [(2, "nearest"), (8, "nearest")]
            cases += [(2, "hyperplane"), (2, "chip")] if name in options.all_rules_on else []
            for kilobytes, rule in cases:
                model = edge_model(options.data, options.models, name, kilobytes, rule)
                codes = model.quantize(X)
                counts = [model_instructions(model, codes, cpu) for cpu in COMPILERS]
                projection = counts[0] - model_instructions(*after_projection(model, X), CORTEX[0])
                forest = emlearn_forest(model, options.data, name, 1024 * kilobytes, folder)
                figures = [
                    *(counts[0], projection, *counts[1:]),
                    *(uno_cycles(model, X, folder), code_bytes(model, folder)),
                    *(count(c, link(c, forest, "-O2"), codes.astype("<i2"))[0] for c in CORTEX),
                ]
                yield [f"{name}, {kilobytes} kB", f"`{rule}`", *(f"{f:,.0f}" for f in figures)]

    ours = ["M4", "of it, projection", "M0", "RV32", "AVR cycles", "M4 code bytes"]
    print_table(["model", "rule", *ours, "forest, M4", "forest, M0"], rows())


def main() -> None:
    tables = {"nearest": nearest, "processors": processors}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds edge/")
    parser.add_argument("--models", type=Path, default=DEFAULT_MODELS)
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--sets", nargs="+", choices=EDGE_SETS, default=EDGE_SETS)
    parser.add_argument("--all-rules-on", nargs="*", default=["letter", "phoneme"], metavar="SET")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for table in options.tables:
            tables[table](options, Path(folder))


if __name__ == "__main__":
    main()
