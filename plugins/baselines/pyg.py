"""PyG's layers, passing their messages by one sparse product instead of a gather and a scatter.

Each takes a `SparseMatrix`, already normalised, where PyG takes `edge_index`.
"""

from torch import Tensor
from torch_geometric import nn

from graphdis.sdk import SparseMatrix


def _product(self: object, matrix: SparseMatrix, x: Tensor, **_: object) -> Tensor:
    return matrix @ x


# PyG replaces an inherited `propagate` with a generated one, so each class must hold its own.
class Appnp(nn.APPNP):
    propagate = _product


class Gcn2Conv(nn.GCN2Conv):
    propagate = _product


class LabelPropagation(nn.LabelPropagation):
    propagate = _product
