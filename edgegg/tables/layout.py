"""Telling the header and the data from titles, units and margins in a table's first rows."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from edgegg.errors import InputError
from edgegg.limits import check_limit
from edgegg.tables.limits import MAX_COLUMNS
from edgegg.tables.names import POSITION, fold
from edgegg.tables.source import Record, Request, cell_text, counted

# Looser than the parser, so that a badly written number is an error and not part of a header.
LOOKS_NUMERIC = re.compile(r"[-+−(]?[.,]?\d(?:\d|[.,']\d|\s\d{3})*\.?(?:[eE][-+]?\d+)?[-)%]?")
_NO_READING = re.compile(
    r"[-+]?(nan|inf|infinity)|n/?a|null|none|missing|err(or)?|ovf|fail(ed)?|invalid|\?|--|#.+",
    re.IGNORECASE,
)
_HEAD_ROWS, _HEAD_CELLS, _LEAST_HEAD_ROWS = 300, 8_000, 12


class Row(NamedTuple):
    line: int
    cells: list[str]  # up to the last that is not empty
    fields: int  # the empty ones at the end included
    numeric: frozenset[int]
    start: int  # its line, or that of the rows of empty cells just above it


class Layout(NamedTuple):
    names: list[str]
    named: bool
    start: int  # the first line of data
    fields: int


def trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cell_text(cells[end - 1]):
        end -= 1
    return cells[:end]


def read_head(name: str, records: Iterable[Record]) -> list[Row]:
    """The first rows that are not blank."""
    head: list[Row] = []
    size = start = 0
    for line, record in records:
        cells = trimmed(record)
        check_limit(len(record), MAX_COLUMNS, f"columns in {name}")
        start = (start or line) if cells or len(record) > 1 else 0
        if cells:
            cells = [cell_text(cell) for cell in cells]
            numeric = frozenset(c for c, cell in enumerate(cells) if LOOKS_NUMERIC.fullmatch(cell))
            head.append(Row(line, cells, len(record), numeric, start))
            size, start = size + len(cells), 0
        if len(head) >= (_LEAST_HEAD_ROWS if size > _HEAD_CELLS else _HEAD_ROWS):
            break
    return head


class _Body:
    """The shape of the rows that hold most of the numbers."""

    def __init__(self, head: list[Row]) -> None:
        weights = Counter[int]()
        for row in head:
            weights[row.fields] += len(row.numeric) ** 2
        self.fields = weights.most_common(1)[0][0]
        self.rows = [row for row in head if row.numeric and row.fields == self.fields]
        self.width = max(len(row.cells) for row in self.rows)
        uses = Counter(column for row in self.rows for column in row.numeric)
        self.numeric = {column for column, n in uses.items() if 2 * n >= max(uses.values())}

    def holds(self, row: Row) -> bool:
        """Whether a row is a reading, perhaps a damaged one, rather than names or units."""
        numbers = len(row.numeric & self.numeric)
        if 2 * numbers > len(self.numeric) or (numbers and len(row.cells) >= self.width):
            return True
        if row.fields != self.fields:
            return False
        texts = {(c, cell) for c, cell in enumerate(row.cells) if cell and c not in row.numeric}
        if any(
            other.line > row.line and other.cells[c : c + 1] == [cell]
            for c, cell in texts
            if c not in self.numeric and cell != "-"
            for other in self.rows
        ):
            return True  # its label recurs
        readings = [cell for c, cell in enumerate(row.cells) if c in self.numeric and cell]
        return all(
            LOOKS_NUMERIC.fullmatch(cell) or _NO_READING.fullmatch(cell) for cell in readings
        )

    def has_units(self, row: Row) -> bool:
        """Whether a row under the header describes the columns. A reading cut short does not."""
        if self.holds(row) or 2 * len(row.numeric) > min(len(self.numeric), len(row.cells)):
            return False
        return row.fields >= min(2, self.fields) or row.cells[0].startswith(("#", "--", "=="))


def find_layout(head: list[Row], request: Request) -> Layout:
    if not any(row.numeric for row in head):
        if len(head) < 2:
            raise InputError(f"{request.name} has no rows")
        return Layout(head[0].cells, True, head[1].line, head[0].fields)  # fails at its first cell
    body = _Body(head)
    header = _find_header(head, body, request)
    if header is None:
        first = next(row for row in head if row.numeric & body.numeric or body.holds(row))
        _skip([row for row in head if row.line < first.line], "above the data", request)
        if request.options.header is None:
            request.note(f"{request.name} has no header, so its first row is data")
        return Layout([""] * body.width, False, first.line, body.fields)

    above = [row for row in head if row.line < header.line]
    for row in above:
        if row.fields == body.fields and len(body.numeric) > 1 and body.numeric <= row.numeric:
            raise InputError(
                f"{request.name}: line {row.line} holds data above the header on line {header.line}"
            )
    _skip(above, "above the header", request)

    below = [row for row in head if row.line > header.line]
    units = []
    for row in below[:2]:
        if not body.has_units(row):
            break
        units.append(row)
    _skip(units, "of units under the header", request)
    if len(units) == len(below):
        raise InputError(f"{request.name} has no rows")
    names = _names(header, body, request)
    return Layout(names, True, below[len(units)].start, max(body.fields, len(names)))


def _skip(rows: list[Row], what: str, request: Request) -> None:
    if rows:
        request.note(
            f"{request.name}: skipped {counted(len(rows), 'line')} {what}, from line {rows[0].line}"
        )


def _find_header(head: list[Row], body: _Body, request: Request) -> Row | None:
    if request.options.header is False:
        return None
    wanted = {fold(name) for name in request.wanted}
    if len(wanted) < 3:  # so few numbers may be any row's
        wanted = {name for name in wanted if not POSITION.fullmatch(name)}

    def merit(row: Row) -> tuple[bool, int]:
        return row.fields >= body.width - 1, len(set(row.cells) - {""})

    first = next(filter(body.holds, body.rows), body.rows[0])

    def hits(row: Row) -> int:
        found = wanted.intersection(map(fold, row.cells))
        if found == wanted or (row is first and 2 * len(found) > max(4, len(wanted))):
            return len(found)
        by_chance = all(map(LOOKS_NUMERIC.fullmatch, found)) or body.holds(row)
        return 0 if by_chance else len(found)

    if naming := [row for row in head if wanted and hits(row)]:
        return max(
            naming, key=lambda row: (merit(row)[0], hits(row), -len(row.numeric), merit(row))
        )

    above = [row for row in head if row.line < first.line]
    candidates = [
        row for row in above[-3:] if not body.holds(row) and merit(row)[1] >= min(2, body.width)
    ]
    if candidates:
        return max(candidates, key=merit)
    if request.options.header:
        return first
    if _numbers_its_columns(first, body):
        raise InputError(
            f"{request.name}: line {first.line} may be data or the numbers of the columns: pass "
            "--header or --no-header"
        )
    return None


def _numbers_its_columns(row: Row, body: _Body) -> bool:
    """Whether a row is 0, 1, 2 ..., which pandas writes as names, and the others are unlike it."""
    numbers = [row.cells[column] for column in sorted(row.numeric)]
    if len(numbers) < 2 or numbers != [str(n) for n in range(len(numbers))]:
        return False
    return len(numbers) > 3 or any(
        "." in other.cells[column] for other in body.rows for column in other.numeric
    )


def _names(header: Row, body: _Body, request: Request) -> list[str]:
    names = [header.cells[0].lstrip("# ") or header.cells[0], *header.cells[1:]]
    if names[0] == "#" and len(names) == body.width + 1:  # NumPy's comment mark, then a space
        return names[1:]
    if header.fields >= body.fields:
        return names + [""] * (body.width - len(names))
    firsts = [row.cells[0] for row in body.rows if row is not header]
    counting = firsts == [str(number + 1) for number in range(len(firsts))]
    if (
        1 < len(names) == body.width - 1
        and len(set(firsts)) == len(firsts) > 1
        and (counting or len(firsts) >= 10 or not any(map(str.isdigit, firsts)))
        and all(cell.isdigit() or not LOOKS_NUMERIC.fullmatch(cell) for cell in firsts)
    ):
        request.note(f"{request.name}: the header is one field short, so column 1 names the rows")
        return ["", *names]
    return names
