"""The hot loops in Triton: the same two functions as in `torch_kernels`."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from edgegg.graph.adjacency import TILE
from edgegg.graph.gpu import Runs
from edgegg.graph.panels import OVERSHOOT
from edgegg.graph.precision import Precision

_LANES = tl.constexpr(TILE)
_STOP = tl.constexpr(2 / OVERSHOOT)
_STEPS = tl.constexpr(4)


def fill_panel(columns: Tensor, first: int, panel: Tensor) -> None:
    tiles, padded, _ = panel.shape
    _fill_panel[(padded // TILE, tiles)](
        columns, panel, first, *columns.shape, padded, num_warps=2, enable_fp_fusion=True
    )


def walk(
    panel: Tensor, lists: Runs, precision: Precision, tiles: Tensor, points: Tensor, masks: Tensor
) -> tuple[Tensor, Tensor]:
    unsure, longest = torch.empty_like(masks), panel.new_empty(len(masks))
    # A float argument would be rounded to float32, where 1 ± a float64's error is 1.
    error = panel.new_tensor([1 - precision.relative, 1 + precision.relative, precision.tie])
    # One warp a program needs no barrier to see that its words are done. The interpreter,
    # which runs on CPU tensors, pays by the program.
    words = 4 if panel.is_cuda else 1024
    _walk[(triton.cdiv(len(masks), words),)](
        *(panel, panel.shape[1], *lists, error, precision.absolute),
        *(tiles, points, masks, unsure, longest, len(masks), words),
        num_warps=1,
        enable_fp_fusion=True,
    )
    return unsure, longest


@triton.jit(do_not_specialize=["first", "columns", "count"])
def _fill_panel(
    values: tl.tensor,
    panel: tl.tensor,
    first: tl.tensor,
    columns: tl.tensor,
    count: tl.tensor,
    padded: tl.tensor,
) -> None:
    lanes = tl.arange(0, _LANES)
    points, tile = tl.program_id(0) * _LANES + lanes, tl.program_id(1)
    down = values + tl.minimum(points, count - 1)
    across = values + tl.minimum(first + tile * _LANES + lanes, count - 1)
    sums = tl.zeros((_LANES, _LANES), values.dtype.element_ty)
    for _ in range(columns):
        gaps = tl.load(down[:, None]) - tl.load(across[None, :])
        sums += gaps * gaps
        down += count
        across += count
    rows = tile.to(tl.int64) * padded + points
    tl.store(panel + rows[:, None] * _LANES + lanes[None, :], sums)


@triton.jit(do_not_specialize=["first", "word_count"])
def _walk(
    panel: tl.tensor,
    padded: tl.tensor,
    first: tl.tensor,
    starts: tl.tensor,
    listed_points: tl.tensor,
    listed_distances: tl.tensor,
    error: tl.tensor,
    absolute: tl.tensor,
    tiles: tl.tensor,
    points: tl.tensor,
    masks: tl.tensor,
    unsure: tl.tensor,
    longest: tl.tensor,
    word_count: tl.tensor,
    WORDS: tl.constexpr,
) -> None:
    word = tl.program_id(0) * WORDS + tl.arange(0, WORDS)[:, None]
    lanes = tl.arange(0, _LANES)[None, :]
    real = word < word_count
    i = tl.load(points + word, real, first)
    rows = panel + tl.load(tiles + word, real, 0).to(tl.int64) * padded * _LANES + lanes
    lengths = tl.load(rows + i.to(tl.int64) * _LANES)
    bits = tl.full((1, _LANES), 1, tl.int64) << lanes.to(tl.int64)
    alive = ((tl.load(masks + word, real, 0) & bits) != 0) & (lengths < float("inf"))
    margin, tie = tl.load(absolute + i), tl.load(error + 2)
    sure = lengths * tl.load(error) + (tie - margin)
    doubt = lengths * tl.load(error + 1) + (tie + margin)
    at, end = tl.load(starts + i - first), tl.load(starts + i - first + 1)
    shortest = tl.full((WORDS, _LANES), float("inf"), panel.dtype.element_ty)
    going = real & (at < end)
    while tl.max(going.to(tl.int32)) > 0:
        for step in tl.static_range(_STEPS):
            entry = tl.minimum(at + step, end - 1)
            k = tl.load(listed_points + entry, going, 0).to(tl.int64)
            distance = tl.load(listed_distances + entry, going, float("inf"))
            shortest = tl.minimum(shortest, tl.load(rows + k * _LANES, going, 0) + distance)
        at += _STEPS
        alive &= shortest >= sure
        in_reach = tl.max((alive & (doubt > distance * _STOP)).to(tl.int32), 1, keep_dims=True)
        going &= (in_reach > 0) & (at < end)
    doubtful = alive & (shortest < doubt)
    tl.store(masks + word, tl.sum(tl.where(alive, bits, 0), 1, keep_dims=True), real)
    tl.store(unsure + word, tl.sum(tl.where(doubtful, bits, 0), 1, keep_dims=True), real)
    tl.store(longest + word, tl.max(tl.where(alive, doubt, 0), 1, keep_dims=True), real)
