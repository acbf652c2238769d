"""Pipelined arithmetic, with at most one carry chain between registers."""

from collections.abc import Callable, Iterable

from amaranth import Cat, Const, Module, Mux, Shape, Value

from edgegg.hdl.pipeline import Late, delay, register


def tree(m: Module, terms: Iterable[Late], join: Callable[[Value, Value], Late]) -> Late:
    """Join the terms in pairs, the earliest first."""
    left = list(terms)
    while len(left) > 1:
        left.sort(key=lambda term: term.cycles)
        a, b, *left = left
        joined = join(delay(m, a.value, b.cycles - a.cycles, "term"), b.value)
        left.append(Late(joined.value, b.cycles + joined.cycles))
    return left[0]


def total(m: Module, terms: Iterable[Late], shape: Shape) -> Late:
    """The sum, given that `shape` holds it."""

    def add(a: Value, b: Value) -> Late:
        exact = a + b
        return Late(register(m, exact, "sum", shape if len(exact) > shape.width else None), 1)

    return tree(m, terms, add)


def smallest(m: Module, values: Iterable[Value]) -> Late:
    def lesser(a: Value, b: Value) -> Late:
        below = register(m, a < b, "below")
        return Late(register(m, Mux(below, register(m, a, "a"), register(m, b, "b")), "less"), 2)

    return tree(m, (Late(value, 0) for value in values), lesser)


def _dsp_product(m: Module, a: Value, b: Value, shape: Shape) -> Late:
    """Between registers of its own, for the block to take in or to lie beside.

    Without `keep`, Yosys gives one register to two iCE40 blocks, and loses half the products.
    """
    left = register(m, a, "factor")
    right = left if b is a else register(m, b, "factor")
    product = register(m, left * right, "product", shape)
    product.attrs["keep"] = 1
    return Late(register(m, product, "product"), 3)


def multiply(m: Module, a: Value, b: Value, *, dsp: bool) -> Late:
    """a · b, for a DSP block between registers, or else as adders. `b` has an even width."""
    shape = (a * b).shape()
    if dsp:
        return _dsp_product(m, a, b, shape)
    pairs = []
    for bit in range(0, len(b), 2):
        low, high = Mux(b[bit], a, 0), Mux(b[bit + 1], a, 0).shift_left(1)
        is_sign = b.shape().signed and bit + 2 == len(b)
        pair = register(m, low - high if is_sign else low + high, "pair")
        pairs.append(Late(pair.shift_left(bit), 1))
    return total(m, pairs, shape)


def look_up(value: Value, results: list[int]) -> Value:
    """results[value], as plain logic. A `value` of four bits takes one LUT a result bit."""
    columns = range(max(results).bit_length())
    tables = (
        sum((result >> bit & 1) << at for at, result in enumerate(results)) for bit in columns
    )
    return Cat((Const(table, len(results)) >> value)[0] for table in tables)


def square(m: Module, difference: Value, *, dsp: bool) -> Late:
    """The square of a number from -255 to 255."""
    if dsp:
        return _dsp_product(m, difference, difference, Shape(16))
    size = register(m, (difference[:8] ^ difference[8].replicate(8)) + difference[8], "size", 8)
    low, high = size[:4], size[4:]
    # (16h + l)² = 256h² + l² + 32hl, and the two squares don't overlap.
    squares = Cat(look_up(half, [n * n for n in range(16)]) for half in (low, high))
    cross = multiply(m, low, high, dsp=False)
    terms = [Late(squares, 0), Late(cross.value[:8].shift_left(5), cross.cycles)]
    found = total(m, terms, Shape(16))
    return Late(found.value, 1 + found.cycles)


def shift_right(m: Module, value: Value, amount: Value) -> Late:
    """value >> amount, two bits of the amount a cycle."""
    if isinstance(amount, Const):
        return Late(value.shift_right(min(amount.value, len(value) - 1)), 0)
    steps = range(0, len(amount), 2)
    for low in steps:
        value = register(m, value >> amount[:2].shift_left(low), "shifted")
        if len(amount) > 2:
            amount = register(m, amount[2:], "amount")
    return Late(value, len(steps))


def saturate(value: Value, width: int) -> Value:
    """A signed value clipped to `width` bits."""
    if len(value) <= width:
        return value
    upper, sign = value[width - 1 :], value[-1]
    limit = Cat((~sign).replicate(width - 1), sign)
    return Mux(upper.all() | ~upper.any(), value[:width], limit).as_signed()
