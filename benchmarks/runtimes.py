"""ONNX, the kernel and `predict` against scikit-learn's 1-nearest-neighbour, on one thread.

    python benchmarks/runtimes.py DATA [--models DIR] [--tables peers rules bare]

The peer holds the same vertices behind a scaler, and the same projection if there is one.
"""

import argparse
import ctypes
import os
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from datasets import DEFAULT_MODELS, EDGE_SETS, edge_model, edge_split
from instructions import count, flash_bytes, link, model_instructions
from measure import best_seconds, compare_seconds, print_table
from skl2onnx import to_onnx as peer_to_onnx
from sklearn.decomposition import TruncatedSVD
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import edgegg
from edgegg.export import export
from edgegg.export.kernel.view import REVISION
from edgegg.export.onnx import to_onnx
from edgegg.model import RULES, Model, reference
from edgegg.tools import run_tool

ROWS = 10_000
Predictor = Callable[[np.ndarray], np.ndarray]


def peer(model: Model) -> Pipeline:
    shape = np.eye(model.features + 1, model.features)
    scaler = StandardScaler().fit(shape)
    scaler.mean_ = np.resize(model.stage.offset, model.features)
    scaler.scale_ = np.resize(1 / model.stage.scale, model.features)
    steps, vertices = [scaler], model.vertices.astype(np.float32)
    if projection := model.projection:  # a bare matrix product: the bias moves the vertices
        steps.append(TruncatedSVD(1).fit(shape).set_params(n_components=model.dimensions))
        steps[-1].components_ = projection.matrix.astype(np.float32) / 2**projection.shift
        vertices -= projection.bias / 2**projection.shift - 0.5
    neighbours = KNeighborsClassifier(1).fit(vertices, model.classes[model.vertex_classes])
    return make_pipeline(*steps, neighbours)


def export_quickest_peer(pipeline: Pipeline, X: np.ndarray):
    options = {id(pipeline[-1]): {"optim": "cdist", "zipmap": False}}
    return peer_to_onnx(pipeline, X[:1], options=options)


def in_onnxruntime(file) -> Predictor:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(file.SerializeToString(), options)
    return lambda X: session.run(None, {"X": X})[0]


def as_estimator(model: Model) -> Predictor:
    classifier = edgegg.GabrielClassifier()
    classifier.model_, classifier.classes_ = model, model.classes
    classifier.n_features_in_ = model.features
    return classifier.predict


@cache
def row_loop(models: Path) -> ctypes.CDLL:
    library = models.resolve() / "each_row.so"
    run_tool(["cc", "-O2", "-shared", Path(__file__).with_name("each_row.c"), "-o", library])
    return ctypes.CDLL(str(library))


def as_kernel(model: Model, models: Path, cpu: str | None, singly: bool = False) -> Predictor:
    """It gives class indices."""
    folder = models.resolve() / f"kernel-{model.checksum:08x}-{cpu}-{REVISION:08x}"
    if not (folder / "libmodel.so").exists():
        export(model, "kernel", folder, cpu=cpu)
    library = ctypes.CDLL(str(folder / "libmodel.so"))
    call = library.model_predict_batch
    if singly:
        call = partial(row_loop(models).each_row, library.model_predict, model.features)

    def predict(X: np.ndarray) -> np.ndarray:
        found = np.empty(len(X), np.int32)
        call(X.ctypes, ctypes.c_size_t(len(X)), found.ctypes)
        return found

    return predict


def cases(options: argparse.Namespace, rule: str):
    for name in options.sets:
        rows = edge_split(options.data, name, "test")[0]
        X = np.resize(rows.astype(np.float32), (ROWS, rows.shape[1]))
        for kilobytes in options.kilobytes:
            model = edge_model(options.data, options.models, name, kilobytes, rule)
            yield f"{name} {kilobytes} kB", model, X


def check_answers(predict: Predictor, X: np.ndarray, expected: np.ndarray, min_share=1.0) -> None:
    """The peer works in floats, so only `min_share` of its answers have to be ours."""
    if (agreement := np.mean(predict(X) == expected[: len(X)])) < min_share:
        raise SystemExit(f"only {agreement:.1%} of the answers are the reference's")


def seconds(predict: Predictor, X: np.ndarray, expected: np.ndarray, duration: float):
    check_answers(predict, X, expected)
    return best_seconds(lambda: predict(X), duration)


