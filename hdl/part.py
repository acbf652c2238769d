"""The base of the components that hold some of the model."""

from collections.abc import Iterator
from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from edgegg.hdl import ports
from edgegg.hdl.design import Design
from edgegg.hdl.layout import Bank, banks
from edgegg.hdl.memory import Ram
from edgegg.hdl.pipeline import Late


class Part(wiring.Component):
    """Reads the design's tables by name. If they are reloadable, `writes` fills them."""

    def __init__(self, design: Design, members: dict[str, Any]) -> None:
        self.design = design
        if design.reloadable and "load" not in members:
            members = members | {"writes": In(ports.writes(design))}
        super().__init__(members)

    def _banks(self, name: str) -> Iterator[tuple[Value, Bank]]:
        for number, bank in enumerate(banks(self.design)):
            if bank.table == name:
                yield self.writes.banks[number], bank

    def setting(self, m: Module, name: str) -> Value:
        """A table of one word. Like a memory, it outlasts a reset."""
        width, _, (value,) = self.design.tables[name]
        if not self.design.reloadable:
            return Const(value, width)
        held = Signal(width, name=name, init=value, reset_less=True)
        for selected, bank in self._banks(name):
            with m.If(selected):
                m.d.sync += held[bank.low_bit :][: bank.contents.width].eq(self.writes.word)
        return held

    def read(self, m: Module, name: str, address: Value) -> Late:
        if not self.design.reloadable:
            return Ram(name, *self.design.tables[name], writable=False).read(m, address)
        slices = [
            Ram(f"{name}_{bank.low_bit}", *bank.contents)
            .store(m, selected, self.writes.address, self.writes.word)
            .read(m, address)
            for selected, bank in self._banks(name)
        ]
        return Late(Cat(part.value for part in slices), slices[0].cycles)

    def add(self, m: Module, name: str, part: Part) -> Any:
        """Make `part` a submodule whose tables reload with this one's."""
        m.submodules[name] = part
        if self.design.reloadable:
            for member in ("banks", "address", "word"):
                m.d.comb += getattr(part.writes, member).eq(getattr(self.writes, member))
        return part
