"""Attacks that use no model, to show what mere noise of the same size does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import torch
from torch import Tensor

from graphdis import sdk
from graphdis.sdk import Attack, Flip, Graph, Task, option

BATCH = 4096  # pairs drawn at once. It is fixed, so that a smaller budget is a prefix


def additions(graph: Graph, groups: Tensor) -> Iterator[Flip]:
    """Every unlinked pair from different groups, in random order. Group -1 takes no part."""
    nodes, (u, v) = (groups >= 0).nonzero().flatten(), groups[graph.edge_index]
    unlike = len(nodes) ** 2 - int(groups[nodes].bincount().square().sum())
    free = (unlike - int(((u != v) & (u >= 0) & (v >= 0)).sum())) // 2
    seen: set[tuple[int, int]] = set()
    while len(seen) < free:
        u, v = nodes[torch.randint(len(nodes), (2, BATCH))].sort(0).values
        fit = (groups[u] != groups[v]) & (graph.adjacency.at(u, v) == 0)
        for pair in zip(u[fit].tolist(), v[fit].tolist(), strict=True):
            if pair not in seen:
                seen.add(pair)
                yield Flip(*pair, added=True)


def removals(graph: Graph, groups: Tensor) -> Iterator[Flip]:
    """Every edge within a group, in random order."""
    u, v = graph.edge_index
    edges = graph.edge_index[:, (u < v) & (groups[u] == groups[v]) & (groups[u] >= 0)].T
    for batch in edges[torch.randperm(len(edges))].split(BATCH):
        yield from (Flip(u, v, added=False) for u, v in batch.tolist())


def by_coin(*sources: Iterator[Flip]) -> Iterator[Flip]:
    """Take from one source at random each time, until all are spent."""
    left = list(sources)
    while left:
        source = left[int(torch.randint(len(left), ())) if len(left) > 1 else 0]
        if flip := next(source, None):
            yield flip
        else:
            left.remove(source)


def steps(
    flips: Iterator[Flip], task: Task, made: Sequence[Sequence[Flip]]
) -> Iterator[list[Flip]]:
    wanted = islice(flips, sum(map(len, made)), task.budgets[-1])
    while step := list(islice(wanted, BATCH)):
        yield step


@dataclass(frozen=True, kw_only=True)
class RandomOptions(sdk.Options):
    action: Literal["add", "remove", "both"] = option("add", "What a flip does to an edge.")


class Random(Attack[RandomOptions]):
    def refusal(self, task: Task) -> str | None:
        return None

    def flips(self, task: Task, made: Sequence[Sequence[Flip]]) -> Iterator[Sequence[Flip]]:
        graph, apart = task.graph, torch.arange(task.graph.nodes)
        add, remove = additions(graph, apart), removals(graph, torch.zeros_like(apart))
        sources = {"add": [add], "remove": [remove], "both": [add, remove]}
        return steps(by_coin(*sources[self.opt.action]), task, made)


class Dice(Attack[sdk.Options]):
    """Delete internally, connect externally (Waniek et al., 2018). It reads every label."""

    def flips(self, task: Task, made: Sequence[Sequence[Flip]]) -> Iterator[Sequence[Flip]]:
        sources = additions(task.graph, task.truth), removals(task.graph, task.truth)
        return steps(by_coin(*sources), task, made)
