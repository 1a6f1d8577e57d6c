"""AP-GCN (Spinelli, Scardapane and Uncini, TNNLS 2020): each node learns when to stop."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from graphdis.sdk import Graph, Output, Shape, drop_nodes, dropout, option

from .mlp import Perceptron
from .stack import StackOptions

BUDGET = 0.99  # a node halts once its halting chances would sum to this


@dataclass(frozen=True, kw_only=True)
class Options(StackOptions):
    weight_decay: float = option(0.008, "L2 penalty on the first layer.", ge=0, search=(1e-4, 0.1))
    hops: int = option(10, "Most propagation steps.", ge=2, le=1000)
    cost: float = option(0.005, "Weight of the steps taken, alpha.", ge=0, search=(1e-4, 0.1))
    halting_period: int = option(5, "Epochs between updates of the halting unit.", ge=1)


class ApGcn(Perceptron[Options]):
    def build(self, opt: Options, shape: Shape) -> None:
        super().build(opt, shape)
        self.halting = nn.Linear(shape.classes, 1)
        nn.init.constant_(self.halting.bias, -math.log(opt.hops))

    def run(self, graph: Graph) -> tuple[Tensor, Tensor]:
        """The scores, and each node's cost: its steps plus its unspent chance."""
        opt, a = self.opt, graph.looped
        z = dropout(super().forward(graph).scores, opt.dropout, self.training)
        total, spent = torch.zeros_like(z), z.new_zeros(graph.nodes, 1)
        steps, active = torch.ones_like(spent), torch.ones_like(spent)
        for _ in range(opt.hops):
            matrix = graph.propagation
            if self.training:  # drop edges, but no self-loop
                kept = (torch.rand_like(a.values) >= opt.dropout) | (a.rows == a.columns)
                matrix = a.with_values(a.values * kept).degree_normalized()
            z, before = matrix @ z, z
            chance = self.halting(z).sigmoid()
            goes_on = active * (spent + chance < BUDGET)
            spent, steps = spent + goes_on * chance, steps + goes_on
            p = torch.where((goes_on > 0) & (steps < opt.hops), spent, 1 - spent)
            total = total + drop_nodes(
                active * torch.lerp(before, z, p), opt.dropout, self.training
            )
            active = goes_on
        return total / steps, steps + 1 - spent

    def forward(self, graph: Graph) -> Output:
        return Output(self.run(graph)[0])

    def loss(self, graph: Graph) -> Tensor:
        scores, cost = (part[graph.train] for part in self.run(graph))
        return self.task_loss(scores, graph) + self.opt.cost * cost.mean()

    def spared_decay(self) -> list[nn.Parameter]:
        return [*self.layers[1:].parameters(), *self.halting.parameters()]

    def fit(self, graph: Graph) -> Iterator[float]:
        optimizer, epoch = self.optimizer(self.parameters()), 0
        while True:
            optimizer.zero_grad()
            (loss := self.loss(graph)).backward()
            if epoch % self.opt.halting_period:
                self.halting.zero_grad()  # Adam passes over a parameter with no gradient
            optimizer.step()
            epoch += 1
            yield loss.item()
