"""What every format is opened as: named columns that arrive in blocks of rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from edgegg.errors import InputError

Note = Callable[[str], None]
Record = tuple[int, list[str]]  # a line number and the cells that start there

EMPTY_ROW = "every cell is empty"
_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class TableOptions:
    """What a user may say about a table. Each None is found from the file."""

    ignore: Sequence[str] = ()
    drop_incomplete: bool = False
    header: bool | None = None
    decimal: str | None = None  # "point" or "comma"
    encoding: str | None = None
    sheet: str | None = None


class Request(NamedTuple):
    """What opening a file needs to know."""

    name: str  # the file, as messages call it
    options: TableOptions
    wanted: Sequence[str]  # column names that tell the header from the rows round it
    note: Note


@dataclass
class Block:
    lines: NDArray[np.int64]  # where each row is in its file, from 1
    columns: list[pa.Array]
    faults: dict[int, str] = field(default_factory=dict)  # rows that have the wrong shape


@dataclass
class Source:
    name: str
    names: list[str]  # empty where a column has none
    named: bool  # whether the features can be found by name
    blocks: Iterator[Block]
    separator: str = ""
    unit: str = "line"
    rows: int | None = None  # where the file states it
    typed: bool = False  # a row of nulls is then a reading that is missing, not a blank line

    def __post_init__(self) -> None:
        first = next(self.blocks, None)
        if first is None:
            raise InputError(f"{self.name} has no rows")
        self.blocks = chain([first], self.blocks)
        self._head = [column[:_SAMPLE_ROWS] for column in first.columns]

    def sample(self, column: int, rows: int = _SAMPLE_ROWS) -> list[str]:
        """Those of a column's first cells that are not empty."""
        cells = map(cell_text, self._head[column][:rows].to_pylist())
        return [cell for cell in cells if cell]

    def title(self, column: int) -> str:
        name = self.names[column]
        return f"column {name!r}" if name else f"column {column + 1}"

    def place(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"


def cell_text(cell: Any) -> str:
    """A cell without the padding round it; empty where it is null or NaN."""
    return "" if cell is None or cell != cell else str(cell).strip().strip("\0").strip()


def text_block(rows: Sequence[Record], width: int, faults: dict[int, str]) -> Block:
    """Numbered rows of `width` cells or fewer as a block."""
    padded = [cells[:width] + [""] * (width - len(cells)) for _, cells in rows]
    columns = [pa.array(column, pa.string()) for column in zip(*padded, strict=True)]
    return Block(np.array([line for line, _ in rows], np.int64), columns, faults)


def shown(cell: str) -> str:
    """A cell as it appears in a one-line message."""
    return repr(cell if len(cell) <= 40 else cell[:40] + "...")


def listed(items: Sequence[str], most: int = 12) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(shown, items[:most])) + more


def counted(count: int, what: str) -> str:
    return f"{count:,} {what}" + "s" * (count != 1)
