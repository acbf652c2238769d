"""The made rows really are the edge cases that they are named for."""

from dataclasses import replace

import numpy as np
import pytest
from models import random_model

from edgegg.model import InputStage, reference
from edgegg.model.stages import MAX_SCALE, MIN_SCALE
from edgegg.verify import made_rows

MODEL = random_model("hyperplane", features=6, vertices=30, edges=60, whole=True)
ROWS = made_rows(MODEL)


def distances(model, rows):
    return reference.distances(model, model.quantize(rows))


def test_vertices_and_midpoints_are_met():
    assert set(distances(MODEL, ROWS["vertex"]).argmin(axis=1)) == set(range(30))
    assert not distances(MODEL, ROWS["vertex"]).min(axis=1).any()
    gaps = reference.hyperplanes(MODEL, distances(MODEL, ROWS["midpoint"]))[1]
    assert gaps.min(axis=0).max() <= MODEL.dimensions  # half a step off in each, at most


def test_vertices_are_met_through_a_projection():
    model = random_model("nearest", features=60, projected_to=4, vertices=30)
    assert not distances(model, made_rows(model)["vertex"]).min(axis=1).any()


@pytest.mark.parametrize("projected_to", [None, 3])
def test_ties_decide_between_classes(projected_to):
    model = random_model("nearest", features=6, vertices=30, projected_to=projected_to)
    D = distances(model, made_rows(model)["tie"])
    first, last = D.argmin(axis=1), 29 - D[:, ::-1].argmin(axis=1)
    assert (model.vertex_classes[first] != model.vertex_classes[last]).sum() >= 5


def test_ties_fall_between_edges_and_between_their_ends():
    D = distances(MODEL, ROWS["tie"])
    gaps = reference.hyperplanes(MODEL, D)[1]
    assert ((gaps == gaps.min(axis=1, keepdims=True)).sum(axis=1) > 1).any()
    ends = np.take_along_axis(D, MODEL.edges[gaps.argmin(axis=1)], axis=1)
    assert (ends[:, 0] == ends[:, 1]).any()


def test_every_feature_meets_exact_halves_both_ends_and_a_nan():
    scaled = (ROWS["rounding half"] - MODEL.stage.offset) * MODEL.stage.scale
    assert (scaled % 2 == 0.5).any(axis=0).all() and (scaled % 2 == 1.5).any(axis=0).all()
    for value in (np.inf, -np.inf, np.finfo(np.float32).max, -(2**15), 2**15 - 1):
        assert (ROWS["extreme"] == value).any(axis=0).all()
    assert distances(MODEL, ROWS["extreme"]).max() == MODEL.max_distance
    assert np.isnan(ROWS["NaN"]).any(axis=1).all() and np.isnan(ROWS["NaN"]).any(axis=0).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("offset", "scale"), [(3e38, MIN_SCALE), (-1e-40, MAX_SCALE)])
def test_the_most_extreme_stages_give_rows_with_no_warning(offset, scale):
    model = replace(MODEL, stage=InputStage(np.float32([offset]), np.float32([scale])))
    rows = made_rows(model)
    assert [kind for kind in rows if np.isnan(rows[kind]).any()] == ["NaN"]


def test_the_rows_are_the_same_each_time():
    again = made_rows(MODEL)
    assert all(again[kind].tobytes() == rows.tobytes() for kind, rows in ROWS.items())
