"""Gradient descent on the CPU: the whole loop in Numba, so a step costs its arithmetic alone."""

from typing import Any

import numpy as np

from edgegg.train import loss
from edgegg.train.loss import f32, kernel

MOMENTUM, MEMORY, EPSILON = 0.9, 0.99, 1e-8


@kernel
def descend(task: Any, values: Any, rates: Any, abandoned: Any) -> None:
    """Run Adam on `values`, the flat parameters, through the steps of a `descent.Task`."""
    batch, features, dimensions = task.batch, task.X.shape[1], task.dimensions
    count, edges = len(task.vertex_classes), task.edges
    gradient, mean, square = np.zeros_like(values), np.zeros_like(values), np.zeros_like(values)
    first, last = 1 + dimensions, 1 + dimensions + count * dimensions
    vertices, dV = values[first:last].reshape(count, -1), gradient[first:last].reshape(count, -1)
    matrix, dA = values[last:].reshape(-1, features), gradient[last:].reshape(-1, features)

    x, labels = np.empty((batch, features), f32), np.empty(batch, np.int32)
    z = np.empty((batch, dimensions), f32) if len(matrix) else x
    dz, scaled = np.empty_like(z), np.empty_like(vertices)
    scales = np.empty(dimensions, f32)
    D, dD = np.empty((count, batch), f32), np.empty((count, batch), f32)
    energy = np.empty((2 * len(edges), batch), f32) if len(edges) else D
    pull = np.empty_like(energy) if len(edges) else dD
    slope = np.empty((len(energy) if task.chip else 0, batch), f32)
    by_row = np.empty(batch, f32)

    for step in range(len(task.pace)):
        if abandoned[0]:
            return
        for row in range(batch):
            source = task.order[task.row_starts[step] + row]
            labels[row] = task.y[source]
            draw = task.noise_starts[step] + row
            clean, noise, noisy = task.X[source], task.noise[draw], x[row]
            for j in range(features):
                noisy[j] = clean[j] + noise[j]
            for k in range(task.near.shape[1]):
                near, share = task.X[task.near[source, k]], task.mixes[draw, k]
                for j in range(features):
                    noisy[j] += share * near[j]
        if len(matrix):
            np.dot(x, matrix.T, z)
        for j in range(dimensions):
            scales[j] = np.exp(values[1 + j])
        _scale_columns(z, scales)
        for v in range(count):
            for j in range(dimensions):
                value = vertices[v, j]
                if task.rounded:
                    vertices[v, j] = value = min(max(value, f32(-128)), f32(127))
                    value = np.rint(value)
                scaled[v, j] = value * scales[j]

        loss.squared_distances(scaled, z, D)
        if len(edges):
            loss.edge_energies(scaled, edges, D, energy)
        if task.chip:
            loss.chip_energies(energy, slope)
        gain, hardness = np.exp(values[0]), task.hardness[step]
        gradient[:] = 0
        gradient[0] = loss.margin_gradient(energy, task.voters, labels, gain, hardness, pull)
        for voter in range(len(slope)):
            for row in range(batch):
                pull[voter, row] *= slope[voter, row]
        if len(edges):
            loss.edge_gradient(scaled, edges, D, pull, dD, dV)

        toward = np.dot(dD, z)
        by_row[:] = 0
        by_scale = gradient[1:first]
        for v in range(count):
            total = f32(0)
            for row in range(batch):
                total += dD[v, row]
                by_row[row] += dD[v, row]
            for j in range(dimensions):
                moved = dV[v, j] + f32(2) * (total * scaled[v, j] - toward[v, j])
                by_scale[j] += moved * scaled[v, j]
                dV[v, j] = moved * scales[j]
        if not task.rounded:
            np.dot(dD.T, scaled, dz)
            for row in range(batch):
                for j in range(dimensions):
                    moved = f32(2) * (by_row[row] * z[row, j] - dz[row, j])
                    by_scale[j] += moved * z[row, j]
                    dz[row, j] = moved * scales[j]
            if len(matrix):
                np.dot(dz.T, x, dA)

        pace = f32(task.pace[step] / (1 - MOMENTUM ** (step + 1.0)))
        unbias = f32(1 / (1 - MEMORY ** (step + 1.0)))
        for i in range(len(values)):
            # Tiny values would decay into subnormal numbers, which are slow.
            g = gradient[i] if abs(gradient[i]) > f32(1e-15) else f32(1e-15)
            mean[i] = f32(MOMENTUM) * mean[i] + f32(1 - MOMENTUM) * g
            square[i] = f32(MEMORY) * square[i] + f32(1 - MEMORY) * g * g
            values[i] -= pace * rates[i] * mean[i] / (np.sqrt(square[i] * unbias) + f32(EPSILON))


@kernel
def _scale_columns(matrix: Any, scales: Any) -> None:
    for row in range(len(matrix)):
        for j in range(len(scales)):
            matrix[row, j] *= scales[j]
