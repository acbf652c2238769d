"""Models with no budget: every support vertex and every support edge, where the rows put them."""

import numpy as np

from edgegg.graph import class_degrees, support_edges
from edgegg.graph.noise import passes_noise_filter
from edgegg.model import InputStage, Model, reference
from edgegg.train.descent import NO_EDGES
from edgegg.train.examples import Examples
from edgegg.train.freezing import input_stage
from edgegg.train.sizes import Recipe
from edgegg.train.start import Start
from edgegg.train.support import merge, support_vertices


def min_max_stage(examples: Examples) -> InputStage:
    """The published scaling to [0, 1], in 255 steps."""
    low, high = examples.X.min(axis=0).astype(np.float64), examples.X.max(axis=0).astype(np.float64)
    scale = 255 / np.where(high > low, high - low, 1)
    return InputStage.rounded((low + high) / 2 + 0.5 / scale, scale, examples.whole)


def learned_stage(start: Start) -> InputStage:
    """Ranges that ignore wild readings, and scales that follow the features' relevance."""
    widest = max(((start.high - start.low) * start.scale).max(), 1e-3)
    return input_stage(start, (start.low + start.high) / 2, start.scale * 254 / widest)


def unlimited_model(examples: Examples, stage: InputStage, recipe: Recipe, device: str) -> Model:
    codes, y = merge(reference.quantize(stage, examples.X), examples.y, examples.weights)
    if recipe.noise_filter:
        passes = passes_noise_filter(class_degrees(codes, y, device=device), y)
        codes, y = codes[passes], y[passes]
    kept, edges = support_vertices((codes, y), False, device), NO_EDGES
    if recipe.rule != "nearest":
        edges = np.searchsorted(kept, support_edges(codes, y, device=device)).astype(np.int32)
    return examples.model(recipe.rule, stage, None, codes[kept], y[kept], edges)
