"""Fixing a layout's scales and projection as the model's integer stages."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edgegg.model import InputStage, Projection, reference
from edgegg.train.descent import Cloud, Layout
from edgegg.train.start import Start


@dataclass(frozen=True, eq=False)
class Frozen:
    """The integer stages, with the layout and its rows in the codes that come out of them."""

    stage: InputStage
    projection: Projection | None
    layout: Layout
    cloud: Cloud


def input_stage(
    start: Start, offset: NDArray[np.float64], scale: NDArray[np.float64]
) -> InputStage:
    whole = start.examples.whole
    if start.shared_stage:
        offset, scale, whole = offset[:1], scale[:1], np.array([whole.all()])
    offset = np.where(whole, np.clip(offset, -(2**15), 2**15), offset)
    return InputStage.rounded(np.clip(offset, -3.4e38, 3.4e38), scale, whole)


def freeze(start: Start, layout: Layout, cloud: Cloud) -> Frozen:
    """The widest dimension fills the int8 range; the others take the room that they earned."""
    points = layout.place(cloud.X[cloud.order[:8192]]).astype(np.float64)
    low = np.minimum(points.min(axis=0), layout.vertices.min(axis=0))
    high = np.maximum(points.max(axis=0), layout.vertices.max(axis=0))
    middle, scales = (low + high) / 2, layout.scales.astype(np.float64)
    step = max(float(((high - low) * scales).max()), 1e-3) / 254
    if len(layout.matrix):
        width = start.high - start.low
        full = np.divide(254, width, out=np.zeros_like(width), where=width > 0)
        stage = input_stage(start, (start.low + start.high) / 2, full)
    elif start.shared_stage:
        raw_low, raw_high = (
            start.centre + end / np.maximum(start.scale, 1e-300) for end in (low, high)
        )
        width = np.maximum(raw_high.max(keepdims=True) - raw_low.min(), 1e-300)
        stage = input_stage(start, raw_low.min() + width / 2, 254 / width)
        step = max(float(scales[0] * start.scale[0] / stage.scale[0]), 1e-6)
    else:
        shift = np.divide(middle, start.scale, out=np.zeros_like(middle), where=start.scale > 0)
        stage = input_stage(start, start.centre + shift, start.scale * scales / step)

    # A row of the cloud is `origin + codes * per_code`.
    per_code, origin = start.scale / stage.scale, (stage.offset - start.centre) * start.scale
    projection = None
    noise: NDArray[np.floating]
    if len(layout.matrix):
        matrix = layout.matrix * per_code * scales[:, None]
        step = max(step, float(np.abs(matrix).max()) / 127)
        matrix, bias = matrix / step, (layout.matrix @ origin - middle) * scales / step
        room = min(127 / max(np.abs(matrix).max(), 1e-9), 2**28 / (np.abs(bias).max() + 1))
        bits = min(int(np.log2(room) + 1e-9), 20)
        projection = Projection(np.rint(matrix * 2**bits), np.rint((bias + 0.5) * 2**bits), bits)
        vertices = (layout.vertices - middle) * scales / step
        noise = layout.place(cloud.noise) * (scales / step)
    else:
        to_code = np.divide(1, per_code, out=np.zeros_like(per_code), where=per_code > 0)
        vertices, noise = (layout.vertices - origin) * to_code, cloud.noise * to_code

    codes = reference.project(projection, reference.quantize(stage, start.examples.X))
    layout = replace(
        layout,
        vertices=np.clip(vertices, -128, 127).astype(np.float32),
        scales=np.full(len(scales), step / _typical(scales), np.float32),
        matrix=np.empty((0, len(scales)), np.float32),
        gain=layout.gain * _typical(scales) ** 2,
    )
    cloud = replace(cloud, X=codes.astype(np.float32), noise=noise.astype(np.float32))
    return Frozen(stage, projection, layout, cloud)


def _typical(scales: NDArray[np.float64]) -> float:
    return float(np.sqrt(np.mean(scales**2)))
