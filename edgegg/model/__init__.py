"""The integer model: all that training produces, and all that a target knows."""

from edgegg.model.file import load
from edgegg.model.model import (
    RULES,
    Model,
    Rule,
    default_feature_names,
    model_nbytes,
    narrowest_uint,
)
from edgegg.model.stages import InputStage, Projection

__all__ = [
    "RULES",
    "InputStage",
    "Model",
    "Projection",
    "Rule",
    "default_feature_names",
    "load",
    "model_nbytes",
    "narrowest_uint",
]
