"""Every entry point on every emulated board, the AVR with its 16-bit int among them."""

from pathlib import Path

import numpy as np
import pytest
import serial
from models import random_model

from edgegg.boards import find_board, microcontroller, protocol
from edgegg.export import c_memory
from edgegg.model import reference
from edgegg.verify import Trial

MODELS = {
    "nearest": {"features": 40, "vertices": 20},
    "hyperplane": {"features": 130, "vertices": 9, "extreme": True, "shared_stage": True},
    "chip": {"features": 21, "projected_to": 14, "classes": 5, "vertices": 30, "edges": 50},
}


def wait_for_program(line):
    """An Uno's bootloader gives way after a few bytes that mean nothing to it."""
    line.write(bytes(64) + bytes([protocol.REQUEST, 0]))
    assert line.read(1) == bytes([protocol.REPLY])


@pytest.mark.parametrize("rule", MODELS)
@pytest.mark.parametrize("name", ["uno", "microbit", "mps2-an386", "riscv32-virt"])
def test_answers_labels_and_stack(name, rule, tmp_path, monkeypatch):
    model, board = random_model(rule, whole=True, **MODELS[rule]), find_board(name)
    X = Trial(model).X[::9]
    counts = np.nan_to_num(X).clip(-(2**15), 2**15 - 1).astype("<i2")
    monkeypatch.setattr(microcontroller, "MAIN", Path(__file__).with_name("every_entry_point.c"))
    image = tmp_path / microcontroller.build(model, board, tmp_path)["image"]

    replies, labels = [], []
    with (
        microcontroller.emulate(board, image) as port,
        serial.serial_for_url(port, timeout=300) as line,
    ):
        wait_for_program(line)
        for floats, whole in zip(X, counts, strict=True):
            line.write(bytes([protocol.REQUEST, protocol.PREDICT]))
            assert line.read(1) == bytes([protocol.REPLY])
            line.write(floats.tobytes() + whole.tobytes())
            replies.append(np.frombuffer(line.read(24), "<i4"))
            labels.append(line.readline().decode().strip())

    replies, valid = np.array(replies).T, ~np.isnan(X).any(axis=1)
    expected = reference.answers(model, X)
    np.testing.assert_array_equal(replies[0], expected.class_index)
    np.testing.assert_array_equal(replies[1:3, valid], np.array(expected)[:, valid])
    np.testing.assert_array_equal(replies[3:5], reference.answers(model, counts.astype("f4")))
    assert labels == model.classes[replies[1]].tolist()
    scratch = c_memory.useful_scratch(model, 2**20)
    assert 0 < replies[5].max() <= c_memory.fixed_stack(model) + scratch
