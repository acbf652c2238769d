"""Reading a board's file so that a slip names its key, and what a microcontroller's holds."""

from dataclasses import MISSING, dataclass, fields, is_dataclass
from types import UnionType
from typing import Any, get_args

from edgegg.boards import Board
from edgegg.errors import InputError
from edgegg.tools import find_tool

_WANTED = {
    int: "a whole number, 0 or more",
    float: "a number, 0 or more",
    str: "text",
    list[str]: "a list of texts, not empty",
}


@dataclass(frozen=True)
class Origins:
    """Where flash and RAM begin. With these, edgegg supplies start-up code and a linker script."""

    flash: int
    ram: int


@dataclass(frozen=True)
class Compiler:
    prefix: str  # of gcc, objcopy and size
    package: str
    flags: list[str]
    sources: list[str]  # beside the board's file, or else in edgegg's firmware folder

    def find(self, program: str) -> str:
        return find_tool(self.prefix + program, self.package)


@dataclass(frozen=True)
class Program:
    command: list[str]
    package: str

    def fill(self, **values: object) -> list[str]:
        """The command, with each `{name}` of `values` replaced."""
        arguments = self.command[1:]
        for name, value in values.items():
            arguments = [argument.replace(f"{{{name}}}", str(value)) for argument in arguments]
        return [find_tool(self.command[0], self.package), *arguments]


@dataclass(frozen=True)
class Simavr:
    mcu: str
    clock_hz: int
    bootloader: str
    package: str


@dataclass(frozen=True)
class Settings:
    flash_bytes: int
    ram_bytes: int
    compiler: Compiler
    program_bytes: int = 4096  # the most flash that an image takes beside its model
    origins: Origins | None = None
    loader: Program | None = None
    gdb_server: Program | None = None
    qemu: Program | None = None
    simavr: Simavr | None = None


def settings_of(board: Board) -> Settings:
    return read_settings(board, Settings)


def read_settings[Table](board: Board, table: type[Table]) -> Table:
    """The board's settings as the dataclass `table`."""
    try:
        return _convert(board.settings, table, "")
    except InputError as error:
        raise InputError(f"{board.path}: {error}") from None


def _convert(value: Any, wanted: Any, key: str) -> Any:
    if isinstance(wanted, UnionType):
        wanted = get_args(wanted)[0]
    if isinstance(wanted, type) and is_dataclass(wanted) and isinstance(value, dict):
        known = {field.name: field for field in fields(wanted)}
        prefix = key and f"{key}."
        for name in value:
            if name not in known:
                raise InputError(f"`{prefix}{name}` is not one of {', '.join(known)}")
        for name, field in known.items():
            if name not in value and field.default is MISSING:
                raise InputError(f"`{prefix}{name}` is missing")
        return wanted(**{n: _convert(v, known[n].type, prefix + n) for n, v in value.items()})
    if isinstance(value, list) and {type(item) for item in value} == {str} and wanted == list[str]:
        return value
    if wanted is float and type(value) is int:
        value = float(value)
    if type(value) is wanted and (wanted is str or value >= 0):
        return value
    raise InputError(f"`{key}` must be {_WANTED.get(wanted, 'a table')}, not {value!r}")
