"""Opening a file by what its first bytes say that it is."""

import io
import os
import sys
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from edgegg.errors import InputError
from edgegg.files import PathLike
from edgegg.model.file import SIGNATURE
from edgegg.tables.damage import make_damage_error
from edgegg.tables.source import Block, Note, Request, Source, TableOptions

_LARGE, _BLOCKS_AHEAD = 2**20, 3
_OTHER_ARCHIVES = (
    b"BZh91AY&",
    b"\xfd7zXZ",
    b"\x28\xb5\x2f\xfd",
    b"7z\xbc\xaf",
)  # bzip2, xz, zstd, 7z
# What the libraries raise on a damaged file; zipfile uses several built-in kinds.
_DAMAGE = (
    *(EOFError, OSError, RuntimeError, UnicodeError),
    *(zipfile.BadZipFile, zlib.error, pa.ArrowException),
)


@contextmanager
def open_source(
    path: PathLike, options: TableOptions, wanted: Sequence[str], note: Note
) -> Iterator[Source]:
    """A file, or standard input for `-`, whose damage becomes an error that names it."""
    path = Path(path)
    piped = str(path) == "-"
    request = Request("standard input" if piped else str(path), options, wanted, note)
    with ExitStack() as stack:
        file: Any = sys.stdin.buffer if piped else stack.enter_context(path.open("rb"))
        try:
            source = _open(file, path, request, stack)
            if not piped and os.fstat(file.fileno()).st_size > _LARGE:
                source.blocks = _read_ahead(source, source.blocks, file, stack)
            yield source
        except MemoryError:
            raise
        except _DAMAGE as error:
            raise make_damage_error(request.name, error) from None


def _open(file: io.BufferedReader, path: Path, request: Request, stack: ExitStack) -> Source:
    start = file.peek(8)
    zipped = start.startswith((b"PK\x03\x04", b"PK\x05\x06"))
    if start.startswith(SIGNATURE + b"\x01\0"):
        raise InputError(f"{request.name} is a model, not a table")
    if start.startswith(b"PAR1\x15"):
        from edgegg.tables.typed import open_parquet

        return open_parquet(file, request)
    if start.startswith(b"\x93NUMPY") or (zipped and path.suffix.lower() == ".npz"):
        from edgegg.tables.typed import open_numpy

        return open_numpy(file, request)
    if start.startswith(_OTHER_ARCHIVES) or (zipped and path.suffix.lower() == ".zip"):
        raise InputError(f"{request.name} is packed, but not with gzip: unpack it first")
    if zipped or start.startswith(b"\xd0\xcf\x11\xe0"):
        from edgegg.tables.workbook import open_workbook

        return open_workbook(file, request)
    from edgegg.tables.text import open_text

    return open_text(file, request, stack)


def _read_ahead(
    source: Source, blocks: Iterator[Block], file: io.BufferedReader, stack: ExitStack
) -> Iterator[Block]:
    """Split the next blocks on a second core while this one is parsed, and show the progress."""
    from edgegg.progress import progress

    size = os.fstat(file.fileno()).st_size
    bar = stack.enter_context(progress(source.rows or size, f"reading {source.name}"))
    reader = stack.enter_context(ThreadPoolExecutor(1))

    def read() -> Block | None:
        if block := next(blocks, None):
            bar.update((int(block.lines[-1]) if source.rows else file.tell()) - bar.n)
        return block

    coming = deque(reader.submit(read) for _ in range(_BLOCKS_AHEAD))
    while block := coming.popleft().result():
        coming.append(reader.submit(read))
        yield block
