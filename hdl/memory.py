"""Memories, written so that synthesis infers block RAM."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from edgegg.hdl.layout import bits
from edgegg.hdl.pipeline import Late, register


class Ram(wiring.Component):
    """`data` is the word at `address` a cycle later; undefined if that is being written.

    A platform with a method `get_ram` supplies its own.
    """

    def __init__(
        self, name: str, width: int, depth: int, words: Sequence[int] = (), *, writable: bool = True
    ) -> None:
        self.name, self.width, self.depth, self.words = name, width, max(2, depth), words
        self.writable = writable
        members = {"address": In(bits(depth - 1)), "data": Out(width)}
        if writable:
            members |= {"write": In(1), "write_address": In(bits(depth - 1))}
            members |= {"write_data": In(width)}
        super().__init__(members)

    def elaborate(self, platform: Any) -> Module:
        if hasattr(platform, "get_ram"):
            return platform.get_ram(self)
        m = Module()
        m.submodules.cells = cells = Memory(
            shape=self.width, depth=self.depth, init=self.words, attrs={"no_rw_check": 1}
        )
        reader = cells.read_port()
        m.d.comb += [reader.addr.eq(self.address), self.data.eq(reader.data)]
        if self.writable:
            writer = cells.write_port()
            m.d.comb += [
                writer.en.eq(self.write),
                writer.addr.eq(self.write_address),
                writer.data.eq(self.write_data),
            ]
        return m

    def read(self, m: Module, address: Value) -> Late:
        """Add this memory to `m` and read it. A block RAM is slow, so a register follows it."""
        m.submodules[self.name] = self
        m.d.comb += self.address.eq(address)
        return Late(register(m, self.data, f"{self.name}_word"), 2)

    def store(self, m: Module, enable: Value, address: Value, word: Value) -> Ram:
        m.d.comb += [
            self.write.eq(enable),
            self.write_address.eq(address),
            self.write_data.eq(word),
        ]
        return self
