"""Errors for files that are truncated or damaged."""

from collections.abc import Iterator
from contextlib import contextmanager

from edgegg.errors import EdgeggError, InputError


def make_damage_error(file_name: str, cause: object) -> InputError:
    message = " ".join(str(cause).split())
    return InputError(f"{file_name} can't be read, and may be truncated or damaged: {message}")


@contextmanager
def convert_parser_errors(file_name: str) -> Iterator[None]:
    """Raise any failure of a third-party parser as an InputError.

    The exception types can't be listed: each of zipfile's optional decompressors has its own, and
    a Rust panic is a BaseException that no module exports.
    """
    try:
        yield
    except EdgeggError, MemoryError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:
        raise make_damage_error(file_name, error) from None
