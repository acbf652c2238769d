from dataclasses import replace

import pytest
from models import random_model

from edgegg.errors import InputError
from edgegg.hdl import Capacity, Core, Design
from edgegg.hdl.layout import image
from edgegg.model import RULES
from tests.hdl.driving import codes_for, expected, put, result, run


def roomy(rule, lanes=4):
    model = random_model(rule, features=9, projected_to=6)
    capacity = Capacity.around(model, features=11, dimensions=7, vertices=21, edges=33, classes=6)
    return Design(model, lanes=lanes, capacity=capacity)


async def check(context, core, model):
    codes = codes_for(model, 3)
    for row, answer in zip(codes, expected(model, codes), strict=True):
        await put(context, core.i, row)
        assert await result(context, core) == answer
    assert context.get(core.checksum) == model.checksum


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("lanes", [3, 21])
def test_one_core_takes_models_of_every_shape_that_fits(rule, lanes):
    design = roomy(rule, lanes)
    core = Core(design)
    full = {"features": 11, "projected_to": 7, "vertices": 21, "edges": 33, "classes": 6}
    others = [
        random_model(rule, 1, **full, extreme=True),
        random_model(rule, 2, features=1, classes=2, vertices=2, unit=9),
        random_model(rule, 3, features=7),
    ]

    async def bench(context, reset):
        await check(context, core, design.model)
        for model in others:
            await put(context, core.load, image(replace(design, model=model)))
            await check(context, core, model)
        context.set(reset, 1)
        await context.tick()
        context.set(reset, 0)
        await check(context, core, others[-1])

    run(core, bench)


def test_a_row_that_has_begun_is_answered_by_the_old_model():
    design, new = roomy("chip"), random_model("chip", 1, features=9, projected_to=2)
    core, codes = Core(design), codes_for(design.model, 2)

    async def receive(context, _):
        await context.tick().repeat(500)
        assert context.get(core.loading) and context.get(core.checksum) == design.model.checksum
        assert await result(context, core) == expected(design.model, codes)[0]
        assert await result(context, core) == expected(new, codes)[1]

    async def load(context, _):
        await context.tick().repeat(3)
        await put(context, core.load, image(replace(design, model=new)))

    run(core, receive, load, lambda context, _: put(context, core.i, codes.ravel()))


def test_half_a_model_answers_nothing_even_after_a_reset():
    design, new = roomy("nearest"), random_model("nearest", 1)
    core, words = Core(design), image(replace(design, model=new))

    async def bench(context, reset):
        await put(context, core.load, words[:20])
        context.set(reset, 1)
        await context.tick()
        context.set(reset, 0)
        await put(context, core.load, words[20:])
        await context.tick().repeat(5)
        assert context.get(core.loading) and not context.get(core.i.ready)
        await put(context, core.load, words)
        await check(context, core, new)

    run(core, bench)


def test_the_image_of_another_core_is_dropped():
    design = roomy("nearest")
    core = Core(design)

    async def bench(context, _):
        await put(
            context, core.load, image(replace(design, model=random_model("nearest"), lanes=2))
        )
        await check(context, core, design.model)

    run(core, bench)


@pytest.mark.parametrize(
    ("rule", "shape", "cause"),
    [
        ("nearest", {}, "runs the rule chip, not nearest"),
        ("chip", {"features": 6}, "features = 6, but the core's capacity is 5"),
        ("chip", {"vertices": 17}, "vertices = 17"),
        ("chip", {"edges": 33}, "edges = 33"),
        ("chip", {"classes": 5}, "classes = 5"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(rule, shape, cause):
    with pytest.raises(InputError, match=cause):
        Design(random_model(rule, **shape), capacity=Capacity.around(random_model("chip")))


def test_retraining_may_add_or_drop_a_projection():
    def pair(features):
        return [random_model("nearest", features=features, projected_to=n) for n in (None, 4)]

    plain, projected = pair(32)
    assert Design(projected, capacity=Capacity.around(plain)).projects
    assert Design(plain, capacity=Capacity.around(projected)).projects
    plain, projected = pair(33)
    assert Design(projected, capacity=Capacity.around(plain, dimensions=33)).projects
    with pytest.raises(InputError, match="has a projection"):
        Design(projected, capacity=Capacity.around(plain))
