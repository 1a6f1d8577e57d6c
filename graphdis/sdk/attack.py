"""What an attack is. Budgets, seeds, saving, resuming and retraining belong to the runner."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor

from graphdis import options
from graphdis.data import arrays
from graphdis.data.graph import Graph
from graphdis.ops.sparse import SparseMatrix

Opt = TypeVar("Opt", bound=options.Options)


class Flip(NamedTuple):
    """One edge, or one binary feature, added or removed."""

    node: int
    other: int  # the edge's other end, or the feature's number
    added: bool
    feature: bool = False
    target: int | None = None  # the node that a targeted attack made it for

    @property
    def place(self) -> tuple[bool, int, int]:
        """What it changes, whichever end of an edge comes first."""
        swap = not self.feature and self.node > self.other
        return (False, self.other, self.node) if swap else (self.feature, self.node, self.other)


@dataclass(frozen=True)
class Task:
    graph: Graph  # on the CPU, unweighted, and without test labels
    truth: Tensor  # every label, for an attack that says it reads them
    budgets: tuple[int, ...]  # ascending counts of flips: in all, or for each target
    targets: tuple[int, ...]
    stock: bool  # run a library's own code rather than a faster equal
    device: torch.device
    victim: Callable[[Tensor, Tensor], Tensor] | None = None  # soft edges to scores
    progress: Callable[[float], None] = lambda _: None  # takes flips made, within a long step


class Attack(options.Configured, ABC, Generic[Opt]):
    """Subclass `Attack[MyOptions]`. All its randomness must come from torch's generator."""

    targeted: ClassVar[bool] = False  # a budget is for each target, and the targets are scored
    adaptive: ClassVar[bool] = False  # it follows the gradients of `task.victim`
    has_stock: ClassVar[bool] = False
    surrogate: ClassVar[str] = "gcn"  # picks targets, and is the victim of a transferred attack
    transferred_from: ClassVar[str | None] = None  # in words, if it brings its own surrogate
    lighter: ClassVar[str] = "--method prbcd needs far less."  # the cure if memory is short

    def __init__(self, opt: Opt) -> None:
        self.opt = opt

    def refusal(self, task: Task) -> str | None:
        """Why the attack cannot serve this task, if so, in words that follow "because"."""
        return "it needs one class a node" if task.graph.multilabel else None

    def memory(self, task: Task) -> float:
        """About how many bytes it needs, beside the graph."""
        return 0

    @abstractmethod
    def flips(self, task: Task, made: Sequence[Sequence[Flip]]) -> Iterator[Sequence[Flip]]:
        """Yield the flips in order, a step at a time, up to the largest budget.

        Each step is saved as it comes. `made` holds those of an interrupted run: go on after them.
        """


def net(graph: Graph, flips: Iterable[Flip]) -> list[Flip]:
    """The flips that leave a real difference. Of several at one place, the last stands."""
    last = list({flip.place: flip for flip in flips}.values())
    if not last:
        return []
    feature, nodes, others = torch.tensor([flip.place for flip in last]).T
    present, x, mine = graph.adjacency.at(nodes, others), graph.features, feature.bool()
    at = nodes[mine], others[mine]
    present[mine] = x.at(*at) if isinstance(x, SparseMatrix) else x[at]
    return [
        flip for flip, was in zip(last, present.tolist(), strict=True) if flip.added != bool(was)
    ]


def flipped(graph: Graph, flips: Iterable[Flip]) -> Graph:
    """The graph after these flips. An added edge gets the median weight."""
    changes = net(graph, flips)
    if edges := [flip[:3] for flip in changes if not flip.feature]:
        u, v, added = torch.tensor(edges).T
        weights = added * (graph.edge_weight.median() if graph.edges else 1.0)
        both = graph.adjacency.with_entries(torch.cat([u, v]), torch.cat([v, u]), weights.repeat(2))
        graph = replace(graph, adjacency=both.select(both.values > 0))
        if graph.structural:  # or the features would still hold the clean graph
            graph = replace(graph, features=arrays.structural(graph.adjacency, graph.nodes))
    if features := [flip[:3] for flip in changes if flip.feature]:
        nodes, columns, added = torch.tensor(features).T
        x = graph.features
        x = x if isinstance(x, SparseMatrix) else SparseMatrix.from_dense(x)
        x = x.with_entries(nodes, columns, added.float())
        graph = replace(graph, features=arrays.features(x.to_scipy()))
    return graph
