"""The one exact test of whether a point blocks a pair. All other arithmetic only filters."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgegg.simd import hot_kernel, kernel, stack_integers

# What the rows of `values` hold.
COORDINATES, DISTANCES, SQUARED_DISTANCES = range(3)

# Any sum of products of two float64s is an integer of 4,300 bits or fewer, in units of 2^-2150.
_LIMB_BITS, _LIMBS = 27, 164
_LIMB_MASK = (1 << _LIMB_BITS) - 1


@hot_kernel
def _split(value: float) -> tuple[int, int, int, int]:
    """A float64's size as three limbs, lowest first, and the number of the lowest."""
    bits = int(np.float64(abs(value)).view(np.int64))
    exponent, fraction = bits >> 52, bits & ((1 << 52) - 1)
    if exponent:
        fraction |= 1 << 52
    limb, shift = divmod(max(exponent, 1), _LIMB_BITS)
    rest = fraction >> (_LIMB_BITS - shift)
    return (fraction << shift) & _LIMB_MASK, rest & _LIMB_MASK, rest >> _LIMB_BITS, limb


@hot_kernel
def _add_product(total: Any, a: float, b: float) -> None:
    a0, a1, a2, a_limb = _split(a)
    b0, b1, b2, b_limb = _split(b)
    sign = 1 if (a < 0) == (b < 0) else -1
    limb, carry = a_limb + b_limb, 0
    for part in (
        a0 * b0,
        a0 * b1 + a1 * b0,
        a0 * b2 + a1 * b1 + a2 * b0,
        a1 * b2 + a2 * b1,
        a2 * b2,
    ):
        carry += part
        total[limb] += sign * (carry & _LIMB_MASK)
        carry >>= _LIMB_BITS
        limb += 1
    total[limb] += sign * carry


@hot_kernel
def _exact_sign(values: NDArray[np.float64], kind: int, i: int, j: int, k: int) -> int:
    """The sign of d²(i,k) + d²(j,k) − d²(i,j), in integer arithmetic."""
    total = stack_integers(_LIMBS)
    for limb in range(_LIMBS):
        total[limb] = 0
    if kind == COORDINATES:
        for column in range(values.shape[1]):
            a, b, c = values[i, column], values[j, column], values[k, column]
            if a != c and b != c:
                for left, right in ((a, b), (-a, c), (-b, c), (c, c)):
                    _add_product(total, left, right)
    else:
        for term in (values[i, k], values[j, k], -values[i, j]):
            _add_product(total, term, abs(term) if kind == DISTANCES else 1.0)
    carry, remainders = 0, 0
    for limb in range(_LIMBS):
        carry += total[limb]
        remainders |= carry & _LIMB_MASK
        carry >>= _LIMB_BITS
    return -1 if carry < 0 else int((carry | remainders) != 0)


@hot_kernel
def blocks(values: NDArray[np.float64], kind: int, drop_ties: bool, i: int, j: int, k: int) -> bool:
    """Whether k lies inside the sphere on the diameter (i, j), or on it if ties are dropped."""
    if kind == COORDINATES:
        product, size, right_angle = 0.0, 0.0, True
        for column in range(values.shape[1]):
            a, b = values[i, column] - values[k, column], values[j, column] - values[k, column]
            product += a * b
            size += abs(a * b)
            right_angle &= (a == 0) | (b == 0)
        if right_angle:
            return drop_ties
        # Twice the rounding error, and more than underflow can lose. Overflow fails the test.
        if abs(product) > (values.shape[1] + 3) * 2.0**-52 * size + 2.0**-1000:
            return product < 0
    return _exact_sign(values, kind, i, j, k) < int(drop_ties)


@hot_kernel
def blocks_in_turn(
    values: NDArray[np.float64], kind: int, drop_ties: bool, i: int, j: int, turn: int
) -> bool:
    """`blocks` for the point whose turn it is, in an order that jumps all over the points."""
    k = turn * 2654435761 % len(values)  # a prime, so every point has a turn
    return k != i and k != j and blocks(values, kind, drop_ties, i, j, k)


@kernel
def blocks_each(
    values: NDArray[np.float64], kind: int, drop_ties: bool, triples: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """`blocks` for each row (i, j, k) of `triples`."""
    verdicts = np.empty(len(triples), np.bool_)
    for row in range(len(triples)):
        i, j, k = triples[row, 0], triples[row, 1], triples[row, 2]
        verdicts[row] = blocks(values, kind, drop_ties, i, j, k)
    return verdicts
