"""DEMO-Net (Wu, He and Xu, KDD 2019), weight variant: a matrix for each degree."""

from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn import functional as F

from graphdis.sdk import Features, Graph, Linear, Pattern, SparseMatrix, option

from .stack import Stack, StackOptions


@dataclass(frozen=True, kw_only=True)
class Options(StackOptions):
    lr: float = 0.005
    dropout: float = 0.6
    degrees: int = option(
        8, "Degrees with their own matrix; higher ones share the last.", ge=1, le=256
    )


def _means(graph: Graph, degrees: int) -> tuple[SparseMatrix, SparseMatrix]:
    """The neighbours' mean; and the same, of the block of columns for the node's own degree.

    An isolated node stands in for its neighbours in the first, and has no row in the second.
    """
    a = graph.adjacency.row_normalized()
    alone = (a.counts == 0).nonzero().flatten()
    columns = a.columns * degrees + a.counts.clamp_max(degrees)[a.rows] - 1
    by_degree = Pattern(a.pattern.offsets, columns, (graph.nodes, graph.nodes * degrees))
    return a.with_entries(alone, alone, a.values.new_ones(len(alone))), SparseMatrix(
        by_degree, a.values
    )


class DemoLayer(nn.Module):
    """W_s h_v + the mean over neighbours u of (W_g + W_degree(v)) h_u + b."""

    def __init__(self, inputs: int, outputs: int, degrees: int) -> None:
        super().__init__()
        self.own, self.shared = Linear(inputs, outputs), Linear(inputs, outputs, bias=False)
        self.by_degree = Linear(inputs, degrees * outputs, bias=False)

    def forward(self, x: Features, means: tuple[SparseMatrix, SparseMatrix]) -> Tensor:
        own = self.own(x)
        return own + means[0] @ self.shared(x) + means[1] @ self.by_degree(x).view(-1, own.shape[1])


class DemoNet(Stack[Options]):
    reads_edges = "whole"

    def layer(self, inputs: int, outputs: int, last: bool) -> nn.Module:
        return DemoLayer(inputs, outputs, self.opt.degrees)

    def context(self, graph: Graph) -> tuple[SparseMatrix, SparseMatrix]:
        return graph.derived(_means, self.opt.degrees)

    def activate(self, x: Tensor) -> Tensor:
        return F.elu(x)
