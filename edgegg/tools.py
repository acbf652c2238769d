"""Running the compilers, simulators and loaders that edgegg drives."""

import shutil
import subprocess
from collections.abc import Sequence

from edgegg.errors import ToolError, ToolMissingError
from edgegg.files import PathLike

_LINES_SHOWN = 12


def find_tool(program: str, package: str) -> str:
    """The path of `program`, which the Debian package `package` provides."""
    path = shutil.which(program)
    if path is None:
        raise ToolMissingError(f"{program} is not installed (Debian: apt install {package})")
    return path


def run_tool(
    command: Sequence[PathLike],
    *,
    cwd: PathLike | None = None,
    stdin: bytes = b"",
    timeout: float | None = None,
) -> bytes:
    """Run a program with no shell and return its standard output."""
    try:
        done = subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        raise ToolError(f"{command[0]} did not finish in {timeout:g} s") from None
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip().splitlines()
        raise ToolError(
            f"{command[0]} failed with status {done.returncode}: " + "\n".join(said[-_LINES_SHOWN:])
        )
    return done.stdout
