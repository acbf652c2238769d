"""Building, refusing, loading and self-testing, as the commands do them."""

import json
import socket
import sys
import threading
import time
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from models import random_model

from edgegg.boards import find_board, flash, link, list_boards, loaders, microcontroller
from edgegg.boards.processes import background, terminal
from edgegg.cli import main
from edgegg.errors import InputError, ToolError
from edgegg.model import RULES
from edgegg.tools import run_tool

BOARDS = [board.name for board in list_boards() if board.kind == "microcontroller"]
MODEL = random_model("chip", projected_to=4)


def edgegg(command, model, tmp_path, *arguments):
    model.save(tmp_path / "m.edgegg")
    return CliRunner().invoke(main, [command, str(tmp_path / "m.edgegg"), *map(str, arguments)])


def edited(name, tmp_path, old, new):
    text = find_board(name).path.read_text()
    assert old in text
    (tmp_path / "mine.toml").write_text(text.replace(old, new, 1))
    return tmp_path / "mine.toml"


def filling(budget, rule, features):
    """About the largest model of its kind within the budget."""
    share = 1 if rule == "nearest" else 0.5
    vertices = int(share * (budget - 6 * features - 800) / features)
    edges = int((1 - share) * (budget - 6 * features - 800) / 8)
    return random_model(rule, features=features, classes=300, vertices=vertices, edges=edges)


def test_the_boards():
    assert BOARDS == ["microbit", "mps2-an386", "riscv32-virt", "uno"]


@pytest.mark.parametrize("board", BOARDS)
def test_an_emulated_board_passes_its_self_test(board, tmp_path):
    result = edgegg("flash", MODEL, tmp_path, "--board", board, "--emulate", "--json")
    assert result.exit_code == 0, result.output
    figures = json.loads(result.stdout)
    assert figures["passed"] and figures["emulated"] and figures["rows"] > 100
    assert figures["checksum"] == f"{MODEL.checksum:08x}"
    assert 1e-5 < figures["seconds"] < 1e-2


@pytest.mark.parametrize("rule", ["hyperplane", "chip"])
def test_a_model_that_fills_the_uno_runs_in_its_ram(rule, monkeypatch):
    board = find_board("uno")
    model = filling(board.budget, rule, features=16)
    assert board.budget - 300 < model.nbytes <= board.budget
    assert 4 * len(model.vertices) > 2048
    monkeypatch.setattr(flash, "_SELF_TEST_SECONDS", 0)
    figures, test, _ = flash.flash(model, board, None)
    assert test.status == "passed", test
    assert figures["ram_bytes"] + figures["stack_bytes"] <= 2048


def test_the_self_test_fails_on_one_wrong_constant(tmp_path, monkeypatch):
    write = microcontroller.c.write

    def corrupt(model, directory, name):
        write(model, directory, name)
        source = directory / "model.c"
        source.write_text(source.read_text().replace("#define SHIFT 7", "#define SHIFT 8"))

    monkeypatch.setattr(microcontroller.c, "write", corrupt)
    result = edgegg("flash", MODEL, tmp_path, "--board", "riscv32-virt", "--emulate")
    assert result.exit_code == 1
    assert "FAILED" in result.stdout and "first mismatch" in result.stderr


def test_a_used_uno_is_flashed_again_and_verified_through_its_port(tmp_path, monkeypatch):
    board, other = find_board("uno"), random_model("nearest", features=9)
    image = tmp_path / flash.build(other, board, tmp_path)["image"]
    timed = link.time_on_port
    monkeypatch.setattr(link, "time_on_port", lambda *given: timed(*given[:3], patience=300))
    monkeypatch.setattr(flash, "time_on_port", link.time_on_port)
    with microcontroller.emulate(board, image) as port:
        assert "another model" in edgegg("verify", MODEL, tmp_path, "--port", port).stdout
        result = edgegg("flash", MODEL, tmp_path, "--board", "uno", "--port", port)
        assert "Self-test passed" in result.stdout, result.output
        assert edgegg("verify", MODEL, tmp_path, "--port", port).exit_code == 0


