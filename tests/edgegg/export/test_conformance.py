"""Every target gives the reference's class and score, on every shape of model."""

import numpy as np
import pytest
from shapes import HUGE, SHAPES, shaped_model, shaped_trial

from edgegg.export import TARGETS, export, find_target
from edgegg.model import reference

# The Arduino library holds the C target's files; a simulated core needs minutes for a million.
CASES = [
    (target, shape)
    for target in TARGETS
    for shape in SHAPES
    if shape != HUGE or target not in ("arduino", "verilog")
]


@pytest.mark.parametrize(("target", "shape"), CASES)
def test_target_is_bit_exact(target, shape, tmp_path):
    model, trial = shaped_model(shape), shaped_trial(shape)
    files = export(model, target, tmp_path, "probe")
    before = [file.read_bytes() for file in files]
    run = find_target(target).run(model, tmp_path, "probe", trial.X)
    outcome = trial.compare(target, run)
    assert outcome.status == "passed", str(outcome)
    assert set(np.flatnonzero(~np.isnan(trial.X).any(axis=1))) <= set(run.rows)
    assert [file.read_bytes() for file in files] == before


def gaps(shape):
    model, X = shaped_model(shape), shaped_trial(shape).X
    codes = model.quantize(X[~np.isnan(X).any(axis=1)])
    return reference.hyperplanes(model, reference.distances(model, codes))[1]


def test_the_shapes_reach_the_cases_that_they_are_for():
    assert (gaps("chip, one midpoint").max(axis=1) == 0).any()
    lattice = gaps("chip, lattice")
    assert (((lattice == 0).sum(axis=1) > 1) & (lattice.max(axis=1) > 0)).any()
    assert gaps("chip, wide corners").max() > 2**25
    assert shaped_model("nearest, wide projection").projection.bound > 2**25
    scores = shaped_trial(HUGE).expected.score.astype(int)
    assert scores[scores != reference.NAN_SCORE].max() << shaped_model(HUGE).vote_shift > 2**32
