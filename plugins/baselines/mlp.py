"""A multilayer perceptron: what the features give without the graph."""

from dataclasses import dataclass
from itertools import pairwise
from typing import cast

from torch import Tensor, nn

from graphdis.sdk import (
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


@dataclass(frozen=True, kw_only=True)
class Options(SupervisedOptions):
    layers: int = option(2, "Layers with weights.", ge=1, le=256, search=(2, 3))


class Mlp(Supervised[Options]):
    def build(self, opt: Options, shape: Shape) -> None:
        widths = [shape.features, *[opt.hidden] * (opt.layers - 1), shape.classes]
        self.layers = nn.ModuleList(Linear(*pair) for pair in pairwise(widths))

    def through(self, layer: Linear, x: Tensor | SparseMatrix, graph: Graph) -> Tensor:
        return layer(x)

    def forward(self, graph: Graph) -> Output:
        *hidden_layers, last = cast("list[Linear]", self.layers)
        x, hidden = graph.features, None
        for layer in hidden_layers:
            x = hidden = self.through(
                layer, dropout(x, self.opt.dropout, self.training), graph
            ).relu()
        scores = self.through(last, dropout(x, self.opt.dropout, self.training), graph)
        return Output(scores, embeddings=hidden)
