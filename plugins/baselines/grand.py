"""GRAND (Feng et al., NeurIPS 2020): noisy propagated views, held to their sharpened mean.

The first layer's product comes before the propagation, with which it commutes, so sparse features
stay sparse. Input dropout therefore falls on the given features, not on the propagated ones.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor

from graphdis.sdk import (
    Graph,
    Linear,
    Output,
    Shape,
    Supervised,
    SupervisedOptions,
    drop_nodes,
    dropout,
    option,
)


@dataclass(frozen=True, kw_only=True)
class Options(SupervisedOptions):
    hidden: int = 32
    hops: int = option(4, "Propagation steps, K.", ge=1, le=1000, search=(2, 10))
    views: int = option(4, "Noisy views in each step, S.", ge=1, le=64, search=(2, 4))
    node_dropout: float = option(0.5, "Dropout of whole nodes' features.", ge=0, lt=1)
    input_dropout: float = option(0.5, "Dropout of input features.", ge=0, lt=1, search=(0, 0.8))
    consistency: float = option(
        1.0, "Weight of the consistency loss, lambda.", ge=0, search=(0.3, 2)
    )
    temperature: float = option(0.5, "Of the sharpening, T.", gt=0, le=1, search=(0.1, 0.7))


def disagreement(scores: Tensor, temperature: float) -> Tensor:
    """Mean squared distance of [views, nodes, classes] predictions from their sharpened mean."""
    p = scores.permute(2, 0, 1).contiguous().softmax(0)  # torch is slow along a short last axis
    target = (p.detach().mean(1, keepdim=True).log() / temperature).softmax(0)
    return (p - target).square().sum(0).mean()


class Grand(Supervised[Options]):
    defaults: ClassVar[dict[str, Any]] = {"train.epochs": 2000, "train.patience": 200}

    @classmethod
    def refusal(cls, graph: Graph) -> str | None:
        return "it sharpens each prediction towards one class" if graph.multilabel else None

    def build(self, opt: Options, shape: Shape) -> None:
        self.first, self.second = (
            Linear(shape.features, opt.hidden),
            Linear(opt.hidden, shape.classes),
        )

    def view(self, graph: Graph) -> Tensor:
        x = dropout(graph.features, self.opt.input_dropout, self.training) @ self.first.weight
        total = x = drop_nodes(x, self.opt.node_dropout, self.training)
        for _ in range(self.opt.hops):
            total = x + graph.propagation @ total
        return self.first.biased(total / (self.opt.hops + 1)).relu()

    def forward(self, graph: Graph) -> Output:
        hidden = self.view(graph)
        return Output(self.second(dropout(hidden, self.opt.dropout, self.training)), hidden)

    def loss(self, graph: Graph) -> Tensor:
        views = [self(graph).scores for _ in range(self.opt.views)]
        train = graph.train.nonzero().flatten()
        task = torch.stack([self.task_loss(v.index_select(0, train), graph) for v in views]).mean()
        return task + self.opt.consistency * disagreement(torch.stack(views), self.opt.temperature)
