"""Emulators and debug servers, which run in the background while a board is loaded and tested."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from edgegg.errors import ToolError
from edgegg.files import PathLike


@contextmanager
def background(command: Sequence[PathLike], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Run a program during the block. If the block fails after it has, report what it said."""
    options.setdefault("stdin", subprocess.DEVNULL)
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdout=log, stderr=log, **options) as process,
    ):
        try:
            yield process
        except ToolError as error:
            if not process.poll():
                raise
            log.seek(0)
            said = log.read().decode(errors="replace").strip().splitlines()[-3:]
            raise ToolError(f"{Path(command[0]).name} stopped: {'; '.join(said)}") from error
        finally:
            process.kill()


@contextmanager
def terminal() -> Iterator[tuple[int, str]]:
    """A pseudo-terminal's master, and the name of its other end, which nothing has open."""
    import tty  # not on Windows

    master, slave = os.openpty()
    try:
        tty.setraw(slave)
        port = os.ttyname(slave)
        os.close(slave)
        yield master, port
    finally:
        os.close(master)
