"""The network that DisenGCN and its successors share: project, route, classify."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import torch
from torch import Tensor, nn

from graphdis.sdk import (
    Assignment,
    GradientOptions,
    Graph,
    InputError,
    Linear,
    NeighbourSampler,
    Output,
    Routing,
    Shape,
    SparseMatrix,
    Supervised,
    aggregate,
    assignment,
    drop_nodes,
    dropout,
    neighbour_sampler,
    option,
    unit,
)

WIDEST = 16384


@dataclass(frozen=True, kw_only=True)
class RoutedOptions(GradientOptions):
    components: int = option(5, "Components, K.", ge=1, le=256)
    component_dim: int = option(16, "Width of one component.", ge=1, le=4096, search=(8, 32))
    layers: int = option(5, "Aggregation layers.", ge=1, le=256, search=(1, 12))
    iterations: int = option(3, "Rounds of assignment in a layer, T.", ge=1, le=256, search=(2, 9))
    neighbours: int = option(20, "Most neighbours drawn for a node; 0 takes all.", ge=0, le=10**6)
    bias: bool = option(False, "Give the projection a bias.")
    bias_start: float | None = option(
        None, "Start the bias at this value and spare it weight decay; null does neither.", ge=0
    )
    dropout: float = option(0.0, "Dropout between layers.", ge=0, lt=1, search=(0, 0.6))
    input_dropout: float = option(0.5, "Dropout of input features.", ge=0, lt=1, search=(0, 0.9))
    projection_dropout: float = option(
        0.5, "Dropout before the first layer.", ge=0, lt=1, search=(0, 0.9)
    )
    output_dropout: float = option(
        0.3, "Dropout after the last layer.", ge=0, lt=1, search=(0, 0.6)
    )
    node_dropout: float = option(
        0.0, "Dropout of whole nodes' features.", ge=0, lt=1, search=(0, 0.7)
    )
    hierarchical: bool | None = option(
        None, "Give each layer weights and a skip connection; null does so if multi-label."
    )
    shrink: int = option(0, "Components lost at each hierarchical layer, delta K.", ge=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (width := self.components * self.component_dim) > WIDEST:
            raise InputError(
                f"model.components x model.component_dim is {width}. Keep it within {WIDEST}."
            )


Opt = TypeVar("Opt", bound=RoutedOptions)


class Neighbourhoods:
    """An adjacency with weights in (0, 1], in the forms that the layers take."""

    def __init__(self, adjacency: SparseMatrix, limit: int) -> None:
        self.adjacency, self._limit = adjacency, limit

    @cached_property
    def _sampler(self) -> NeighbourSampler:
        return neighbour_sampler(self.adjacency, self._limit)

    def draw(self, training: bool) -> SparseMatrix:
        return self._sampler.draw() if training else self._fixed_draw

    @cached_property
    def _fixed_draw(self) -> SparseMatrix:
        return self._sampler.draw(torch.Generator().manual_seed(0))

    @cached_property
    def propagation(self) -> SparseMatrix:
        return self.adjacency.with_self_loops().degree_normalized()


def given_neighbourhoods(graph: Graph, limit: int) -> Neighbourhoods:
    """Weights above 1 are brought down by the largest weight at each end of their edge."""
    a = graph.adjacency
    if not (a.values > 1).any():
        return Neighbourhoods(a, limit)
    largest = a.values.new_ones(graph.nodes).scatter_reduce(0, a.rows, a.values.detach(), "amax")
    scale = largest.rsqrt()
    return Neighbourhoods(a.with_values(a.values * (scale[a.rows] * scale[a.columns])), limit)


def take(x: Tensor, nodes: Tensor | None) -> Tensor:
    return x if nodes is None else x.index_select(0, nodes)


class Routed(Supervised[Opt]):
    """One projection, then layers with no weights.

    In the hierarchical form, made for multi-label graphs, each later layer projects again, to
    fewer components, and the classifier reads the first projection and every layer.
    """

    def build(self, opt: Opt, shape: Shape) -> None:
        self.hierarchical = shape.multilabel if opt.hierarchical is None else opt.hierarchical
        levels = range(opt.layers if self.hierarchical else 1)
        widths = [
            max(1, opt.components - opt.shrink * level) * opt.component_dim for level in levels
        ]
        self.projection = Linear(shape.features, widths[0], bias=opt.bias)
        for parameter in self.projection.parameters():
            nn.init.uniform_(parameter, -(widths[0] ** -0.5), widths[0] ** -0.5)
        if self.projection.bias is not None and opt.bias_start is not None:
            nn.init.constant_(self.projection.bias, opt.bias_start)
        self.later = nn.ModuleList(Linear(*pair) for pair in pairwise(widths))
        self.classifier = nn.Linear(sum(widths) + self.hierarchical * widths[0], shape.classes)

    def spared_decay(self) -> list[nn.Parameter]:
        bias = self.projection.bias
        return [] if bias is None or self.opt.bias_start is None else [bias]

    @abstractmethod
    def rule(self) -> tuple[Tensor, Tensor, Routing]:
        """The aggregation's alpha, beta and routing."""

    def route(self, x: Tensor, graph: Graph, layers: int, nodes: Tensor | None) -> Tensor:
        """Apply layers with no weights to [all nodes, components, width]; return these nodes'."""
        return self.rounds(x, self.neighbourhoods(graph).draw(self.training), layers, nodes)

    def rounds(
        self, x: Tensor, near: SparseMatrix, layers: int, nodes: Tensor | None = None
    ) -> Tensor:
        rate = self.opt.dropout * self.training
        return aggregate(x, near, *self.rule(), layers=layers, dropout=rate, nodes=nodes)

    def link_assignment(self, graph: Graph) -> Assignment | None:
        return assignment(self.project(graph), self.neighbourhoods(graph).draw(False), *self.rule())

    def input_weights(self) -> Tensor:
        return self.projection.weight.unflatten(1, (-1, self.opt.component_dim))

    def neighbourhoods(self, graph: Graph) -> Neighbourhoods:
        return graph.derived(given_neighbourhoods, self.opt.neighbours)

    def drop(self, x: Tensor) -> Tensor:
        return dropout(x, self.opt.dropout, self.training)

    def project(self, graph: Graph) -> Tensor:
        """W_k x for each node and component. c is unit(ReLU(...)) of this."""
        x = self.projection(dropout(graph.features, self.opt.input_dropout, self.training))
        return x.view(graph.nodes, -1, self.opt.component_dim)

    def encode(self, x: Tensor, graph: Graph, nodes: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """From the projections to the K components h, and the vector that the classifier reads."""
        x = dropout(x, self.opt.projection_dropout, self.training)
        x = drop_nodes(x, self.opt.node_dropout, self.training)
        if not self.hierarchical:
            h = self.route(x, graph, self.opt.layers, nodes)
            return h, h.flatten(1)
        levels = [self.route(x, graph, 1, None)]
        for projection in self.later:
            below = projection(self.drop(levels[-1].flatten(1)))
            levels.append(self.route(below.view(graph.nodes, -1, x.shape[2]), graph, 1, None))
        skips = [take(level, nodes) for level in [unit(x.relu()), *levels]]
        return skips[1], torch.cat(skips, 1).flatten(1)

    def classify(self, embeddings: Tensor) -> Tensor:
        return self.classifier(dropout(embeddings, self.opt.output_dropout, self.training))

    def forward(self, graph: Graph) -> Output:
        h, embeddings = self.encode(self.project(graph), graph)
        return Output(self.classify(embeddings), embeddings=embeddings, components=h)

    def scores(self, graph: Graph, nodes: Tensor) -> Tensor:
        return self.classify(self.encode(self.project(graph), graph, nodes)[1])

    def loss(self, graph: Graph) -> Tensor:
        x = self.project(graph)
        h, embeddings = self.encode(x, graph, graph.train_nodes)
        return self.task_loss(self.classify(embeddings), graph) + self.penalty(x, h)

    def penalty(self, x: Tensor, h: Tensor) -> Tensor | float:
        """A term of the loss, from every node's projections and the training nodes' components."""
        return 0.0
