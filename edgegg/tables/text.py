"""CSV and its kin, read in blocks of whole lines."""

import csv
import gzip
import io
import json
import re
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from edgegg.errors import InputError
from edgegg.tables.layout import LOOKS_NUMERIC, Layout, find_layout, read_head, trimmed
from edgegg.tables.limits import MAX_LINE, check_packing
from edgegg.tables.source import EMPTY_ROW, Block, Record, Request, Source, counted, text_block

_SEPARATORS = "\t;|, "
_BLOCK, _IRREGULAR_CELLS = 2**21, 2**18
_EMPTY_LINES_BUT_LAST = re.compile(r"\n+(?=\n)")


class _Lines:
    """A text's lines, one or a block at a time, none past the limit."""

    def __init__(self, file: io.BufferedReader, request: Request) -> None:
        self.name, self.file = request.name, file
        self.packed = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else None
        data: Any = self.packed or file
        self.encoding = request.options.encoding or json.detect_encoding(data.peek(4)[:4])
        try:
            self.text = io.TextIOWrapper(data, self.encoding)
        except LookupError:
            raise InputError(f"there is no encoding called {self.encoding!r}") from None

    def read(self, size: int = 0) -> str:
        """`size` characters and the rest of their last line."""
        try:
            start, end = self.text.read(size), self.text.readline(MAX_LINE)
        except UnicodeError:
            raise InputError(
                f"{self.name} is not {self.encoding} text: name its encoding, as in "
                "--encoding cp1252"
            ) from None
        if len(end) == MAX_LINE:
            raise InputError(f"{self.name} has a line past the limit of {MAX_LINE:,} characters")
        if self.packed and self.file.seekable():
            check_packing(self.name, self.file.tell(), self.packed.tell())
        return start + end


def open_text(file: io.BufferedReader, request: Request, stack: ExitStack) -> Source:
    lines = _Lines(file, request)
    stack.callback(lines.text.detach)  # or it would close the caller's file when collected
    text = lines.read(_BLOCK)
    if not text.strip():
        raise InputError(f"{request.name} has no rows")
    separator = _find_separator(text)
    if separator == "," and request.options.decimal == "comma" and '"' not in text:
        separator = ";"  # a single column
    records = _records(text, 1, separator, lines, whole=False)
    layout = find_layout(read_head(request.name, records), request)
    body = text.split("\n", layout.start - 1)[-1]
    blocks = _blocks(body, lines, separator, layout, request.options.drop_incomplete)
    return Source(request.name, layout.names, layout.named, blocks, separator)


def _find_separator(text: str) -> str:
    """The separator that cuts the most numbers out of some lines below any title."""
    head = [line for line in text.split("\n", 300)[:300] if line.strip()]
    sample = [line for line in head if any(map(str.isdigit, line))][-20:] or head[:1]

    def merit(separator: str) -> tuple[int, bool]:
        rows = [next(csv.reader([line[:1000]], delimiter=separator)) for line in sample]
        numbers = sum(bool(LOOKS_NUMERIC.fullmatch(cell.strip())) for row in rows for cell in row)
        return numbers, all(len(row) > 1 for row in rows)

    best = max(_SEPARATORS, key=merit)
    return best if best in text else ","


def _records(
    text: str, line: int, separator: str, lines: _Lines, whole: bool = True
) -> Iterator[Record]:
    """The numbered rows of `text`. With `whole`, a quote left open reads on to its end."""
    own = io.StringIO(text)
    more = iter(lines.read, "") if whole else ()
    reader = csv.reader(chain(own, more), delimiter=separator, skipinitialspace=True)
    while own.tell() < len(text):
        start = line + reader.line_num
        try:
            cells = next(reader)
        except csv.Error:
            raise InputError(
                f"{lines.name}, line {start}: a quote is never closed, or a cell is past the "
                f"limit of {csv.field_size_limit():,} characters"
            ) from None
        yield start, cells
        # The first and last of a run of empty lines stand for all: millions would take minutes.
        if not cells and (run := _EMPTY_LINES_BUT_LAST.match(text, own.tell())):
            own.seek(run.end())
            line += run.end() - run.start()


def _blocks(
    text: str, lines: _Lines, separator: str, layout: Layout, count_empty: bool
) -> Iterator[Block]:
    """With `count_empty`, a row of bare separators is a missing reading, as pandas writes one."""
    line = layout.start
    empty = [""] * layout.fields if count_empty and separator != " " else None
    empty_line = separator * (layout.fields - 1) or '""'
    while text:
        has_empty = empty and f"\n{empty_line}\n" in f"\n{text}\n"
        if not has_empty and (columns := _regular_columns(text, separator, layout)):
            yield Block(np.arange(line, line + len(columns[0])), columns)
            line += len(columns[0])
        else:
            records = _shorten_blanks(_records(text, line, separator, lines), empty)
            while rows := list(islice(records, 1 + _IRREGULAR_CELLS // layout.fields)):
                faults = {row: EMPTY_ROW for row, (_, cells) in enumerate(rows) if cells == empty}
                yield text_block(rows, len(layout.names), faults | _faults(rows, separator, layout))
                line = rows[-1][0] + 1 + "".join(rows[-1][1]).count("\n")
        text = lines.read(_BLOCK * (1 + layout.fields // 512))  # each column costs time a block


def _shorten_blanks(records: Iterator[Record], kept: list[str] | None) -> Iterator[Record]:
    """The last of each run of blank rows stands for all, since each would fill every column."""
    blank: list[Record] = []
    for record in records:
        if "".join(record[1]).strip() or record[1] == kept:
            yield from (*blank, record)
            blank = []
        else:
            blank = [record]
    yield from blank


def _regular_columns(text: str, separator: str, layout: Layout) -> list[pa.Array]:
    """Arrow's quick reading of lines that are one row each and all one width, or else nothing."""
    quoted, last = '"' in text, text[text.rfind("\n", 0, -1) + 1 :]
    if "\n\n\n" in text:
        return []
    if quoted and (last.count('"') % 2 or f'{separator} "' in text):
        return []
    data = text.encode()
    names = [str(field) for field in range(layout.fields)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(data) + 1, column_names=names
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        )
    except pa.ArrowInvalid:
        return []
    columns = [column.chunk(0) for column in table.combine_chunks().columns]
    width = len(layout.names)
    if quoted and len(table) != text.count("\n") + (not text.endswith("\n")):
        return []
    if any(trimmed(c.unique().to_pylist()) for c in columns[width:]):
        return []
    return columns[:width]


def _faults(rows: list[Record], separator: str, layout: Layout) -> dict[int, str]:
    faults = {}
    width = len(layout.names)
    for row, (_, cells) in enumerate(rows):
        filled = len(trimmed(cells))
        if any(cell.partition("\n")[2].count(separator) >= max(1, width - 1) for cell in cells):
            faults[row] = "a quote opens here and takes in the rows below"
        elif filled not in (0, width) and (filled > width or len(cells) != layout.fields):
            other = "the header has" if layout.named else "the other rows have"
            faults[row] = f"has {counted(filled, 'field')}, but {other} {width}"
    return faults
