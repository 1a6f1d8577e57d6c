"""Metattack (Zügner and Günnemann, ICLR 2019): DeepRobust's, with its slow steps replaced."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from graphdis import sdk
from graphdis.sdk import Attack, Flip, Graph, SparseMatrix, Task, flipped, option

from . import adapter
from .adapter import StockMetattack
from .meta_gradient import Gradient, Objective, Schedule

MOST_NODES = 100_000  # each flip scans every pair of nodes


@dataclass(frozen=True, kw_only=True)
class Options(sdk.Options):
    train_share: float = option(
        0.0, "Weight of the training loss, lambda: 0 is Meta-Self, 1 Meta-Train.", ge=0, le=1
    )
    degree_test: bool = option(False, "Allow only flips that keep the degrees' power law.")
    cutoff: float = option(0.004, "The degree test's limit.", gt=0)
    steps: int = option(100, "Inner training steps.", ge=1, le=10_000)
    lr: float = option(0.1, "The inner learning rate.", gt=0)
    momentum: float = option(0.9, "The inner momentum.", ge=0, lt=1)
    spare_training: bool = option(False, "Flip no edge at a training node.")


class Metattack(Attack[Options]):
    has_stock = True
    transferred_from = "a linear GCN"

    def refusal(self, task: Task) -> str | None:
        if task.stock and self.opt.spare_training:
            return "DeepRobust's own class has no attack.spare_training"
        if (nodes := task.graph.nodes) > MOST_NODES:
            return (
                f"each flip would scan {nodes**2 / 2e9:,.0f} billion pairs of nodes, in about "
                f"{self.memory(task) / 1e9:,.0f} GB, and the limit is {MOST_NODES:,} nodes. "
                "Use --method prbcd"
            )
        return super().refusal(task)

    def memory(self, task: Task) -> float:
        nodes, train = task.graph.nodes, int(task.graph.train.sum())
        if task.stock:
            return 4 * nodes * (30 * nodes + 130 * self.opt.steps)
        return 4 * train * (7 * nodes + 4 * task.graph.features.shape[1] + 100 * self.opt.steps)

    def attacker(self, task: Task) -> Any:
        opt, kind = self.opt, StockMetattack if task.stock else FastMetattack
        return kind(
            adapter.surrogate(task.graph, task.device),
            task.graph.nodes if task.stock else 0,  # it holds a parameter for each pair of these
            device=task.device,
            lambda_=opt.train_share,
            train_iters=opt.steps,
            lr=opt.lr,
            momentum=opt.momentum,
        ).to(task.device)

    def flips(self, task: Task, made: Sequence[Sequence[Flip]]) -> Iterator[Sequence[Flip]]:
        attacker, earlier = self.attacker(task), list(chain(*made))
        for _ in earlier:  # each flip draws new weights
            attacker._initialize()
        cutoff = self.opt.cutoff if self.opt.degree_test else None
        if task.stock:
            flips = adapter.stock_meta_flips(attacker, task.graph, earlier, cutoff)
        else:
            flips = attacker.flips(task.graph, earlier, cutoff, self.opt.spare_training)
        for flip in islice(flips, task.budgets[-1] - len(earlier)):
            yield [flip]


class FastMetattack(StockMetattack):
    """Takes the place of `attack`, and keeps the class's weights, draws and pseudo-labels."""

    def objective(self, graph: Graph) -> Objective:
        train, x = graph.train.to(self.device), graph.features.to(self.device)
        labels = self.self_training_label(graph.y.to(self.device), train)
        return Objective(
            x,
            x.transposed() if isinstance(x, SparseMatrix) else x.T,
            train.nonzero().flatten(),
            F.one_hot(labels, self.nclass).float(),
            torch.where(train, self.lambda_ / train.sum(), (1 - self.lambda_) / (~train).sum()),
            Schedule(self.train_iters, self.lr, self.momentum),
        )

    def flips(
        self, clean: Graph, made: Sequence[Flip], cutoff: float | None, spare_training: bool
    ) -> Iterator[Flip]:
        objective, graph = self.objective(clean), flipped(clean, made)
        spared = (clean.train & spare_training).to(self.device)
        pairs = torch.tensor([flip[:2] for flip in made], dtype=torch.int64).view(-1, 2)
        while True:
            self._initialize()
            adjacency = graph.adjacency.to(self.device)
            table = None
            if cutoff is not None:
                table = adapter.DegreeTable(clean.adjacency.counts, adjacency.counts, cutoff)
            with torch.inference_mode():
                gradient = objective.gradient(adjacency, *self.weights)
                flip = best_flip(gradient, pairs.to(self.device), spared, table)
                del gradient  # or two would be held at once
            if flip is None:
                return
            yield flip
            graph, pairs = flipped(graph, [flip]), torch.cat([pairs, torch.tensor([flip[:2]])])


def best_flip(
    gradient: Gradient, made: Tensor, spared: Tensor, table: adapter.DegreeTable | None
) -> Flip | None:
    """The flip that raises the loss most. It undoes none, and leaves no node without an edge."""
    looped = gradient.looped
    if not looped.values.isfinite().all():
        raise adapter.diverged()
    u, v, degrees = looped.rows, looped.columns, looped.counts - 1
    done = sdk.symmetric(made[:, 0], made[:, 1], looped.values.new_ones(len(made)), len(degrees))
    keeps = (degrees > 1) & ~spared
    allowed = (u < v) & keeps[u] & keeps[v] & (done.at(u, v) == 0)
    if table is not None:
        allowed &= table.remove[table.kinds[u], table.kinds[v]]
    score, at = (-looped.values).where(allowed, -torch.inf).max(0)
    best, flip = float(score), Flip(int(u[at]), int(v[at]), added=False)

    taken = looped.with_entries(done.rows, done.columns, done.values)
    for rows, columns, tile in gradient.tiles():
        if not tile.amax() > best:
            continue
        block = taken.row_block(rows.start, rows.stop)
        inside = (block.columns >= columns.start) & (block.columns < columns.stop)
        tile[block.rows[inside], block.columns[inside] - columns.start] = -torch.inf
        if spared.any():
            tile.masked_fill_(spared[rows, None] | spared[columns], -torch.inf)
        if table is not None:
            tile.masked_fill_(~table.add[table.kinds[rows]][:, table.kinds[columns]], -torch.inf)
        score, row = tile.amax(1).max(0)
        if score > best:
            ends = rows.start + int(row), columns.start + int(tile[row].argmax())
            best, flip = float(score), Flip(min(ends), max(ends), added=True)
    return flip if best > -torch.inf else None
