import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from cocotb_tools.runner import get_results, get_runner
from models import random_model, random_rows

from edgegg.export import export
from edgegg.hdl import Capacity, Design
from edgegg.hdl.layout import image
from edgegg.model import reference


def test_against_an_independent_implementation_of_axi(tmp_path, monkeypatch):
    old = random_model("hyperplane", whole=True)
    new = random_model("hyperplane", 1, features=3, classes=4, whole=True)
    design, cases = Design(old, input="int16", capacity=Capacity.around(old)), []
    for model in (old, new):
        X = np.clip(np.rint(random_rows(model, 12)), -32768, 32767)
        cases.append(
            {
                "rows": X.astype(int).tolist(),
                "answers": np.transpose(reference.answers(model, X)).tolist(),
                "checksum": model.checksum,
                "image": image(replace(design, model=model)),
            }
        )
    (tmp_path / "cases.json").write_text(json.dumps(cases))
    export(old, "verilog", tmp_path, bus="axi", input="int16", reloadable=True)

    monkeypatch.syspath_prepend(Path(__file__).parent)
    runner = get_runner("icarus")
    runner.build(
        sources=[tmp_path / "model.v"],
        hdl_toplevel="model",
        build_dir=tmp_path,
        build_args=["-g2005"],
    )
    results = runner.test("axi_bench", "model", test_dir=tmp_path)
    assert get_results(results) == (5, 0)
