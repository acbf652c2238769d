"""`edgegg build`: an image or a bitstream for a board."""

from pathlib import Path
from typing import Any

import click

from edgegg.boards import find_board, list_boards
from edgegg.cli.common import Callback, json_option, model_argument, print_json, refuse_overwrite
from edgegg.files import staged_directory
from edgegg.model import load

_BOARD_OPTIONS = (
    click.option(
        "--board",
        "board_name",
        required=True,
        metavar="BOARD",
        help=f"{', '.join(board.name for board in list_boards())}, or your own TOML file.",
    ),
    click.option("--lanes", type=int, metavar="N", help="FPGA: multipliers.  [default: chosen]"),
    click.option("--clock", type=float, metavar="MHZ", help="FPGA: the clock.  [default: chosen]"),
)


def board_options(callback: Callback) -> Callback:
    for option in reversed(_BOARD_OPTIONS):
        callback = option(callback)
    return callback


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def print_figures(figures: dict[str, Any]) -> None:
    width = max(map(len, figures))
    for name, value in figures.items():
        click.echo(f"{name:<{width}}  {format(value, ',') if type(value) is int else value}")


@click.command("build")
@model_argument
@board_options
@click.option(
    "-o",
    "--output",
    "directory",
    required=True,
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    help="The folder for the image and build.json.",
)
@json_option
def command(
    model_path: Path, board_name: str, directory: Path, as_json: bool, **options: Any
) -> None:
    """Build MODEL into an image or a bitstream for a board, and report its size.

    \b
    Examples:
      edgegg build model.edgegg --board uno -o build
      edgegg build model.edgegg --board icebreaker --lanes 8 -o build
      edgegg build model.edgegg --board my-board.toml -o build
    """
    from edgegg.boards.flash import build

    model, board = load(model_path), find_board(board_name)
    # Only the finished build knows its files' names, so it waits for the guard in a second stage.
    with staged_directory(directory) as staging:
        figures = build(model, board, staging, **given(**options))
        files = [directory / file.relative_to(staging) for file in staging.rglob("*")]
        refuse_overwrite(files, [model_path, board.path])
    if as_json:
        print_json(figures)
    else:
        print_figures(figures | {"image": directory / figures["image"]})
