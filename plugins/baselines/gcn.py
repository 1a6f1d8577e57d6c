"""GCN (Kipf and Welling, ICLR 2017): each layer is D^(-1/2) (A + I) D^(-1/2) X W + b."""

from torch import Tensor, nn

from graphdis.sdk import Graph, SparseMatrix

from .mlp import Mlp


class Gcn(Mlp):
    def through(self, layer: nn.Module, x: Tensor | SparseMatrix, graph: Graph) -> Tensor:
        return graph.propagation @ (x @ layer.weight) + layer.bias
