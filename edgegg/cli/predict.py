"""`edgegg predict`: a label for each row."""

import re
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from edgegg.cli.common import (
    OUTPUT_FILE,
    check_csv_name,
    data_argument,
    model_argument,
    open_csv,
    print_note,
    refuse_overwrite,
    table_options,
)

if TYPE_CHECKING:
    from edgegg.model import Model
    from edgegg.tables import Batch, TableOptions

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_FORMULA = re.compile(r"[\t\r\n]|\s*[-+=@＝＋－＠]")
# NumPy gives the same answers, and does this many steps in the time that Numba takes to load.
_WORTH_NUMBA = 100_000_000


@click.command("predict")
@model_argument
@data_argument
@click.option("-o", "--output", type=OUTPUT_FILE, help="Write a CSV of one column, `label`.")
@table_options
def command(
    model_path: Path, data: tuple[Path, ...], output: Path | None, table: TableOptions
) -> None:
    """Print the label of each row of DATA, one a line.

    Columns are found by name, in any order, and others are passed over. DATA may be larger than
    memory, or - for standard input. A row that --drop-incomplete skips leaves an empty line.

    \b
    Examples:
      edgegg predict model.edgegg new.csv
      edgegg predict model.edgegg monday.csv.gz tuesday.xlsx -o labels.csv
    """
    from edgegg.files import staged_file
    from edgegg.model import load
    from edgegg.report.text import printable
    from edgegg.tables import stream_rows

    if output == Path("-"):
        output = None
    if output:
        refuse_overwrite([output], [model_path, *data])
        check_csv_name(output)
    model = load(model_path)
    batches = stream_rows(data, model, table, print_note)
    labels = [str(label) for label in model.classes.tolist()]
    if output is None:
        _write(sys.stdout.buffer, model, batches, map(printable, labels))
        return
    with staged_file(output) as staged, open_csv(staged, output) as file:
        file.write(b"label\n")
        _write(file, model, batches, map(csv_cell, labels))


def csv_cell(label: str) -> str:
    """A cell that a spreadsheet shows as text or a number, whichever separator it splits at."""
    if _FORMULA.match(label) and not _NUMBER.fullmatch(label):
        label = "'" + label
    return '"' + label.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', label) else label


def _write(file: BinaryIO, model: Model, batches: Iterator[Batch], texts: Iterable[str]) -> None:
    import numpy as np

    from edgegg.model import reference

    answers = partial(reference.answers, model)
    first, steps = [], 0
    steps_a_row = 30 + 6 * model.features + len(model.vertices) + 10 * len(model.edges)
    for batch in batches:
        first.append(batch)
        steps += len(batch.complete) * steps_a_row
        if steps > _WORTH_NUMBA:
            answers = partial(model.answers)
            break

    lines = np.array([f"{text}\n".encode(errors="replace") for text in (*texts, "")], object)
    for X, complete in chain(first, batches):
        index = np.full(len(complete), -1)
        index[complete] = answers(X).class_index
        file.write(b"".join(lines[index].tolist()))
    file.flush()
