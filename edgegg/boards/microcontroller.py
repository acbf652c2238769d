"""Boards that run the C runtime: whether a model fits one, and its image."""

import tempfile
from pathlib import Path
from typing import Any

from edgegg.boards import Board, protocol
from edgegg.boards.emulators import emulate
from edgegg.boards.loaders import load
from edgegg.boards.settings import Settings, settings_of
from edgegg.errors import InputError, ToolError
from edgegg.export import c, c_memory
from edgegg.export.templates import write_template
from edgegg.firmware import FIRMWARE
from edgegg.model import Model
from edgegg.tools import run_tool

__all__ = ["budget", "build", "emulate", "load", "misfit"]

_PROGRAM = FIRMWARE / "program"
MAIN = _PROGRAM / "main.c"
_PROGRAM_STACK = 96  # main's frame and an interrupt's
_PROGRAM_RAM = 32  # its variables, beside the row


def budget(board: Board) -> int:
    settings = settings_of(board)
    return max(0, settings.flash_bytes - settings.program_bytes)


def misfit(model: Model, board: Board) -> str | None:
    if model.nbytes > budget(board):
        return _too_large(board, model.nbytes + settings_of(board).program_bytes, budget(board))
    return _too_wide(model, board)


def _too_large(board: Board, flash_bytes: int, fitting: int) -> str:
    return (
        f"the model does not fit {board.name}: it needs about {flash_bytes:,} bytes of flash, "
        f"and there are {settings_of(board).flash_bytes:,}; train with --budget {fitting}"
    )


def _spare_ram(model: Model, settings: Settings) -> int:
    fixed = model.features + c_memory.fixed_stack(model) + _PROGRAM_STACK + _PROGRAM_RAM
    return settings.ram_bytes - fixed


def _too_wide(model: Model, board: Board) -> str | None:
    lacking = c_memory.LEAST_SCRATCH - _spare_ram(model, settings_of(board))
    if lacking <= 0:
        return None
    return (
        f"the model does not fit {board.name}: it needs {lacking:,} more bytes of RAM, "
        f"so use at most {max(0, model.features - lacking):,} features"
    )


def build(model: Model, board: Board, directory: Path) -> dict[str, Any]:
    settings = settings_of(board)
    # Only a model that can't fit is refused on the estimate. For any other the linker decides.
    stage_bytes = 6 * len(model.stage.scale)  # which the board program leaves out
    if _too_wide(model, board) or model.nbytes - stage_bytes > settings.flash_bytes:
        raise InputError(misfit(model, board))
    scratch = c_memory.useful_scratch(model, _spare_ram(model, settings))
    flash_bytes, ram_bytes = _link(model, board, directory, scratch)
    frames = _PROGRAM_STACK + c_memory.fixed_stack(model)
    if (spare := settings.ram_bytes - ram_bytes - frames) < scratch:  # a driver has its own buffers
        scratch = c_memory.useful_scratch(model, spare)
        flash_bytes, ram_bytes = _link(model, board, directory, scratch)

    if (excess := flash_bytes - settings.flash_bytes) > 0:
        fitting = max(0, min(budget(board), model.nbytes - excess))
        raise InputError(_too_large(board, flash_bytes, fitting))
    if (excess := scratch - spare) > 0:
        raise InputError(f"the image does not fit {board.name}: it lacks {excess:,} bytes of RAM")
    objcopy = settings.compiler.find("objcopy")
    run_tool([objcopy, "-Oihex", "-R.eeprom", "firmware.elf", "firmware.hex"], cwd=directory)
    return {
        "image": "firmware.hex",
        "flash_bytes": flash_bytes,
        "ram_bytes": ram_bytes,
        "stack_bytes": frames + scratch,
        "flash_capacity": settings.flash_bytes,
        "ram_capacity": settings.ram_bytes,
    }


def _link(model: Model, board: Board, directory: Path, scratch: int) -> tuple[int, int]:
    """Write firmware.elf, and return the flash and the static RAM that it takes."""
    settings = settings_of(board)
    command = [settings.compiler.find("gcc"), "-std=c99", "-ffreestanding", "-ffunction-sections"]
    command += ["-fdata-sections", "-Wl,--gc-sections", f"-DMODEL_SCRATCH_BYTES={scratch}"]
    sources = [MAIN, *(_source(board, name) for name in settings.compiler.sources)]
    if origins := settings.origins:
        top = (origins.ram + settings.ram_bytes) & -16
        symbols = {"flash_origin": origins.flash, "ram_origin": origins.ram, "stack_top": top}
        command += [f"-Wl,--defsym={name}={address:#x}" for name, address in symbols.items()]
        command += ["-nostdlib", "-T", str(_PROGRAM / "image.ld")]
        sources.append(_PROGRAM / "start.c")
    with tempfile.TemporaryDirectory(prefix="edgegg-") as folder:
        c.write(model, Path(folder), "model")
        write_template(_PROGRAM / "protocol.h.j2", Path(folder, "protocol.h"), protocol=protocol)
        command += ["-I", folder, "-I", str(_PROGRAM), *settings.compiler.flags]
        sources.append(Path(folder, "model.c"))
        elf = directory.resolve() / "firmware.elf"
        try:
            run_tool([*command, *sources, "-lgcc", "-o", elf], cwd=board.path.parent)
        except ToolError:
            if reason := misfit(model, board):  # a toolchain may know the chip's size itself
                raise InputError(reason) from None
            raise
    sizes = run_tool([settings.compiler.find("size"), "-B", elf]).splitlines()[1]
    text, data, bss = map(int, sizes.split()[:3])
    return text + data, data + bss


def _source(board: Board, name: str) -> Path:
    for folder in (board.path.parent, FIRMWARE):
        if (folder / name).is_file():
            return folder / name
    raise InputError(f"{board.path}: the source {name} is neither beside it nor in {FIRMWARE}")
