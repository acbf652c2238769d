"""Seeded random models and rows, shared by the tests of every target."""

import numpy as np

from edgegg.model import InputStage, Model, Projection, default_feature_names


def random_model(
    rule,
    seed=0,
    *,
    features=5,
    classes=3,
    vertices=12,
    edges=20,
    projected_to=None,
    whole=False,
    shared_stage=False,
    extreme=False,
    labels=None,
    **fields,
):
    """A valid model. `whole` suits int16 counts; `extreme` puts the vertices in the corners."""
    rng = np.random.default_rng(seed)
    labels = np.array([f"c{c:04}" for c in range(classes)] if labels is None else labels)
    pairs = 1 if shared_stage else features
    scale = np.exp2(rng.uniform(-9, 5, pairs))
    stage = InputStage.rounded(np.clip(rng.normal(0, 50, pairs) / scale, -3e4, 3e4), scale, whole)

    def int8(*shape):
        return rng.choice([-128, 127], shape) if extreme else rng.integers(-128, 128, shape)

    projection = None
    if projected_to:
        shift = 6 + features.bit_length() // 2
        bias = rng.integers(-30 << shift, 30 << shift, projected_to)
        projection = Projection(int8(projected_to, features), bias, shift)
    owners = np.sort(np.r_[: len(labels), rng.integers(0, len(labels), vertices - len(labels))])
    crossing = np.argwhere(owners[:, None] < owners)
    chosen = np.sort(rng.permutation(len(crossing))[: 0 if rule == "nearest" else edges])
    fields.setdefault("feature_names", default_feature_names(features))
    return Model(
        rule=rule,
        classes=labels,
        stage=stage,
        projection=projection,
        vertices=int8(vertices, projected_to or features),
        vertex_classes=owners,
        edges=crossing[chosen],
        **fields,
    )


def random_rows(model, rows=50, seed=0):
    """Raw float32 rows that cover the model's range and a little more."""
    codes = np.random.default_rng(seed).uniform(-140, 140, (rows, model.features))
    return (codes / model.stage.scale + model.stage.offset).astype(np.float32)
