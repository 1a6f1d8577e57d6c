"""DisGNN (Zhao, Zhang and Wang, WWW 2022): attention heads trained to disentangle the edges.

The three self-supervised terms join the task's in one loss. They sample pairs of nodes, so nothing
is n x n, and label conformity reads only edges whose two ends are training nodes.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from graphdis.sdk import (
    Features,
    Graph,
    Linear,
    Output,
    Shape,
    SparseMatrix,
    Supervised,
    SupervisedOptions,
    dropout,
    option,
)

NEGATIVES = 3  # random pairs for each edge


@dataclass(frozen=True, kw_only=True)
class Options(SupervisedOptions):
    heads: int = option(4, "Heads: half for edges within a class, half between.", ge=2, le=64)
    recovery: float = option(1.0, "Weight of edge recovery.", ge=0, search=(0.01, 10))
    conformity: float = option(1.0, "Weight of label conformity.", ge=0, search=(0.01, 10))
    difference: float = option(0.1, "Weight of head difference.", ge=0, search=(0.01, 10))


class DisLayer(nn.Module):
    def __init__(self, inputs: int, opt: Options) -> None:
        super().__init__()
        self.opt, width = opt, max(1, opt.hidden // opt.heads)
        self.linear = Linear(inputs, 2 * opt.heads * width, bias=False)
        self.fuse = Linear(opt.heads * width, opt.hidden)
        # The head classifier's first layer, over [h ‖ o], is the sum of these two.
        self.of_input, self.of_head = Linear(inputs, width), Linear(width, width, bias=False)
        self.namer = Linear(width, opt.heads)

    def forward(self, x: Features, graph: Graph) -> tuple[Tensor, Tensor, Tensor]:
        """The output; and the keys W h and the results o, each [heads, nodes, width]."""
        keys, values = self.linear(x).view(graph.nodes, 2, self.opt.heads, -1).permute(1, 2, 0, 3)
        pattern, flat = graph.looped.pattern.tiled(self.opt.heads), keys.flatten(0, 1)
        weights = pattern.dots(flat, flat).sigmoid().exp() * graph.looped.values.repeat(
            self.opt.heads
        )
        attention = SparseMatrix(pattern, weights).row_normalized()
        heads = F.elu(attention @ values.flatten(0, 1)).view_as(values)
        return F.leaky_relu(self.fuse(heads.transpose(0, 1).flatten(1))), keys, heads

    def self_supervision(self, x: Features, keys: Tensor, heads: Tensor, graph: Graph) -> Tensor:
        opt, edges, half = self.opt, graph.edge_index, self.opt.heads // 2
        some = edges[:, torch.rand_like(graph.edge_weight) < 1 / 3]
        loss = opt.recovery * pair_loss(keys, some, graph)
        known = edges[:, graph.train[edges].all(0)]
        same = graph.y[known[0]] == graph.y[known[1]]
        for group, wanted, others in ((keys[:half], same, ~same), (keys[half:], ~same, same)):
            loss = loss + opt.conformity * pair_loss(
                group, known[:, wanted], graph, known[:, others]
            )
        names = self.namer((self.of_input(x) + self.of_head(heads)).relu())  # [head, nodes, named]
        return loss - opt.difference * names.movedim(2, 0).log_softmax(0).diagonal().mean(0).sum()


def pair_loss(
    keys: Tensor, positives: Tensor, graph: Graph, others: Tensor | None = None
) -> Tensor:
    """Squared error of sigmoid(the heads' summed scores): 1 on the positives, 0 on unlinked pairs.

    `others` count as 0 too. The two kinds weigh the same in total.
    """
    drawn = torch.randint(graph.nodes, (2, NEGATIVES * positives.shape[1]), device=keys.device)
    negatives = drawn[:, graph.looped.at(*drawn) == 0]
    if others is not None:
        negatives = torch.cat([negatives, others], 1)
    joined, loss = keys.transpose(0, 1).flatten(1), keys.new_zeros(())
    for (u, v), target in ((positives, 1), (negatives, 0)):
        pairs = SparseMatrix.from_entries(u, v, keys.new_ones(len(u)), graph.adjacency.shape)
        scores = pairs.pattern.dots(joined, joined)
        loss = loss + (scores.sigmoid() - target).square().sum() / max(1, len(scores))
    return loss / 2


class DisGnn(Supervised[Options]):
    @classmethod
    def refusal(cls, graph: Graph) -> str | None:
        return "label conformity needs one class a node" if graph.multilabel else None

    def build(self, opt: Options, shape: Shape) -> None:
        self.layers = nn.ModuleList([DisLayer(shape.features, opt), DisLayer(opt.hidden, opt)])
        self.classifier = nn.Sequential(
            Linear(opt.hidden, opt.hidden), nn.LeakyReLU(), Linear(opt.hidden, shape.classes)
        )

    def run(self, graph: Graph) -> tuple[Output, list[Tensor]]:
        x, losses = graph.features, []
        for layer in self.layers:
            assert isinstance(layer, DisLayer)
            x = dropout(x, self.opt.dropout, self.training)
            h, keys, heads = layer(x, graph)
            if self.training:
                losses.append(layer.self_supervision(x, keys, heads, graph))
            x = h
        return Output(self.classifier(h), embeddings=h, components=heads.transpose(0, 1)), losses

    def forward(self, graph: Graph) -> Output:
        return self.run(graph)[0]

    def loss(self, graph: Graph) -> Tensor:
        output, losses = self.run(graph)
        return self.task_loss(output.scores[graph.train], graph) + sum(losses)
