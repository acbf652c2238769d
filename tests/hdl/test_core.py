import random
from math import ceil

import numpy as np
import pytest
from amaranth import Module
from amaranth.lib import wiring
from hypothesis import given, settings
from hypothesis import strategies as st
from models import random_model
from shapes import shaped_model

from edgegg.errors import InputError
from edgegg.hdl import Capacity, Core, Counts, Design, Distance, Nearest, Projection
from edgegg.hdl.simulate import simulate
from edgegg.model import RULES, InputStage, Model, default_feature_names, reference
from tests.hdl.driving import codes_for, expected, get, put, result, run


def answers(design, rows, **options):
    return [[class_index, score] for class_index, score, _ in simulate(design, rows, **options)]


@pytest.mark.parametrize("rule", RULES)
@settings(max_examples=25)
@given(
    seed=st.integers(0, 999),
    features=st.integers(1, 19),
    projected_to=st.none() | st.integers(1, 7),
    classes=st.integers(2, 5),
    more_vertices=st.integers(0, 9),
    edges=st.integers(1, 30),
    extreme=st.booleans(),
    lanes=st.integers(1, 17),
    dsps=st.none() | st.integers(0, 6),
    reloadable=st.booleans(),
)
def test_random_models_under_back_pressure(
    rule, seed, more_vertices, lanes, dsps, reloadable, **shape
):
    model = random_model(rule, seed, vertices=shape["classes"] + more_vertices, **shape)
    capacity = Capacity.around(model) if reloadable else None
    design, codes = Design(model, lanes=lanes, dsps=dsps, capacity=capacity), codes_for(model, 5)
    rng = random.Random(seed)
    assert answers(design, codes, stall=lambda: rng.random() < 0.4) == expected(model, codes)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("lanes", [1, 2, 7, 10])
def test_ties_go_to_the_lower_number(rule, lanes):
    model = shaped_model(f"{rule}, lattice")
    codes = np.mgrid[-2:3, -2:3].reshape(2, -1).T.astype(np.int8)
    assert answers(Design(model, lanes=lanes), codes) == expected(model, codes)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("features", "lanes"), [(5, 1), (13, 4), (16, 16), (256, 256)])
def test_cycles_follow_the_formula(rule, features, lanes):
    model = random_model(rule, features=features, vertices=40, edges=70)
    per_edge, depth = {"nearest": (0, 28), "hyperplane": (1, 36), "chip": (2, 80)}[rule]
    work = features + 40 * ceil(features / lanes) + per_edge * len(model.edges)
    design = Design(model, lanes=lanes, dsps=0 if lanes < 256 else None)
    ((*_, cycles),) = simulate(design, codes_for(model, 1))
    assert work < cycles <= work + depth == design.cycles


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("dsps", [0, None])
def test_the_stages_in_front_add_their_own_terms(rule, dsps):
    model = random_model(rule, features=32, projected_to=6, vertices=30, whole=True)
    design = Design(model, lanes=32, input="int16", capacity=Capacity.around(model), dsps=dsps)
    ((*_, cycles),) = simulate(design, codes_for(model, 1))
    assert design.work < cycles <= design.cycles


def test_spare_lanes_take_vertices_abreast():
    model = random_model("nearest", features=5, vertices=300)
    design = Design(model, lanes=16)
    ((*_, cycles),) = simulate(design, codes_for(model, 1))
    assert design.distance_lanes.total == 15
    assert cycles <= 5 + 100 + 28 == design.cycles


def test_the_next_row_is_loaded_and_projected_meanwhile():
    model = random_model("nearest", features=16, projected_to=16, vertices=200)
    cycles = [cycle for *_, cycle in simulate(Design(model, lanes=16), codes_for(model, 3))]
    assert cycles[2] - cycles[1] <= 200 + 28 < cycles[0] - 40


@pytest.mark.parametrize("rule", RULES)
def test_a_reset_at_any_cycle_leaves_no_trace(rule):
    model = random_model(rule, features=4, projected_to=3, vertices=4, edges=4, whole=True)
    design = Design(model, lanes=2, input="int16")
    core, counts = Core(design), [7, -300, 0, 12]
    answer = np.ravel(reference.answers(model, np.float32([counts]))).tolist()

    async def bench(context, reset):
        for cycles in range(1, design.cycles):
            context.set(core.i.valid, 1)
            context.set(core.i.payload, 99 * cycles)
            await context.tick().repeat(cycles)
            context.set(reset, 1)
            await context.tick()
            context.set(reset, 0)
            assert not context.get(core.busy | core.o.valid)
            await put(context, core.i, counts)
            assert await result(context, core) == answer

    run(core, bench)


def test_counts_become_the_codes_of_the_float_stage():
    scales = [255, 2.0**20, 1, 0.5, 3 / 8, 129 / 256, 2.0**-8, 127 * 2.0**-16, 2.0**-40]
    offsets = [0.5, -3, 0.5, 1, -32768, 32768, -0.5, 7, 0]
    model = Model(
        rule="nearest",
        classes=[0, 1],
        feature_names=default_feature_names(9),
        stage=InputStage(offsets, scales),
        vertices=np.zeros((1, 9)),
        vertex_classes=[0],
    )
    near = np.arange(-131, 131, 0.5)[:, None] / scales + offsets
    X = np.clip(np.rint(np.r_[near, np.full((2, 9), [[-1e9], [1e9]])]), -32768, 32767)
    counts, found = Counts(Design(model, input="int16")), []

    async def receive(context, _):
        await context.tick().repeat(100)  # long enough to fill the queue
        for _ in range(X.size):
            found.append(await get(context, counts.o))

    run(counts, receive, lambda context, _: put(context, counts.i, X.ravel()))
    assert found == model.quantize(X).ravel().tolist()


def test_components_join_in_a_design_of_ones_own():
    model = random_model("nearest", features=9, projected_to=4)
    design, codes, m = Design(model, lanes=3), codes_for(model, 4), Module()
    m.submodules += (parts := [Projection(design), Distance(design), Nearest(design)])
    wiring.connect(m, parts[0].o, parts[1].i)
    wiring.connect(m, parts[1].o, parts[2].i)

    async def receive(context, _):
        assert [await result(context, parts[2]) for _ in codes] == expected(model, codes)

    run(m, receive, lambda context, _: put(context, parts[0].i, codes.ravel()))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lanes": 0}, "lanes must lie"),
        ({"lanes": 257}, "lanes must lie"),
        ({"input": "float"}, "int8 or int16"),
        ({"input": "int16"}, "whole numbers .* but 'x0' had others"),
    ],
)
def test_bad_choices_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        Design(random_model("nearest"), **options)
