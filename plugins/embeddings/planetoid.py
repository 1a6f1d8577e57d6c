"""Planetoid (Yang, Cohen and Salakhutdinov, ICML 2016), transductive, with negative sampling.

Embeddings learn to predict nodes that are near on a walk, or that share a training label. One
softmax layer reads the features, one the embedding, and a third reads both of those.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from graphdis.sdk import Graph, Linear, Output, Shape, option

from .embedded import Embedded, learn, walk_batches
from .walks import WalkOptions

ADJUSTMENT = 0.01  # Adam would otherwise fit the labels by moving the training nodes alone


@dataclass(frozen=True, kw_only=True)
class Options(WalkOptions):
    weight_decay: float = 1e-3
    dimensions: int = 50
    walks: int = 40
    length: int = 10
    window: int = 3
    label_share: float = option(
        0.02, "Same-label pairs for each walk pair.", ge=0, le=10, search=(0.001, 0.2)
    )


def same_label_pairs(graph: Graph, count: int) -> Tensor:
    labels, order = graph.y[graph.train].sort(stable=True)
    nodes, first = graph.train.nonzero().flatten()[order], torch.randint(len(order), (count,))
    start, size = torch.searchsorted(labels, labels[first]), labels.bincount()[labels[first]]
    return nodes[torch.stack([first, start + torch.randint(2**31, (count,)) % size], 1)]


class Planetoid(Embedded[Options]):
    @classmethod
    def refusal(cls, graph: Graph) -> str | None:
        return (
            "it pairs nodes of the same one class" if graph.multilabel else super().refusal(graph)
        )

    def build(self, opt: Options, shape: Shape) -> None:
        super().build(opt, shape)
        self.adjustment = nn.Parameter(
            torch.zeros_like(self.vectors)
        )  # the labels move the embeddings
        self.of_features = Linear(shape.features, shape.classes)
        self.of_both = Linear(2 * shape.classes, shape.classes)

    def embed(self, graph: Graph) -> Tensor:
        opt = self.opt
        batches, walk_pairs = walk_batches(graph.adjacency, opt.walks, opt.length, opt.window)

        def pairs(batch: int) -> Tensor:
            near = walk_pairs(batch)
            both = torch.cat([near, same_label_pairs(graph, int(opt.label_share * len(near)))])
            return both[torch.randperm(len(both))]

        return learn(graph.adjacency, opt.dimensions, batches, pairs, opt)

    def heads(self, graph: Graph) -> tuple[Output, list[Tensor]]:
        vectors = self.vectors_for(graph) + ADJUSTMENT * self.adjustment
        parts = [self.of_features(graph.features), self.classifier(vectors)]
        return Output(
            self.of_both(torch.cat([part.softmax(1) for part in parts], 1)), vectors
        ), parts

    def forward(self, graph: Graph) -> Output:
        return self.heads(graph)[0]

    def loss(self, graph: Graph) -> Tensor:
        output, parts = self.heads(graph)
        return torch.stack(
            [self.task_loss(s[graph.train], graph) for s in [output.scores, *parts]]
        ).sum()
