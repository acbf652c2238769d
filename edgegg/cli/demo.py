"""`edgegg demo`: the whole job on data that needs no download."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edgegg.cli.common import json_option, print_json
from edgegg.errors import ToolError, ToolMissingError

if TYPE_CHECKING:
    from edgegg.model import Model

_BUDGET = 2048


@click.command("demo")
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    help="Keep the data, the model and the exports in this folder.",
)
@json_option
def command(output: Path | None, as_json: bool) -> None:
    """Train, export and verify a model of handwritten digits.

    The data ships with scikit-learn. A target whose tool is missing is listed as not run.

    \b
    Examples:
      edgegg demo
      edgegg demo -o digits
    """

    def say(line: object) -> None:
        if not as_json:
            click.echo(line)

    say("The first run takes longer: it compiles kernels that later runs reuse.")
    say(f"Training the chip rule on 8x8 handwritten digits, in at most {_BUDGET:,} bytes ...")
    from sklearn.datasets import load_digits
    from sklearn.model_selection import train_test_split

    import edgegg
    from edgegg.report.figures import model_figures
    from edgegg.report.text import percent, shape
    from edgegg.verify import outcomes, passed

    digits = load_digits(as_frame=True).frame.astype(int).rename(columns={"target": "label"})
    train, test = train_test_split(digits, stratify=digits["label"], random_state=0)
    classifier = edgegg.GabrielClassifier(budget=_BUDGET, rule="chip", device="cpu")
    model = classifier.fit(train.drop(columns="label"), train["label"]).model_
    accuracy = float((model.predict(test) == test["label"]).mean())
    say(f"Model     {shape(model_figures(model))}: {model.nbytes:,} bytes")
    say(f"Accuracy  {percent(accuracy)} on {len(test)} test rows, after training on {len(train):,}")

    say("\nExporting to every target, and running each against the Python reference ...")
    found = []
    for outcome in outcomes(model, test):
        found.append(outcome)
        say(outcome)
    if as_json:
        targets = [asdict(outcome) | {"first_mismatch": None} for outcome in found]
        print_json({"nbytes": model.nbytes, "accuracy": accuracy, "targets": targets})
    if not passed(found):
        raise ToolError("the demo's exports did not pass")
    if output:
        _keep(output, model, train, test)
        say(f"\nWrote the data, the model and the exports to {output}")
    say("\nNow your own rows: edgegg train DATA.csv --label COLUMN -o model.edgegg")


def _keep(directory: Path, model: Model, train: Any, test: Any) -> None:
    from edgegg.export import TARGETS, export
    from edgegg.files import staged_directory

    with staged_directory(directory) as staging:
        train.to_csv(staging / "digits-train.csv", index=False)
        test.to_csv(staging / "digits-test.csv", index=False)
        model.save(staging / "digits.edgegg")
        for target in TARGETS:
            with suppress(ToolMissingError):  # its line above says so
                export(model, target, staging / target, "digits")
