"""GraphSAGE (Hamilton et al., NeurIPS 2017) as Shchur et al. (2018) run it.

A layer reads the node and its whole neighbourhood, itself included, with no sampling.
"""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from graphdis.sdk import Features, Graph, Linear, SparseMatrix, option

from .stack import Sampled, StackOptions


@dataclass(frozen=True, kw_only=True)
class Options(StackOptions):
    aggregator: Literal["mean", "maxpool", "meanpool"] = option("mean", "How neighbours combine.")
    pool: int = option(32, "Width of the pooling layer.", ge=1, le=16384, search=(8, 64))
    clip: bool = option(False, "Scale each layer's output down to length 1 if it is longer.")


def looped_mean(graph: Graph) -> SparseMatrix:
    return graph.looped.row_normalized()


class SageLayer(nn.Module):
    def __init__(self, inputs: int, outputs: int, opt: Options) -> None:
        super().__init__()
        self.opt, pools = opt, opt.aggregator != "mean"
        self.own = Linear(inputs, outputs)
        self.message = Linear(inputs, opt.pool if pools else outputs, bias=False)
        self.pooled = Linear(opt.pool, outputs, bias=False) if pools else nn.Identity()

    def forward(self, x: Features, mean: SparseMatrix) -> Tensor:
        messages = self.message(x)
        if self.opt.aggregator == "maxpool":
            near = torch.nn.functional.embedding_bag(
                mean.columns,
                messages.relu(),
                mean.pattern.offsets,
                mode="max",
                include_last_offset=True,
            )
        else:  # the mean of x W is the mean of x, times W
            near = mean @ (messages if self.opt.aggregator == "mean" else messages.relu())
        out = self.own(x) + self.pooled(near)
        return (
            out * out.square().sum(1, keepdim=True).clamp_min(1).rsqrt() if self.opt.clip else out
        )


class Sage(Sampled[Options]):
    def whole_matrices(self, graph: Graph) -> tuple[SparseMatrix]:
        return (graph.derived(looped_mean),)

    def layer(self, inputs: int, outputs: int, last: bool) -> nn.Module:
        return SageLayer(inputs, outputs, self.opt)
