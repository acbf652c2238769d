"""Whole commands, from the shell's point of view, beside a scikit-learn script that does the same.

python benchmarks/startup.py DATA [--models FOLDER]
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import joblib
import pandas as pd
from datasets import DEFAULT_MODELS, edge_model, edge_split
from measure import best_seconds, print_table
from sklearn.tree import DecisionTreeClassifier

# One tree is the quickest scikit-learn model to load and to run.
PEER = """
import sys, joblib, pandas
rows = pandas.read_csv(sys.argv[2]).drop(columns="label").to_numpy()
print("\\n".join(joblib.load(sys.argv[1]).predict(rows)))
"""


def seconds(*arguments: str | Path) -> float:
    command = [sys.executable, *arguments]
    job = partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)
    job()
    return best_seconds(job, duration=1)


def measure(data: Path, models: Path, folder: Path) -> Iterator[tuple[str, ...]]:
    model, tree, table = folder / "model.edgegg", folder / "tree.joblib", folder / "rows.csv"
    edge_model(data, models, "letter", 8, "nearest").save(model)
    joblib.dump(DecisionTreeClassifier().fit(*edge_split(data, "letter", "train")), tree)
    test = pd.read_csv(data / "edge" / "letter-test.csv.gz")
    header, *lines = test.to_csv(index=False).splitlines(keepends=True)

    yield "`--help`", f"{seconds('-m', 'edgegg', '--help'):.2f} s", "", ""
    yield "`info`", f"{seconds('-m', 'edgegg', 'info', model):.2f} s", "", ""
    for copies in (1, 20, 400):
        table.write_text(header + "".join(lines) * copies)
        ours = seconds("-m", "edgegg", "predict", model, table)
        peer = seconds("-c", PEER, tree, table)
        title = f"`predict`, {copies * len(lines):,} rows"
        yield title, f"{ours:.2f} s", f"{peer:.2f} s", f"{peer / ours:.1f}×"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path, default=DEFAULT_MODELS)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = measure(given.data, given.models, Path(folder))
        print_table(("command", "edgegg", "scikit-learn script", "ratio"), rows)
