"""`edgegg train`: from labelled tables to a model file."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from edgegg.cli.common import (
    OUTPUT_FILE,
    data_argument,
    device_option,
    features_option,
    json_option,
    print_json,
    print_note,
    refuse_overwrite,
    table_options,
)
from edgegg.errors import InputError

if TYPE_CHECKING:
    from edgegg.tables import TableOptions

_UNITS = {"": 1, "k": 2**10, "m": 2**20}


def parse_budget(_: click.Context, __: click.Parameter, text: str) -> int | None:
    if text.strip().lower() == "none":
        return None
    found = re.fullmatch(
        r"([0-9]{1,12}(?:\.[0-9]+)?) *(?:([km])i?)?(?:b|bytes)?", text.strip().lower()
    )
    if not found or (not found[2] and "." in found[1]):
        raise click.BadParameter(f"{text!r} is not a size such as 8kB, 1.5kB or 2000, nor none")
    return int(float(found[1]) * _UNITS[found[2] or ""])


@click.command("train")
@data_argument
@click.option(
    "--label",
    required=True,
    metavar="COLUMN",
    help="The column of classes: its name, or its number from 1 (the last is -1).",
)
@click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="The model file to write.")
@click.option(
    "--budget",
    default="16kB",
    show_default=True,
    metavar="SIZE",
    callback=parse_budget,
    help="The most bytes that the model may take (1 kB is 1,024), or none.",
)
@click.option("--board", metavar="NAME", help="Take the budget that fits this board.")
@click.option(
    "--rule",
    type=click.Choice(["auto", "chip", "hyperplane", "nearest"]),
    default="auto",
    show_default=True,
    help="How the vertices decide.",
)
@click.option(
    "--group", metavar="COLUMN", help="The subject or recording, which validation keeps whole."
)
@click.option(
    "--class-weight",
    multiple=True,
    metavar="balanced|LABEL=WEIGHT",
    help="Weigh all classes alike, or one as given; repeat it for several.",
)
@click.option(
    "--refine/--no-refine", default=True, help="Learn scales and move vertices by gradient descent."
)
@click.option(
    "--noise-filter/--no-noise-filter",
    default=None,
    help="Drop rows that lie among other classes.  [default: as validation finds]",
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="The same data and seed give the same model.  [default: 0]",
)
@device_option
@click.option(
    "--trust-labels",
    is_flag=True,
    help="Accept labels that look like a measurement or differ only in case or spaces.",
)
@features_option
@table_options
@json_option
def command(
    data: tuple[Path, ...],
    label: str,
    output: Path,
    budget: int | None,
    board: str | None,
    rule: str,
    group: str | None,
    class_weight: tuple[str, ...],
    refine: bool,
    noise_filter: bool | None,
    seed: int,
    device: str,
    trust_labels: bool,
    features: tuple[str, ...],
    table: TableOptions,
    as_json: bool,
) -> None:
    """Train the best classifier that fits a budget of bytes.

    DATA is one or more CSV, TSV (gzipped too), Excel, Parquet or .npz files.

    \b
    Examples:
      edgegg train log.csv --label state -o model.edgegg
      edgegg train log.xlsx --label state --board uno -o model.edgegg
      edgegg train *.csv --label gait --group person --budget 2kB -o gait.edgegg
    """
    from dataclasses import replace

    import edgegg
    from edgegg.boards import find_board
    from edgegg.files import staged_file
    from edgegg.report.figures import model_figures
    from edgegg.report.text import summary
    from edgegg.tables import read_labelled

    chosen_board = None if board is None else find_board(board)
    refuse_overwrite([output], [*data, chosen_board.path] if chosen_board else data)
    if chosen_board:
        source = click.get_current_context().get_parameter_source("budget")
        asked = budget if source != ParameterSource.DEFAULT else None
        budget = chosen_board.budget if asked is None else min(asked, chosen_board.budget)
        if asked and budget < asked:
            print_note(f"{chosen_board.name} has room for a budget of {budget:,} bytes only")
    rows = read_labelled(
        data, label, table, print_note, features=features, group=group, trust_labels=trust_labels
    )
    weights = _class_weights(class_weight, set(rows.y.tolist()) if class_weight else set())

    # Staging comes first, so that an output that can't be written fails before the long part.
    with staged_file(output) as staged:
        import pandas

        classifier = edgegg.GabrielClassifier(
            budget=budget,
            rule=rule,
            refine=refine,
            noise_filter="auto" if noise_filter is None else noise_filter,
            class_weight=weights,
            device=device,
            random_state=seed,
        )
        frame = pandas.DataFrame(rows.X, columns=rows.feature_names, copy=False)
        model = classifier.fit(frame, rows.y, groups=rows.groups).model_
        if chosen_board and (why := chosen_board.misfit(model)):
            raise InputError(f"the model would not fit {chosen_board.name}: {why}")
        model = replace(model, record=model.record | {"label": rows.label_name})
        model.save(staged)

    figures = model_figures(model)
    if as_json:
        print_json(figures)
    else:
        click.echo(f"{summary(figures)}\n\nWrote {output}")


def _class_weights(given: tuple[str, ...], classes: set[Any]) -> str | dict[Any, float] | None:
    if given in ((), ("balanced",)):
        return "balanced" if given else None
    by_text = {str(label): label for label in classes}
    weights = {}
    for pair in given:
        label, _, weight = map(str.strip, pair.rpartition("="))
        if label not in by_text or not re.fullmatch(r"(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", weight):
            raise InputError(f"--class-weight {pair!r} is not balanced, nor a class and =WEIGHT")
        weights[by_text[label]] = click.FloatRange(0, min_open=True)(weight)
    return weights
