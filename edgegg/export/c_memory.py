"""The RAM that the C runtime needs. It is all stack."""

from edgegg.model import Model

NARROW_DIMENSIONS = 40  # up to here the runtime may copy a row, and unrolls its loops
LEAST_SCRATCH = 16
_FRAME_BYTES = {"nearest": 160, "hyperplane": 224, "chip": 272}  # saved registers and locals


def vote_bytes(model: Model) -> int:
    return 4 if len(model.edges) < 2**17 else 8  # a vote is at most 2^15


def full_scratch(model: Model) -> int:
    """The bytes with which no distance is worked out twice, and one pass counts every vote."""
    distances = 0 if model.rule == "nearest" else 4 * len(model.vertices)
    return distances + (vote_bytes(model) * len(model.classes) if model.rule == "chip" else 0)


def useful_scratch(model: Model, allowed: int) -> int:
    return max(LEAST_SCRATCH, min(allowed, full_scratch(model)))


def fixed_stack(model: Model) -> int:
    """The most that NAME_predict_q takes beside its scratch, when optimised."""
    has_point = model.projection or model.dimensions <= NARROW_DIMENSIONS
    return _FRAME_BYTES[model.rule] + (model.dimensions if has_point else 0)


def avr_scratch(model: Model) -> int:
    """The default on an AVR. With a row of floats and its codes, an Uno has 768 bytes left."""
    return useful_scratch(model, 1280 - 5 * model.features - fixed_stack(model))