def against_peers(options: argparse.Namespace) -> None:
    times, ratios = [], []
    for name, model, X in cases(options, "nearest"):
        index = reference.answers(model, X).class_index
        labels, pipeline = model.classes[index], peer(model)
        theirs = (
            in_onnxruntime(peer_to_onnx(pipeline, X[:1])),
            in_onnxruntime(export_quickest_peer(pipeline, X)),
            pipeline.predict,
        )
        ours = in_onnxruntime(to_onnx(model)), as_estimator(model)
        for predict in theirs:
            check_answers(predict, X, labels, 0.9)
        for predict in ours:
            check_answers(predict, X, labels)
        native = as_kernel(model, options.models, "native")
        check_answers(native, X, index)
        predictors = (*theirs, *ours, native)
        jobs = ([partial(predict, rows) for predict in predictors] for rows in (X[:1], X))
        measured = [compare_seconds(some, len(some) * options.duration) for some in jobs]
        default, cdist, sklearn, onnx, python, kernel = np.transpose(measured)
        best = min(default[1], cdist[1], sklearn[1])
        ratios.append([*default / onnx, *cdist / onnx, best / kernel[1], *sklearn / python])
        times.append([name, *(f"{ratio:.1f}×" for ratio in ratios[-1])])
    means = [f"**{geometric_mean(column):.3g}×**" for column in zip(*ratios, strict=True)]
    sizes = ("1 row", f"{ROWS:,} rows")
    header = [f"ONNX / {other}, {size}" for other in ("default", "cdist") for size in sizes]
    header += ["kernel / quickest peer", *(f"predict / scikit-learn, {size}" for size in sizes)]
    print_table(["model", *header], [*times, ["geometric mean", *means]])


def by_rule(options: argparse.Namespace) -> None:
    def nanoseconds(model: Model, X: np.ndarray) -> list[float]:
        index = reference.answers(model, X).class_index
        labels, timed = model.classes[index], partial(seconds, duration=options.duration)
        kernels = [("native", False), (None, False), ("native", True)]
        onnx, python = in_onnxruntime(to_onnx(model)), as_estimator(model)
        batches = [timed(as_kernel(model, options.models, *how), X, index) for how in kernels]
        batches += [timed(python, X, labels), timed(onnx, X, labels)]
        singles = [timed(python, X[:1], labels), timed(onnx, X[:1], labels)]
        return [1e9 * time / len(X) for time in batches] + [1e9 * time for time in singles]

    def rows():
        for rule in options.rules:
            found = []
            for name, model, X in cases(options, rule):
                found.append(nanoseconds(model, X[: ROWS // 5]))
                shape = f"{len(model.vertices)} × {model.dimensions}, {len(model.edges)}"
                yield [rule, name, shape, *(f"{time:,.0f}" for time in found[-1])]
            means = (f"**{geometric_mean(column):,.0f}**" for column in zip(*found, strict=True))
            yield [rule, "geometric mean", "", *means]

    print(f"Nanoseconds a row, in batches of {ROWS // 5:,} unless single.\n")
    ways = ["kernel, native", "kernel, default", "kernel, native, single", "predict", "ONNX"]
    header = ["rule", "model", "vertices × dimensions, edges", *ways]
    print_table([*header, "predict, single", "ONNX, single"], rows())


def on_bare_metal(options: argparse.Namespace) -> None:
    platforms = {"cortex-m0": "cortex-m0", "cortex-m4": "cortex-m4", "rv32": "riscv32"}

    def cell(model: Model, codes: np.ndarray, cpu: str) -> str:
        with tempfile.TemporaryDirectory() as folder:
            export(model, "kernel", folder, platform=platforms[cpu])
            program = link(cpu, Path(folder, "libmodel.a"), "-O2")
            counted, extra = count(cpu, program, codes), flash_bytes(program) - model.nbytes
        np.testing.assert_array_equal(counted[1:], reference.code_answers(model, codes))
        ratio = counted.instructions / model_instructions(model, codes, cpu)
        return f"{counted.instructions:,.0f} ({ratio:.1f}×), {extra:,} B"

    print("Instructions of NAME_predict_q (against the C target), and flash beyond nbytes.\n")
    rows = (
        [rule, name, *(cell(model, model.quantize(X[:50]), cpu) for cpu in platforms)]
        for rule in options.rules
        for name, model, X in cases(options, rule)
    )
    print_table(["rule", "model", *platforms.values()], rows)


def main() -> None:
    tables = {"peers": against_peers, "rules": by_rule, "bare": on_bare_metal}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds edge/")
    parser.add_argument("--models", type=Path, default=DEFAULT_MODELS)
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--sets", nargs="+", choices=EDGE_SETS, default=EDGE_SETS)
    parser.add_argument("--kilobytes", nargs="+", type=int, default=(2, 8))
    parser.add_argument("--rules", nargs="+", choices=RULES, default=RULES[::-1])
    parser.add_argument("--duration", type=float, default=0.1, help="seconds for each timing")
    options = parser.parse_args()
    with threadpool_limits(1):
        for table in options.tables:
            tables[table](options)


if __name__ == "__main__":
    main()
