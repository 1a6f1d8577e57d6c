"""Metattack's gradient for a linear surrogate, with nothing of size nodes x nodes.

The inner loss reads only P, the training rows of Â Â X. Every update of W₁ therefore lies in P's
row space, W₁ = W₁⁰ - Pᵀ B, and the inner steps run on the small B. Arrays with a row for each
training node are held transposed, as torch is slow along a short last axis.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from graphdis.sdk import Features, Pattern, SparseMatrix

TILE = 512  # nodes along the side of a block of the gradient


class Schedule(NamedTuple):
    steps: int
    lr: float
    momentum: float


class InnerTraining:
    """Momentum descent on the training nodes, kept so that it can be differentiated."""

    def __init__(self, p: Tensor, y: Tensor, w1: Tensor, w2: Tensor, schedule: Schedule) -> None:
        """p is [features, training nodes], and y is one-hot, [classes, training nodes]."""
        self.p, self.start, self.schedule = p, w1, schedule
        count = p.shape[1]
        self.gram = p.T @ p if count <= 2 * len(p) else None  # else two thin products are cheaper
        first = w1.T @ p
        b, b_speed, w2_speed = (
            torch.zeros_like(first),
            torch.zeros_like(first),
            torch.zeros_like(w2),
        )
        self.tape = []
        for _ in range(schedule.steps):
            h = self.less_gram(first, b)
            chances = (w2.T @ h).softmax(0)
            error = chances - y
            self.tape.append((b, h, w2, chances, error))
            b_speed.addmm_(w2, error, beta=schedule.momentum, alpha=1 / count)
            w2_speed.addmm_(h, error.T, beta=schedule.momentum, alpha=1 / count)
            b, w2 = b.add(b_speed, alpha=schedule.lr), w2.sub(w2_speed, alpha=schedule.lr)
        self.b, self.w1, self.w2 = b, w1 - p @ b.T, w2

    def less_gram(self, start: Tensor, x: Tensor) -> Tensor:
        """start - x Pᵀ P."""
        left, right = (x @ self.p.T, self.p) if self.gram is None else (x, self.gram)
        return start.addmm(left, right, alpha=-1)

    def backward(self, by_w1: Tensor, by_w2: Tensor) -> Tensor:
        """A loss's gradient in p, from its gradients in the final weights."""
        p, (_, lr, momentum) = self.p, self.schedule
        by_b, by_w2, rate = -by_w1.T @ p, by_w2.clone(), lr / p.shape[1]
        by_b_step, by_w2_step = torch.zeros_like(by_b), torch.zeros_like(by_w2)
        by_hs = []
        for _, h, w2, chances, error in reversed(self.tape):
            by_b_step.mul_(momentum).add_(by_b, alpha=rate)
            by_w2_step.mul_(momentum).sub_(by_w2, alpha=rate)
            by_z = (w2.T @ by_b_step).addmm_(by_w2_step.T, h).mul_(chances)
            by_z.addcmul_(chances, by_z.sum(0), value=-1)
            by_hs.append((by_w2_step @ error).addmm_(w2, by_z))
            by_w2.addmm_(by_b_step, error.T).addmm_(h, by_z.T)
            by_b = self.less_gram(by_b, by_hs[-1])
        by_h, b = torch.cat(by_hs), torch.cat([step[0] for step in reversed(self.tape)])
        direct = self.start @ by_h.view(len(by_hs), *by_b.shape).sum(0) - by_w1 @ self.b
        if self.gram is None:
            return direct - (p @ by_h.T) @ b - (p @ b.T) @ by_h
        by_gram = by_h.T @ b
        return direct - p @ (by_gram + by_gram.T)


@dataclass(frozen=True)
class Gradient:
    """The gradient in each pair of nodes: left rightᵀ + R + Rᵀ, where R = sparse denseᵀ."""

    left: Tensor
    right: Tensor
    sparse: SparseMatrix  # [nodes, 2 x training nodes]
    dense: Tensor  # the same shape
    looped: SparseMatrix  # its values at the entries of A + I

    def tiles(self) -> Iterator[tuple[slice, slice, Tensor]]:
        """The blocks on and above the diagonal."""
        spans = [slice(start, start + TILE) for start in range(0, len(self.left), TILE)]
        sparse = [self.sparse.row_block(span.start, span.stop) for span in spans]
        dense = [self.dense[span].T.contiguous() for span in spans]
        for i, rows in enumerate(spans):
            for j, columns in enumerate(spans[i:], i):
                tile = (sparse[i] @ dense[j]).add_((sparse[j] @ dense[i]).T)
                yield rows, columns, tile.addmm_(self.left[rows], self.right[columns].T)


@dataclass(frozen=True)
class Objective:
    """The attacker's loss: a weighted cross-entropy of the surrogate, after its training."""

    x: Features
    x_transposed: Features
    train: Tensor  # node numbers
    labels: Tensor  # one-hot, [nodes, classes]: true for training nodes, predicted for the rest
    weights: Tensor  # [nodes]
    schedule: Schedule

    def gradient(self, adjacency: SparseMatrix, w1: Tensor, w2: Tensor) -> Gradient:
        """From these initial weights, for a symmetric change of the adjacency."""
        looped, train = adjacency.with_self_loops(), self.train
        a, count = looped.degree_normalized(), len(train)
        place = torch.full_like(looped.counts, -1).index_copy(
            0, train, torch.arange(count, device=train.device)
        )
        to_train = a.select(place[a.columns] >= 0)
        reach = SparseMatrix.from_entries(
            to_train.rows, place[to_train.columns], to_train.values, (len(place), count)
        )
        near = reach.to_dense()
        p = self.x_transposed @ (a @ near)
        inner = InnerTraining(p, self.labels[train].T.contiguous(), w1, w2, self.schedule)

        h0 = self.x @ (inner.w1 @ inner.w2)
        h1 = a @ h0
        by_z = ((a @ h1).softmax(1) - self.labels) * self.weights[:, None]
        by_h1 = a @ by_z
        by_w = self.x_transposed @ (a @ by_h1)
        m = self.x @ inner.backward(by_w @ inner.w2.T, inner.w1.T @ by_w)
        spread = a @ m

        # The gradient in Â is u vᵀ + near mᵀ, plus spreadᵀ in the training rows.
        u, v = torch.cat([by_z, by_h1], 1), torch.cat([h1, h0], 1)
        row = place[a.rows]
        at_entries = a.pattern.dots(u, v) + a.pattern.dots(near, m)
        at_entries += spread[a.columns, row] * (row >= 0)
        at_entries += a.with_values(at_entries).transposed().values
        degrees = looped.row_sums()
        by_degree = -a.with_values(at_entries * a.values).row_sums() / (2 * degrees)
        scale, t = degrees.rsqrt()[:, None], by_degree[:, None]
        wide = Pattern(reach.pattern.offsets, reach.columns, (len(place), 2 * count))
        sparse = SparseMatrix(wide, reach.values).with_entries(
            train, count + place[train], u.new_ones(count)
        )
        return Gradient(
            F.pad(torch.cat([u * scale, v * scale, t], 1), (0, 1), value=1),
            torch.cat([F.pad(torch.cat([v, u], 1) * scale, (0, 1), value=1), t], 1),
            sparse.with_values(sparse.values * scale[sparse.rows, 0]),
            torch.cat([m, spread], 1).mul_(scale),
            a.with_values(at_entries * a.values + a.pattern.sums(by_degree, by_degree)),
        )
