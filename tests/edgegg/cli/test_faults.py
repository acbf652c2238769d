"""Ctrl-C, a kill, a full disk and a damaged model: a clear end, and earlier files whole."""

import hashlib
import json
import signal
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from commands import refused, spawn
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from models import random_model, random_rows

import edgegg
from edgegg.errors import InputError
from edgegg.model import RULES

pytestmark = pytest.mark.usefixtures("workspace")

COMMANDS = {
    "train": "train log.csv --label label -o out/model.edgegg --no-refine",
    "export": "export model.edgegg --to c -o out",
    "predict": "predict model.edgegg log.csv -o out/labels.csv",
}
EARLIER = dict.fromkeys(("model.edgegg", "model.h", "model.c", "labels.csv"), b"earlier")
# The latest moment that matters: all is written, and nothing has moved into place yet.
SIGNAL_AT_FSYNC = "import os, time; os.fsync = lambda _: (os.kill(os.getpid(), {}), time.sleep(60))"
# A write past this size fails, as one to a full disk does.
FULL_DISK = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
"""


@pytest.fixture
def out():
    Path("out").mkdir()
    for name, content in EARLIER.items():
        Path("out", name).write_bytes(content)
    return Path("out")


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=str)
def test_stopped_command_leaves_earlier_files(command, stop, out):
    # A shell starts background jobs with Ctrl-C ignored.
    restore = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    process = spawn(*COMMANDS[command].split(), before=restore + SIGNAL_AT_FSYNC.format(int(stop)))
    errors = process.communicate()[1]
    if stop == signal.SIGKILL:
        assert process.returncode == -stop and contents(out).items() >= EARLIER.items()
    else:
        assert (process.returncode, errors, contents(out)) == (130, "Interrupted.\n", EARLIER)


@pytest.mark.parametrize("command", COMMANDS)
def test_full_disk_leaves_earlier_files(command, out):
    process = spawn(*COMMANDS[command].split(), before=FULL_DISK)
    errors = process.communicate()[1]
    assert (process.returncode, contents(out)) == (1, EARLIER)
    assert "File too large" in errors.splitlines()[-1] and "Traceback" not in errors


def test_newer_and_truncated_models_are_named():
    content = Path("model.edgegg").read_bytes()
    Path("newer").write_bytes(content[:6] + b"\x02" + content[7:])
    Path("short").write_bytes(content[:-1])
    assert "upgrade edgegg" in refused("predict", "newer", "log.csv")
    assert "truncated" in refused("predict", "short", "log.csv")


@pytest.mark.parametrize("rule", RULES)
def test_every_cut_and_changed_byte_is_an_error(rule):
    path = Path("fuzzed")
    random_model(rule, projected_to=2).save(path)
    content = path.read_bytes()
    flips = np.random.default_rng(0).integers(1, 256, len(content))
    for at, flip in enumerate(flips):
        changed = content[:at] + bytes([content[at] ^ flip]) + content[at + 1 :]
        for damaged in (content[:at], changed, content[:at] + b"\0" + content[at:]):
            path.write_bytes(damaged)
            with pytest.raises(InputError):
                edgegg.load(path)
            path.unlink()  # some file systems flush when a file is overwritten


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=5) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=6,
)


def places(value):
    """Every (container, key) inside nested lists and dictionaries; of a list, the first item."""
    keys = (
        list(value) if isinstance(value, dict) else [0] * (isinstance(value, list) and any(value))
    )
    return [place for key in keys for place in [(value, key), *places(value[key])]]


@given(st.data())
@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_wrong_content_under_a_right_checksum_is_an_error_or_works(data):
    content = Path("model.edgegg").read_bytes()
    arrays = safetensors.numpy.load(content[8:-32])
    name = data.draw(st.sampled_from(sorted(arrays) + ["header"] * len(arrays)))
    if name == "header":
        header = json.loads(arrays[name].tobytes())
        container, key = data.draw(st.sampled_from(places(header)))
        container[key] = data.draw(JSON)
        arrays[name] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    else:
        shape = data.draw(st.just(arrays[name].shape) | st.lists(st.integers(0, 4), max_size=3))
        values = data.draw(st.lists(st.integers(-(2**40), 2**40), min_size=1, max_size=4))
        dtype = data.draw(st.sampled_from([arrays[name].dtype, "u1", "i8", "f4", "?"]))
        arrays[name] = np.resize(values, shape).astype(dtype)
    body = content[:8] + safetensors.numpy.save(arrays)
    Path("fuzzed").write_bytes(body + hashlib.sha256(body).digest())
    try:
        model = edgegg.load("fuzzed")
    except InputError:
        return
    assert len(model.predict(random_rows(model))) == 50
