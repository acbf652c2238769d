"""A board's top in Verilator, with its UART's pins on a pseudo-terminal."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from edgegg.boards.fpga.fabric import Family
from edgegg.boards.processes import background, terminal
from edgegg.export.templates import write_template
from edgegg.export.verilog.simulators import verilate


@contextmanager
def emulated(
    family: Family, files: Sequence[Path], *, cycles_a_bit: float, cycles: int
) -> Iterator[str]:
    """Yield the serial port of `top`, whose predictions take `cycles`. A stand-in is its PLL."""
    with tempfile.TemporaryDirectory(prefix="edgegg-") as scratch, terminal() as (master, port):
        folder, (clock_in, clock_out) = Path(scratch), family.pll_ports
        for file in files:
            shutil.copyfile(file, folder / file.name)
        write_template(
            Path(__file__).with_name("pins.v.j2"),
            folder / "pins.v",
            clock_in=clock_in,
            clock_out=clock_out,
            cycles_a_bit=cycles_a_bit,
            cycles=cycles,
        )
        sources = [file.name for file in sorted(folder.glob("*.v"))]
        program = verilate(folder, sources, "pins")
        # A terminal that nobody has open reads as the end of the input.
        with (
            os.fdopen(os.open(port, os.O_RDONLY | os.O_NOCTTY)),
            background(program, stdin=master, cwd=folder),
        ):
            yield port
