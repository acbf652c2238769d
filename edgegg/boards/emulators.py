"""Blank emulated boards, loaded the way that the real ones are."""

import socket
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from edgegg.boards import Board
from edgegg.boards.loaders import LOCALHOST, QEMU_RESET, load, load_with_gdb
from edgegg.boards.processes import background, terminal
from edgegg.boards.settings import Program, Simavr, settings_of
from edgegg.errors import InputError, ToolError, ToolMissingError
from edgegg.firmware import FIRMWARE
from edgegg.tools import find_tool, run_tool


def emulate(board: Board, image: Path) -> AbstractContextManager[str]:
    settings = settings_of(board)
    if settings.qemu:
        return _in_qemu(settings.qemu, image)
    if settings.simavr and settings.loader:
        return _in_simavr(settings.simavr, board, image)
    raise InputError(f"to emulate, {board.path} needs [qemu], or [simavr] and [loader]")


@contextmanager
def _in_qemu(qemu: Program, image: Path) -> Iterator[str]:
    # QEMU inherits sockets that listen already, so nothing can take their ports or come too early.
    with socket.create_server((LOCALHOST, 0)) as uart, socket.create_server((LOCALHOST, 0)) as stub:
        command = [*qemu.fill(), "-S", "-display", "none", "-monitor", "none"]
        for name, server in {"serial": uart, "gdb": stub}.items():
            device = f"socket,id={name},fd={server.fileno()},server=on,wait=off,nodelay=on"
            command += ["-chardev", device, f"-{name}", f"chardev:{name}"]
        uart_port, stub_port = uart.getsockname()[1], stub.getsockname()[1]
        with background(command, pass_fds=(uart.fileno(), stub.fileno())):
            uart.close()  # or they would outlast a QEMU that fails
            stub.close()
            load_with_gdb(image, f"{LOCALHOST}:{stub_port}", QEMU_RESET)
            yield f"socket://{LOCALHOST}:{uart_port}"


@contextmanager
def _in_simavr(simavr: Simavr, board: Board, image: Path) -> Iterator[str]:
    bootloader = board.path.parent / simavr.bootloader
    if not bootloader.is_file():
        raise ToolMissingError(f"{bootloader} is missing (Debian: apt install {simavr.package})")
    with tempfile.TemporaryDirectory(prefix="edgegg-") as folder, terminal() as (master, port):
        program = Path(folder, "simavr_board")
        _compile_simavr_board(program)
        with background([program, simavr.mcu, str(simavr.clock_hz), bootloader], stdin=master):
            load(board, image, port)
            yield port


def _compile_simavr_board(program: Path) -> None:
    compiler = find_tool("cc", "gcc")
    try:
        run_tool([compiler, "-O2", FIRMWARE / "simavr_board.c", "-lsimavr", "-o", program])
    except ToolError as error:
        raise ToolMissingError(
            "simavr's library is not installed (Debian: apt install libsimavr-dev)"
        ) from error
