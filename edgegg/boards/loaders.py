"""Writing an image to a microcontroller, always with its ecosystem's own program."""

import os
import re
import socket
import tempfile
import time
from pathlib import Path

from serial.tools import list_ports

from edgegg.boards import Board
from edgegg.boards.link import open_link
from edgegg.boards.processes import background
from edgegg.boards.settings import Program, settings_of
from edgegg.errors import InputError, ToolError
from edgegg.export.templates import render
from edgegg.firmware import FIRMWARE
from edgegg.tools import find_tool, run_tool

LOCALHOST = "127.0.0.1"
QEMU_RESET = "system_reset"
_LOAD_SECONDS = 600
_DRIVE_SECONDS = 30


def load(
    board: Board, image: Path, port: str, *, drive: Path | None = None, gdb: str | None = None
) -> None:
    """Load by the board's own means, or through its `drive`, or the server at the address `gdb`."""
    settings = settings_of(board)
    if drive and gdb:
        raise InputError("--drive and --gdb are two ways to load a board: choose one")
    if settings.loader and not (drive or gdb):
        _run_loader(settings.loader, image, port)
        return
    if not (drive or gdb or settings.gdb_server):
        raise InputError(f"{board.name} has no loader: use --emulate, or give --gdb or --drive")
    with open_link(port):
        pass  # a mistyped port is found out before the board is erased
    if drive:
        copy_to_drive(image, drive)
    elif gdb:
        load_with_gdb(
            image, gdb, "reset" if settings.gdb_server or not settings.qemu else QEMU_RESET
        )
    elif settings.gdb_server:
        _load_through_server(settings.gdb_server, image, port)


def _run_loader(loader: Program, image: Path, port: str) -> None:
    command = loader.fill(hex=image.name, elf=image.with_suffix(".elf").name, port=port)
    try:
        run_tool(command, cwd=image.parent, timeout=_LOAD_SECONDS)
    except ToolError as error:
        lines = str(error).splitlines()
        causes = dict.fromkeys([line for line in lines if "error" in line.lower()] or lines)
        raise ToolError(f"can't load the board on {port}: {'; '.join(causes)}") from None


def load_with_gdb(image: Path, address: str, reset: str = "reset") -> None:
    """`reset` is the server's own command that restarts the board."""
    if not re.fullmatch(r"[\w.-]*:[0-9]+", address):
        raise InputError(f"a GDB server's address is like localhost:3333, not {address!r}")
    script = render(FIRMWARE / "load.gdb.j2", address=address, reset=reset)
    with tempfile.TemporaryDirectory(prefix="edgegg-") as folder:
        Path(folder, "load.gdb").write_text(script)
        command = [find_tool("gdb-multiarch", "gdb-multiarch"), "-nx", "-batch", "-x", "load.gdb"]
        run_tool([*command, image.resolve().with_suffix(".elf")], cwd=folder, timeout=_LOAD_SECONDS)


def _load_through_server(server: Program, image: Path, port: str) -> None:
    # A probe and its serial port are one USB device, so the number picks this board among others.
    numbers = {os.path.realpath(p.device): p.serial_number for p in list_ports.comports()}
    serial_number = numbers.get(os.path.realpath(port)) or ""
    if "{serial_number}" in "".join(server.command) and not serial_number.isalnum():
        raise InputError(
            f"{port} has no USB serial number by which to find the board's probe: "
            "give --drive or --gdb"
        )
    with socket.create_server((LOCALHOST, 0)) as unused:
        gdb_port = unused.getsockname()[1]
    with background(server.fill(gdb_port=gdb_port, serial_number=serial_number)):
        load_with_gdb(image, f"{LOCALHOST}:{gdb_port}")  # gdb waits for the server to listen


def copy_to_drive(image: Path, drive: Path) -> None:
    """A board programs itself from a HEX file on its drive, and then mounts the drive afresh."""
    copy = drive / image.name
    if not drive.is_dir() or copy.exists():
        raise InputError(f"{drive} is not a board's drive")
    with copy.open("xb") as file:
        file.write(image.read_bytes())
        file.flush()
        os.fsync(file.fileno())
    deadline = time.monotonic() + _DRIVE_SECONDS
    while os.path.exists(copy):  # noqa: PTH110 - unlike Path's, it takes any error for absence
        if time.monotonic() > deadline:
            copy.unlink()
            raise ToolError(f"no board took {image.name} from {drive}: is that its drive?")
        time.sleep(0.1)
