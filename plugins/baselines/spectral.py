"""ChebNet (Defferrard et al., NeurIPS 2016) and ARMA (Bianchi et al., TPAMI 2021).

Both filter with N = D^(-1/2) A D^(-1/2), and both project before they propagate.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from graphdis.sdk import Features, Graph, Linear, SparseMatrix, dropout, option

from .stack import Opt, Stack, StackOptions


def normalized_adjacency(graph: Graph) -> SparseMatrix:
    return graph.adjacency.degree_normalized()


class Spectral(Stack[Opt]):
    def context(self, graph: Graph) -> SparseMatrix:
        return graph.derived(normalized_adjacency)


@dataclass(frozen=True, kw_only=True)
class ChebOptions(StackOptions):
    order: int = option(1, "Degree of the polynomial.", ge=1, le=64, search=(1, 3))


class ChebLayer(nn.Module):
    """The sum over k of T_k(-N) X W_k, by Clenshaw's recurrence."""

    def __init__(self, inputs: int, outputs: int, order: int) -> None:
        super().__init__()
        self.terms = nn.ModuleList(Linear(inputs, outputs, bias=not k) for k in range(order + 1))

    def forward(self, x: Features, n: SparseMatrix) -> Tensor:
        first, *middle, latest = (term(x) for term in self.terms)
        earlier = 0
        for term in reversed(middle):
            latest, earlier = term - 2 * (n @ latest) - earlier, latest
        return first - n @ latest - earlier


class ChebNet(Spectral[ChebOptions]):
    def layer(self, inputs: int, outputs: int, last: bool) -> nn.Module:
        return ChebLayer(inputs, outputs, self.opt.order)


@dataclass(frozen=True, kw_only=True)
class ArmaOptions(StackOptions):
    hidden: int = 16
    stacks: int = option(2, "Parallel filters, K.", ge=1, le=64, search=(1, 3))
    depth: int = option(1, "Recursions of a filter, T.", ge=1, le=64, search=(1, 3))
    skip_dropout: float = option(0.75, "Dropout of the skip term.", ge=0, lt=1, search=(0, 0.9))


class ArmaFilter(nn.Module):
    """Y <- ReLU(N Y W + X V + b), from Y = X, with W and V shared after the first step."""

    def __init__(self, inputs: int, outputs: int, opt: ArmaOptions, last: bool) -> None:
        super().__init__()
        self.opt, self.activation = opt, nn.Identity() if last else nn.ReLU()
        self.first, self.skip = Linear(inputs, outputs, bias=False), Linear(inputs, outputs)
        self.later = Linear(outputs, outputs, bias=False) if opt.depth > 1 else nn.Identity()

    def forward(self, x: Features, n: SparseMatrix) -> Tensor:
        y = self.first(x)
        for step in range(self.opt.depth):
            skip = self.skip(dropout(x, self.opt.skip_dropout, self.training))
            y = self.activation(n @ (self.later(y) if step else y) + skip)
        return y


class ArmaLayer(nn.ModuleList):
    def forward(self, x: Features, n: SparseMatrix) -> Tensor:
        return torch.stack([stack(x, n) for stack in self]).mean(0)


class Arma(Spectral[ArmaOptions]):
    def layer(self, inputs: int, outputs: int, last: bool) -> nn.Module:
        return ArmaLayer(
            ArmaFilter(inputs, outputs, self.opt, last) for _ in range(self.opt.stacks)
        )
