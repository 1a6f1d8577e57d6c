"""A multilayer perceptron: what the features give without the graph."""

from torch import Tensor, nn

from graphdis.sdk import Features, Graph, Linear

from .stack import Opt, Stack, StackOptions


class Dense(Linear):
    def forward(self, x: Features, _: object = None) -> Tensor:
        return super().forward(x)


class Perceptron(Stack[Opt]):
    def layer(self, inputs: int, outputs: int, last: bool) -> nn.Module:
        return Dense(inputs, outputs)


class Mlp(Perceptron[StackOptions]):
    reads_edges = "none"

    def scores(self, graph: Graph, nodes: Tensor) -> Tensor:
        if not isinstance(x := graph.features, Tensor):  # sparse rows cost more to pick than to use
            return super().scores(graph, nodes)
        return self.through_layers(x.index_select(0, nodes), None).scores
