"""Counting the instructions that a C function runs on a microcontroller, in Unicorn."""

import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm_const, riscv_const

from edgegg.export import export
from edgegg.model import Model, reference
from edgegg.tools import run_tool

COMPILERS = {
    "cortex-m4": ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb"],
    "cortex-m0": ["arm-none-eabi-gcc", "-mcpu=cortex-m0", "-mthumb"],
    "rv32": ["riscv64-unknown-elf-gcc", "-march=rv32imac", "-mabi=ilp32", "-specs=picolibc.specs"],
}
ENTRY = "model_predict_q"
_MEMORY = 2**24
_RETURN, _ROW, _SCORE, _STACK_TOP = 0x100, 0xE00000, 0xE10000, 0xF00000


class Counted(NamedTuple):
    instructions: float  # the mean over the rows
    class_index: np.ndarray
    score: np.ndarray


def link(cpu: str, source: Path, *flags: str) -> Path:
    """The program that holds `ENTRY` of `source` and all that it needs, and nothing else."""
    program, script = source.with_suffix(".elf"), source.with_suffix(".ld")
    script.write_text("SECTIONS { . = 0x1000; .text : { *(.text*) } }")
    trimmed = ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections", "-nostartfiles"]
    run_tool([*COMPILERS[cpu], *flags, *trimmed, "-T", script, "-e", ENTRY, source, "-o", program])
    return program


def flash_bytes(program: Path) -> int:
    with program.open("rb") as file:
        loaded = (s for s in ELFFile(file).iter_sections() if s["sh_flags"] & 2)
        return sum(s["sh_size"] for s in loaded if s["sh_type"] != "SHT_NOBITS")


def count(cpu: str, program: Path, rows: np.ndarray) -> Counted:
    """Call `int ENTRY(const void *row, int32_t *score)` on each row."""
    arm = cpu != "rv32"
    if arm:
        machine = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS)
        registers = [getattr(arm_const, f"UC_ARM_REG_{r}") for r in ("R0", "R1", "SP", "LR")]
    else:
        machine = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
        registers = [getattr(riscv_const, f"UC_RISCV_REG_{r}") for r in ("A0", "A1", "SP", "RA")]
    machine.mem_map(0, _MEMORY)
    with program.open("rb") as file:
        elf = ELFFile(file)
        for segment in elf.iter_segments("PT_LOAD"):
            machine.mem_write(segment["p_vaddr"], segment.data())
        entry = elf["e_entry"]

    @cache
    def length(address: int, size: int) -> int:
        """The instructions in a block. Each tells by its first half whether it has a second."""
        halves = iter(np.frombuffer(machine.mem_read(address, size), "<u2").tolist())
        instructions = 0
        for first in halves:
            instructions += 1
            if first >= 0xE800 if arm else first & 3 == 3:
                next(halves)
        return instructions

    lengths: list[int] = []
    machine.hook_add(
        unicorn.UC_HOOK_BLOCK, lambda _, at, size, __: lengths.append(length(at, size))
    )
    answers = []
    for row in rows:
        machine.mem_write(_ROW, row.tobytes())
        for register, value in zip(
            registers, (_ROW, _SCORE, _STACK_TOP, _RETURN + arm), strict=True
        ):
            machine.reg_write(register, value)
        machine.emu_start(entry, _RETURN)
        score = int.from_bytes(machine.mem_read(_SCORE, 4), "little")
        answers.append((machine.reg_read(registers[0]), score))
    return Counted(sum(lengths) / len(rows), *np.array(answers).T)


def model_instructions(model: Model, codes: np.ndarray, cpu: str, level: str = "-O2") -> float:
    """The mean instructions of NAME_predict_q on int8 `codes`. Its answers must be right."""
    with tempfile.TemporaryDirectory() as folder:
        export(model, "c", folder)
        counted = count(cpu, link(cpu, Path(folder, "model.c"), level), codes)
    np.testing.assert_array_equal(counted[1:], reference.code_answers(model, codes))
    return counted.instructions
