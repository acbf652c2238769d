"""`edgegg info`: a model in a few lines."""

from pathlib import Path

import click

from edgegg.cli.common import json_option, model_argument, print_json


@click.command("info")
@model_argument
@json_option
def command(model_path: Path, as_json: bool) -> None:
    """Print a model's size, scores and the boards it fits.

    \b
    Examples:
      edgegg info model.edgegg
      edgegg info model.edgegg --json
    """
    from edgegg.model import load
    from edgegg.report.figures import model_figures
    from edgegg.report.text import summary

    figures = model_figures(load(model_path))
    if as_json:
        print_json(figures)
    else:
        click.echo(summary(figures))
