"""Running exported libraries from a C program: here, or in QEMU if they are for elsewhere."""

import re
import shutil
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edgegg.errors import ToolError
from edgegg.export import Run
from edgegg.export.harness import run_harness
from edgegg.export.kernel.platforms import Platform, find_platform
from edgegg.model import Model
from edgegg.tools import find_tool

_STAMP = re.compile(rb"edgegg kernel of model (\w+) for ([\w-]+) (soft|hard|)")
_SEMIHOSTING = Path(__file__).with_name("semihosting")
_QEMU_PACKAGES = {"qemu-system-arm": "qemu-system-arm", "qemu-system-riscv32": "qemu-system-misc"}


def stamp(model: Model, platform: Platform) -> str:
    """What a library says of itself, in a section that takes no memory."""
    return f"edgegg kernel of model {model.checksum:08x} for {platform.name} {platform.float_abi}"


def run_libraries(model: Model, directory: Path, name: str, X: NDArray[np.float32]) -> Run:
    """The answers of the static library, which the shared one, if it is there, has to repeat."""
    static, shared = directory / f"lib{name}.a", directory / f"lib{name}.so"
    platform = _platform_of(model, static)
    first = run_library(model, static, name, X, platform)
    if not shared.exists():
        return first
    second = run_library(model, shared, name, X, _platform_of(model, shared))
    differs = np.flatnonzero(np.not_equal(first.answers, second.answers).any(axis=0))
    if len(differs):
        raise ToolError(f"mismatch on row {differs[0]}: {static.name} and {shared.name} disagree")
    return first._replace(runner=f"{first.runner}, and in {shared.name}")


def run_library(
    model: Model, library: Path, name: str, X: NDArray[np.float32], platform: Platform
) -> Run:
    compiler = [platform.toolchain.compiler(), "-O2", *platform.flags]
    inputs, emulator = [str(library)], platform.emulator.split()
    if emulator:
        find_tool(emulator[0], _QEMU_PACKAGES.get(emulator[0], "qemu-user"))
    if platform.bare_metal:
        flash, ram = platform.memory
        compiler += ["-ffreestanding", "-nostdlib", f"-I{_SEMIHOSTING}"]
        compiler += [
            f"-Wl,--defsym=flash={flash},--defsym=ram={ram}",
            f"-T{_SEMIHOSTING}/memory.ld",
        ]
        inputs += [str(_SEMIHOSTING / "start.c"), "-lgcc"]
        emulator += ["-nodefaults", "-display", "none", "-semihosting", "-kernel"]
    elif emulator and platform.toolchain.prefix:
        emulator += ["-L", f"/usr/{platform.toolchain.prefix[:-1]}"]
    with tempfile.TemporaryDirectory(prefix="edgegg-") as folder:
        if library.suffix == ".so":  # a search path can't hold every folder's name
            inputs = [shutil.copy(library, folder), f"-Wl,-rpath,{folder}"]
        run = run_harness(
            model, library.parent, name, X, inputs, compiler=compiler, emulator=emulator
        )
    where = f" for {platform.name} under QEMU" if emulator else ""
    return run._replace(runner=library.name + where)


def _platform_of(model: Model, library: Path) -> Platform:
    found = _STAMP.search(library.read_bytes())
    if not found:
        raise ToolError(f"{library} is not a kernel that edgegg exported")
    checksum, name, float_abi = (part.decode() for part in found.groups())
    if checksum != f"{model.checksum:08x}":
        raise ToolError(
            f"{library} is of another model: its checksum is {checksum}, not {model.checksum:08x}"
        )
    return find_platform(name, float_abi or None)
