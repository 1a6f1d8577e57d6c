"""Randomised block coordinate descent (Geisler et al., NeurIPS 2021), by PyG's classes."""

import math
import warnings
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

import torch
from torch import Tensor

from graphdis import sdk
from graphdis.sdk import Attack, Flip, Graph, InputError, Task, flipped, option

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # that the package is experimental
    from torch_geometric.contrib.nn import GRBCDAttack, PRBCDAttack

USUAL_BLOCK, BLOCK_BYTES = 100_000, 2**29

Loss = Literal["masked", "tanh_margin", "prob_margin", "margin"]


@dataclass(frozen=True, kw_only=True)
class Options(sdk.Options):
    block: int | None = option(
        None, "Pairs of nodes weighed at once; null suits the budget and the model.", ge=2
    )
    steps: int = option(100, "Gradient steps.", ge=1, le=100_000)
    loss: Loss = option("masked", "What the attack raises; masked is the right nodes' loss.")
    labels: Literal["true", "predicted"] = option(
        "true", "Turn nodes from their true labels, or, which is weaker, from the model's guesses."
    )


@dataclass(frozen=True, kw_only=True)
class ProjectedOptions(Options):
    loss: Loss = "tanh_margin"
    lr: float = option(1000.0, "PyG's step size.", gt=0)


class _Victim(torch.nn.Module):
    def __init__(self, task: Task) -> None:
        super().__init__()
        assert task.victim is not None
        self.victim = task.victim

    def forward(self, _: Tensor, edge_index: Tensor, chances: Tensor) -> Tensor:
        return self.victim(edge_index, chances).log_softmax(1)


class Blockwise(Attack[Options]):
    adaptive = True
    lighter = "Lower the budget or attack.block."

    @abstractmethod
    def stops(self, task: Task) -> list[int]:
        """How many flips there are after each call of PyG's attack."""

    @abstractmethod
    def attacker(self, victim: torch.nn.Module, block: int) -> Any:
        """PyG's attack."""

    def block(self, task: Task, pair_bytes: float = 1) -> int:
        fitting = int(min(USUAL_BLOCK, max(USUAL_BLOCK / 10, BLOCK_BYTES / pair_bytes)))
        return self.opt.block or max(fitting, 5 * task.budgets[-1])

    def refusal(self, task: Task) -> str | None:
        pairs, budget = math.comb(task.graph.nodes, 2), task.budgets[-1]
        if 2 * budget > min(self.block(task), pairs):
            return f"{budget} flips need twice as many pairs, in the graph and in attack.block"
        return super().refusal(task)

    def memory(self, task: Task) -> float:
        return 500 * (task.graph.edges + self.block(task))

    def flips(self, task: Task, made: Sequence[Sequence[Flip]]) -> Iterator[Sequence[Flip]]:
        flips, victim, device = list(chain(*made)), _Victim(task), task.device
        scores, pair_bytes = _probe(victim, task.graph, device)
        if self.opt.labels == "true":
            labels, aimed = task.truth.to(device), task.graph.test | task.graph.val
        else:
            labels, aimed = scores.argmax(1), ~task.graph.train
        aim, seed = aimed.nonzero().flatten().to(device), int(torch.randint(2**31, ()))
        graph, block = flipped(task.graph, flips), self.block(task, pair_bytes)
        for stop in self.stops(task):
            while (count := stop - len(flips)) > 0:
                torch.manual_seed(seed + len(flips))  # so that a resumed attack draws the same
                attacker = self.attacker(victim, block)
                _guard(attacker, graph.nodes, flips, count, task)
                _, pairs = attacker.attack(scores, graph.edge_index.to(device), labels, count, aim)
                present, done = graph.adjacency.at(*pairs.cpu()), {flip[:2] for flip in flips}
                chosen = zip(*pairs.tolist(), (present == 0).tolist(), strict=True)
                if not (step := [Flip(u, v, new) for u, v, new in chosen if (u, v) not in done]):
                    return
                yield step
                flips, graph = flips + step, flipped(graph, step)


def _probe(victim: _Victim, graph: Graph, device: torch.device) -> tuple[Tensor, float]:
    """The victim's scores, and the bytes that its backward pass keeps for a pair of nodes."""
    kept: dict[int, int] = {}

    def count(tensor: Tensor) -> Tensor:
        if tensor.ndim and len(tensor) != graph.nodes:
            kept[tensor.untyped_storage().data_ptr()] = tensor.nbytes
        return tensor.detach()

    chances = torch.ones(2 * graph.edges, device=device, requires_grad=True)
    with torch.autograd.graph.saved_tensors_hooks(count, lambda tensor: tensor):
        scores = victim(chances, graph.edge_index.to(device), chances)
    if not scores.requires_grad:
        raise InputError("No gradient reaches the edges of this model. Leave out --adaptive.")
    return scores.detach(), 1 + sum(kept.values()) / max(1, graph.edges)


def _guard(attacker: Any, nodes: int, made: Sequence[Flip], count: int, task: Task) -> None:
    """Keep PyG's update from undoing a flip, and have it report its progress."""
    update = attacker._update
    done = torch.tensor([flip.node * nodes + flip.other for flip in made], device=task.device)

    def guarded(step: int, gradient: Tensor, *args: Any) -> Any:
        u, v = attacker.block_edge_index
        task.progress(len(made) + count * len(attacker.attack_statistics["loss"]) / attacker.epochs)
        return update(step, gradient.masked_fill(torch.isin(u * nodes + v, done), -1.0), *args)

    attacker._update = guarded


class Prbcd(Blockwise):
    """Each budget is optimised in its turn, on top of the smaller ones' flips."""

    Options = ProjectedOptions
    opt: ProjectedOptions

    def stops(self, task: Task) -> list[int]:
        return list(task.budgets)

    def attacker(self, victim: torch.nn.Module, block: int) -> Any:
        opt = self.opt
        resampling = math.ceil(0.8 * opt.steps)
        attacker = PRBCDAttack(victim, block, opt.steps, resampling, opt.loss, lr=opt.lr, log=False)
        # One final sample is the likeliest flips, and so spends the whole budget.
        attacker.coeffs = attacker.coeffs | {"max_final_samples": 1}
        return attacker


class Grbcd(Blockwise):
    def stops(self, task: Task) -> list[int]:
        most, steps = task.budgets[-1], self.opt.steps
        return [most * step // steps for step in range(1, steps + 1)]

    def attacker(self, victim: torch.nn.Module, block: int) -> Any:
        return GRBCDAttack(victim, block, 1, self.opt.loss, log=False)
