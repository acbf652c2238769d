"""Gradient descent in torch: the loss of `edgegg.train.loss`, differentiated by autograd."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import relu, softplus

from edgegg.train.cpu import EPSILON, MEMORY, MOMENTUM
from edgegg.train.cuda_graphs import Repeat, repeat_eagerly, run_on_stream
from edgegg.train.descent import Floats, Task
from edgegg.train.loss import FAR, GAP_FLOOR, ROBUSTNESS, SIDE_PENALTY


def batch_loss(task: Task, values: Tensor, x: Tensor, labels: Tensor, hardness: Tensor) -> Tensor:
    """The mean loss of the rows `x`. The task's arrays are tensors here."""
    dimensions, count = task.dimensions, len(task.vertex_classes)
    log_gain, log_scales, vertices, matrix = values.tensor_split(
        [1, 1 + dimensions, 1 + dimensions + count * dimensions]
    )
    vertices = vertices.view(count, dimensions)
    if task.rounded:
        vertices = vertices + (vertices.round() - vertices).detach()
    if len(matrix):
        x = x @ matrix.view(dimensions, -1).T
    x, vertices = x * log_scales.exp(), vertices * log_scales.exp()
    energy = vertices.square().sum(1, keepdim=True) - 2 * vertices @ x.T + x.square().sum(1)

    if len(task.edges):
        a, b = task.edges.T
        lengths = (vertices[a] - vertices[b]).square().sum(1, keepdim=True)
        gaps = 2 * (energy[a] + energy[b]) - lengths
        lead = float(SIDE_PENALTY) * (energy[a] - energy[b])
        energy = torch.stack([gaps + relu(lead), gaps + relu(-lead)], 1).flatten(0, 1)
        if task.chip:
            most = gaps.detach().amax(0).clamp(min=1e-12)
            energy = -most * torch.rsqrt(relu(energy) + float(GAP_FLOOR) * most)

    logits, right = -hardness * log_gain.exp() * energy, task.voters[:, None] == labels
    own = logits.masked_fill(~right, -float(FAR)).logsumexp(0)
    other = logits.masked_fill(right, -float(FAR)).logsumexp(0)
    robustness = float(ROBUSTNESS)
    return -torch.expm1(-robustness * softplus((other - own) / hardness)).mean() / robustness


def descend(
    task: Task, start: Floats, step_sizes: Floats, device: str, cancel_flag: NDArray[np.bool_]
) -> Floats:
    """The flat parameters after Adam has taken the task's steps, unless `cancel_flag` is set."""

    def run(repeat: Repeat) -> Floats:
        values, take_step = _prepare_descent(task, start, step_sizes, device)
        repeat(take_step, len(task.pace), cancel_flag)
        return values.detach().cpu().numpy()

    return run(repeat_eagerly) if device == "cpu" else run_on_stream(run, device)


def _prepare_descent(
    task: Task, start: Floats, step_sizes: Floats, device: str
) -> tuple[Tensor, Callable[[], None]]:
    """Return the parameters, and a function that updates them in place by the next step."""
    arrays = {name: a for name, a in task._asdict().items() if isinstance(a, np.ndarray)}
    tensors: dict[str, Any] = {name: torch.tensor(a, device=device) for name, a in arrays.items()}
    task = task._replace(**tensors)
    values = torch.tensor(start, device=device, requires_grad=True)
    rates = torch.tensor(step_sizes, device=device)
    mean, square = torch.zeros_like(rates), torch.zeros_like(rates)
    step = torch.zeros(1, dtype=torch.int64, device=device)
    window = torch.arange(task.batch, device=device)
    vertices = values.detach()[1 + task.dimensions :]

    def take_step() -> None:
        if task.rounded:
            vertices.clamp_(-128, 127)
        rows = task.order[task.row_starts[step] + window]
        draws = task.noise_starts[step] + window
        x = task.X[rows] + task.noise[draws]
        if len(task.near):
            x += (task.mixes[draws, :, None] * task.X[task.near[rows]]).sum(1)
        loss = batch_loss(task, values, x, task.y[rows], task.hardness[step])
        (gradient,) = torch.autograd.grad(loss, values)
        pace = task.pace[step]
        step.add_(1)
        mean.lerp_(gradient, 1 - MOMENTUM)
        square.lerp_(gradient.square(), 1 - MEMORY)
        spread = (square / (1 - MEMORY**step)).sqrt() + EPSILON
        values.detach().sub_(pace / (1 - MOMENTUM**step) * rates * mean / spread)

    return values, take_step
