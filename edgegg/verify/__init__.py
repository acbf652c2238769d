"""Running the real artefacts against the reference, on the user's rows and on made ones."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from edgegg.errors import EdgeggError, InputError, ToolMissingError
from edgegg.export import TARGETS, check_name, export, find_target
from edgegg.files import PathLike
from edgegg.model import Model
from edgegg.verify.exports import files_of, find_name
from edgegg.verify.outcome import Mismatch, Outcome, Trial
from edgegg.verify.rows import made_rows

__all__ = ["Mismatch", "Outcome", "Trial", "made_rows", "outcomes", "passed", "verify"]


def verify(model: Model, X: Any = None, targets: Sequence[str] = (), **where: Any) -> list[Outcome]:
    """The `outcomes` of all the targets, as a list."""
    return list(outcomes(model, X, targets, **where))


def outcomes(
    model: Model,
    X: Any = None,
    targets: Sequence[str] = (),
    *,
    directory: PathLike | None = None,
    name: str | None = None,
) -> Iterator[Outcome]:
    """Check `targets`, by default all, on `X` and the made rows, and yield each one's outcome.

    Each is exported afresh, unless `directory` holds the files to check as they are. There the
    default is every target that it holds, and `name` is needed only if it holds several names.
    """
    chosen = list(dict.fromkeys(targets or TARGETS))
    if name is not None:
        check_name(name)
    if directory is not None:
        directory = Path(directory)
        if not directory.is_dir():
            raise InputError(f"{directory} is not a folder")
        name = name or find_name(directory, chosen)
        if not targets:
            chosen = [target for target in chosen if files_of(target, directory, name)[0].exists()]
        if not chosen:
            raise InputError(f"{directory} holds no export named {name}")
    trial = Trial(model, None if X is None else model.check_rows(X))
    for target in chosen:
        yield _check(model, trial, target, directory, name or "model")


def passed(found: Iterable[Outcome], required: Sequence[str] = ()) -> bool:
    """Whether something ran, nothing failed, and every `required` target ran."""
    status = {outcome.target: outcome.status for outcome in found}
    all_ran = all(status.get(target) == "passed" for target in required)
    return all_ran and "passed" in status.values() and "failed" not in status.values()


def _check(model: Model, trial: Trial, target: str, directory: Path | None, name: str) -> Outcome:
    runner = find_target(target)
    with tempfile.TemporaryDirectory(prefix="edgegg-") as fresh:
        try:
            if directory is None:
                directory = Path(fresh)
                export(model, target, directory, name)
            for file in files_of(target, directory, name):
                if not file.is_file():
                    raise InputError(f"{file} is missing")
            return trial.compare(target, runner.run(model, directory.resolve(), name, trial.X))
        except ToolMissingError as error:
            return Outcome(target, "not run", str(error))
        except EdgeggError as error:
            return Outcome(target, "failed", str(error))
