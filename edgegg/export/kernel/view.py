"""The kernel's view of a `Table` and its working memory: a Numba type with an attribute for each
entry of the table's head, and a constant one for each property of the `Layout`.
"""

import zlib
from pathlib import Path
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, models, register_model

from edgegg import simd
from edgegg.export.kernel.layout import ARRAYS, COORDINATE, HEAD, NUMBERS, SCRATCH, Layout
from edgegg.simd.vector import Lowering, primitive

# Numba's cache watches only the file of the outermost function, but keys on its arguments' types.
_SOURCES = [*Path(__file__).parent.glob("*.py"), *Path(simd.__file__).parent.glob("*.py")]
REVISION = zlib.crc32(b"".join(map(Path.read_bytes, sorted(_SOURCES))))

_MEMBERS = ("head", "data", "scratch")


class View(types.Type):
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        super().__init__(f"View({layout}, {REVISION:08x})")


@register_model(View)
class _ViewModel(models.StructModel):
    def __init__(self, manager: Any, kind: View) -> None:
        super().__init__(manager, kind, [(name, types.voidptr) for name in _MEMBERS])


def _type_of(layout: Layout, name: str) -> Any:
    if name in NUMBERS:
        return types.intp
    if name == "coordinate":
        return types.NumberClass(getattr(types, layout.coordinate))
    if dtype := (ARRAYS | SCRATCH | {"row": COORDINATE}).get(name):
        return types.CPointer(getattr(types, layout.coordinate if dtype == COORDINATE else dtype))
    return types.literal(int(getattr(layout, name)))


@infer_getattr
class _Attributes(AttributeTemplate):
    key = View

    def generic_resolve(self, view: View, name: str) -> Any:  # type: ignore[override]
        return _type_of(view.layout, name)


@lower_getattr_generic(View)
def _attribute(context: Any, builder: Any, view: View, value: Any, name: str) -> Any:
    kind = _type_of(view.layout, name)
    table_head, data, scratch = cgutils.unpack_tuple(builder, value, len(_MEMBERS))

    def head(entry: str) -> Any:
        entries = builder.bitcast(table_head, ir.IntType(32).as_pointer())
        number = builder.load(cgutils.gep_inbounds(builder, entries, HEAD.index(entry)), align=4)
        number.set_metadata("invariant.load", builder.module.add_metadata([]))
        return builder.zext(number, cgutils.intp_t)

    def pointer(base: Any, offset: Any) -> Any:
        return builder.bitcast(builder.gep(base, [offset]), context.get_value_type(kind))

    if name in NUMBERS:
        return head(name)
    if name in ARRAYS:
        return pointer(data, head(name))
    if name in SCRATCH:
        offset = builder.mul(head(name), cgutils.intp_t(view.layout.lanes))
        return pointer(scratch, builder.add(head("row_bytes"), offset))
    if name == "row":
        return pointer(scratch, cgutils.intp_t(0))
    if name == "coordinate":
        return context.get_dummy_value()
    return context.get_constant(types.intp, kind.literal_value)


def viewer(layout: Layout) -> Any:
    """`view(head, data, scratch)` for `layout`, which takes three addresses."""

    def view(_: Any, head: Any, data: Any, scratch: Any) -> Lowering:
        def build(context: Any, builder: Any, signature: Any, addresses: Any) -> Any:
            pointers = [builder.inttoptr(address, cgutils.voidptr_t) for address in addresses]
            return cgutils.make_anonymous_struct(builder, pointers)

        return View(layout)(types.uintp, types.uintp, types.uintp), build

    return primitive(view)


@primitive
def as_pointer(_: Any, place: Any, dtype: Any) -> Lowering:
    """An address, or a pointer to something else, as a pointer to `dtype`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        cast = builder.inttoptr if isinstance(place, types.Integer) else builder.bitcast
        return cast(values[0], context.get_value_type(signature.return_type))

    return types.CPointer(dtype.dtype)(place, dtype), build


@primitive
def advance(_: Any, pointer: Any, count: Any) -> Lowering:
    return pointer(pointer, types.intp), lambda _, builder, __, at: builder.gep(at[0], at[1:])
