"""Loading and storing vectors, at a flat index into a pointer or a contiguous array."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from edgegg.simd.vector import (
    I32,
    Lowering,
    Vector,
    call_intrinsic,
    lowering,
    primitive,
    repeated,
    suffix,
)


def _address(
    context: Any, builder: Any, source: Any, pointer: Any, index: Any, vector: Vector
) -> Any:
    if isinstance(source, types.Array):
        pointer = context.make_array(source)(context, builder, pointer).data
    kind = context.get_value_type(vector).as_pointer()
    return builder.bitcast(builder.gep(pointer, [index]), kind)


@primitive
def load(_: Any, array: Any, index: Any, count: Any) -> Lowering:
    result = Vector(array.dtype, count.literal_value)

    def build(context: Any, builder: Any, base: Any, at: Any, _: Any) -> Any:
        address = _address(context, builder, array, base, at, result)
        return builder.load(address, align=array.dtype.bitwidth // 8)

    return lowering(result, (array, types.intp, count), build)


@primitive
def store(_: Any, array: Any, index: Any, vector: Vector) -> Lowering | None:
    def build(context: Any, builder: Any, base: Any, at: Any, value: Any) -> None:
        address = _address(context, builder, array, base, at, vector)
        builder.store(value, address, align=array.dtype.bitwidth // 8)

    fits = array.dtype == vector.dtype
    return lowering(types.void, (array, types.intp, vector), build) if fits else None


def _before(builder: Any, at: Any, end: Any, count: int) -> Any:
    left = repeated(builder, builder.trunc(builder.sub(end, at), I32), count)
    return builder.icmp_signed("<", left.type(list(range(count))), left)


@primitive
def load_before(_: Any, array: Any, index: Any, count: Any, end: Any) -> Lowering:
    """Zeros from `end` on, where no memory is read."""
    result = Vector(array.dtype, count.literal_value)

    def build(context: Any, builder: Any, base: Any, at: Any, _: Any, stop: Any) -> Any:
        address, kind = (
            _address(context, builder, array, base, at, result),
            context.get_value_type(result),
        )
        align, mask = I32(array.dtype.bitwidth // 8), _before(builder, at, stop, result.count)
        name = f"llvm.masked.load.{suffix(kind)}.p0"
        return call_intrinsic(builder, name, kind, address, align, mask, kind(None))

    return lowering(result, (array, types.intp, count, types.intp), build)


@primitive
def store_before(_: Any, array: Any, index: Any, vector: Vector, end: Any) -> Lowering:
    def build(context: Any, builder: Any, base: Any, at: Any, value: Any, stop: Any) -> None:
        address = _address(context, builder, array, base, at, vector)
        align, mask = I32(array.dtype.bitwidth // 8), _before(builder, at, stop, vector.count)
        name = f"llvm.masked.store.{suffix(value.type)}.p0"
        call_intrinsic(builder, name, ir.VoidType(), value, address, align, mask)

    return lowering(types.void, (array, types.intp, vector, types.intp), build)


@primitive
def stack_integers(_: Any, count: Any) -> Lowering:
    """A pointer to `count` int64s on the stack, for a kernel that may not allocate."""

    def build(context: Any, builder: Any, _: Any) -> Any:
        return cgutils.alloca_once(builder, ir.IntType(64), count.literal_value)

    return lowering(types.CPointer(types.int64), (count,), build)
