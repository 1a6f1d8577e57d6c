"""MoNet (Monti et al., CVPR 2017) as Shchur et al. (2018) run it: Gaussian kernels over degrees."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from graphdis.sdk import Features, Graph, Linear, Shape, SparseMatrix, option

from .stack import Stack, StackOptions


@dataclass(frozen=True, kw_only=True)
class Options(StackOptions):
    hidden: int = 32
    kernels: int = option(
        2, "Gaussian kernels, which all layers share.", ge=1, le=64, search=(1, 4)
    )


def _coordinates(graph: Graph) -> Tensor:
    """[2, entries]: degree^(-1/2) at each end."""
    return graph.looped.row_sums().rsqrt()[torch.stack([graph.looped.rows, graph.looped.columns])]


class MoNetLayer(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernels: int) -> None:
        super().__init__()
        self.kernels, self.linear = kernels, Linear(inputs, kernels * outputs, bias=False)

    def forward(self, x: Features, weights: SparseMatrix) -> Tensor:
        h = self.linear(x).view(x.shape[0], self.kernels, -1).transpose(0, 1)
        return (weights @ h.flatten(0, 1)).view(h.shape).sum(0)


class MoNet(Stack[Options]):
    def build(self, opt: Options, shape: Shape) -> None:
        super().build(opt, shape)
        self.warp = nn.Linear(2, 2)
        self.centres = nn.Parameter(
            torch.linspace(-0.75, 0.25, opt.kernels)[:, None, None].repeat(1, 2, 1)
        )
        self.log_widths = nn.Parameter(torch.zeros(opt.kernels, 2, 1))

    def layer(self, inputs: int, outputs: int, last: bool) -> nn.Module:
        return MoNetLayer(inputs, outputs, self.opt.kernels)

    def context(self, graph: Graph) -> SparseMatrix:
        u = (self.warp.weight @ graph.derived(_coordinates) + self.warp.bias[:, None]).tanh()
        scores = (
            graph.looped.values.log()
            - ((u - self.centres) / self.log_widths.exp()).square().sum(1) / 2
        )
        return SparseMatrix(
            graph.looped.pattern.tiled(self.opt.kernels), scores.flatten()
        ).row_softmax()
