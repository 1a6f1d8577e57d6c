"""APPNP (Gasteiger et al., ICLR 2019): an MLP whose scores spread by personalised PageRank."""

from dataclasses import dataclass

from torch import Tensor

from graphdis.sdk import Graph, Output, Shape, option

from . import pyg
from .mlp import Perceptron
from .stack import StackOptions


@dataclass(frozen=True, kw_only=True)
class Options(StackOptions):
    hops: int = option(10, "Propagation steps.", ge=1, le=1000, search=(2, 20))
    teleport: float = option(0.1, "Restart chance, alpha.", ge=0, le=1, search=(0.05, 0.3))


class Appnp(Perceptron[Options]):
    def build(self, opt: Options, shape: Shape) -> None:
        super().build(opt, shape)
        self.spread = pyg.Appnp(opt.hops, opt.teleport, normalize=False)

    def forward(self, graph: Graph) -> Output:
        local = super().forward(graph)
        hidden = (
            None if local.embeddings is None else self.spread(local.embeddings, graph.propagation)
        )
        return Output(self.spread(local.scores, graph.propagation), hidden)

    def scores(self, graph: Graph, nodes: Tensor) -> Tensor:
        return self.spread(super().forward(graph).scores, graph.propagation).index_select(0, nodes)
