"""Cells as exactly parsed float64, with the decimal mark that the file shows."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from edgegg.errors import InputError
from edgegg.tables.source import Block, Source, TableOptions, shown

_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
_MARKS = {"point": ".", "comma": ","}
_SWAP_MARKS = bytes.maketrans(b".,", b",.")
_GROUPED = r"^[-+]?[1-9]\d{0,2}([,' \x{a0}\x{202f}]\d{3})+(\.\d*)?$"


def _bytes(cells: pa.Array) -> bytes:
    data = cells.buffers()[2]
    return data.to_pybytes() if data else b""


def _matches(cells: pa.Array, pattern: str) -> NDArray[np.bool_]:
    found = pc.match_substring_regex(cells, pattern)
    return to_numpy(found.cast(pa.uint8()), 0).view(np.bool_)


def to_numpy(values: pa.Array, null: float) -> NDArray[Any]:
    # Arrow's own conversion imports pandas, which takes longer than all of a small `predict`.
    return np.from_dlpack(values.fill_null(null) if values.null_count else values)


def _are_flags(source: Source, column: int) -> bool:
    cells = source.sample(column, rows=20)
    return not source.typed and bool(cells) and {"true", "false"}.issuperset(map(str.lower, cells))


def _as_digits(flags: pa.Array) -> pa.Array:
    flags = pc.replace_substring_regex(flags, r"(?i)^\s*true\s*$", "1")
    return pc.replace_substring_regex(flags, r"(?i)^\s*false\s*$", "0")


class Numbers:
    """Parses a file's feature columns. A cell that holds no number becomes NaN."""

    def __init__(self, source: Source, columns: list[int], options: TableOptions) -> None:
        self.source, self.columns = source, columns
        self.told = options.decimal is not None
        self.mark = _MARKS.get(options.decimal or "")
        self.flags = {column for column in columns if _are_flags(source, column)}

    def parse(self, block: Block) -> NDArray[np.float64]:
        """The block's numbers, one row for each column."""
        parts = [
            _as_digits(block.columns[column]) if column in self.flags else block.columns[column]
            for column in self.columns
        ]
        if not self.source.typed:
            return self._parse_text(parts, self.columns, block)
        return np.stack(
            [self._convert(part, c, block) for part, c in zip(parts, self.columns, strict=True)]
        )

    def _convert(self, cells: pa.Array, column: int, block: Block) -> NDArray[np.float64]:
        kind = cells.type
        if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
            return to_numpy(cells.cast(pa.float64(), safe=False), np.nan)
        if pa.types.is_nested(kind):
            return np.full(len(cells), np.nan)
        return self._parse_text([cells.cast(pa.string())], [column], block)[0]

    def _parse_text(
        self, parts: list[pa.Array], columns: list[int], block: Block
    ) -> NDArray[np.float64]:
        cells = pa.concat_arrays(parts)
        data = _bytes(cells)
        if b" " in data or b"\t" in data or not data.isascii():
            cells = pc.replace_substring(pc.utf8_trim_whitespace(cells), "−", "-")
            data = _bytes(cells)
        if self.mark is None and (b"," in data or b"." in data):
            self.mark = self._find_mark(cells, data, columns, block)
        if self.mark == ",":
            buffers = [*cells.buffers()[:2], pa.py_buffer(data.translate(_SWAP_MARKS))]
            cells = pa.Array.from_buffers(pa.string(), len(cells), buffers)
        if not to_numpy(lengths := pc.binary_length(cells), 0).all():
            cells = pc.if_else(lengths.cast(pa.bool_()), cells, pa.nulls(len(cells), pa.string()))
        try:  # each cell that fails costs time, so the empty ones are nulls already
            values = cells.cast(pa.float64())
        except pa.ArrowInvalid:
            if self.told:
                plain = pc.replace_substring_regex(cells, r"[^-+.\d]", "")
                cells = pc.if_else(pc.match_substring_regex(cells, _GROUPED), plain, cells)
            cells = pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, "nan")
            values = cells.cast(pa.float64())
        return to_numpy(values, np.nan).reshape(len(parts), -1)

    def _find_mark(
        self, cells: pa.Array, data: bytes, columns: list[int], block: Block
    ) -> str | None:
        """The mark that most cells have. `1,234` and `1.234` prove nothing by themselves."""
        if self.source.separator == "," and b"," not in data:
            return "."
        shape = len(columns), -1
        marked, open_ = {}, {}
        for mark in ".,":
            marked[mark] = _matches(cells, rf"^[-+]?\d*[{mark}]\d+([eE][-+]?\d+)?$").reshape(shape)
            open_[mark] = _matches(cells, rf"^[-+]?[1-9]\d{{0,2}}[{mark}]\d{{3}}$").reshape(shape)
        mark = max(".,", key=lambda m: ((marked[m] & ~open_[m]).sum(), marked[m].sum()))
        if not marked[mark].any():
            return None
        if (marked[mark] & ~open_[mark]).any():
            return mark
        among_whole = _matches(cells, r"^[-+]?\d+$").reshape(shape).any(axis=1, keepdims=True)
        usual = mark == "." or self.source.separator == ";"
        doubtful = open_[mark] & (among_whole | (not usual))
        if doubtful.any() and not (mark == "." and self.source.separator in ("", ",")):
            column, row = np.argwhere(doubtful)[0]
            cell = cells[column * len(block.lines) + row].as_py()
            raise InputError(
                f"{self.source.place(block.lines[row])}, {self.source.title(columns[column])}: "
                f"{shown(cell)} may have a decimal mark or a thousands mark: pass --decimal point "
                "or --decimal comma"
            )
        return mark

    def advice(self, cell: str) -> str:
        """What to do about a cell that failed, where its marks are to blame."""
        if not re.fullmatch(r"[-+]?\d+([.,'\s]\d+)+", cell):
            return ""
        if self.told:
            return " with that decimal mark"
        return "; if its marks are right, name the decimal one with --decimal point or comma"
