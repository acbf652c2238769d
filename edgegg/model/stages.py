"""The two stages in front of the distances: scaling to int8, and the optional projection."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from edgegg.errors import InputError

# Within these, a processor that flushes subnormal numbers to zero gives the same codes.
MIN_SCALE, MAX_SCALE = 2.0**-120, 2.0**96


def frozen(values: ArrayLike, dtype: DTypeLike, axes: int, what: str) -> NDArray[Any]:
    """A read-only copy of `values`, which `dtype` has to hold exactly."""
    given = np.asarray(values)
    if given.ndim != axes or given.dtype.kind not in "iuf":
        raise InputError(f"{what} must be numbers in {axes} axes, not {given.dtype} {given.shape}")
    with np.errstate(all="ignore"):
        array = np.array(given, dtype, order="C")
    if not (np.isfinite(array).all() and np.array_equal(array, given)):
        raise InputError(f"{what} must be finite {array.dtype} values")
    array.flags.writeable = False
    return array


class CountStage(NamedTuple):
    """The input stage in integers: clip(round_half_even((2x − halves) · mantissa / 2^shift))."""

    halves: NDArray[np.int32]  # at most 2^16 in size
    mantissa: NDArray[np.uint8]  # 128 to 255
    shift: NDArray[np.uint8]  # 1 to 27


@dataclass(frozen=True, eq=False)
class InputStage:
    """An offset and a scale for each feature, or one pair that all features share.

    A scale has eight significant bits, so a device stores the upper half of its float32.
    """

    offset: NDArray[np.float32]
    scale: NDArray[np.float32]

    def __post_init__(self) -> None:
        object.__setattr__(self, "offset", frozen(self.offset, np.float32, 1, "the offsets"))
        object.__setattr__(self, "scale", frozen(self.scale, np.float32, 1, "the scales"))
        if len(self.offset) != len(self.scale):
            raise InputError(f"{len(self.offset)} offsets don't match {len(self.scale)} scales")
        in_range = (self.scale >= MIN_SCALE) & (self.scale <= MAX_SCALE)
        if not in_range.all() or (self.scale.view(np.uint32) & 0xFFFF).any():
            raise InputError("a scale must lie in [2^-120, 2^96] and have eight significant bits")

    @classmethod
    def rounded(cls, offset: ArrayLike, scale: ArrayLike, whole: ArrayLike) -> "InputStage":
        """The nearest valid stage. Features marked `whole` get one that integers can compute."""
        offset = np.asarray(offset, np.float64)
        scale = np.clip(np.asarray(scale, np.float64), MIN_SCALE, MAX_SCALE)
        # Below 2^-8 an unclipped count can take 17 bits, which leaves seven of float32's 24.
        bits = np.where(np.logical_and(whole, scale < 2.0**-8), 7, 8)
        fraction, exponent = np.frexp(scale)
        return cls(
            np.where(whole, np.rint(2 * offset) / 2, offset).astype(np.float32),
            np.ldexp(np.rint(np.ldexp(fraction, bits)), exponent - bits).astype(np.float32),
        )

    @property
    def counts(self) -> CountStage | None:
        """The integer form, or None unless it gives the same code for every int16."""
        halves = 2 * self.offset.astype(np.float64)
        if (halves != np.rint(halves)).any() or (np.abs(halves) > 2**16).any():
            return None
        # From 255 up, the least difference from the offset clips already.
        fraction, exponent = np.frexp(np.minimum(self.scale.astype(np.float64), 255))
        mantissa = (fraction * 256).astype(np.int64)
        widest_unclipped = np.minimum(258 / self.scale.astype(np.float64), 2**16 + np.abs(halves))
        if (widest_unclipped * (mantissa // (mantissa & -mantissa)) > 2**24).any():
            return None
        shift = np.minimum(9 - exponent, 27)  # any more rounds every product to zero too
        return CountStage(
            halves.astype(np.int32), mantissa.astype(np.uint8), shift.astype(np.uint8)
        )


@dataclass(frozen=True, eq=False)
class Projection:
    """clip((matrix @ codes + bias) >> shift), from int8 codes to int8 dimensions."""

    matrix: NDArray[np.int8]  # dimensions × features
    bias: NDArray[np.int32]
    shift: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "matrix", frozen(self.matrix, np.int8, 2, "the projection"))
        object.__setattr__(self, "bias", frozen(self.bias, np.int32, 1, "the projection's bias"))
        object.__setattr__(self, "shift", int(frozen(self.shift, np.uint8, 0, "the shift")))
        if not self.matrix.size or len(self.bias) != len(self.matrix):
            raise InputError(f"{len(self.bias)} biases don't match a {self.matrix.shape} matrix")
        if self.shift > 24 or self.bound >= 2**30:
            raise InputError("the projection's shift must be at most 24 and its sums under 2^30")

    @property
    def bound(self) -> int:
        """No partial sum of a row, in any order, is larger in size."""
        weights = np.abs(self.matrix.astype(np.int64)).sum(axis=1)
        return int((128 * weights + np.abs(self.bias.astype(np.int64))).max())
