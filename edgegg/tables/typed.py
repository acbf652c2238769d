"""Parquet and NumPy files, whose columns have types and need no layout."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.lib.format import MAGIC_PREFIX, read_array
from numpy.typing import NDArray

from edgegg.errors import InputError
from edgegg.limits import check_limit
from edgegg.model import default_feature_names
from edgegg.tables.damage import convert_parser_errors
from edgegg.tables.limits import MAX_COLUMNS, MAX_NUMBERS, check_archive
from edgegg.tables.source import Block, Request, Source

_BLOCK_CELLS = 2**21


def _source(
    name: str, names: list[str], named: bool, rows: int, batches: Iterable[list[pa.Array]]
) -> Source:
    def blocks() -> Iterator[Block]:
        row = 1
        for columns in batches:
            yield Block(np.arange(row, row + len(columns[0])), columns)
            row += len(columns[0])

    return Source(name, names, named, blocks(), unit="row", rows=rows, typed=True)


def _block_rows(name: str, columns: int) -> int:
    check_limit(columns, MAX_COLUMNS, f"columns in {name}")
    if not columns:
        raise InputError(f"{name} has no columns")
    return _BLOCK_CELLS // columns


def open_parquet(file: io.BufferedReader, request: Request) -> Source:
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(file, buffer_size=2**16, pre_buffer=False, page_checksum_verification=True)
    names = [name.strip() for name in table.schema_arrow.names]
    batches = table.iter_batches(_block_rows(request.name, len(names)), use_threads=False)
    return _source(request.name, names, True, table.metadata.num_rows, (b.columns for b in batches))


def open_numpy(file: io.BufferedReader, request: Request) -> Source:
    """A 1-D array is a column named by its key; the columns of a 2-D array have no names."""
    arrays = _load_arrays(file, request.name)
    largest = max(arrays.values(), key=np.size, default=np.empty(0))
    rows = len(largest) if largest.ndim else 0
    columns: list[tuple[str, NDArray[Any]]] = []
    matrices = []
    for key, array in arrays.items():
        if array.shape[:1] != (rows,):
            request.note(f"{request.name}: left out {key!r}, which does not have {rows:,} rows")
        elif array.ndim > 2 or array.dtype.kind == "c":
            raise InputError(f"{request.name}: {key!r} is {array.dtype} {array.shape}, no table")
        elif array.dtype.names:
            columns += [(field, array[field]) for field in array.dtype.names]
        elif array.ndim == 1 or (array.shape[1] == 1 and len(arrays) > 1):
            columns.append((key, array.ravel()))
        else:
            matrices.append(array)
    step = _block_rows(request.name, len(columns) + sum(m.shape[1] for m in matrices))
    unnamed = [column for matrix in matrices for column in matrix.T]
    names = [*default_feature_names(len(unnamed)), *(name for name, _ in columns)]
    values = unnamed + [column for _, column in columns]
    batches = ([_arrow(v[start : start + step]) for v in values] for start in range(0, rows, step))
    return _source(request.name, names, not matrices, rows, batches)


def _load_arrays(file: io.BufferedReader, name: str) -> dict[str, NDArray[Any]]:
    if file.peek(2)[:2] != b"PK":
        return {"x": _read_array(file, name)}
    check_archive(name, file, 8 * MAX_NUMBERS)
    arrays = {}
    # np.load can stop before a member's end, which is where zipfile checks the CRC.
    with convert_parser_errors(name), zipfile.ZipFile(file) as archive:
        for member_name in archive.namelist():
            with archive.open(member_name) as member:
                is_array = member.read(len(MAGIC_PREFIX)) == MAGIC_PREFIX
                member.seek(0)
                if is_array:
                    arrays[member_name.removesuffix(".npy")] = _read_array(member, name)
                else:
                    member.read()
    return arrays


def _read_array(file: IO[bytes], file_name: str) -> NDArray[Any]:
    """Read the one array in `file`, and check that nothing follows it."""
    with convert_parser_errors(file_name):
        try:
            array = read_array(file, allow_pickle=False)
        except ValueError as error:
            pickled = "an array holds Python objects: save it with .astype(str) or .astype(float)"
            cause = pickled if "pickle" in str(error) else error
            raise InputError(f"{file_name}: {cause}") from None
    if file.read(1):
        raise InputError(
            f"{file_name} has more data after an array of shape {array.shape}: it is damaged, or "
            "np.save wrote several arrays to it; concatenate them and save once"
        )
    return array


def _arrow(values: NDArray[Any]) -> pa.Array:
    if values.dtype.kind == "S":
        values = np.strings.decode(values, "utf-8")
    return pa.array(values.astype(values.dtype.newbyteorder("=")))
