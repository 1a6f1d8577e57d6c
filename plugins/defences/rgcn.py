"""RGCN (Zhu et al., KDD 2019): nodes are Gaussians, and one of high variance is heeded less."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from graphdis.sdk import (
    Graph,
    Linear,
    Output,
    Shape,
    SparseMatrix,
    Supervised,
    SupervisedOptions,
    dropout,
    option,
)

TINY = 1e-8


@dataclass(frozen=True, kw_only=True)
class Options(SupervisedOptions):
    dropout: float = 0.6
    gamma: float = option(1.0, "How sharply variance lowers attention.", ge=0, search=(0.1, 2))
    divergence: float = option(
        1.0, "Weight of the first layer's mean KL divergence from N(0, I).", ge=0, search=(0.01, 2)
    )


def squared_propagation(graph: Graph) -> SparseMatrix:
    """D⁻¹ (A + I) D⁻¹, by which variances spread."""
    a, scale = graph.looped, 1 / graph.looped.row_sums()
    return a.with_values(a.values * scale[a.rows] * scale[a.columns])


class Rgcn(Supervised[Options]):
    """In evaluation mode it scores by the means, without a draw."""

    def build(self, opt: Options, shape: Shape) -> None:
        self.first = Linear(shape.features, 2 * opt.hidden, bias=False)
        self.mean = Linear(opt.hidden, shape.classes, bias=False)
        self.variance = Linear(opt.hidden, shape.classes, bias=False)

    def spared_decay(self) -> list[nn.Parameter]:
        return [self.mean.weight, self.variance.weight]

    def spread(self, mean: Tensor, variance: Tensor, graph: Graph) -> tuple[Tensor, Tensor]:
        attention = (-self.opt.gamma * variance).exp()
        return (
            graph.propagation @ (mean * attention),
            graph.derived(squared_propagation) @ (variance * attention.square()),
        )

    def gaussians(self, graph: Graph) -> tuple[Output, Tensor, Tensor]:
        """The output, and the first layer's means and variances."""
        rate, training = self.opt.dropout, self.training
        mean, variance = self.first(dropout(graph.features, rate, training)).chunk(2, 1)
        first = F.elu(mean), variance.relu()
        hidden, variance = self.spread(*first, graph)
        scores, variance = self.spread(
            F.elu(self.mean(dropout(hidden, rate, training))),
            self.variance(dropout(variance, rate, training)).relu(),
            graph,
        )
        if training:
            scores = scores + torch.randn_like(scores) * (variance + TINY).sqrt()
        return Output(scores, hidden), *first

    def forward(self, graph: Graph) -> Output:
        return self.gaussians(graph)[0]

    def loss(self, graph: Graph) -> Tensor:
        output, mean, variance = self.gaussians(graph)
        divergence = (mean.square() + variance - (variance + TINY).log()).mean() / 2
        return self.task_loss(output.scores[graph.train], graph) + self.opt.divergence * divergence
