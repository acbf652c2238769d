"""The model's checks, its input stage, and its reference against plain formulas."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from models import random_model, random_rows

from edgegg.arrays import encode_labels
from edgegg.errors import InputError
from edgegg.model import InputStage, Model, Projection, reference


def line_model(rule, vertices, classes, edges=(), **fields):
    return Model(
        rule=rule,
        classes=["a", "b"],
        feature_names=["x"],
        stage=InputStage([0], [1]),
        vertices=np.array(vertices)[:, None],
        vertex_classes=classes,
        edges=np.array(edges, int).reshape(-1, 2),
        **fields,
    )


def answer(model, x):
    return tuple(int(part[0]) for part in reference.answers(model, np.float32([[x]])))


def test_the_input_stage_clips_and_rounds_half_to_even():
    model = line_model("nearest", [0, 10], [0, 1])
    X = np.c_[[0.5, 1.5, 2.5, -0.5, -1.5, 127.5, -129, np.inf, -1e300]]
    assert model.quantize(X).ravel().tolist() == [0, 2, 2, 0, -2, 127, -128, 127, -128]


@given(st.floats(-32768, 32768), st.floats(-30, 12))
def test_a_whole_stage_gives_the_same_codes_from_integers(offset, exponent):
    stage = InputStage.rounded([offset], [2**exponent], True)
    halves, mantissa, shift = (int(part[0]) for part in stage.counts)
    counts = np.arange(-32768, 32768)
    exact = np.rint((2 * counts - halves) * mantissa / 2**shift).clip(-128, 127)
    assert np.array_equal(reference.quantize(stage, counts.astype(np.float32)), exact)


@pytest.mark.parametrize(("offset", "scale"), [(0.25, 1), (40_000, 1), (20_000.5, 255 / 2**17)])
def test_other_stages_have_no_integer_form(offset, scale):
    assert InputStage([offset], [scale]).counts is None


def test_the_projection_rounds_down_and_clips():
    projection = Projection([[3], [127]], [-4, 0], 2)
    assert reference.project(projection, np.int8([[1], [-9]])).tolist() == [[-1, 31], [-8, -128]]


def test_ties_go_to_the_lower_number():
    assert answer(line_model("nearest", [10, 0], [0, 1]), 5) == (0, 25)
    assert answer(line_model("hyperplane", [10, 0], [0, 1], [(0, 1)]), 5) == (0, 0)
    pair = {"vertices": [-9, 1, -1, 9], "classes": [0, 0, 1, 1], "edges": [(0, 2), (1, 3)]}
    assert answer(line_model("hyperplane", **pair), 0) == (1, 100)
    assert answer(line_model("chip", **pair), 0) == (0, 2**15)


def test_a_hyperplane_at_no_distance_takes_all_the_weight():
    model = line_model("chip", [-1, 2, 1, -1], [0, 0, 1, 1], [(0, 2), (1, 3)])
    assert answer(model, 0) == (0, 0)


def test_a_nan_raises_in_python_and_has_no_class_on_a_target():
    model = line_model("nearest", [0, 10], [0, 1])
    assert answer(model, np.nan) == (-1, 2**31 - 1)
    with pytest.raises(InputError, match="row 1, column 0 is NaN"):
        model.predict([[1], [np.nan]])


@pytest.mark.parametrize("unit", [1, 60, 255, 1000])
@pytest.mark.parametrize("features", [2, 16, 300])
def test_chip_votes_follow_the_formula(unit, features):
    model = random_model("chip", features=features, vertices=30, edges=150, unit=unit)
    codes = model.quantize(random_rows(model, 300))
    a, b = model.vertices[model.edges.T].astype(float)
    offsets = codes[:, None] - (a + b) / 2
    delta = np.linalg.norm(offsets, axis=2) / unit
    exponent = delta.max(axis=1, keepdims=True) ** 2 / delta
    weights = np.exp(exponent - exponent.max(axis=1, keepdims=True))
    votes = np.where(
        (offsets * (b - a)).sum(axis=2) > 0, *model.vertex_classes[model.edges.T[::-1]]
    )
    formula = np.stack([(weights * (votes == c)).sum(axis=1) for c in range(3)], axis=1)
    fixed = reference.chip_votes(model, reference.distances(model, codes))
    assert (fixed.argmax(axis=1) == formula.argmax(axis=1)).mean() >= 0.99
    if unit > 1:  # at 1 the gain saturates
        shares = [totals / totals.sum(axis=1, keepdims=True) for totals in (fixed, formula)]
        np.testing.assert_allclose(*shares, atol=0.03)


@given(st.integers(1, 2**31 - 2))
def test_the_inverse_root_is_close_and_never_rises(gap):
    roots, octaves = reference.inverse_root(np.array([gap, gap + 1]))
    here, after = (
        Fraction(int(r), 2 ** (15 + int(o))) for r, o in zip(roots, octaves, strict=True)
    )
    assert after <= here
    assert float(here) == pytest.approx(gap**-0.5, rel=5e-4)


def test_nbytes_counts_every_table():
    model = random_model("chip", features=5, classes=3, vertices=12, edges=20, projected_to=4)
    assert model.nbytes == 5 * 6 + 4 * (5 + 4) + 12 * 4 + 3 + 20 * (2 + 4) + 2 * (49 + 16)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rule": "vote"}, "rule must be"),
        ({"rule": "nearest"}, "none"),
        ({"vertices": [[0], [128]]}, "int8"),
        ({"vertices": [[0, 0], [1, 1]]}, "dimensions"),
        ({"vertex_classes": [1, 0]}, "rising"),
        ({"vertex_classes": [0, 2]}, "class indices"),
        ({"vertex_classes": [0, 0]}, "different classes"),
        ({"edges": [[1, 0]]}, "lower first"),
        ({"edges": [[0, 2]]}, "vertex numbers"),
        ({"classes": ["a", "a"]}, "all different"),
        ({"unit": 0}, "unit"),
        ({"stage": InputStage([0, 0], [1, 1])}, "can't serve"),
    ],
)
def test_a_model_checks_itself(change, message):
    with pytest.raises(InputError, match=message):
        replace(line_model("chip", [0, 10], [0, 1], [(0, 1)]), **change)


@pytest.mark.parametrize("scale", [0, -1, 257, np.nan])
def test_bad_scales(scale):
    with pytest.raises(InputError, match="scale"):
        InputStage([0], [scale])


def test_a_frames_columns_go_by_name():
    model = random_model("nearest", features=2, feature_names=("p", "q"))
    X = random_rows(model)
    frame = pd.DataFrame({"label": "text", "q": X[:, 1], "p": X[:, 0]})
    assert np.array_equal(model.quantize(frame), model.quantize(X))
    with pytest.raises(InputError, match="lacks the columns 'q'"):
        model.quantize(frame[["p"]])


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["10", "2", "-1", "+1", "0.5"], ["-1", "0.5", "+1", "2", "10"]),
        (["10", "2", "01"], ["01", "10", "2"]),
        (pd.Series(["b", "a"]), ["a", "b"]),
        (np.array([10, 2], object), [2, 10]),
        ([True, False], [False, True]),
    ],
)
def test_class_order(labels, classes):
    found, index = encode_labels(labels, len(labels))
    assert found.tolist() == classes
    assert found[index].tolist() == list(labels)


@pytest.mark.parametrize("labels", [["a", None], [1.0, np.nan], ["a", np.nan], ["a", 1]])
def test_missing_or_mixed_labels(labels):
    with pytest.raises(InputError, match=r"row 1|mix"):
        encode_labels(labels, 2)
