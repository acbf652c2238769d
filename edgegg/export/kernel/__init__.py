"""The kernel target: Numba's code for one model, as libraries that need no Python.

`stages`, `rules` and `entries` are the kernel, written on `edgegg.simd` and a `view` of the
table that `layout` packs. `native` runs it in this process; `compiler` and `llvm` export it.
"""

import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edgegg.export import Run
from edgegg.export.kernel.platforms import find_platform
from edgegg.model import Model
from edgegg.tools import run_tool

FILES = ("lib{name}.a", "{name}.h")


def write(
    model: Model,
    directory: Path,
    name: str,
    *,
    platform: str = "host",
    cpu: str | None = None,
    float_abi: str | None = None,
) -> None:
    """Compile for `platform`: for any of its processors, unless `cpu` names one."""
    from edgegg.export.header import write_header
    from edgegg.export.kernel.compiler import compile_object
    from edgegg.export.kernel.running import stamp

    chosen = find_platform(platform, float_abi)
    archiver = chosen.toolchain.find("ar")
    linker = None if chosen.bare_metal else chosen.toolchain.compiler()
    write_header(model, directory, name)
    with tempfile.TemporaryDirectory(prefix="edgegg-") as scratch:
        code, library = Path(scratch, f"{name}.o"), directory.resolve() / f"lib{name}"
        compile_object(model, name, chosen, cpu, stamp(model, chosen), code)
        run_tool([archiver, "rcsD", f"{library}.a", code])
        if linker:
            alone = ["-nostdlib", "-Wl,--no-undefined", f"-Wl,-soname,{library.name}.so"]
            run_tool([linker, "-shared", *alone, code, "-lgcc", "-o", f"{library}.so"])


def run(model: Model, directory: Path, name: str, X: NDArray[np.float32]) -> Run:
    from edgegg.export.kernel.running import run_libraries

    return run_libraries(model, directory, name, X)