@pytest.mark.parametrize("name", BOARDS)
def test_build_reports_what_the_image_holds(name, tmp_path):
    result = edgegg("build", MODEL, tmp_path, "--board", name, "-o", tmp_path / "out", "--json")
    figures = json.loads((tmp_path / "out/build.json").read_text())
    assert figures == json.loads(result.stdout)
    records = (tmp_path / "out" / figures["image"]).read_text().split()
    assert figures["flash_bytes"] == sum(
        int(line[1:3], 16) for line in records if line[7:9] == "00"
    )
    assert MODEL.features <= figures["ram_bytes"] < MODEL.features + 32


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("name", BOARDS)
def test_the_largest_code_is_within_a_boards_allowance(name, rule, tmp_path):
    board = find_board(name)
    model = random_model(
        rule, features=63, projected_to=40, classes=270, vertices=280, shared_stage=True
    )
    figures = flash.build(model, board, tmp_path)
    assert model.nbytes - figures["flash_bytes"] >= board.budget - figures["flash_capacity"]


@pytest.mark.parametrize("nbytes", [30_700, 40_000])
def test_too_large_a_model_is_refused_before_the_port_is_opened(nbytes, tmp_path):
    model, board = filling(nbytes, "nearest", features=16), find_board("uno")
    assert f"--budget {board.budget}" in board.misfit(model)
    for command, *where in (["build", "-o", tmp_path / "out"], ["flash", "--port", tmp_path / "x"]):
        result = edgegg(command, model, tmp_path, "--board", "uno", *where)
        assert result.exit_code == 1
        assert f"--budget {board.budget}" in result.stderr
    assert not list(tmp_path.glob("out/*"))


def test_too_wide_a_model_is_told_how_many_features_fit(tmp_path):
    def wide(features):
        return random_model("chip", features=features, vertices=3, shared_stage=True)

    board = find_board("uno")
    with pytest.raises(InputError, match="at most 1,632 features"):
        flash.build(wide(3000), board, tmp_path)
    assert board.misfit(wide(1633))
    assert board.misfit(wide(1632)) is None
    assert flash.build(wide(1632), board, tmp_path)["ram_bytes"] > 1632


def test_a_missing_toolchain_names_its_package(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_board("uno").misfit(MODEL) is None
    result = edgegg("build", MODEL, tmp_path, "--board", "uno", "-o", tmp_path / "out")
    assert result.exit_code == 1
    assert "apt install gcc-avr avr-libc" in result.stderr


def test_with_no_port_it_lists_them_and_opens_none(tmp_path, monkeypatch):
    port = SimpleNamespace(device="/dev/ttyACM7", description="Arduino Uno")
    monkeypatch.setattr(link.list_ports, "comports", lambda: [port])
    monkeypatch.setattr(flash, "flash", None)
    result = edgegg("flash", MODEL, tmp_path, "--board", "uno")
    assert result.exit_code == 1
    assert "/dev/ttyACM7 (Arduino Uno)" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--board", "due", "--emulate"], "must be one of microbit"),
        (["--board", "uno", "--emulate", "--lanes", "4"], "uno does not take --lanes"),
        (["--board", "uno", "--emulate", "--drive", "."], "--emulate does not take --drive"),
        (["--board", "uno", "--emulate", "--port", "loop://"], "uses no port"),
        (["--board", "uno", "--port", "/nonexistent/tty"], "can't load the board on"),
        (["--board", "riscv32-virt", "--port", "loop://"], "has no loader"),
        (["--board", "microbit", "--port", "loop://"], "no USB serial number"),
        (["--board", "microbit", "--port", "loop://", "--gdb", "3333"], "like localhost:3333"),
    ],
)
def test_options_that_make_no_sense(arguments, message, tmp_path):
    result = edgegg("flash", MODEL, tmp_path, *arguments)
    assert result.exit_code == 1
    assert message in result.stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("kind = ", "kind ", "no board file"),
        ('"microcontroller"', '"mcu"', "`kind`"),
        ("ram_bytes", "ram", "`ram` is not one of"),
        ("ram_bytes = 2048", "", "`ram_bytes` is missing"),
        ("2048", '"2k"', "`ram_bytes` must be a whole number"),
        ('"-Os"', "3", "`compiler.flags` must be a list of texts"),
        ("atmega.c", "absent.c", "absent.c is neither"),
    ],
)
def test_a_slip_in_a_board_file_is_named(old, new, message, tmp_path):
    board = edited("uno", tmp_path, old, new)
    result = edgegg("build", MODEL, tmp_path, "--board", board, "-o", tmp_path / "out")
    assert result.exit_code == 1
    assert message in result.stderr and "mine.toml" in result.stderr


