"""The ONNX export of `nearest` against skl2onnx's quickest, over the shapes that training picks.

Each model has random vertices, spread as trained ones are, and fills its budget of bytes.
"""

import argparse
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from statistics import geometric_mean

import numpy as np
import onnx
from measure import compare_seconds, print_table
from runtimes import ROWS, export_quickest_peer, in_onnxruntime, peer

from edgegg.export.onnx import OUTPUTS, to_onnx
from edgegg.model import InputStage, Model, Projection, default_feature_names, reference
from edgegg.train.sizes import Costs, Recipe

# The standard deviation of a trained model's int8 coordinates.
_CODE_SPREAD = 45
_PROJECTION_SHIFT = 8


def generate_model(
    feature_count: int, dimension_count: int, class_count: int, vertex_count: int
) -> Model:
    rng = np.random.default_rng([feature_count, dimension_count, class_count, vertex_count])

    def draw_codes(spread: float, *shape: int) -> np.ndarray:
        return np.clip(rng.normal(0, spread, shape), -128, 127).round()

    projection = None
    if feature_count != dimension_count:
        spread = 2**_PROJECTION_SHIFT / feature_count**0.5
        matrix = draw_codes(spread, dimension_count, feature_count)
        projection = Projection(matrix.astype(int), [0] * dimension_count, _PROJECTION_SHIFT)
    return Model(
        rule="nearest",
        classes=np.arange(class_count),
        feature_names=default_feature_names(feature_count),
        stage=InputStage.rounded(*rng.uniform(1, 9, (2, feature_count)), False),
        projection=projection,
        vertices=draw_codes(_CODE_SPREAD, vertex_count, dimension_count).astype(int),
        vertex_classes=np.arange(vertex_count) * class_count // vertex_count,
    )


def generate_models(options: argparse.Namespace, class_count: int) -> Iterator[list[Model | None]]:
    """For each number of dimensions, a model for each budget, without and with a projection."""
    for dimension_count in options.dimensions:
        models: list[Model | None] = []
        for projected, budget in product((False, True), options.budgets):
            feature_count = dimension_count * (2 if projected else 1)
            recipe = Recipe(projected_to=dimension_count if projected else None)
            costs = Costs(recipe, feature_count, class_count)
            shape = feature_count, dimension_count, class_count
            fits = costs.least <= budget
            models.append(generate_model(*shape, costs.vertices(budget)) if fits else None)
        yield models


def build_empty_model(feature_count: int) -> onnx.ModelProto:
    """The least that a call with three outputs costs: one Cast for each."""
    body = "".join(f"{name} = Cast<to=6>(X)\n" for name in OUTPUTS)
    outputs = ", ".join(f"int32[N, {feature_count}] {name}" for name in OUTPUTS)
    return onnx.parser.parse_model(
        f'<ir_version: 7, opset_import: ["": 13]> '
        f"empty (float[N, {feature_count}] X) => ({outputs}) {{ {body} }}"
    )


def measure_speedups(model: Model, duration: float) -> list[float]:
    """The peer's time over ours, for one row and for a batch; then over an empty model's."""
    rng = np.random.default_rng(0)
    codes = np.clip(rng.normal(0, _CODE_SPREAD, (ROWS, model.features)), -128, 127)
    X = (codes / model.stage.scale + model.stage.offset).astype(np.float32)
    ours = in_onnxruntime(to_onnx(model))
    theirs = in_onnxruntime(export_quickest_peer(peer(model), X))
    expected = reference.answers(model, X).class_index
    np.testing.assert_array_equal(ours(X), expected)
    # The peer does not round its input, so it differs where the vertices are dense.
    if (agreement := np.mean(theirs(X) == expected)) < 1.2 / len(model.classes):
        raise SystemExit(f"the peer agrees on only {agreement:.1%} of the rows of {model}")
    empty = in_onnxruntime(build_empty_model(model.features))
    single = compare_seconds([partial(run, X[:1]) for run in (theirs, ours, empty)], duration)
    batch = compare_seconds([partial(run, X) for run in (theirs, ours)], duration)
    return [single[0] / single[1], batch[0] / batch[1], single[0] / single[2]]


def format_summary(values: Sequence[float]) -> str:
    return (
        f"{geometric_mean(values):.2f} ({min(values):.2f} to {max(values):.2f}), "
        f"{sum(value >= 2 for value in values)} of {len(values)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--dimensions", nargs="+", type=int, default=[2**n for n in range(1, 9)])
    parser.add_argument("--budgets", nargs="+", type=int, default=(256, 2048, 8192, 16384))
    parser.add_argument("--classes", nargs="+", type=int, default=(2, 10))
    parser.add_argument("--duration", type=float, default=0.3, help="seconds for each comparison")
    options = parser.parse_args()
    header = [f"{size:,} B{kind}" for kind in ("", ", projected") for size in options.budgets]
    speedups: dict[int, list[list[float]]] = {count: [] for count in options.classes}

    def format_cell(model: Model | None) -> str:
        if model is None:
            return ""
        measured = measure_speedups(model, options.duration)
        speedups[len(model.classes)].append(measured)
        return "{:.1f} / {:.1f}".format(*measured)

    print(f"Speed-up for one row / for {ROWS:,} rows.\n")
    rows = (
        [class_count, dimension_count, *map(format_cell, models)]
        for class_count in options.classes
        for dimension_count, models in zip(
            options.dimensions, generate_models(options, class_count), strict=True
        )
    )
    print_table(["classes", "dimensions", *header], rows)
    summaries = (
        [class_count, *map(format_summary, zip(*values, strict=True))]
        for class_count, values in speedups.items()
    )
    print("Geometric mean (range), and the number of shapes at 2× or more.\n")
    print_table(["classes", "one row", "batch", "one row, an empty model"], summaries)


if __name__ == "__main__":
    main()
