"""The hot loops in torch operations alone, for machines with no Triton."""

import torch
from torch import Tensor

from edgegg.graph.adjacency import TILE
from edgegg.graph.gpu import Runs
from edgegg.graph.panels import OVERSHOOT
from edgegg.graph.precision import Precision
from edgegg.threads import spans

_STEPS = 8


def fill_panel(columns: Tensor, first: int, panel: Tensor) -> None:
    """Squared differences, with no matrix product, so that TF32 settings change nothing."""
    count = columns.shape[1]
    own = torch.arange(first, first + len(panel) * TILE, device=panel.device).clamp(max=count - 1)
    sums = panel[:, :count].zero_()
    for column in columns:
        gaps = column[own].view(-1, 1, TILE) - column[:, None]
        sums.addcmul_(gaps, gaps)


def walk(
    panel: Tensor, lists: Runs, precision: Precision, tiles: Tensor, points: Tensor, masks: Tensor
) -> tuple[Tensor, Tensor]:
    """Clear the pairs that are surely blocked. Return those in doubt, and each word's longest."""
    unsure, longest = torch.empty_like(masks), panel.new_empty(len(masks))
    lane_bits = 1 << torch.arange(TILE, device=panel.device)
    rows = panel.view(-1, TILE)
    steps = torch.arange(_STEPS, device=panel.device)
    for start, stop in spans(len(masks), len(rows) // (2 * _STEPS)):
        i, base = points[start:stop].long(), tiles[start:stop].long() * panel.shape[1]
        lengths, absolute = rows[base + i], precision.absolute[i, None]
        alive = ((masks[start:stop, None] & lane_bits) != 0) & (lengths < torch.inf)
        sure = lengths * (1 - precision.relative) + (precision.tie - absolute)
        doubt = lengths * (1 + precision.relative) + (precision.tie + absolute)
        shortest = torch.full_like(lengths, torch.inf)
        at, end = lists.starts[i - lists.first], lists.starts[i - lists.first + 1]
        going = (at < end).nonzero().ravel()
        while len(going):
            next_ones = torch.minimum(at[going, None] + steps, end[going, None] - 1)
            distances = lists.distances[next_ones]
            detours = rows[base[going, None] + lists.points[next_ones]] + distances[:, :, None]
            shortest[going] = torch.minimum(shortest[going], detours.amin(dim=1))
            alive[going] &= shortest[going] >= sure[going]
            at += _STEPS
            in_reach = alive[going] & (doubt[going] > distances[:, -1:] * (2 / OVERSHOOT))
            going = going[in_reach.any(dim=1) & (at[going] < end[going])]
        masks[start:stop] = (alive * lane_bits).sum(dim=1)
        unsure[start:stop] = ((alive & (shortest < doubt)) * lane_bits).sum(dim=1)
        longest[start:stop] = doubt.where(alive, 0).amax(dim=1)
    return unsure, longest
