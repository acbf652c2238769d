"""The arguments, options and guards that several commands share."""

import functools
import json
from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from edgegg.errors import InputError

Callback = Callable[..., None]

INPUT_FILE = click.Path(path_type=Path, readable=False)  # opening it gives the one-line error
OUTPUT_FILE = click.Path(path_type=Path, dir_okay=False, readable=False)
_OTHER_FORMATS = {
    ".xlsx",
    ".xls",
    ".ods",
    ".parquet",
    ".json",
    ".npy",
    ".npz",
    ".zip",
    ".bz2",
    ".xz",
}

model_argument = click.argument("model_path", metavar="MODEL", type=INPUT_FILE)
data_argument = click.argument("data", nargs=-1, required=True, type=INPUT_FILE)
optional_data_argument = click.argument("data", nargs=-1, type=INPUT_FILE)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")

device_option = click.option(
    "--device", default="auto", show_default=True, metavar="NAME", help="auto, cpu, cuda or cuda:N."
)
features_option = click.option(
    "--features",
    multiple=True,
    metavar="COLUMNS",
    help="Use just these columns, as in x,y,'acc*'.  [default: all but clocks and counters]",
)

_TABLE_OPTIONS = (
    click.option("--ignore", multiple=True, metavar="COLUMNS", help="Leave these columns out."),
    click.option(
        "--drop-incomplete", is_flag=True, help="Skip rows with an empty or non-numeric cell."
    ),
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether the first row names the columns.  [default: found from the file]",
    ),
    click.option(
        "--decimal",
        type=click.Choice(["point", "comma"]),
        help="The decimal mark.  [default: found from the file]",
    ),
    click.option("--encoding", metavar="NAME", help="Of text, such as cp1252.  [default: UTF-8]"),
    click.option("--sheet", metavar="NAME", help="The sheet to read from a workbook."),
)


def table_options(callback: Callback) -> Callback:
    """Add the reader's options, which reach the command as `table`, a `TableOptions`."""

    @functools.wraps(callback)
    def gathered(**given: Any) -> None:
        from edgegg.tables import TableOptions

        chosen = {field.name: given.pop(field.name) for field in fields(TableOptions)}
        callback(table=TableOptions(**chosen), **given)

    for option in reversed(_TABLE_OPTIONS):
        gathered = option(gathered)
    return gathered


def refuse_overwrite(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Stop if an output is one of the inputs, under any name or link."""
    inputs = [Path("/dev/stdin") if str(path) == "-" else path for path in inputs]
    inputs = [path for path in inputs if path.exists()]
    for output in outputs:
        if output.resolve().exists() and any(map(output.resolve().samefile, inputs)):
            raise InputError(f"{output} is an input of this command: write somewhere else")


def check_csv_name(output: Path) -> None:
    """Stop if a CSV is about to be written under the name of another format."""
    if output.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"can't write {output.suffix} files: name the output .csv or .csv.gz")


def open_csv(path: Path, output: Path) -> Any:
    """A binary stream to `path`, gzipped if that is what the name of `output` says."""
    import pyarrow

    return pyarrow.output_stream(path, "gzip" if output.suffix.lower() == ".gz" else None)


def print_json(figures: Any) -> None:
    click.echo(json.dumps(figures, indent=2))


def print_note(note: str) -> None:
    """Tell the user something beside the result, which has standard output to itself."""
    click.echo(f"Note: {note}", err=True)
