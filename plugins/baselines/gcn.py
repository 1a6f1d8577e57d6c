"""GCN (Kipf and Welling, ICLR 2017): each layer is D^(-1/2) (A + I) D^(-1/2) X W + b."""

from torch import Tensor

from graphdis.sdk import Graph, Linear, SparseMatrix

from .mlp import Mlp


class Gcn(Mlp):
    def through(self, layer: Linear, x: Tensor | SparseMatrix, graph: Graph) -> Tensor:
        assert layer.bias is not None
        return graph.propagation @ (x @ layer.weight) + layer.bias
