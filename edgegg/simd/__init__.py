"""Vectors of a fixed length for Numba, with NumPy's operators but no widening and no heap.

They become LLVM's own vectors and name no processor's instructions, so the same code compiles for
every platform. A length is always a constant; a number beside a vector is repeated to match it.
"""

from numba import njit

from edgegg.simd.across import (
    any_lane,
    bits,
    first_lane,
    fold,
    greatest,
    interleave,
    least,
    lowest_bit,
    multiply_add,
    select,
    table_of,
    tile,
)
from edgegg.simd.memory import load, load_before, stack_integers, store, store_before
from edgegg.simd.vector import convert, filled, full, leading_zeros, maximum, minimum, where

__all__ = [
    "any_lane",
    "bits",
    "convert",
    "filled",
    "first_lane",
    "fold",
    "full",
    "greatest",
    "hot_kernel",
    "interleave",
    "kernel",
    "leading_zeros",
    "least",
    "load",
    "load_before",
    "lowest_bit",
    "maximum",
    "minimum",
    "multiply_add",
    "select",
    "stack_integers",
    "store",
    "store_before",
    "table_of",
    "tile",
    "where",
]

kernel = njit(cache=True, nogil=True, error_model="numpy")
# A kernel that allocates nothing needs no reference counts, over which threads would contend.
hot_kernel = njit(cache=True, nogil=True, error_model="numpy", _nrt=False)  # type: ignore[call-overload]
