"""The ONNX target: one file of standard operators, from raw features to the user's labels."""

import json
import os
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper

from edgegg import __version__
from edgegg.errors import ToolError
from edgegg.export import Run
from edgegg.export.onnx.blocks import block_rows, in_blocks
from edgegg.export.onnx.points import project, quantize
from edgegg.export.onnx.rules import RULES, Verdicts, runs_at_once, width
from edgegg.export.onnx.tensor import Graph, Tensor
from edgegg.model import Model
from edgegg.model.reference import Answers

FILES = ("{name}.onnx",)
OUTPUTS = ["label", "class_index", "score"]

# What onnxruntime has loaded since long before 1.15.
_IR_VERSION, _OPSET = 7, 13
_BATCH_BYTES = 2**24


def label_table(model: Model) -> NDArray[Any]:
    """The `label` of each class index, and last that of a row with a NaN: index -1."""
    labels, kind = model.classes.tolist(), model.classes.dtype.kind
    if kind == "f":
        return np.array([*labels, min(min(labels) - 1, np.nextafter(min(labels), -np.inf))])
    if kind != "U" and -(2**63) < min(labels) <= max(labels) < 2**63:
        return np.array([*labels, min(labels) - 1], np.int64)
    texts = [str(label).encode(errors="backslashreplace").decode() for label in labels]
    return np.array([*texts, ""], object)


def bytes_per_row(model: Model) -> int:
    """The most working memory that each row of a batch adds to a run."""
    if not runs_at_once(model):
        return 256 + 8 * model.features
    keys = len(model.edges) or len(model.vertices)
    return 256 + 16 * (model.features + model.dimensions) + 12 * keys


def batch_rows(model: Model) -> int:
    """How many rows to feed at a time, so that they add 16 MB at most."""
    return _BATCH_BYTES // bytes_per_row(model)


def _outputs(model: Model, X: Tensor) -> list[Tensor]:
    def answer(rows: Tensor) -> Verdicts:
        return RULES[model.rule](model, project(model.projection, quantize(model.stage, rows)))

    if runs_at_once(model):
        class_index, score = answer(X)
    else:
        class_index, score = in_blocks(X, model.features, block_rows(width(model)), answer)
    class_index, labels = class_index.named("class_index"), label_table(model)
    label = X.graph.constant(labels, labels.dtype, "labels").look_up(class_index)
    return [label.named("label"), class_index, score.named("score")]


def to_onnx(model: Model, name: str = "model") -> onnx.ModelProto:
    graph = Graph()
    X = Tensor(graph, "X", np.dtype(np.float32))
    outputs = [output.port("N") for output in _outputs(model, X)]
    inputs, nodes = [X.port("N", model.features)], graph.fixed_nodes + graph.nodes
    file = helper.make_model(
        helper.make_graph(nodes, name, inputs, outputs, graph.constants),
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        producer_name="edgegg",
        producer_version=__version__,
    )
    metadata = {
        "feature_names": json.dumps(model.feature_names),
        "classes": json.dumps(model.classes.tolist()),
        "checksum": f"{model.checksum:08x}",
        "rule": model.rule,
        "bytes_per_row": str(bytes_per_row(model)),
        "batch_rows": str(batch_rows(model)),
    }
    helper.set_model_props(file, metadata)
    return file


def write(model: Model, directory: Path, name: str) -> None:
    (directory / f"{name}.onnx").write_bytes(to_onnx(model, name).SerializeToString())


def run(model: Model, directory: Path, name: str, X: NDArray[np.float32]) -> Run:
    # Official builds upload usage data and store a device identifier unless this is set first.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    path = directory / f"{name}.onnx"
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # an error arrives as an exception too
    try:
        # From bytes, a file can't have other files read as its constants.
        session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
        checksum = session.get_modelmeta().custom_metadata_map.get("checksum")
        if checksum != f"{model.checksum:08x}":
            raise ToolError(
                f"{path} is of another model: its checksum is {checksum}, not {model.checksum:08x}"
            )
        label, class_index, score = _run_both_branches(model, path, session, X)
    except ToolError:
        raise
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise ToolError(f"onnxruntime can't run {path}: {' '.join(str(error).split())}") from None
    _check_labels(model, path, label, class_index)
    runner = f"onnxruntime {onnxruntime.__version__}"
    return Run(np.arange(len(X)), Answers(class_index, score), runner)


def _run_both_branches(
    model: Model, path: Path, session: Any, X: NDArray[np.float32]
) -> list[NDArray[Any]]:
    """The outputs for `X`. A graph with a Loop has other nodes for a batch of one block."""

    def run_batches(rows: NDArray[np.float32], step: int) -> list[NDArray[Any]]:
        starts = range(0, len(rows), step)
        batches = [session.run(OUTPUTS, {"X": rows[start : start + step]}) for start in starts]
        return list(map(np.concatenate, zip(*batches, strict=True)))

    if runs_at_once(model):
        return run_batches(X, batch_rows(model))
    block_size = block_rows(width(model))
    outputs = run_batches(X, block_size)
    rows = np.arange(max(len(X), block_size + 1)) % len(X)
    looped = run_batches(X[rows], max(batch_rows(model), block_size + 1))
    for name, expected, actual in zip(OUTPUTS, outputs, looped, strict=True):
        if (differs := actual != expected[rows]).any():
            raise ToolError(
                f"mismatch on row {rows[differs.argmax()]}: the {name} that {path} gives "
                "depends on the size of the batch"
            )
    return outputs


def _check_labels(model: Model, path: Path, label: NDArray[Any], index: NDArray[np.int32]) -> None:
    wanted = label_table(model).take(index, mode="wrap").tolist()
    for row, (found, right) in enumerate(zip_longest(label.tolist(), wanted)):
        if found != right:
            raise ToolError(
                f"mismatch on row {row}: {path} gives the label {found!r} "
                f"where its class index means {right!r}"
            )
