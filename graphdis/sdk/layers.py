"""Layers that take `graph.features`, sparse or dense."""

from typing import TypeVar, cast

import torch
from torch import Tensor, nn

from graphdis.ops.elementwise import drop
from graphdis.ops.sparse import SparseMatrix

Features = Tensor | SparseMatrix
F = TypeVar("F", bound=Features)


def dropout(x: F, rate: float, training: bool) -> F:
    """Dropout. Of a sparse matrix it drops the stored values, as the rest are zero already."""
    if not training or not rate:
        return x
    if isinstance(x, SparseMatrix):
        return cast("F", x.with_values(drop(x.values, rate)))
    return cast("F", drop(cast("Tensor", x), rate))


def drop_nodes(x: Tensor, rate: float, training: bool) -> Tensor:
    """Dropout of whole rows."""
    return x * dropout(x.new_ones(len(x), *[1] * (x.ndim - 1)), rate, training) if rate else x


class Linear(nn.Module):
    """x W + b, with Glorot's initial weights. W is [inputs, outputs]."""

    def __init__(self, inputs: int, outputs: int, *, bias: bool = True) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(inputs, outputs)))
        self.bias = nn.Parameter(torch.zeros(outputs)) if bias else None

    def forward(self, x: Features) -> Tensor:
        return self.biased(self.product(x))

    def product(self, x: Features) -> Tensor:
        """x W. Into few columns, BLAS is several times as fast with W stored by column."""
        return x @ (self.weight.T.contiguous().T if isinstance(x, Tensor) else self.weight)

    def biased(self, product: Tensor) -> Tensor:
        """Add b, for a layer that does more between x W and that."""
        return product if self.bias is None else product + self.bias
