"""`edgegg report`: one page to show a colleague."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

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

if TYPE_CHECKING:
    from edgegg.tables import TableOptions


@click.command("report")
@model_argument
@optional_data_argument
@click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="The HTML file to write.")
@click.option("--label", metavar="COLUMN", help="The true classes.  [default: as in training]")
@table_options
@json_option
def command(
    model_path: Path,
    data: tuple[Path, ...],
    output: Path,
    label: str | None,
    table: TableOptions,
    as_json: bool,
) -> None:
    """Write a self-contained HTML page about a model.

    The scores are those on DATA, or else those on the rows that training held out.

    \b
    Examples:
      edgegg report model.edgegg -o report.html
      edgegg report model.edgegg test.csv -o report.html
    """
    from edgegg.files import staged_file
    from edgegg.model import load
    from edgegg.report.figures import clip_rates, model_figures, trial_scores
    from edgegg.report.text import score_line
    from edgegg.tables import read_trial

    refuse_overwrite([output], [model_path, *data])
    model = load(model_path)
    figures = model_figures(model)
    if data:
        X, labels, label_index = read_trial(data, model, label, table, print_note)
        figures |= {"data": [path.name for path in data], "clip_rates": clip_rates(model, X)}
        if labels:
            figures["trial"] = trial_scores(model, X, labels, label_index)

    from edgegg.report.page import render_page

    with staged_file(output) as staged:
        staged.write_text(render_page(model, figures, model_path.name), "utf-8", "replace")
    if as_json:
        print_json(figures)
        return
    if scores := figures.get("trial"):
        click.echo(f"{score_line(scores)}, on {scores['rows']:,} rows")
    click.echo(f"Wrote {output}")
