"""MixHop (Abu-El-Haija et al., ICML 2019): each layer joins Âʲ H W_j for j = 0, 1, 2, ..."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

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
    hidden: int = option(
        20, "Width for each power in the first layer.", ge=1, le=16384, search=(8, 64)
    )
    dropout: float = 0.7
    input_dropout: float = option(0.5, "Dropout of input features.", ge=0, lt=1, search=(0, 0.9))
    hops: int = option(2, "The highest power.", ge=1, le=64, search=(1, 4))
    batch_norm: bool = option(True, "Normalise between the layers.")


class MixHopLayer(nn.Module):
    def __init__(self, inputs: int, width: int, hops: int) -> None:
        super().__init__()
        self.width, self.linear = width, Linear(inputs, (hops + 1) * width, bias=False)

    def forward(self, x: Features, propagation: SparseMatrix) -> Tensor:
        """[nodes, powers, width]. Each product moves on the blocks that have hops to go."""
        rest, powers = self.linear(x), []
        while rest.shape[1] > self.width:
            powers.append(rest[:, : self.width])
            rest = propagation @ rest[:, self.width :]
        return torch.stack([*powers, rest], 1)


class MixHop(Supervised[Options]):
    def build(self, opt: Options, shape: Shape) -> None:
        width = (opt.hops + 1) * opt.hidden
        self.first = MixHopLayer(shape.features, opt.hidden, opt.hops)
        self.norm = nn.BatchNorm1d(width) if opt.batch_norm else nn.Identity()
        self.second = MixHopLayer(width, shape.classes, opt.hops)
        self.shares = nn.Parameter(torch.zeros(opt.hops + 1, 1))

    def forward(self, graph: Graph) -> Output:
        x = dropout(graph.features, self.opt.input_dropout, self.training)
        hidden = self.norm(self.first(x, graph.propagation).flatten(1)).relu()
        blocks = self.second(dropout(hidden, self.opt.dropout, self.training), graph.propagation)
        return Output((self.shares.softmax(0) * blocks).sum(1), hidden)
