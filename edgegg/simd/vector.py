"""The vector type, and what works on each lane alone."""

import operator
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Lowering = tuple[Any, Callable[..., Any]]

I32 = ir.IntType(32)
primitive: Any = intrinsic(prefer_literal=True)


class Vector(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype}, {count})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


def lowering(result: Any, given: Iterable[Any], build: Callable[..., Any]) -> Lowering:
    """What `intrinsic` wants, from `build(context, builder, *values)`."""
    return result(*given), lambda context, builder, _, values: build(context, builder, *values)


def shuffle(builder: Any, vector: Any, positions: Iterable[int], second: Any = None) -> Any:
    positions = list(positions)
    mask = ir.Constant(ir.VectorType(I32, len(positions)), positions)
    return builder.shuffle_vector(vector, vector if second is None else second, mask)


def repeated(builder: Any, number: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(number.type, 1)(None), number, I32(0))
    return shuffle(builder, single, [0] * count)


def as_vector(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    return repeated(builder, context.cast(builder, value, kind, vector.dtype), vector.count)


def _common(*kinds: Any) -> Any:
    vectors = {kind for kind in kinds if isinstance(kind, Vector)}
    return vectors.pop() if len(vectors) == 1 else None


def call_intrinsic(builder: Any, name: str, result: Any, *arguments: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, name), arguments, **flags
    )


def suffix(vector: Any) -> str:
    return f"v{vector.count}{vector.element.intrinsic_name}"


def _arithmetic(whole: str, builder: Any, dtype: Any, a: Any, b: Any) -> Any:
    if whole == "ashr" and not dtype.signed:
        return builder.lshr(a, b)
    return getattr(builder, f"f{whole}" if isinstance(dtype, types.Float) else whole)(a, b)


def _compare(sign: str, builder: Any, dtype: Any, a: Any, b: Any) -> Any:
    if isinstance(dtype, types.Float):
        return (builder.fcmp_unordered if sign == "!=" else builder.fcmp_ordered)(sign, a, b)
    return (builder.icmp_signed if dtype.signed else builder.icmp_unsigned)(sign, a, b)


def _choose(sign: str, builder: Any, dtype: Any, a: Any, b: Any) -> Any:
    return builder.select(_compare(sign, builder, dtype, a, b), a, b)


def _define(function: Any, build: Callable[..., Any], compares: bool = False) -> None:
    def result(a: Any, b: Any) -> Vector | None:
        vector = _common(a, b)
        return Vector(types.boolean, vector.count) if vector and compares else vector

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _common(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        return build(
            builder, vector.dtype, *(as_vector(context, builder, *p, vector) for p in pairs)
        )

    type_callable(function)(lambda context: result)
    for kinds in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(function, *kinds)(lower)


def minimum(a: Any, b: Any) -> Any:
    """The smaller in each lane; `b` if either is a NaN."""


def maximum(a: Any, b: Any) -> Any:
    """The larger in each lane; `b` if either is a NaN."""


_define(minimum, partial(_choose, "<"))
_define(maximum, partial(_choose, ">"))
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), partial(_compare, _sign), compares=True)
for _name, _instruction in {
    **{name: name for name in ("add", "sub", "mul", "and_", "or_")},
    **{"lshift": "shl", "rshift": "ashr"},
}.items():
    _define(getattr(operator, _name), partial(_arithmetic, _instruction))
    _define(getattr(operator, f"i{_name.rstrip('_')}"), partial(_arithmetic, _instruction))


@primitive
def full(_: Any, count: Any, number: Any, dtype: Any) -> Lowering:
    result = Vector(dtype.dtype, count.literal_value)
    return lowering(
        result,
        (count, number, dtype),
        lambda c, b, _, value, __: as_vector(c, b, value, number, result),
    )


@primitive
def where(_: Any, mask: Vector, yes: Any, no: Any) -> Lowering:
    """Two numbers give int32."""
    result = _common(yes, no) or Vector(types.int32, mask.count)

    def build(context: Any, builder: Any, test: Any, a: Any, b: Any) -> Any:
        a, b = (
            as_vector(context, builder, a, yes, result),
            as_vector(context, builder, b, no, result),
        )
        return builder.select(test, a, b)

    return lowering(result, (mask, yes, no), build)


@primitive
def convert(_: Any, vector: Vector, dtype: Any) -> Lowering:
    """To other integers, as C does. A float gives its bits."""
    result = Vector(dtype.dtype, vector.count)

    def build(context: Any, builder: Any, value: Any, _: Any) -> Any:
        bits = vector.dtype.bitwidth
        value = builder.bitcast(value, ir.VectorType(ir.IntType(bits), vector.count))
        widen = builder.sext if getattr(vector.dtype, "signed", False) else builder.zext
        change = builder.trunc if result.dtype.bitwidth < bits else widen
        return change(value, context.get_value_type(result))

    return lowering(result, (vector, dtype), build)


@primitive
def leading_zeros(_: Any, vector: Vector) -> Lowering:
    """Of lanes that are not zero."""

    def build(context: Any, builder: Any, value: Any) -> Any:
        name = f"llvm.ctlz.{suffix(value.type)}"
        return call_intrinsic(builder, name, value.type, value, cgutils.true_bit)

    return lowering(vector, (vector,), build)


@primitive
def filled(_: Any, like: Vector, number: Any) -> Lowering:
    """`full`, with the length and type of `like`."""
    return lowering(
        like, (like, number), lambda c, b, _, value: as_vector(c, b, value, number, like)
    )
