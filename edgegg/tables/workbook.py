"""Excel workbooks, whose cells are read as a CSV of them would hold them."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from itertools import islice
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
)

from edgegg.errors import InputError
from edgegg.limits import check_limit
from edgegg.tables.damage import convert_parser_errors, make_damage_error
from edgegg.tables.layout import Layout, Row, find_layout, read_head, trimmed
from edgegg.tables.limits import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES, check_archive
from edgegg.tables.names import fold
from edgegg.tables.source import EMPTY_ROW, Block, Record, Request, Source, listed, text_block

_BLOCK_CELLS = 2**18
_EXTENT = re.compile(r'<dimension ref="\w+:([A-Z]{1,3})([0-9]{1,7})"')


def open_workbook(file: io.BufferedReader, request: Request) -> Source:
    if zipfile.is_zipfile(file):
        check_archive(request.name, file, MAX_WORKBOOK_BYTES)
        with convert_parser_errors(request.name), zipfile.ZipFile(file) as archive:
            _check_extents(archive, request.name)
            _verify_checksums(archive, request.name)  # last, since it decompresses everything
    file.seek(0)
    with convert_parser_errors(request.name):
        try:
            book = CalamineWorkbook.from_filelike(file)
        except CalamineError as error:
            raise InputError(f"{request.name} can't be read as a workbook: {error}") from None
    sheet, head = _find_sheet(book, request)
    layout = find_layout(head, request)
    blocks = _blocks(sheet, layout, request.options.drop_incomplete)
    return Source(request.name, layout.names, layout.named, blocks, unit="row")


def _check_extents(archive: zipfile.ZipFile, name: str) -> None:
    """A sheet is loaded as one rectangle, so a single far cell can cost gigabytes."""
    if "content.xml" in archive.namelist():  # whose repeated rows have no such bound
        raise InputError(f"{name} is an OpenDocument file: save it as .xlsx or CSV")
    for member in archive.infolist():
        with archive.open(member) as content:
            if extent := _EXTENT.search(content.read(4096).decode("latin-1")):
                columns = reduce(lambda n, letter: 26 * n + ord(letter) - 64, extent[1], 0)
                cells = f"cells up to {extent[1]}{extent[2]} in a sheet of {name}"
                check_limit(columns * int(extent[2]), MAX_SHEET_CELLS, cells)


def _verify_checksums(archive: zipfile.ZipFile, file_name: str) -> None:
    """Calamine can return a damaged sheet's cells without checking the member's CRC."""
    if (member_name := archive.testzip()) is not None:
        raise make_damage_error(file_name, f"bad CRC or header in {member_name!r}")


def _find_sheet(book: CalamineWorkbook, request: Request) -> tuple[CalamineSheet, list[Row]]:
    """The sheet that was asked for, or the only one with a table of numbers."""
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    asked = request.options.sheet
    tables = {}
    for name in names:
        if asked is None or fold(name) == fold(asked):
            with convert_parser_errors(request.name):
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            tables[name] = sheet, read_head(request.name, _records(sheet))
    if not tables:
        raise InputError(f"{request.name} has no sheet {asked!r}; it has {listed(names)}")

    wanted = set(map(fold, request.wanted))

    def merit(name: str) -> tuple[bool, bool]:
        head = tables[name][1]
        is_table = sum(bool(row.numeric) for row in head) > 1
        return is_table, any(not wanted.isdisjoint(map(fold, row.cells)) for row in head)

    best = max(map(merit, tables))
    chosen = [name for name in tables if merit(name) == best]
    if len(chosen) > 1 and best[0]:
        raise InputError(f"{request.name} has tables on {listed(chosen)}: choose one with --sheet")
    if len(tables) > 1:
        request.note(f"{request.name}: read only the sheet {chosen[0]!r}")
    return tables[chosen[0]]


def _records(sheet: CalamineSheet) -> Iterator[Record]:
    if sheet.height:
        rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
        for line, row in enumerate(rows, 1):
            yield line, list(map(_text, row))


def _text(cell: Any) -> str:
    if type(cell) is float:  # a workbook has no other kind of number
        return repr(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else str(cell)


def _blocks(sheet: CalamineSheet, layout: Layout, count_empty: bool) -> Iterator[Block]:
    width = len(layout.names)
    records = islice(_records(sheet), layout.start - 1, None)
    while rows := list(islice(records, 1 + _BLOCK_CELLS // layout.fields)):
        faults = {
            row: f"has a cell to the right of the table's {width} columns"
            for row, (_, cells) in enumerate(rows)
            if trimmed(cells[width:])
        }
        if count_empty:
            faults |= {row: EMPTY_ROW for row, (_, cells) in enumerate(rows) if not any(cells)}
        yield text_block(rows, width, faults)
