"""The constants of the `chip` rule's fixed-point vote; `reference.chip` shows their use.

A vote's weight is held as a level: how many sixteenths of an octave it lies below the heaviest.
"""

import math

import numpy as np

LEVELS_PER_OCTAVE = 16
MAX_UNIT = 4096

# 2^15 / √t at t = 1, 1 + 1/16, ... 4, between which 1 / δ is interpolated.
INVERSE_ROOTS = np.rint(2**15 / np.sqrt(np.arange(16, 65) / 16)).astype(np.uint16)
# 2^15 · 2^(-level / 16) for the levels of one octave.
WEIGHTS = np.rint(2**15 * np.exp2(-np.arange(16) / LEVELS_PER_OCTAVE)).astype(np.uint16)
INVERSE_ROOTS.flags.writeable = WEIGHTS.flags.writeable = False


def sharpness(unit: int) -> int:
    """The factor, with 11 fraction bits, that turns the formula's exponent into levels."""
    return round(2**11 * LEVELS_PER_OCTAVE * math.log2(math.e) / unit)
