"""FactorGCN (Yang et al., NeurIPS 2020): gated factor graphs that a discriminator tells apart."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from graphdis.sdk import (
    Features,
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


@dataclass(frozen=True, kw_only=True)
class Options(SupervisedOptions):
    factors: int = option(4, "Factor graphs of the first layer; later ones have half.", ge=1, le=64)
    layers: int = option(2, "Factorising layers.", ge=1, le=64, search=(2, 3))
    batch_norm: bool = option(False, "Normalise after each layer, as the authors' code does.")
    discrimination: float = option(
        0.2, "Weight of the discriminator's loss.", ge=0, search=(0.01, 1)
    )


class FactorLayer(nn.Module):
    def __init__(self, inputs: int, width: int, factors: int) -> None:
        super().__init__()
        self.factors, half = factors, max(1, width // 2)
        self.linear = Linear(inputs, width)
        self.gates = nn.Linear(width, 2 * factors)
        self.encoder = nn.ModuleList([nn.Linear(width, half), nn.Linear(half, width)])
        self.namer = nn.Linear(width, factors)

    def forward(self, x: Features, graph: Graph) -> tuple[Tensor, SparseMatrix, Tensor]:
        """The output, the factor graphs down one diagonal, and h' once for each of them."""
        h, a = self.linear(x), graph.propagation
        pattern = a.pattern.tiled(self.factors)
        gates = pattern.sums(*self.gates(h).T.reshape(2, -1)).sigmoid()
        factors, copies = (
            SparseMatrix(pattern, gates * a.values.repeat(self.factors)),
            h.repeat(self.factors, 1),
        )
        return (factors @ copies).view(self.factors, *h.shape).transpose(0, 1), factors, copies

    def discriminator_loss(self, factors: SparseMatrix, x: Tensor) -> Tensor:
        for linear in self.encoder:
            x = (factors @ linear(x)).tanh()
        summaries = x.view(self.factors, -1, x.shape[1]).mean(1).tanh()
        return F.cross_entropy(self.namer(summaries), torch.arange(self.factors, device=x.device))


class FactorGcn(Supervised[Options]):
    def build(self, opt: Options, shape: Shape) -> None:
        self.layers, self.norms, inputs = nn.ModuleList(), nn.ModuleList(), shape.features
        for factors in [opt.factors, *[max(1, opt.factors // 2)] * (opt.layers - 1)]:
            width = max(1, opt.hidden // factors)
            self.layers.append(FactorLayer(inputs, width, factors))
            inputs = width * factors
            self.norms.append(nn.BatchNorm1d(inputs) if opt.batch_norm else nn.Identity())
        self.classifier = Linear(inputs, shape.classes)

    def run(self, graph: Graph) -> tuple[Output, list[Tensor]]:
        x, losses = graph.features, []
        for layer, norm in zip(self.layers, self.norms, strict=True):
            assert isinstance(layer, FactorLayer)
            parts, factors, copies = layer(dropout(x, self.opt.dropout, self.training), graph)
            x = h = F.leaky_relu(norm(parts.flatten(1)), 0.2)
            if self.training:
                losses.append(layer.discriminator_loss(factors, copies))
        scores = self.classifier(dropout(h, self.opt.dropout, self.training))
        return Output(scores, embeddings=h, components=h.view_as(parts)), losses

    def forward(self, graph: Graph) -> Output:
        return self.run(graph)[0]

    def loss(self, graph: Graph) -> Tensor:
        output, losses = self.run(graph)
        return self.task_loss(output.scores[graph.train], graph) + self.opt.discrimination * sum(
            losses
        )
