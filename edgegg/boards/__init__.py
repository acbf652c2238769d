"""The boards, each a TOML file. A board's `kind` picks the module that builds and loads it."""

import tomllib
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, cast

from edgegg.errors import InputError
from edgegg.files import PathLike
from edgegg.firmware import FIRMWARE
from edgegg.model import Model

KINDS = {"microcontroller": "edgegg.boards.microcontroller", "fpga": "edgegg.boards.fpga"}
_FOLDERS = (FIRMWARE / "boards", FIRMWARE.with_name("hdl") / "boards")


class Kind(Protocol):
    """What the module of a kind provides. Importing it, `budget` and `misfit` are all light."""

    def budget(self, board: Board) -> int:
        """The largest `model.nbytes` to train for."""

    def misfit(self, model: Model, board: Board) -> str | None:
        """Why the model won't fit, or None if it will, judged with no toolchain."""

    def build(self, model: Model, board: Board, directory: Path, **options: Any) -> dict[str, Any]:
        """Build in an empty folder; return build.json's figures. `image` is the file to load."""

    def load(self, board: Board, image: Path, port: str, **options: Any) -> None:
        """Write the image to the real board whose serial port is `port`."""

    def emulate(self, board: Board, image: Path) -> AbstractContextManager[str]:
        """Start an emulated board, load the image, and yield its serial port."""


@dataclass(frozen=True)
class Board:
    name: str
    description: str
    kind: str
    path: Path
    settings: dict[str, Any]  # the rest of the file, which only the kind's module reads

    @property
    def module(self) -> Kind:
        return cast(Kind, import_module(KINDS[self.kind]))

    @property
    def budget(self) -> int:
        """The budget, in bytes, that trains a model to fit."""
        return self.module.budget(self)

    def misfit(self, model: Model) -> str | None:
        """Why the model won't fit, or None if it will. Needs no toolchain."""
        return self.module.misfit(model, self)


def _built_in() -> dict[str, Path]:
    return {path.stem: path for folder in _FOLDERS for path in sorted(folder.glob("*.toml"))}


def list_boards() -> list[Board]:
    return [find_board(name) for name in _built_in()]


def find_board(board: PathLike) -> Board:
    """The board of this name, or the one that this TOML file describes."""
    built_in = _built_in()
    path = built_in.get(str(board), Path(board))
    if not path.is_file():
        raise InputError(
            f"the board must be one of {', '.join(built_in)} or a TOML file, not {str(board)!r}"
        )
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is no board file: {error}") from None
    kind = str(settings.pop("kind", None))
    if kind not in KINDS:
        raise InputError(f"the `kind` in {path} must be one of {', '.join(KINDS)}, not {kind}")
    return Board(path.stem, str(settings.pop("description", "")), kind, path.resolve(), settings)
