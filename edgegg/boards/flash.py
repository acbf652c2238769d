"""Building for a board of any kind, loading it, and holding it to the reference."""

import inspect
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgegg.boards import Board
from edgegg.boards.link import PATIENCE, slowest_seconds, time_on_port
from edgegg.errors import InputError
from edgegg.files import PathLike, staged_directory
from edgegg.model import Model
from edgegg.verify import Outcome, Trial

_SELF_TEST_SECONDS = 30  # on the slowest board; a heavy model gets fewer rows
_FEWEST_ROWS = 16
_EMULATOR_PATIENCE = 120  # it shares the processor with whatever else runs


class Flashed(NamedTuple):
    figures: dict[str, Any]  # as in build.json
    self_test: Outcome
    seconds: float  # for one prediction, by the board's own clock


def build(model: Model, board: Board, directory: PathLike, **options: Any) -> dict[str, Any]:
    """Write the image and build.json, and return the latter's figures. A failure writes nothing."""
    _check_options(board.module.build, options, board.name)
    with staged_directory(directory) as staging:
        figures = {
            "board": board.name,
            "checksum": f"{model.checksum:08x}",
            "model_bytes": model.nbytes,
        } | board.module.build(model, board, staging, **options)
        (staging / "build.json").write_text(json.dumps(figures, indent=2) + "\n")
    return figures


def flash(
    model: Model,
    board: Board,
    port: str | None,
    *,
    build_options: dict[str, Any] | None = None,
    **load_options: Any,
) -> Flashed:
    """Build, load and test the board on `port`, or an emulated one if that is None."""
    if port is None:
        _check_options(board.module.emulate, load_options, "--emulate")
    _check_options(board.module.load, load_options, board.name)
    with tempfile.TemporaryDirectory(prefix="edgegg-") as folder:
        figures = build(model, board, folder, **(build_options or {}))
        image = Path(folder, figures["image"])
        if port is None:
            with board.module.emulate(board, image) as emulated:
                return Flashed(figures, *self_test(model, emulated, _EMULATOR_PATIENCE))
        board.module.load(board, image, port, **load_options)
    return Flashed(figures, *self_test(model, port))


def self_test(model: Model, port: str, patience: float = PATIENCE) -> tuple[Outcome, float]:
    """Hold the board to the reference on made rows of every kind, and time its predictions."""
    trial = Trial(model)
    count = np.clip(_SELF_TEST_SECONDS // slowest_seconds(model), _FEWEST_ROWS, len(trial.X))
    rows = np.linspace(0, len(trial.X) - 1, int(count)).round().astype(np.intp)
    run, seconds = time_on_port(model, port, trial.X[rows], patience)
    return trial.compare("board", run._replace(rows=rows[run.rows])), seconds


def _check_options(function: Callable[..., Any], options: dict[str, Any], who: str) -> None:
    if foreign := options.keys() - inspect.signature(function).parameters.keys():
        raise InputError(f"{who} does not take --{' or --'.join(sorted(foreign))}")
