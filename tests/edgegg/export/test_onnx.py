"""The ONNX file on its own: in other runtimes, on every path of its graph, and at any size."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from commands import spawn
from hypothesis import given, settings
from hypothesis import strategies as st
from models import random_model, random_rows
from onnx.reference import ReferenceEvaluator
from shapes import HUGE, SHAPES, shaped_model, shaped_trial

from edgegg.errors import InputError
from edgegg.export import export
from edgegg.export.onnx import bytes_per_row, to_onnx
from edgegg.model import RULES, InputStage, reference
from edgegg.verify import Trial

ROOT = Path(__file__).parents[3]
OLD_PYTHON = ROOT / ".venv-onnx115/bin/python"

# Each takes a branch of the graph that the shared shapes don't.
BRANCHES = {
    "class in the fraction": lambda: random_model("nearest", vertices=200),
    "bias as a column": lambda: random_model("nearest", vertices=1100),
    # In the corners, 21 dimensions and 15 classes use the last of float32's 24 bits.
    "floored": lambda: _generate_corner_model(21, 15, 130),
    "no bits for a fraction": lambda: _generate_corner_model(22, 15, 130),
    "widest fraction unfloored": lambda: _generate_corner_model(85, 2, 130),
    "121 × 64": lambda: _generate_corner_model(64, 10, 121),
    "widest keys": lambda: _generate_corner_model(258, 2, 20),
    "too wide for keys": lambda: _generate_corner_model(259, 2, 20),
    "nearest in blocks": lambda: random_model("nearest", vertices=2100),
    "hyperplane in blocks": lambda: random_model("hyperplane", vertices=100, edges=2100),
    "by vertex in float32": lambda: random_model("chip", features=100),
    "widest planes": lambda: random_model("chip", features=64, extreme=True),
}


def _generate_corner_model(dimension_count, class_count, vertex_count):
    return random_model(
        "nearest",
        features=dimension_count,
        classes=class_count,
        vertices=vertex_count,
        extreme=True,
    )


def case(name):
    if name in BRANCHES:
        model = BRANCHES[name]()
        return model, Trial(model)
    return shaped_model(name), shaped_trial(name)


def session(model, optimised=True, **settings):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    for name, value in settings.items():
        setattr(options, name, value)
    return onnxruntime.InferenceSession(to_onnx(model).SerializeToString(), options)


def all_nodes(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from all_nodes(attribute.g)


@pytest.mark.parametrize(
    ("name", "operators"),
    [
        ("nearest, plain", {"ArgMin"}),
        ("class in the fraction", {"Mod"}),
        ("bias as a column", {"Mod", "Concat"}),
        ("floored", {"Mod", "Floor"}),
        ("no bits for a fraction", {"ArgMin"}),
        ("widest fraction unfloored", {"Mod"}),
        ("121 × 64", {"ArgMin"}),
        ("widest keys", {"ArgMin"}),
        ("too wide for keys", {"Loop", "Concat", "ArgMin"}),
        ("nearest in blocks", {"Loop", "Concat", "Mod"}),
    ],
)
def test_the_cases_take_the_branches_that_they_are_for(name, operators):
    used = {node.op_type for node in all_nodes(to_onnx(case(name)[0]).graph)}
    assert used & {"Mod", "Floor", "Concat", "Loop", "ArgMin"} == operators


@settings(max_examples=60)
@given(st.integers(1, 90), st.sampled_from([2, 3, 7, 10, 15, 16, 31, 127]), st.integers(0, 2**32))
def test_nearest_is_exact_at_the_greatest_distances(dimension_count, class_count, seed):
    """Vertices crowd one corner, so that rows in the opposite one are far from all of them."""
    rng = np.random.default_rng(seed)
    model = replace(
        _generate_corner_model(dimension_count, class_count, 150),
        stage=InputStage([0.0], [1.0]),
        vertices=rng.integers(-128, -125, (150, dimension_count)),
    )
    near, far = rng.integers(0, 3, (2, 100, dimension_count), np.int8)
    X = np.float32(np.r_[near - 128.0, 127.0 - far])
    actual = session(model).run(None, {"X": X})[1:]
    np.testing.assert_array_equal(actual, reference.answers(model, X))


@pytest.mark.parametrize("name", [*SHAPES, *BRANCHES])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_file_is_standard_and_exact_in_every_runtime(name):
    model, trial = case(name)
    file = to_onnx(model)
    onnx.checker.check_model(file, full_check=True)
    assert {node.domain for node in all_nodes(file.graph)} == {""}
    runtimes = [session(model), session(model, optimised=False), ReferenceEvaluator(file)]
    for runtime in runtimes[: 1 if name == HUGE else None]:
        for rows in (0, 1, len(trial.X)):
            label, *found = runtime.run(None, {"X": trial.X[:rows]})
            assert label.shape == (rows,)
            np.testing.assert_array_equal(found, np.array(trial.expected)[:, :rows], strict=True)
        nan_row = np.full((1, model.features), np.nan, np.float32)
        assert np.ravel(runtime.run(None, {"X": nan_row})[1:]).tolist() == [-1, 2**31 - 1]


IN_OLD_RUNTIME = """
import sys, numpy as np, onnxruntime as ort
assert ort.__version__.startswith("1.15.")
levels = ort.GraphOptimizationLevel
for stem in sys.argv[1:]:
    X, found = np.load(stem + ".npy"), []
    for level in levels.ORT_ENABLE_ALL, levels.ORT_DISABLE_ALL:
        options = ort.SessionOptions()
        options.graph_optimization_level, options.intra_op_num_threads = level, 1
        session = ort.InferenceSession(stem + ".onnx", options)
        assert [output.shape for output in session.run(None, {"X": X[:0]})] == [(0,)] * 3, stem
        assert np.ravel(session.run(None, {"X": X[:1] * np.nan})[1:]).tolist() == [-1, 2**31 - 1]
        parts = [session.run(None, {"X": rows})[1:] for rows in (X[:1], X[1:])]
        found.append(np.concatenate(parts, axis=1))
    np.save(stem + "_found.npy", found)