def test_a_users_board_with_a_driver_of_its_own(tmp_path):
    """Its variables are initialised at start-up, and the scratch makes room for them."""
    (tmp_path / "own.c").write_text(
        '#define board_start plain_start\n#include "../drivers/nrf51.c"\n#undef board_start\n'
        "volatile uint32_t rates[3900] = {[3899] = 5};\n"
        "uint32_t board_start(void) { plain_start(); return rates[3899]; }\n"
    )
    board = find_board(edited("microbit", tmp_path, "drivers/nrf51.c", "own.c"))
    figures, test, seconds = flash.flash(random_model("chip", vertices=200), board, None)
    assert test.status == "passed"
    assert seconds > 100  # at five ticks a second
    assert 15_600 < figures["ram_bytes"] <= 16384 - figures["stack_bytes"]


@pytest.mark.parametrize("name", ["microbit", "mps2-an386"])
def test_openocd_takes_the_boards_configuration(name):
    server = microcontroller.settings_of(find_board(name)).gdb_server
    # Stopping before `init` reads every script and looks for no probe.
    assert run_tool([*server.fill(gdb_port=3333, serial_number=1), "-c", "shutdown"]) == b""


def test_a_debug_server_is_started_for_the_ports_probe_and_its_failure_shown(tmp_path, monkeypatch):
    command = [sys.executable, "-c", "raise SystemExit('no probe {serial_number}')"]
    text = find_board("microbit").path.read_text()
    old = text[text.index('command = [\n    "openocd"') : text.index('package = "openocd"')]
    board = find_board(edited("microbit", tmp_path, old, f"command = {json.dumps(command)}\n"))
    with terminal() as (_, port):
        probe = SimpleNamespace(device=port, serial_number="9900abc")
        monkeypatch.setattr(loaders.list_ports, "comports", lambda: [probe])
        with pytest.raises(ToolError, match="stopped: no probe 9900abc"):
            flash.flash(MODEL, board, port)


def test_loading_through_a_server_that_already_runs(tmp_path):
    board = find_board("riscv32-virt")
    image = tmp_path / flash.build(MODEL, board, tmp_path)["image"]
    qemu = microcontroller.settings_of(board).qemu.fill()
    with socket.create_server(("127.0.0.1", 0)) as stub:
        qemu += ["-S", "-nodefaults", "-display", "none", "-gdb", "chardev:stub", "-serial", "pty"]
        qemu += ["-chardev", f"socket,id=stub,fd={stub.fileno()},server=on,wait=off"]
        address = f"127.0.0.1:{stub.getsockname()[1]}"
        with terminal() as (_, port), background(qemu, pass_fds=[stub.fileno()]):
            loaders.load(board, image, port, gdb=address)
            check = ["-ex", f"target remote {address}", "-ex", "compare-sections .text"]
            said = run_tool(["gdb-multiarch", "-nx", "-batch", *check, image.with_suffix(".elf")])
    assert b": matched" in said


def test_loading_through_a_drive(tmp_path, monkeypatch):
    image, drive, taken = tmp_path / "firmware.hex", tmp_path / "MICROBIT", []
    image.write_text(":00000001FF\n")
    drive.mkdir()

    def take():
        while not taken:
            time.sleep(0.01)
            taken.extend(file for file in drive.iterdir() if file.read_text() == image.read_text())
        taken[0].unlink()

    threading.Thread(target=take, daemon=True).start()
    loaders.load(find_board("microbit"), image, "loop://", drive=drive)
    assert taken

    monkeypatch.setattr(loaders, "_DRIVE_SECONDS", 0)
    with pytest.raises(ToolError, match="is that its drive"):
        loaders.copy_to_drive(image, drive)
    assert not list(drive.iterdir())
    with pytest.raises(InputError, match="not a board's drive"):
        loaders.copy_to_drive(image, tmp_path)
    assert image.exists()
