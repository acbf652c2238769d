import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
from models import random_model, random_rows

import edgegg
from edgegg.errors import InputError
from edgegg.model import RULES

FORMAT_1 = Path(__file__).parent / "format-1"


@pytest.mark.parametrize("labels", [["é\n", '"'], [-3, 2**40], [False, True], [0.5, 1.0]])
def test_a_model_comes_back_whole(tmp_path, labels):
    model = random_model("chip", labels=labels, projected_to=3, unit=77, record={"rows": 9})
    model.save(tmp_path / "a")
    loaded = edgegg.load(tmp_path / "a")
    loaded.save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert loaded.classes.dtype == model.classes.dtype
    assert (loaded.classes.tolist(), loaded.unit, loaded.record) == (labels, 77, {"rows": 9})
    assert np.array_equal(loaded.answers(random_rows(model)), model.answers(random_rows(model)))


@pytest.mark.parametrize("rule", RULES)
def test_models_of_format_1_open_and_answer_alike(rule):
    """These files are never made again: every later release has to pass this test."""
    model = edgegg.load(FORMAT_1 / f"{rule}.edgegg")
    kept = json.loads((FORMAT_1 / f"{rule}.json").read_text())
    assert model.predict(kept["rows"]).tolist() == kept["labels"]
    assert model.answers(kept["rows"]).score.tolist() == kept["scores"]
    assert (model.checksum, model.record) == (kept["checksum"], kept["record"])
    assert list(model.feature_names) == kept["feature_names"]


def resealed(content):
    return content[:-32] + hashlib.sha256(content[:-32]).digest()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: b"", "not an edgegg model"),
        (lambda content: content[:-1], "truncated"),
        (lambda content: content[:6] + b"\2\0" + content[8:], "version 2.*upgrade"),
        (lambda content: resealed(content.replace(b"nearest", b"closest")), "rule must be"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, damage, message):
    (tmp_path / "m").write_bytes(damage((FORMAT_1 / "nearest.edgegg").read_bytes()))
    with pytest.raises(InputError, match=message):
        edgegg.load(tmp_path / "m")
