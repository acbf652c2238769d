"""`edgegg flash`: build, load and test a board."""

from pathlib import Path
from typing import Any

import click

from edgegg.boards import find_board
from edgegg.cli.build import board_options, given, print_figures
from edgegg.cli.common import json_option, model_argument, print_json
from edgegg.errors import InputError, ToolError
from edgegg.model import load


@click.command("flash")
@model_argument
@board_options
@click.option("--port", metavar="PORT", help="The board's serial port.  [default: list the ports]")
@click.option("--emulate", is_flag=True, help="Load and test an emulated board.")
@click.option(
    "--drive",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="Load by copying the HEX file to the board's USB drive.",
)
@click.option("--gdb", metavar="HOST:PORT", help="Load through a running OpenOCD or pyOCD.")
@json_option
def command(
    model_path: Path,
    board_name: str,
    port: str | None,
    emulate: bool,
    drive: Path | None,
    gdb: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Build MODEL for a board, load it, and check the board's answers against the reference.

    This erases the board, so it touches no port but the one that you name.

    \b
    Examples:
      edgegg flash model.edgegg --board uno --port /dev/ttyACM0
      edgegg flash model.edgegg --board microbit --port COM3 --drive E:\\
      edgegg flash model.edgegg --board mps2-an386 --emulate
    """
    from edgegg.boards.flash import flash
    from edgegg.boards.link import describe_ports

    model, board = load(model_path), find_board(board_name)
    if emulate and port:
        raise InputError("--emulate uses no port: leave out one of the two")
    if not (emulate or port):
        found = ", ".join(describe_ports()) or "none"
        raise InputError(
            f"flashing erases a board, so name its port with --port, or try --emulate. "
            f"Ports found: {found}"
        )
    figures, test, seconds = flash(
        model, board, port or None, build_options=given(**options), **given(drive=drive, gdb=gdb)
    )
    del figures["image"]
    if as_json:
        results = {"passed": test.status == "passed", "rows": test.rows, "seconds": seconds}
        print_json(figures | {"emulated": emulate, "mismatches": test.mismatches} | results)
    else:
        print_figures(figures)
        where = f"an emulated {board.name}" if emulate else f"the {board.name} on {port}"
        verdict = "passed: all" if test.status == "passed" else f"FAILED: {test.mismatches} of"
        click.echo(
            f"Self-test {verdict} {test.rows} rows {'differ' if test.mismatches else 'bit-exact'} "
            f"on {where}, {1e6 * seconds:,.1f} µs a prediction"
        )
    if test.status != "passed":
        raise ToolError(f"the board failed its self-test; {test.first_mismatch or test.detail}")
