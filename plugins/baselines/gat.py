"""GAT (Veličković et al., ICLR 2018). An edge's weight multiplies its exp(score)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from graphdis.sdk import Features, Graph, InputError, Linear, SparseMatrix, dropout, option

from .stack import Stack, StackOptions


@dataclass(frozen=True, kw_only=True)
class Options(StackOptions):
    lr: float = 0.005
    dropout: float = 0.6
    heads: int = option(8, "Heads that share a hidden layer's width.", ge=1, le=256)
    attention_dropout: float = option(0.6, "Dropout of attention.", ge=0, lt=1, search=(0, 0.8))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hidden % self.heads:
            raise InputError(f"model.hidden must be a multiple of model.heads, {self.heads}.")


def _log_weights(graph: Graph, heads: int) -> Tensor:
    return graph.looped.values.log().repeat(heads)


class GatLayer(nn.Module):
    def __init__(self, inputs: int, outputs: int, heads: int, rate: float) -> None:
        super().__init__()
        self.heads, self.rate = heads, rate
        self.linear = Linear(inputs, outputs)
        self.attention = nn.Parameter(
            torch.empty(heads, outputs // heads, 2)
        )  # of the node, the neighbour
        nn.init.xavier_uniform_(self.attention.view(heads, -1))

    def forward(self, x: Features, graph: Graph) -> Tensor:
        joined, pattern = x @ self.linear.weight, graph.looped.pattern.tiled(self.heads)
        h = joined.view(graph.nodes, self.heads, -1).transpose(0, 1)
        # One product gives each head's two terms: [of the node or the neighbour, heads x nodes].
        own_head = torch.eye(self.heads, device=h.device)[:, :, None]
        terms = (self.attention.permute(2, 0, 1)[:, None] * own_head).reshape(
            2 * self.heads, -1
        ) @ joined.T
        scores = F.leaky_relu(pattern.sums(*terms.view(2, -1)), 0.2)
        weights = SparseMatrix(
            pattern, scores + graph.derived(_log_weights, self.heads)
        ).row_softmax()
        mixed = dropout(weights, self.rate, self.training) @ h.flatten(0, 1)
        return self.linear.biased(mixed.view_as(h).transpose(0, 1).flatten(1))


class Gat(Stack[Options]):
    def layer(self, inputs: int, outputs: int, last: bool) -> nn.Module:
        return GatLayer(inputs, outputs, 1 if last else self.opt.heads, self.opt.attention_dropout)

    def activate(self, x: Tensor) -> Tensor:
        return F.elu(x)
