"""What the compilers make of the runtime, held against `model.nbytes`."""

import re

import pytest
from models import random_model
from shapes import shaped_model

from edgegg.export import c_memory, export
from edgegg.model import RULES
from edgegg.tools import run_tool

M0 = ["arm-none-eabi-gcc", "-mcpu=cortex-m0", "-mthumb"]
M4 = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb"]
AVR = ["avr-gcc", "-mmcu=atmega328p"]


def compiled(model, folder, compiler, *flags):
    export(model, "c", folder)
    run_tool([*compiler, *flags, "model.c", "-o", "out"], cwd=folder)
    return folder / "out"


def sizes(prefix, file):
    """The bytes of text, data and bss."""
    return [int(size) for size in run_tool([f"{prefix}size", file]).splitlines()[1].split()[:3]]


@pytest.mark.parametrize(
    "shape",
    [f"{rule}, {shape}" for rule in RULES for shape in ("plain", "projected", "shared stage")]
    + ["chip, lattice", "chip, 300 vertices", "nearest, 300 classes", "hyperplane, one feature"],
)
def test_nbytes_is_exactly_the_compiled_constants(shape, tmp_path):
    model = shaped_model(shape)
    listing = run_tool(["arm-none-eabi-nm", "-S", compiled(model, tmp_path, M4, "-O0", "-c")])
    constants = re.findall(r"(\w+) r (\w+)", listing.decode())
    held = sum(int(size, 16) for size, name in constants if not name.startswith("label_"))
    assert held == model.nbytes


@pytest.mark.parametrize(
    ("features", "projected_to"),
    [(3, None), (16, None), (39, None), (203, None), (39, 13), (39, 14), (39, 16), (203, 63)],
)
def test_nearest_takes_512_bytes_of_code_and_256_of_ram(features, projected_to, tmp_path):
    model = random_model(
        "nearest",
        features=features,
        projected_to=projected_to,
        whole=True,
        vertices=300,
        classes=26,
    )
    trimmed = ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections", "-nostdlib"]
    # The counts' entry point calls the codes', so this is the whole integer path.
    image = compiled(model, tmp_path, M4, "-Os", "-emodel_predict_i16", "-fstack-usage", *trimmed)
    text, data, bss = sizes("arm-none-eabi-", image)
    assert model.nbytes < text <= model.nbytes + 512
    assert data == bss == 0
    (frame,) = re.findall(r"model_predict_q\t(\d+)", next(tmp_path.glob("*.su")).read_text())
    assert int(frame) <= c_memory.fixed_stack(model) <= 256


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("compiler", [M0, AVR], ids=["cortex-m0", "avr"])
def test_no_floating_point_routine_is_linked(rule, compiler, tmp_path):
    file = compiled(random_model(rule, projected_to=3, whole=True), tmp_path, compiler, "-Os", "-c")
    needed = run_tool([compiler[0].replace("gcc", "nm"), "-u", file]).decode()
    assert not re.search(r"__aeabi_(c?[fd]|\w+2[fd])|__\w+[sd]f|__fp_", needed)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("level", ["-O0", "-Os"])
def test_an_avr_keeps_every_constant_in_flash(rule, level, tmp_path):
    (tmp_path / "main.c").write_text('#include "model.h"\nint main(void) { return 0; }\n')
    image = compiled(random_model(rule, projected_to=3), tmp_path, AVR, level, "main.c")
    assert sizes("avr-", image)[1:] == [0, 0]
