"""Layers that take `graph.features`, sparse or dense."""

from typing import TypeVar

import torch
from torch import Tensor, nn

from graphdis.ops.sparse import SparseMatrix

Features = TypeVar("Features", bound=Tensor | SparseMatrix)


def dropout(x: Features, rate: float, training: bool) -> Features:
    """Dropout. Of a sparse matrix it drops the stored values, as the rest are zero already."""
    if not training or not rate:
        return x
    values = x.values if isinstance(x, SparseMatrix) else x
    assert isinstance(values, Tensor)
    kept = values * torch.rand_like(values).ge_(rate).div_(1 - rate)  # faster than a Bernoulli draw
    return x.with_values(kept) if isinstance(x, SparseMatrix) else kept  # type: ignore[return-value]


class Linear(nn.Module):
    """x W + b, with Glorot's initial weights. W is [inputs, outputs]."""

    def __init__(self, inputs: int, outputs: int, *, bias: bool = True) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(inputs, outputs)))
        self.bias = nn.Parameter(torch.zeros(outputs)) if bias else None

    def forward(self, x: Tensor | SparseMatrix) -> Tensor:
        product = x @ self.weight
        return product if self.bias is None else product + self.bias
