"""Pipelines that never stall. Only their valid bits are reset, which keeps the rest small."""

from typing import Any, NamedTuple

from amaranth import Module, Mux, Shape, Signal, Value

from edgegg.hdl.layout import bits


class Late(NamedTuple):
    """A value that arrives `cycles` after the inputs that it was made from."""

    value: Value
    cycles: int


def register(m: Module, value: Value, name: str, shape: Shape | int | None = None) -> Signal:
    """`value` a cycle later, cut or extended to `shape`."""
    held = Signal(shape or Value.cast(value).shape(), name=name, reset_less=name != "valid")
    m.d.sync += held.eq(value)
    return held


def delay(m: Module, value: Value, cycles: int, name: str) -> Value:
    for _ in range(cycles):
        value = register(m, value, name)
    return value


def counter(m: Module, step: Value, last: Value, name: str) -> tuple[Signal, Value]:
    """A count of steps that wraps after `last`, and whether it stands there."""
    count = Signal(len(last), name=name)
    at_last = count == last
    with m.If(step):
        m.d.sync += count.eq(Mux(at_last, 0, count + 1))
    return count, at_last


def position(m: Module, valid: Value, last: Value, length: int, name: str) -> Signal:
    """A beat's number among at most `length`, of which `last` marks the end."""
    number = Signal(bits(length - 1), name=name)
    with m.If(valid):
        m.d.sync += number.eq(Mux(last, 0, number + 1))
    return number


class Pipeline:
    """Named values that move on a stage each cycle.

    An attribute is that value at the newest stage; the registers that carry it there appear
    when it is read, so read none inside an `If`. `valid` marks the stages that hold something.
    """

    def __init__(self, m: Module, **values: Value) -> None:
        self.m, self.stage = m, 0
        self._values: dict[str, Late] = {}
        self.name(**values)

    def __getattr__(self, name: str) -> Any:
        value, stage = self._values[name]
        value = delay(self.m, value, self.stage - stage, name)
        self._values[name] = Late(value, self.stage)
        return value

    def name(self, **values: Value) -> None:
        """Name values of the present stage."""
        self.wait(**{name: Late(value, 0) for name, value in values.items()})

    def step(self, **values: Value) -> None:
        """Register `values`, which begins the next stage."""
        self.wait(**{name: Late(register(self.m, v, name), 1) for name, v in values.items()})

    def wait(self, **values: Late) -> None:
        """Move on to the stage at which the last of `values` arrives."""
        for name, (value, cycles) in values.items():
            self._values[name] = Late(value, self.stage + cycles)
        self.stage += max(late.cycles for late in values.values())
