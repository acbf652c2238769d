"""`edgegg export`: write a model's files for one target."""

import inspect
from pathlib import Path
from typing import Any

import click

from edgegg.cli.common import INPUT_FILE, model_argument, refuse_overwrite
from edgegg.errors import InputError
from edgegg.export import TARGETS, export, find_target
from edgegg.export.kernel.platforms import FLOAT_ABIS, PLATFORM_NAMES
from edgegg.files import staged_directory
from edgegg.model import load


@click.command("export")
@model_argument
@click.option("--to", required=True, type=click.Choice(list(TARGETS)), help="What to write.")
@click.option(
    "-o",
    "--output",
    "directory",
    required=True,
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    help="The folder to write into.",
)
@click.option("--name", default="model", show_default=True, help="Of the files and functions.")
@click.option(
    "--target",
    "platform",
    type=click.Choice(PLATFORM_NAMES),
    help="kernel: the platform to compile for.  [default: host]",
)
@click.option(
    "--cpu",
    metavar="NAME",
    help="kernel: native, or a processor such as cortex-a72.  [default: any of the platform]",
)
@click.option(
    "--float-abi",
    type=click.Choice(FLOAT_ABIS),
    help="kernel: on cortex-m4 and riscv32, as the program that links it is built.",
)
@click.option("--lanes", type=int, metavar="N", help="verilog: differences squared in a cycle.")
@click.option(
    "--input", type=click.Choice(["int8", "int16"]), help="verilog: codes, or raw sensor counts."
)
@click.option("--bus", type=click.Choice(["stream", "axi"]), help="verilog: the core's ports.")
@click.option(
    "--reloadable", is_flag=True, default=None, help="verilog: add a port that loads a model."
)
@click.option(
    "--capacity",
    metavar="SIZES",
    help="verilog: room for later models, as in vertices=1024,edges=4096.",
)
@click.option(
    "--image-for",
    type=INPUT_FILE,
    metavar="CORE.v",
    help="verilog: write only the image that loads this model into an earlier core.",
)
def command(model_path: Path, to: str, directory: Path, name: str, **given: Any) -> None:
    """Write MODEL as ONNX, a compiled library, C, an Arduino library or Verilog.

    \b
    Examples:
      edgegg export model.edgegg --to onnx -o out
      edgegg export model.edgegg --to kernel --target aarch64-linux -o out
      edgegg export model.edgegg --to c --name pump -o src
      edgegg export model.edgegg --to verilog --lanes 16 -o rtl
    """
    options = {option: value for option, value in given.items() if value is not None}
    accepted = inspect.signature(find_target(to).write).parameters
    flags = {parameter.name: parameter.opts[-1] for parameter in command.params}
    if foreign := [flags[option] for option in options if option not in accepted]:
        raise InputError(f"--to {to} does not take {' or '.join(foreign)}")
    model = load(model_path)
    # Only the finished export knows its files' names, so it waits for the guard in a second stage.
    with staged_directory(directory) as staging:
        staged = export(model, to, staging, name, **options)
        files = [directory / file.relative_to(staging) for file in staged]
        refuse_overwrite(files, [model_path])
    for file in files:
        click.echo(file)
