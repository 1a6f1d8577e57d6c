"""What most baselines share: layers in a row, with dropout before each."""

from abc import abstractmethod
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

from torch import Tensor, nn

from graphdis.sdk import (
    Features,
    Graph,
    Output,
    Reach,
    Shape,
    SparseMatrix,
    Supervised,
    SupervisedOptions,
    dropout,
    option,
)


@dataclass(frozen=True, kw_only=True)
class StackOptions(SupervisedOptions):
    layers: int = option(2, "Layers with weights.", ge=1, le=256, search=(2, 3))
    drop_inputs: bool = option(True, "Apply dropout to the input features too.")


Opt = TypeVar("Opt", bound=StackOptions)


class Stack(Supervised[Opt]):
    @abstractmethod
    def layer(self, inputs: int, outputs: int, last: bool) -> nn.Module:
        """A module that takes the features, which may be sparse, and the context."""

    def context(self, graph: Graph) -> object:
        """What the layers need of the graph."""
        return graph

    def activate(self, x: Tensor) -> Tensor:
        return x.relu()

    def build(self, opt: Opt, shape: Shape) -> None:
        widths = [shape.features, *[opt.hidden] * (opt.layers - 1), shape.classes]
        sizes = enumerate(pairwise(widths), 1)
        self.layers = nn.ModuleList(self.layer(*size, place == opt.layers) for place, size in sizes)

    def forward(self, graph: Graph) -> Output:
        return self.through_layers(graph.features, self.context(graph))

    def through_layers(self, x: Features, context: object) -> Output:
        (*hidden_layers, last), hidden = self.layers, None
        x = dropout(x, self.opt.dropout * self.opt.drop_inputs, self.training)
        for layer in hidden_layers:
            hidden = self.activate(layer(x, context))
            x = dropout(hidden, self.opt.dropout, self.training)
        return Output(last(x, context), hidden)


class Sampled(Stack[Opt]):
    """A stack whose layers take its one matrix, and which can therefore train in batches."""

    capturable = True

    def batch_reach(self) -> Reach:
        return Reach(self.opt.layers)

    def context(self, graph: Graph) -> SparseMatrix:
        return self.edge_matrices(graph)[0]
