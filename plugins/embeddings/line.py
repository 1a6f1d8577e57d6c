"""LINE (Tang et al., WWW 2015): half the embedding from first-order proximity, half from second."""

from dataclasses import dataclass

import torch
from torch import Tensor

from graphdis.sdk import Graph, Unsupervised, option

from .embedded import Embedded, EmbeddingOptions, batch_count, by_weight, learn


@dataclass(frozen=True, kw_only=True)
class Options(EmbeddingOptions):
    samples: int = option(
        1000, "Edges drawn for each node and order.", ge=1, le=10**6, search=(200, 5000)
    )


class Line(Embedded[Options], Unsupervised):
    def embed(self, graph: Graph) -> Tensor:
        opt, total = self.opt, self.opt.samples * graph.nodes
        batches, half = batch_count(total), opt.dimensions // 2

        def pairs(_: int) -> Tensor:
            return graph.edge_index.T[by_weight(graph.edge_weight, -(-total // batches))]

        first = learn(graph.adjacency, half, batches, pairs, opt, first_order=True)
        return torch.cat(
            [first, learn(graph.adjacency, opt.dimensions - half, batches, pairs, opt)], 1
        )
