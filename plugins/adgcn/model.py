"""The network (Alg. 1) and its training (Alg. 3)."""

from collections.abc import Iterator
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from graphdis.sdk import (
    Graph,
    Linear,
    NeighbourSampler,
    Output,
    Routing,
    Shape,
    SparseMatrix,
    Supervised,
    aggregate,
    dropout,
    gcn_normalized,
    unit,
)

from .adversary import Adversary
from .options import Options


class Neighbourhoods:
    """An adjacency with weights in (0, 1], in the forms that the layers take."""

    def __init__(self, adjacency: SparseMatrix, limit: int) -> None:
        self.adjacency = adjacency
        self.sampler = NeighbourSampler(adjacency, limit)

    @cached_property
    def fixed_draw(self) -> SparseMatrix:
        return self.sampler.draw(torch.Generator().manual_seed(0))

    @cached_property
    def propagation(self) -> SparseMatrix:
        return gcn_normalized(self.adjacency)


def given_neighbourhoods(graph: Graph, limit: int) -> Neighbourhoods:
    """Weights above 1 are brought down by the largest weight at each end of their edge."""
    a = graph.adjacency
    largest = a.values.new_ones(graph.nodes).scatter_reduce(0, a.rows, a.values.detach(), "amax")
    scale = largest.rsqrt()
    return Neighbourhoods(a.with_values(a.values * (scale[a.rows] * scale[a.columns])), limit)


class Adgcn(Supervised[Options]):
    def build(self, opt: Options, shape: Shape) -> None:
        width = opt.components * opt.component_dim
        self.projection = Linear(shape.features, width, bias=opt.bias)
        for parameter in self.projection.parameters():
            nn.init.uniform_(parameter, -(width**-0.5), width**-0.5)
        self.mix = nn.Parameter(torch.tensor([opt.alpha, opt.beta]).logit(1e-6))
        self.classifier = nn.Linear(width, shape.classes)
        has_terms = opt.adversarial_loss or opt.component_loss
        self.adversary = Adversary(opt) if opt.macro and has_terms else None
        self.routing = Routing(
            opt.iterations,
            input_residual=opt.residual == "input",
            uniform_start=opt.uniform_start,
            slots=opt.neighbours if opt.empty_slots else 0,
            normalize_last=opt.normalize_last,
        )

    def neighbourhoods(self, graph: Graph) -> Neighbourhoods:
        return graph.derived(given_neighbourhoods, self.opt.neighbours)

    def project(self, graph: Graph) -> Tensor:
        """W_k x for each node and component. c is unit(ReLU(...)) of this."""
        opt = self.opt
        x = self.projection(dropout(graph.features, opt.input_dropout, self.training))
        return x.view(graph.nodes, opt.components, opt.component_dim)

    def disentangle(self, x: Tensor, graph: Graph, nodes: Tensor | None = None) -> Tensor:
        """h, [nodes, components, width], from the projections; for all nodes or for these."""
        opt, near = self.opt, self.neighbourhoods(graph)
        rate = opt.dropout if self.training else 0.0
        if self.training and opt.node_dropout:
            x = x * (torch.rand_like(x[:, :1, :1]) >= opt.node_dropout)
        if not opt.micro:
            for layer in range(opt.layers):
                c = unit(dropout(x, rate, layer > 0).relu())
                x = (near.propagation @ c.flatten(1)).view_as(c)
            x = x if nodes is None else x.index_select(0, nodes)
            return unit(x) if opt.normalize_last else x
        alpha, beta = self.mix.sigmoid()
        return aggregate(
            x,
            near.sampler.draw() if self.training else near.fixed_draw,
            alpha,
            1 - alpha if opt.tied else beta,
            self.routing,
            layers=opt.layers,
            dropout=rate,
            nodes=nodes,
        )

    def classify(self, h: Tensor) -> Tensor:
        return self.classifier(dropout(h.flatten(1), self.opt.dropout, self.training))

    def forward(self, graph: Graph) -> Output:
        h = self.disentangle(self.project(graph), graph)
        return Output(self.classify(h), embeddings=h.flatten(1), components=h)

    def scores(self, graph: Graph, nodes: Tensor) -> Tensor:
        return self.classify(self.disentangle(self.project(graph), graph, nodes))

    def fit(self, graph: Graph) -> Iterator[float]:
        if self.adversary is None:
            yield from super().fit(graph)
            return
        opt, train = self.opt, graph.train.nonzero().flatten()
        own = [*self.projection.parameters(), self.mix, *self.classifier.parameters()]
        judging = list(self.adversary.parameters())
        optimizers = self.optimizer(own), torch.optim.Adam(judging, opt.adversary_lr, fused=True)
        while True:
            self.zero_grad()
            shown = torch.randint(graph.nodes, (opt.adversary_nodes,), device=train.device)
            x = self.project(graph)
            h = self.disentangle(x, graph, torch.cat([train, shown]))
            loss = F.cross_entropy(self.classify(h[: len(train)]), graph.y[train])
            # h is the E-step's result, so the adversary's terms reach W through c alone.
            real, fake = unit(h[len(train) :].detach()), unit(x.index_select(0, shown).relu())
            for_model, for_discriminator = self.adversary.losses(real, fake)
            for_discriminator.backward(inputs=judging, retain_graph=True)
            (loss + for_model).backward(inputs=own)
            for optimizer in optimizers:
                optimizer.step()
            yield loss.item()
