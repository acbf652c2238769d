"""`Model.predict` runs the kernel in this process."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from models import random_model, random_rows
from shapes import SHAPES, shaped_model, shaped_trial

from edgegg.export.kernel import native
from edgegg.model import RULES, reference


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_is_exact(shape):
    trial = shaped_trial(shape)
    np.testing.assert_array_equal(native.answers(shaped_model(shape), trial.X), trial.expected)


@settings(max_examples=150)
@given(st.sampled_from(RULES), st.integers(0, 2**32), st.integers(0, 140), st.data())
def test_any_model_and_batch_length_is_exact(rule, seed, rows, data):
    model = random_model(
        rule,
        seed,
        features=data.draw(st.integers(1, 50)),
        vertices=data.draw(st.integers(3, 40)),
        edges=data.draw(st.integers(1, 200)),
        projected_to=data.draw(st.none() | st.integers(1, 20)),
        shared_stage=data.draw(st.booleans()),
        extreme=data.draw(st.booleans()),
        unit=data.draw(st.integers(1, 4096)),
    )
    X = random_rows(model, rows, seed)
    expected = reference.answers(model, X)
    np.testing.assert_array_equal(model.answers(X), expected)
    np.testing.assert_array_equal(model.predict(X), model.classes[expected.class_index])


def test_rows_may_lie_in_memory_in_any_way():
    model = shaped_model("hyperplane, plain")
    X = random_rows(model, 100)
    unaligned = np.frombuffer(b" " + X.tobytes(), np.float32, offset=1).reshape(X.shape)
    for rows in (np.asfortranarray(X), np.repeat(X, 2, axis=0)[::2], X.astype(">f8"), unaligned):
        np.testing.assert_array_equal(model.answers(rows), reference.answers(model, X))
    assert X.flags.writeable


def test_long_jobs_are_shared_out_and_threads_may_call_at_once(monkeypatch):
    monkeypatch.setattr(native, "_STEPS_OF_A_SHARE", 1)
    model = pickle.loads(pickle.dumps(shaped_model("chip, plain")))
    X = random_rows(model, 1001)
    with ThreadPoolExecutor(4) as threads:
        for found in threads.map(model.answers, [X] * 8):
            np.testing.assert_array_equal(found, reference.answers(model, X))


CHILD = """
import sys, edgegg, numpy as np
model = edgegg.load(sys.argv[1])
assert "numba" not in sys.modules
X = np.load(sys.argv[2])
print(*model.answers(X).score)
from edgegg.export.kernel.native import _answer
print(len(_answer.stats.cache_misses))
"""


def in_child(tmp_path, **environment):
    """Whether a new process had to compile, once its scores are found right."""
    model = shaped_model("chip, projected")
    X = random_rows(model)
    model.save(tmp_path / "model.edgegg")
    np.save(tmp_path / "X.npy", X)
    command = [sys.executable, "-c", CHILD, tmp_path / "model.edgegg", tmp_path / "X.npy"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)} | environment
    *scores, compiled = map(int, subprocess.check_output(command, env=environment).split())
    assert scores == reference.answers(model, X).score.tolist()
    return bool(compiled)


def test_a_second_process_compiles_nothing(tmp_path):
    assert [in_child(tmp_path), in_child(tmp_path)] == [True, False]


def test_a_processor_with_only_sse2_gets_its_own_code(tmp_path):
    assert in_child(tmp_path, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")
