"""`edgegg verify`: run the real artefacts against the reference."""

import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np
from numpy.typing import NDArray

from edgegg.cli.common import (
    OUTPUT_FILE,
    json_option,
    model_argument,
    optional_data_argument,
    print_json,
    print_note,
    refuse_overwrite,
    table_options,
)
from edgegg.errors import InputError, ToolError
from edgegg.export import TARGETS, export
from edgegg.files import staged_file
from edgegg.model import Model, load
from edgegg.verify import Outcome, Trial, outcomes, passed
from edgegg.verify.exports import find_name

if TYPE_CHECKING:
    from edgegg.tables import TableOptions


@click.command("verify")
@model_argument
@optional_data_argument
@click.option(
    "--to",
    "targets",
    multiple=True,
    type=click.Choice(list(TARGETS)),
    help="A target that must run; may be repeated.  [default: all that can]",
)
@click.option(
    "--from",
    "directory",
    metavar="DIR",
    type=click.Path(path_type=Path, readable=False),
    help="Check the files exported there earlier.  [default: export afresh]",
)
@click.option("--name", help="The name that they were exported under.  [default: the only one]")
@click.option("--port", metavar="PORT", help="Check the flashed board on this serial port.")
@click.option("--vcd", type=OUTPUT_FILE, help="Write the waveform of verilog's first mismatch.")
@json_option
@table_options
def command(
    model_path: Path,
    data: tuple[Path, ...],
    targets: tuple[str, ...],
    directory: Path | None,
    name: str | None,
    port: str | None,
    vcd: Path | None,
    as_json: bool,
    table: TableOptions,
) -> None:
    """Check that the exports of MODEL give the reference's class and score, on the rows of DATA
    and on rows made to reach the edge cases. The exit status is 0 only if they do.

    \b
    Examples:
      edgegg verify model.edgegg test.csv
      edgegg verify model.edgegg --to onnx --to kernel
      edgegg verify model.edgegg test.csv --from out
      edgegg verify model.edgegg test.csv --port /dev/ttyACM0
    """
    board_alone = port is not None and not targets and directory is None
    if vcd and (board_alone or "verilog" not in (targets or TARGETS)):
        raise InputError("--vcd needs the verilog target: add --to verilog")
    exported = directory.rglob("*.v") if vcd and directory else ()
    refuse_overwrite([vcd] if vcd else [], [model_path, *data, *exported])
    model, X = load(model_path), None
    if data:
        from edgegg.tables import read_rows

        X = read_rows(data, model, table, print_note)

    def each_outcome() -> Iterator[Outcome]:
        if not board_alone:
            yield from outcomes(model, X, targets, directory=directory, name=name)
        if port is not None:
            yield _check_board(model, X, port)

    found = []
    for outcome in each_outcome():
        found.append(outcome)
        if not as_json:
            click.echo(outcome)
        if vcd and outcome.target == "verilog":
            _write_waveform(model, outcome, directory, name, vcd)
    success = passed(found, targets)
    if as_json:
        print_json({"passed": success, "targets": [_as_json(outcome) for outcome in found]})
    if not success:
        raise ToolError(_verdict(found, targets))


def _check_board(model: Model, X: NDArray[np.float32] | None, port: str) -> Outcome:
    from edgegg.boards.link import run_on_port

    trial = Trial(model, X)
    try:
        return trial.compare("board", run_on_port(model, port, trial.X))
    except ToolError as error:
        return Outcome("board", "failed", str(error))


def _write_waveform(
    model: Model, outcome: Outcome, directory: Path | None, name: str | None, path: Path
) -> None:
    from edgegg.export.verilog import write_vcd

    if outcome.first_mismatch is None:
        print_note(f"verilog has no mismatching row, so {path} was not written")
        return
    with tempfile.TemporaryDirectory(prefix="edgegg-") as fresh, staged_file(path) as staged:
        if directory is None:
            directory = Path(fresh)
            export(model, "verilog", directory, name or "model")
        name = name or find_name(directory, ["verilog"])
        write_vcd(model, directory.resolve(), name, outcome.first_mismatch.values, staged)
    print_note(f"{path} holds the waveform of that row")


def _as_json(outcome: Outcome) -> dict[str, Any]:
    figures: dict[str, Any] = asdict(outcome) | {"rows": outcome.rows}
    if mismatch := figures["first_mismatch"]:
        mismatch["values"] = list(map(str, mismatch["values"]))  # JSON has no NaN or infinity
    return figures


def _verdict(found: list[Outcome], required: tuple[str, ...]) -> str:
    if failed := [outcome.target for outcome in found if outcome.status == "failed"]:
        return f"verification failed for {', '.join(failed)}"
    idle = [outcome.target for outcome in found if outcome.status == "not run"]
    return f"{', '.join(idle)} did not run" if required else "no target could run"
