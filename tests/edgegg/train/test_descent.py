"""The gradient worked by hand for the CPU, against torch's autograd."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.datasets import make_moons

from edgegg import GabrielClassifier
from edgegg.train import cpu, gpu
from edgegg.train.descent import Cloud, Layout, descend
from edgegg.train.jitter import mixes, near_rows

CASES = ["scales", "projection", "rounded", "hyperplane", "chip"]


def problem(case):
    rng = np.random.default_rng(0)
    size = 20 if case in CASES[2:] else 1
    X, noise = (rng.normal(0, size * s, (400, 5)).astype(np.float32) for s in (1, 0.2))
    y = X[:, :3].argmax(axis=1).astype(np.int32)
    layout = Layout.plain(X[:12], y[:12])
    layout = replace(layout, scales=layout.scales / size, gain=0.5)
    if case == "projection":
        matrix = rng.normal(0, 0.5, (3, 5)).astype(np.float32)
        layout = replace(Layout.plain(X[:12] @ matrix.T, y[:12]), matrix=matrix)
    if case in ("hyperplane", "chip"):
        edges = np.ascontiguousarray(np.argwhere(y[:12, None] < y[:12])[::2], np.int32)
        layout = replace(layout, edges=edges, gain=0.2)
    cloud = Cloud(X, y, rng.permutation(400).astype(np.int32), noise)
    if case != "hyperplane":
        cloud = replace(cloud, near=near_rows(X, y), mixes=mixes(rng)[:400])
    return layout, cloud, {"rounded": size > 1, "chip": case == "chip"}


def moves(case, device):
    layout, cloud, options = problem(case)
    after = descend(layout, cloud, 12, np.random.default_rng(0), device, **options)
    return [
        np.ravel(getattr(after, name) - getattr(layout, name))
        for name in ("vertices", "scales", "matrix", "gain")
    ]


def assert_alike(found, wanted):
    assert np.abs(wanted[0]).mean() > 0.01
    for ours, theirs in zip(found, wanted, strict=True):
        assert np.linalg.norm(ours - theirs) <= 0.02 * np.linalg.norm(theirs) + 1e-7


@pytest.mark.parametrize("case", CASES)
def test_numba_takes_the_steps_that_autograd_takes(case, monkeypatch):
    by_hand = moves(case, "cpu")

    def in_torch(task, values, rates, cancel_flag):
        values[:] = gpu.descend(task, values, rates, "cpu", cancel_flag)

    monkeypatch.setattr(cpu, "descend", in_torch)
    assert_alike(by_hand, moves(case, "cpu"))


@pytest.mark.gpu
@pytest.mark.parametrize("case", CASES)
def test_a_card_takes_the_same_steps(case):
    assert_alike(moves(case, "cuda"), moves(case, "cpu"))


@pytest.mark.gpu
def test_a_card_trains_a_classifier():
    X, y = make_moons(600, noise=0.15, random_state=0)
    classifier = GabrielClassifier(64, rule="nearest", noise_filter=False, device="cuda")
    assert classifier.fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.95


@pytest.mark.gpu
def test_gpu_memory_is_flat_and_the_model_repeats_over_many_fits():
    X, y = make_moons(200, noise=0.15, random_state=0)
    checksums, reserved_bytes = set(), []
    for _ in range(4):
        checksums.add(GabrielClassifier(64, device="cuda").fit(X, y).model_.checksum)
        reserved_bytes.append(torch.cuda.memory_reserved())
    # A pool that is not reused takes 2 MB or more, and a fit has hundreds of descents.
    assert reserved_bytes[-1] - reserved_bytes[0] <= 2**25
    assert len(checksums) == 1
