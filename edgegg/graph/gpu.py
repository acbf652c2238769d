"""The panel builder's back end in torch, with Triton kernels for the hot loops where it can."""

from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from edgegg.graph.adjacency import TILE, Words, count_tiles
from edgegg.graph.panels import Lists, Result, Span, Survivors, panel_adjacency
from edgegg.graph.points import Points
from edgegg.graph.precision import Precision, choose_precision
from edgegg.graph.predicate import COORDINATES, blocks_each
from edgegg.threads import parallel_map, spans

_PANEL_CELLS = 2**30  # more would save no time, and keep Ctrl-C waiting
_TRIPLES_A_TASK = 2**12


def build_adjacency(points: Points, device: str) -> Words:
    return panel_adjacency(points, GpuPanels(points, device))


class Runs(NamedTuple):
    """Lists as walks take them: point i's run starts at `starts[i - first]`."""

    first: int
    starts: Tensor
    points: Tensor
    distances: Tensor


class GpuPanels:
    """`kernels` is `triton_kernels` or `torch_kernels`; `memory` caps the bytes of work space."""

    def __init__(
        self, points: Points, device: str, kernels: Any = None, memory: int | None = None
    ) -> None:
        self.points, self.device = points, torch.device(device)
        self.kernels = kernels or import_module(
            "edgegg.graph.triton_kernels" if find_spec("triton") else "edgegg.graph.torch_kernels"
        )
        values, relative, absolute, tie = choose_precision(points)
        self.padded = count_tiles(len(points)) * TILE
        # Columns first, so that a warp's loads are adjacent.
        resident = self._send(values).T.contiguous() if points.kind == COORDINATES else values
        self.precision = Precision(resident, relative, self._send(absolute), tie)
        memory = memory or self._free_bytes()
        # An entry of a list takes 64 bytes to sort, and then up to 24 to hold and join.
        self._max_sorted, self.max_listed = memory // 256, memory // 96
        cells = min(_PANEL_CELLS, memory // (8 * values.itemsize))
        self.width = max(1, cells // (self.padded * TILE))
        self._last_panel: tuple[Span, Tensor] | None = None

    def _free_bytes(self) -> int:
        idle = torch.cuda.memory_reserved(self.device) - torch.cuda.memory_allocated(self.device)
        return int(torch.cuda.mem_get_info(self.device)[0] + idle)

    def _send(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def map(self, job: Callable[[Span], Result], spans: list[Span]) -> Iterator[Result]:
        for span in spans:
            # Triton launches on the current card, whichever holds the tensors.
            with torch.cuda.device(self.device if self.device.type == "cuda" else -1):
                result = job(span)
            yield result

    def near(self, span: Span) -> Lists:
        panel = self._panel(span)
        best, tile = panel.view(len(panel), -1, TILE, TILE).min(dim=1)
        distances, group = best.transpose(1, 2).sort(dim=2)
        points = tile.transpose(1, 2).gather(2, group) * TILE + group
        counts = torch.full((len(panel) * TILE,), TILE, device=self.device)
        return Lists(counts, points.int().ravel(), distances.ravel())

    def within(self, span: Span, reach: NDArray[np.floating]) -> Iterator[Lists]:
        panel = self._panel(span)
        cells = panel < self._send(reach[span[0] * TILE : span[1] * TILE]).view(-1, 1, TILE)
        # Eight lanes to a number make the search for the few set cells eight times as short.
        octets = cells.view(torch.int64).view(len(panel), -1)
        fullest = 8 * int(octets.count_nonzero(dim=1).max())
        for start, stop in spans(len(panel), self._max_sorted // max(fullest, 1)):
            octet = octets[start:stop].ravel().nonzero().ravel()
            which, lane = cells[start:stop].view(-1, 8)[octet].nonzero().T
            cell = 8 * octet[which] + lane
            distances, order = panel[start:stop].ravel()[cell].sort()
            cell = cell[order]
            owners = cell // (self.padded * TILE) * TILE + cell % TILE
            owners, order = owners.int().sort(stable=True)
            counts = torch.bincount(owners, minlength=(stop - start) * TILE)
            yield Lists(counts, (cell[order] // TILE % self.padded).int(), distances[order])

    def join(self, parts: list[Lists], first: int) -> Runs:
        counts, points, distances = map(torch.cat, zip(*parts, strict=True))
        return Runs(first, torch.cat([counts.new_zeros(1), counts.cumsum(0)]), points, distances)

    def sieve(self, span: Span, lists: Runs) -> Survivors:
        tiles = torch.arange(span[1] - span[0], dtype=torch.int32, device=self.device)
        points = torch.arange(len(self.points), dtype=torch.int32, device=self.device)
        tiles, points = tiles.repeat_interleave(len(points)), points.repeat(len(tiles))
        masks = torch.full_like(points, -1, dtype=torch.int64)
        longest = self._walk(span, lists, tiles, points, masks)
        left = masks.nonzero().ravel()
        counts = torch.bincount(tiles[left], minlength=span[1] - span[0])
        found = counts, points[left], masks[left], longest[left]
        return Survivors(*(part.cpu().numpy() for part in found))

    def check(self, span: Span, lists: Runs, words: Words) -> None:
        starts = words.starts[span[0] : span[1] + 1]
        own = slice(starts[0], starts[-1])
        points, masks = self._send(words.points[own]), self._send(words.masks[own])
        listed = (points >= lists.first) & (points < lists.first + len(lists.starts) - 1)
        chosen = (listed & (masks != 0)).nonzero().ravel()
        if len(chosen):
            tiles = torch.repeat_interleave(self._send(np.diff(starts))).int()
            left = masks[chosen]
            self._walk(span, lists, tiles[chosen], points[chosen], left)
            masks[chosen] = left
            torch.from_numpy(words.masks[own]).copy_(masks)

    def _walk(
        self, span: Span, lists: Runs, tiles: Tensor, points: Tensor, masks: Tensor
    ) -> Tensor:
        """Clear the blocked pairs in `masks`, and return a bound on each word's longest d²."""
        panel = self._panel(span)
        unsure, longest = self.kernels.walk(panel, lists, self.precision, tiles, points, masks)
        doubtful = unsure.nonzero().ravel()
        lane_bits = 1 << torch.arange(TILE, device=self.device)
        word, lane = (unsure[doubtful, None] & lane_bits).nonzero().T
        word = doubtful[word]
        if len(word):
            blocked = self._settle(span, lists, tiles[word].long(), points[word].long(), lane)
            masks.index_add_(0, word[blocked], -lane_bits[lane[blocked]])
        return longest

    def _settle(self, span: Span, lists: Runs, tile: Tensor, i: Tensor, lane: Tensor) -> Tensor:
        """Which pairs are blocked, by the exact predicate on each listed point that is close."""
        panel, (_, relative, absolute, tie) = self._panel(span), self.precision
        doubt = panel[tile, i, lane] * (1 + relative) + (tie + absolute[i])
        starts = lists.starts[i - lists.first]
        sizes = lists.starts[i - lists.first + 1] - starts
        blocked = torch.zeros_like(i, dtype=torch.bool)
        for start, stop in spans(len(i), self._max_sorted // int(sizes.max())):
            size = sizes[start:stop]
            pair = torch.repeat_interleave(size)
            at = torch.arange(len(pair), device=self.device) - (size.cumsum(0) - size)[pair]
            pair += start
            at += starts[pair]
            k = lists.points[at].long()
            close = panel[tile[pair], k, lane[pair]] + lists.distances[at] < doubt[pair]
            pair, k = pair[close], k[close]
            j = (span[0] + tile[pair]) * TILE + lane[pair]
            blocked[pair[self._blocks(torch.stack([i[pair], j, k], dim=1))]] = True
        return blocked

    def _blocks(self, triples: Tensor) -> Tensor:
        parts = np.array_split(triples.cpu().numpy(), len(triples) // _TRIPLES_A_TASK + 1)
        verdicts = parallel_map(lambda part: blocks_each(*self.points.predicate, part), parts)
        return self._send(np.concatenate(list(verdicts)))

    def _panel(self, span: Span) -> Tensor:
        """tile × point × lane; infinite from a point to itself, and to or from the padding."""
        if self._last_panel and self._last_panel[0] == span:
            return self._last_panel[1]
        self._last_panel = None
        values, count = self.precision.values, len(self.points)
        own = torch.arange(span[0] * TILE, span[1] * TILE, device=self.device)
        shape = (span[1] - span[0], self.padded, TILE)
        panel = torch.empty(shape, dtype=self.precision.absolute.dtype, device=self.device)
        if self.points.kind == COORDINATES:
            self.kernels.fill_panel(values, span[0] * TILE, panel)
        else:
            rows = self._send(values[own.clamp(max=count - 1).cpu().numpy()])
            panel[:, :count] = rows.view(-1, TILE, count).transpose(1, 2)
        panel[:, count:] = panel[-1, :, count - (span[1] - 1) * TILE :] = torch.inf
        panel[own // TILE - span[0], own, own % TILE] = torch.inf
        self._last_panel = span, panel
        return panel
