"""What works across the lanes of a vector: masks as bits, reductions and shuffles."""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from edgegg.simd.vector import (
    I32,
    Lowering,
    Vector,
    as_vector,
    call_intrinsic,
    lowering,
    primitive,
    repeated,
    shuffle,
    suffix,
)


@primitive
def any_lane(_: Any, mask: Vector) -> Lowering:
    return lowering(types.boolean, (mask,), lambda _, builder, value: _reduce(builder, "or", value))


@primitive
def first_lane(_: Any, vector: Vector) -> Lowering:
    return lowering(vector.dtype, (vector,), lambda _, b, value: b.extract_element(value, I32(0)))


@primitive
def bits(_: Any, mask: Vector) -> Lowering:
    """A mask as an int64, with lane 0 lowest."""

    def build(context: Any, builder: Any, value: Any) -> Any:
        return builder.zext(builder.bitcast(value, ir.IntType(mask.count)), ir.IntType(64))

    return lowering(types.int64, (mask,), build)


@primitive
def select(_: Any, lanes: Any, chosen: Vector, other: Any) -> Lowering:
    """`where`, for a mask in the form that `bits` gives."""

    def build(context: Any, builder: Any, flags: Any, a: Any, b: Any) -> Any:
        flags = builder.trunc(flags, ir.IntType(chosen.count))
        mask = builder.bitcast(flags, ir.VectorType(ir.IntType(1), chosen.count))
        return builder.select(mask, a, as_vector(context, builder, b, other, chosen))

    return lowering(chosen, (types.int64, chosen, other), build)


@primitive
def lowest_bit(_: Any, lanes: Any) -> Lowering:
    """The number of the lowest bit that is set; there must be one."""
    return lowering(
        types.int64, (types.int64,), lambda _, b, value: b.cttz(value, cgutils.true_bit)
    )


def _reduce(builder: Any, name: str, vector: Any, **flags: Any) -> Any:
    name = f"llvm.vector.reduce.{name}.{suffix(vector.type)}"
    return call_intrinsic(builder, name, vector.type.element, vector, **flags)


@primitive
def least(_: Any, floats: Vector) -> Lowering:
    """No lane may be a NaN."""
    return lowering(
        floats.dtype, (floats,), lambda _, b, v: _reduce(b, "fmin", v, fastmath=["nnan"])
    )


@primitive
def greatest(_: Any, floats: Vector) -> Lowering:
    """No lane may be a NaN."""
    return lowering(
        floats.dtype, (floats,), lambda _, b, v: _reduce(b, "fmax", v, fastmath=["nnan"])
    )


@primitive
def tile(_: Any, vector: Vector, times: Any) -> Lowering:
    """a b → a b a b"""
    positions = list(range(vector.count)) * times.literal_value
    result = Vector(vector.dtype, len(positions))
    return lowering(result, (vector, times), lambda _, b, value, __: shuffle(b, value, positions))


@primitive
def interleave(_: Any, groups: Vector, place: Any, vector: Vector) -> Lowering:
    """`groups`, with `vector` in the same `place` of each: (a b c d, 1, x y) → a x c y"""
    size = groups.count // vector.count

    def build(context: Any, builder: Any, old: Any, at: Any, new: Any) -> Any:
        places = ir.VectorType(I32, groups.count)(list(range(size)) * vector.count)
        at = as_vector(context, builder, at, place, Vector(types.int32, groups.count))
        spread = shuffle(builder, new, (lane // size for lane in range(groups.count)))
        return builder.select(builder.icmp_signed("==", places, at), spread, old)

    return lowering(groups, (groups, place, vector), build)


def _add_neighbours(builder: Any, value: Any, count: int) -> Any:
    if count == 1 < value.type.count:
        return repeated(builder, _reduce(builder, "add", value), 1)
    while (size := value.type.count) > count:
        even, odd = (shuffle(builder, value, range(first, size, 2)) for first in (0, 1))
        value = builder.add(even, odd)
    return value


@primitive
def fold(_: Any, vector: Vector, count: Any) -> Lowering:
    """The sums of `count` equal runs of lanes."""
    result = Vector(vector.dtype, count.literal_value)
    return lowering(
        result, (vector, count), lambda _, b, value, __: _add_neighbours(b, value, result.count)
    )


@primitive
def multiply_add(_: Any, sums: Vector, a: Vector, b: Any) -> Lowering:
    """`sums + a * b`. Integers are widened first and folded to the length of `sums`.

    Floats may be rounded once and not twice, which the plain operators never do.
    """

    def build(context: Any, builder: Any, total: Any, x: Any, y: Any) -> Any:
        y = as_vector(context, builder, y, b, a)
        if isinstance(a.dtype, types.Float):
            return call_intrinsic(builder, f"llvm.fmuladd.{suffix(x.type)}", x.type, x, y, total)
        wide = ir.VectorType(total.type.element, a.count)
        products = builder.mul(builder.sext(x, wide), builder.sext(y, wide), flags=["nsw"])
        return builder.add(total, _add_neighbours(builder, products, sums.count))

    return lowering(sums, (sums, a, b), build)


def table_of(numbers: list[int]) -> Any:
    """`look_up(index, permutes)` for constant int32 `numbers`.

    `permutes` is how many lanes one instruction can pick among by index, or 0 to use memory.
    """

    def by_lane(builder: Any, index: Any, pick: Callable[[Any], Any]) -> Any:
        found = index.type(None)
        for lane in map(I32, range(index.type.count)):
            found = builder.insert_element(found, pick(builder.extract_element(index, lane)), lane)
        return found

    def from_memory(builder: Any, index: Any) -> Any:
        values = ir.ArrayType(I32, len(numbers))(numbers)
        table = cgutils.global_constant(builder, "numbers", values)
        return by_lane(builder, index, lambda at: builder.load(builder.gep(table, [I32(0), at])))

    def from_registers(builder: Any, index: Any) -> Any:
        size, found = index.type.count, index.type(None)
        within = builder.and_(index, index.type([size - 1] * size))
        for start in range(0, len(numbers), size):
            part = index.type(numbers[start : start + size])
            picked = by_lane(builder, within, partial(builder.extract_element, part))
            reached = builder.icmp_signed(">=", index, index.type([start] * size))
            found = builder.select(reached, picked, found) if start else picked
        return found

    def look_up(_: Any, index: Vector, permutes: Any) -> Lowering:
        def build(context: Any, builder: Any, value: Any, _: Any) -> Any:
            size = permutes.literal_value
            if not size or index.count % size:
                return from_memory(builder, value)
            starts = range(0, index.count, size)
            parts = [shuffle(builder, value, range(start, start + size)) for start in starts]
            parts = [from_registers(builder, part) for part in parts]
            while len(parts) > 1:
                pairs = zip(parts[::2], parts[1::2], strict=True)
                parts = [shuffle(builder, a, range(2 * a.type.count), b) for a, b in pairs]
            return parts[0]

        return lowering(index, (index, permutes), build)

    return primitive(look_up)
