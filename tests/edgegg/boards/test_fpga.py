import json
import subprocess
import sys

import pytest
from amaranth_boards.icebreaker import ICEBreakerPlatform
from amaranth_boards.ulx3s import ULX3S_12F_Platform
from commands import refused, run
from models import random_model, random_rows

from edgegg.boards import find_board, fpga
from edgegg.boards.fpga import flow, sizing
from edgegg.boards.fpga.fabric import Fabric
from edgegg.boards.link import time_on_port
from edgegg.model import reference

BOARDS = ["icebreaker", "ulx3s"]


def letter_sized(dimensions=16):
    """The shape that 8 kB gives `nearest` on 16 features and 26 classes."""
    vertices = (8192 - 148 - 20 * dimensions) // dimensions
    return random_model(
        "nearest", features=16, projected_to=dimensions, classes=26, vertices=vertices
    )


def built(model, board, folder, *options):
    model.save(folder / "model.edgegg")
    run("build", folder / "model.edgegg", "--board", board, "-o", folder, *options)
    return json.loads((folder / "build.json").read_text())


def changed_board(folder, *edits):
    text = find_board("icebreaker").path.read_text()
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    (folder / "mine.toml").write_text(text)
    return folder / "mine.toml"


def test_8_kb_close_at_48_mhz_on_the_icebreaker_and_answer_at_its_pins(tmp_path):
    model, board = letter_sized(), find_board("icebreaker")
    figures = built(model, "icebreaker", tmp_path)
    assert figures["fmax_mhz"] >= figures["clock_mhz"] == 48
    assert figures["lanes"] >= 8 and figures["cycles"] <= 1200 and figures["dsps"] == 8
    fabric = Fabric.of(board)
    luts, brams = sizing.estimate(sizing.choose(model, fabric), fabric.family)
    assert 0.8 * luts < figures["luts"] <= luts and figures["brams"] == brams
    assert b"\x7e\xaa\x99\x7e" in (tmp_path / figures["image"]).read_bytes()[:32]  # the sync word

    X = random_rows(model, 12)
    with fpga.emulate(board, tmp_path / figures["image"]) as port:
        answered, seconds = time_on_port(model, port, X, patience=120)
    assert list(map(list, answered.answers)) == list(map(list, reference.answers(model, X)))
    assert seconds == pytest.approx(figures["cycles"] / 48e6)


def test_the_ulx3s_gets_a_bitstream_at_100_mhz(tmp_path):
    figures = built(random_model("hyperplane", vertices=40, edges=200), "ulx3s", tmp_path)
    assert figures["fmax_mhz"] >= figures["clock_mhz"] == 100
    assert figures["dsps"] == figures["lanes"] == 5
    assert b"LFE5U-12F" in (tmp_path / figures["image"]).read_bytes()[:64]


def test_a_missed_clock_or_a_full_chip_says_what_to_change(tmp_path, monkeypatch):
    random_model("nearest", features=2, classes=2, vertices=2).save(tmp_path / "model")
    build = ["build", tmp_path / "model", "-o", tmp_path / "out", "--board"]
    assert "not 120: use --clock" in refused(*build, "icebreaker", "--clock", 120)
    assert "must lie in" in refused(*build, "icebreaker", "--clock", 1)
    assert not list(tmp_path.glob("out/*"))
    random_model("nearest", features=64, vertices=300).save(tmp_path / "model")
    assert "block RAMs of 30; train with a smaller --budget" in refused(*build, "icebreaker")
    random_model("nearest", features=2, classes=2, vertices=2).save(tmp_path / "model")
    monkeypatch.setattr(sizing, "shortage", lambda *_: None)  # an estimate that is too hopeful
    tiny = changed_board(tmp_path, ("luts = 5280", "luts = 99"))
    assert "luts, and the board has 99: use fewer --lanes" in refused(*build, tiny)


def test_chosen_lanes_that_miss_the_clock_are_halved(tmp_path, monkeypatch):
    implement, tried = flow.implement, []

    def slow_at_first(design, *arguments):
        tried.append(design.lanes)
        return implement(design, *arguments) if len(tried) > 1 else ({}, 30.0)

    monkeypatch.setattr(flow, "implement", slow_at_first)
    figures = built(random_model("hyperplane", features=2, vertices=30), "icebreaker", tmp_path)
    assert tried == [2, 1] and figures["lanes"] == 1 and figures["fmax_mhz"] >= 48


@pytest.mark.parametrize("dimensions", range(6, 17))
@pytest.mark.parametrize(
    ("board", "lanes", "cycles"), [("icebreaker", 8, 1200), ("ulx3s", 16, 700)]
)
def test_the_chosen_lanes_are_quick_for_any_projection(board, lanes, cycles, dimensions):
    design = sizing.choose(letter_sized(dimensions), Fabric.of(find_board(board)))
    assert design.distance_lanes.total >= lanes and design.cycles <= cycles


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize("features", [5, 16, 36, 256])
@pytest.mark.parametrize("rule", ["nearest", "hyperplane", "chip"])
def test_a_model_of_the_boards_budget_fits(board, rule, features):
    board = find_board(board)
    room = board.budget - 6 * features - 200
    edges_a_vertex = 0 if rule == "nearest" else 2
    vertices = room // (features + 8 * edges_a_vertex)
    model = random_model(rule, features=features, classes=10, vertices=vertices, edges=2 * vertices)
    assert model.nbytes <= board.budget and board.misfit(model) is None


@pytest.mark.parametrize(
    ("name", "platform"), [("icebreaker", ICEBreakerPlatform), ("ulx3s", ULX3S_12F_Platform)]
)
def test_pins_and_oscillator_agree_with_amaranth_boards(name, platform):
    fabric, resources = Fabric.of(find_board(name)), platform().resources
    clock, uart = resources[platform.default_clk, 0], resources["uart", 0]
    pins = {signal.name: signal.ios[0].names[0] for signal in uart.ios}
    assert (fabric.pins.rx, fabric.pins.tx) == (pins["rx"], pins["tx"])
    assert fabric.pins.oscillator == clock.ios[0].names[0]
    assert 1e6 * fabric.oscillator_mhz == clock.clock.frequency


def test_the_loader_gets_the_image(tmp_path):
    board = changed_board(
        tmp_path, ('"iceprog", "{image}"', f'"cp", "{{image}}", "{tmp_path}/chip"')
    )
    (tmp_path / "an image.bin").write_text("bits")
    fpga.load(find_board(board), tmp_path / "an image.bin", "unused")
    assert (tmp_path / "chip").read_text() == "bits"


def test_judging_a_fit_loads_no_amaranth():
    program = "from edgegg.boards import find_board as f; f('ulx3s').budget; import sys; "
    subprocess.run(
        [sys.executable, "-c", program + "assert 'amaranth' not in sys.modules"], check=True
    )
