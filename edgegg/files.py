"""Writing files so that a failure or an interruption leaves earlier ones whole."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edgegg.errors import InputError

PathLike = str | os.PathLike[str]


def _check_replaceable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"can't write {path}: it exists and is not a plain file")


@contextmanager
def staged_directory(directory: PathLike) -> Iterator[Path]:
    """Yield an empty folder whose files move into `directory` once the block has succeeded."""
    directory = Path(directory)
    # On the same file system, so that the moves are atomic, but with no folder made too early.
    existing = next(folder for folder in (directory, *directory.parents) if folder.exists())
    if not existing.is_dir():
        raise InputError(f"can't write into {directory}: {existing} is not a folder")
    if not os.access(existing, os.W_OK):
        raise InputError(f"can't write into {existing}: permission denied")
    with tempfile.TemporaryDirectory(prefix=".edgegg-", dir=existing) as staging:
        yield Path(staging)
        moves = {
            file: directory / file.relative_to(staging)
            for file in sorted(Path(staging).rglob("*"))
            if file.is_file()
        }
        # All that can fail comes before the first file is replaced.
        for file, target in moves.items():
            _check_replaceable(target)
            target.parent.mkdir(parents=True, exist_ok=True)
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        for file, target in moves.items():
            file.replace(target)


@contextmanager
def staged_file(path: PathLike) -> Iterator[Path]:
    """Yield a path of the same name whose file replaces `path` once the block has succeeded."""
    _check_replaceable(Path(path))
    path = Path(path).resolve()
    with staged_directory(path.parent) as staging:
        yield staging / path.name
