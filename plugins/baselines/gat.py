"""GAT (Veličković et al., ICLR 2018). An edge's weight multiplies its exp(score)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from graphdis.sdk import Features, Graph, InputError, Linear, SparseMatrix, dropout, option

from .stack import Sampled, StackOptions

JOINT_ENTRIES = 2**24  # with more in all, the heads go one at a time, to spare memory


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


class GatLayer(nn.Module):
    def __init__(self, inputs: int, outputs: int, heads: int, rate: float) -> None:
        super().__init__()
        self.heads, self.rate = heads, rate
        self.linear = Linear(inputs, outputs)
        self.attention = nn.Parameter(
            torch.empty(heads, outputs // heads, 2)
        )  # of the node, the neighbour
        nn.init.xavier_uniform_(self.attention.view(heads, -1))

    def forward(self, x: Features, looped: SparseMatrix) -> Tensor:
        joined = self.linear.product(x)
        h = joined.view(len(joined), self.heads, -1).transpose(0, 1)
        # One product gives each head's two terms: [of the node or the neighbour, heads, nodes].
        own_head = torch.eye(self.heads, device=h.device)[:, :, None]
        weights = (self.attention.permute(2, 0, 1)[:, None] * own_head).reshape(2 * self.heads, -1)
        terms = (weights @ joined.T).view(2, self.heads, -1)
        together = self.heads if self.heads * len(looped.values) <= JOINT_ENTRIES else 1
        groups = zip(h.split(together), terms.split(together, 1), strict=True)
        mixed = [self.attend(*group, looped) for group in groups]
        return self.linear.biased(
            (torch.cat(mixed) if mixed[1:] else mixed[0]).transpose(0, 1).flatten(1)
        )

    def attend(self, h: Tensor, terms: Tensor, looped: SparseMatrix) -> Tensor:
        """Some heads at once, as copies of the graph down one diagonal."""
        pattern = looped.pattern.tiled(len(h)) if len(h) > 1 else looped.pattern
        scores = F.leaky_relu(pattern.sums(*terms.flatten(1)), 0.2).view(len(h), -1)
        weights = SparseMatrix(pattern, (scores + looped.values.log()).flatten()).row_softmax()
        return (dropout(weights, self.rate, self.training) @ h.flatten(0, 1)).view_as(h)


class Gat(Sampled[Options]):
    def whole_matrices(self, graph: Graph) -> tuple[SparseMatrix]:
        return (graph.looped,)

    def layer(self, inputs: int, outputs: int, last: bool) -> nn.Module:
        return GatLayer(inputs, outputs, 1 if last else self.opt.heads, self.opt.attention_dropout)

    def activate(self, x: Tensor) -> Tensor:
        return F.elu(x)