"""


def in_python(python, *arguments, cwd):
    assert python.exists(), "run `make .venv-onnx115/installed`"
    done = subprocess.run([python, "-I", *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_onnxruntime_1_15_is_exact_with_and_without_optimisations(tmp_path):
    cases = {f"m{number}": name for number, name in enumerate([*SHAPES, *BRANCHES])}
    expected = {}
    for stem, name in cases.items():
        model, trial = case(name)
        export(model, "onnx", tmp_path, stem)
        np.save(tmp_path / f"{stem}.npy", trial.X)
        expected[stem] = trial.expected
    in_python(OLD_PYTHON, "-c", IN_OLD_RUNTIME, *cases, cwd=tmp_path)
    for stem, name in cases.items():
        found = np.load(tmp_path / f"{stem}_found.npy")
        np.testing.assert_array_equal(found, [expected[stem]] * 2, err_msg=name)


def test_the_manual_example_needs_only_numpy_and_onnxruntime(tmp_path):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/onnx.md").read_text(), re.S)[1]
    assert len(example.strip().splitlines()) <= 10
    model = random_model("chip", features=2, feature_names=("pitch, deg", "roll"))
    X = random_rows(model, 30)
    lines = [f"{roll},note,{pitch}" for pitch, roll in X.tolist()]
    (tmp_path / "test.csv").write_text("\n".join(['roll,label,"pitch, deg"', *lines]))
    export(model, "onnx", tmp_path / "out")
    assert in_python(OLD_PYTHON, "-c", example, cwd=tmp_path).split() == model.predict(X).tolist()


@settings(max_examples=40)
@given(st.sampled_from(RULES), st.integers(0, 2**32), st.data())
def test_any_model_is_exact(rule, seed, data):
    model = random_model(
        rule,
        seed,
        features=data.draw(st.integers(1, 80)),
        classes=data.draw(st.integers(2, 40)),
        vertices=data.draw(st.sampled_from([40, 150, 450])),
        projected_to=data.draw(st.none() | st.integers(1, 20)),
        extreme=data.draw(st.booleans()),
        unit=data.draw(st.integers(1, 4096)),
    )
    trial = Trial(model)
    np.testing.assert_array_equal(session(model).run(None, {"X": trial.X})[1:], trial.expected)


@pytest.mark.parametrize(
    ("labels", "wanted"),
    [
        (["b", "ü\0."], ["b", "ü\0.", ""]),
        ([-4, 10], [-4, 10, -5]),
        ([False, True], [0, 1, -1]),
        ([0.5, 2.0], [0.5, 2.0, -0.5]),
        (np.array([0, 255], np.uint8), [0, 255, -1]),
        (np.array([1, 2**64 - 1], np.uint64), ["1", str(2**64 - 1), ""]),
    ],
)
def test_label_is_the_users_own_and_none_of_them_for_a_nan(labels, wanted):
    model = random_model("nearest", features=1, vertices=2, labels=labels)
    model = replace(model, stage=InputStage([0.0], [1.0]))
    X = np.float32([*model.vertices, [np.nan]])
    found = session(model).run(["label"], {"X": X})[0].tolist()
    assert [(label, type(label)) for label in found] == [(one, type(one)) for one in wanted]


def test_metadata_names_the_features_classes_and_model():
    model = shaped_model("nearest, hostile text")
    metadata = session(model).get_modelmeta().custom_metadata_map
    assert tuple(json.loads(metadata["feature_names"])) == model.feature_names
    assert json.loads(metadata["classes"]) == model.classes.tolist()
    assert int(metadata["checksum"], 16) == model.checksum


def test_chip_tables_are_built_at_load_and_not_stored(tmp_path):
    model = shaped_model("chip, plain")
    session(model, optimized_model_filepath=str(tmp_path / "loaded.onnx"))
    graph = onnx.load(tmp_path / "loaded.onnx").graph
    constants = {constant.name for constant in graph.initializer}
    assert [node.op_type for node in graph.node if set(node.input) <= constants] == []
    assert to_onnx(model).ByteSize() < 16_000


PEAK_GROWTH = """
import sys, numpy as np, onnxruntime as ort
session = ort.InferenceSession("model.onnx")
X = np.ones((int(sys.argv[1]), session.get_inputs()[0].shape[1]), np.float32)
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
before = peak()
session.run(None, {"X": X}), session.run(None, {"X": X})
print(peak() - before)
"""


@pytest.mark.parametrize(
    ("rule", "sizes"),
    [
        ("nearest", {"vertices": 1500}),
        ("nearest", {"vertices": 5000}),
        ("nearest", {"features": 300, "projected_to": 8}),
        ("hyperplane", {"vertices": 100, "edges": 1000}),
        ("chip", {"vertices": 100, "edges": 1000}),
    ],
)
def test_a_large_batch_stays_within_the_stated_memory(rule, sizes, tmp_path):
    model, rows = random_model(rule, **sizes), 20_000
    export(model, "onnx", tmp_path)
    for python in (OLD_PYTHON, Path(sys.executable)):
        grown = int(in_python(python, "-c", PEAK_GROWTH, str(rows), cwd=tmp_path))
        assert grown <= 2**24 + rows * bytes_per_row(model)


def test_a_vote_too_large_for_memory_is_refused(tmp_path):
    model = random_model("chip", features=1, classes=4096, vertices=4096, edges=17_000)
    with pytest.raises(InputError, match="edges × classes"):
        export(model, "onnx", tmp_path)


def test_a_row_does_not_depend_on_where_blocks_are_cut():
    model = shaped_model("chip, 300 vertices")
    X, runtime = random_rows(model, 330), session(model)
    expected = np.array(reference.answers(model, X))
    for rows in (108, 109, 110, 218, 219, 330):
        np.testing.assert_array_equal(runtime.run(None, {"X": X[:rows]})[1:], expected[:, :rows])


def test_verify_leaves_the_telemetry_of_onnxruntime_off(tmp_path):
    """With it on, onnxruntime stores a device identifier under the home directory."""
    random_model("nearest").save(tmp_path / "model.edgegg")
    (home := tmp_path / "home").mkdir()
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    process = spawn("verify", tmp_path / "model.edgegg", "--to", "onnx", env=environment)
    assert "passed" in process.communicate()[0]
    assert list(home.rglob("Microsoft")) == []
