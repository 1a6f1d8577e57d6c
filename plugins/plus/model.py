"""The network: components that attend to four channels, and agree across noisy views."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from graphdis.sdk import (
    GradientOptions,
    Graph,
    Linear,
    Output,
    Reach,
    Shape,
    SparseMatrix,
    Supervised,
    drop_nodes,
    dropout,
    option,
    task_loss,
)

from .inputs import similar_nodes, smoothed, weighted
from .labels import label_scores
from .trust import trust

WARMUP = 50  # epochs over which the consistency loss comes in
ATTENTION_LR = 0.2
HELD_OUT = 0.3  # of the training nodes, while attention is learned
ENOUGH_FEATURES = 16  # nodes with fewer get less input dropout


@dataclass(frozen=True, kw_only=True)
class Options(GradientOptions):
    lr: float = 0.02
    components: int = option(4, "Components, each with its own attention.", ge=1, le=64)
    component_dim: int = option(16, "Width of one component.", ge=1, le=256)
    scale: float = option(1.0, "Length of a node's features.", gt=0, search=(0.15, 3))
    idf: float = option(
        0.2, "How far rare features weigh more; 1 is TF-IDF.", ge=0, le=2, search=(0, 0.6)
    )
    input_dropout: float = option(0.5, "Dropout of input features.", ge=0, lt=1, search=(0.2, 0.85))
    node_dropout: float = option(0.3, "Dropout of whole nodes.", ge=0, lt=1, search=(0, 0.7))
    dropout: float = option(0.3, "Dropout before the classifier.", ge=0, lt=1, search=(0, 0.7))

    hops: int = option(8, "Reach of the far channel.", ge=2, le=100, search=(2, 16))
    nearest: int = option(8, "Similar nodes joined in the feature graph; 0 is none.", ge=0, le=100)
    bridge: float = option(
        0.05, "Weight of the feature graph's edges among the given ones.", ge=0, search=(0, 0.2)
    )
    own: float = option(1.0, "First attention to the node itself; 0 is none.", ge=0)
    near: float = option(1.0, "The same for one and two hops along the given edges.", ge=0)
    far: float = option(1.0, "The same for all the hops, along the trusted edges.", ge=0)
    similar: float = option(1.0, "The same for the feature graph.", ge=0)
    attention_epochs: int = option(60, "Epochs in which held-out labels teach the attention.", ge=0)

    tolerance: float = option(
        0.15,
        "Share of a node's edges that may look like noise and be trusted; 1 trusts all.",
        ge=0,
        le=1,
    )
    pooling: float = option(4.0, "How many edges a node needs to earn its own noise rate.", gt=0)
    severity: float = option(1.0, "An edge weighs its trust to this power.", gt=0, le=10)

    labels: float = option(0.0, "Weight of label propagation in the scores.", ge=0, search=(0, 1))
    communities: bool = option(False, "Have propagated labels only name the graph's communities.")

    consistency: float = option(0.5, "Weight of the views' disagreement.", ge=0, search=(0.2, 2))
    temperature: float = option(0.3, "Sharpening of their mean.", gt=0, le=1, search=(0.15, 0.6))
    leeway: float = option(
        2.5, "How many times an even share a class may be guessed to have.", ge=1
    )


def disagreement(scores: Tensor, temperature: float, leeway: float) -> Tensor:
    """GRAND's loss, for [nodes, views, classes] scores. Left alone, it can draw every node into one
    class, so the target gives less to a class that has far more than its share, and the reverse."""
    p = scores.permute(2, 1, 0).contiguous().softmax(0)
    mean = p.detach().mean(1, keepdim=True).clamp_min(1e-20)
    shares = (mean.log() / temperature).softmax(0).mean(2, keepdim=True).clamp_min(1e-6) * len(p)
    target = ((mean * shares.clamp(1 / leeway, leeway) / shares).log() / temperature).softmax(0)
    return (p - target).square().sum(0).mean()


class Structure:
    """The graphs that the channels spread along."""

    def __init__(self, graph: Graph, opt: Options) -> None:
        given, found = (
            graph.adjacency,
            similar_nodes(graph, opt.nearest if opt.bridge or opt.similar else 0),
        )
        # Edges that were judged by a label would seem to foretell it, and so mislead the attention.
        known = graph.train & ~graph.derived(held_out) if opt.attention_epochs else graph.train
        self.trust = trust(graph, known, opt.nearest, opt.tolerance, opt.pooling)
        self.edges = given.with_values(given.values * self.trust**opt.severity)
        self.degrees = given.row_sums().log1p()

        def bridged(a: SparseMatrix) -> SparseMatrix:
            if found is None or not opt.bridge:
                return a
            return a.with_entries(
                found.rows, found.columns, a.at(found.rows, found.columns) + opt.bridge
            )

        graphs = {
            "near": bridged(given) if opt.near else None,
            "far": bridged(self.edges) if opt.far else None,
            "similar": found if opt.similar else None,
        }
        self.matrices = {k: a.with_self_loops().degree_normalized() for k, a in graphs.items() if a}


def held_out(graph: Graph) -> Tensor:
    """A mask of the training nodes that teach the attention."""
    train = graph.train_nodes
    order = torch.randperm(len(train), generator=torch.Generator().manual_seed(0), device="cpu")
    chosen = train[order[: int(HELD_OUT * len(train))].to(train.device)]
    return torch.zeros_like(graph.train).index_fill(0, chosen, True)


def propagated_labels(graph: Graph, opt: Options) -> Tensor:
    return label_scores(graph, graph.derived(Structure, opt).edges, opt.communities)


class AdgcnPlus(Supervised[Options]):
    attention_names = "own", "near", "far", "similar"
    defaults: ClassVar[dict[str, Any]] = {"train.average": 0.9}
    large_defaults: ClassVar[dict[str, Any]] = {
        "model.far": 0,
        "model.similar": 0,
        "model.bridge": 0,
        "model.tolerance": 1,
        "model.consistency": 0,
        "model.input_dropout": 0.1,
        "model.weight_decay": 1e-5,
        "model.attention_epochs": 1,
    }

    def build(self, opt: Options, shape: Shape) -> None:
        width = opt.components * opt.component_dim
        self.first, self.classifier = Linear(shape.features, width), Linear(width, shape.classes)
        self.start = [getattr(opt, channel) for channel in self.attention_names]
        self.used = [place for place, weight in enumerate(self.start) if weight] or [0]
        logits = torch.tensor([self.start[place] or 1.0 for place in self.used]).log()
        lean = torch.eye(len(self.used)).repeat(1, opt.components)[:, : opt.components]
        self.attention = nn.Parameter(logits[:, None] + lean * bool(opt.attention_epochs))
        self.by_degree = nn.Parameter(torch.zeros(len(self.used), 1))

    def structure(self, graph: Graph) -> Structure:
        return graph.whole.derived(Structure, self.opt)

    def batch_reach(self) -> Reach:
        hops = self.opt.hops if self.opt.far else 2
        return Reach(hops, bystanders=bool(self.opt.consistency))

    def whole_matrices(self, graph: Graph) -> tuple[SparseMatrix, ...]:
        return tuple(self.structure(graph).matrices.values())

    def weights(self, graph: Graph, nodes: Tensor | slice) -> Tensor:
        """[channels in use, nodes, components]. They vary with the degree."""
        slopes = self.by_degree * (graph.local(self.structure(graph).degrees)[nodes] - 1.5) / 2
        return (self.attention[:, None] + slopes[..., None]).softmax(0)

    def sources(self, z: Tensor, graph: Graph) -> Iterator[Tensor]:
        matrices = dict(zip(self.structure(graph).matrices, self.edge_matrices(graph), strict=True))
        for name in (self.attention_names[place] for place in self.used):
            if name not in matrices:
                yield z
            elif name == "near":
                yield matrices[name] @ smoothed(matrices[name], z, 1)
            else:
                yield smoothed(matrices[name], z, self.opt.hops if name == "far" else 2)

    def encode(self, graph: Graph, views: int, nodes: Tensor | slice = slice(None)) -> Tensor:
        """[nodes, views, components, width]. The views spread along the edges together."""
        opt, x = self.opt, graph.whole.from_features(weighted, self.opt.idf)
        held = len(x.values) / x.shape[0] if isinstance(x, SparseMatrix) else x.shape[1]
        rate, w = opt.input_dropout * min(1, held / ENOUGH_FEATURES), self.first.weight * opt.scale
        noisy = (dropout(graph.local(x), rate, self.training) @ w for _ in range(views))
        z = torch.cat([drop_nodes(view, opt.node_dropout, self.training) for view in noisy], 1)
        shape = -1, views, opt.components, opt.component_dim
        h, *others = (source[nodes].view(shape) for source in self.sources(z, graph))
        if others:
            first, *rest = self.weights(graph, nodes)[:, :, None, :, None]
            h = h * first
            for source, weight in zip(others, rest, strict=True):
                h = h.addcmul(source, weight)
        return self.first.biased(h.flatten(2)).relu().view(shape)

    def classify(self, h: Tensor) -> Tensor:
        return self.classifier(dropout(h.flatten(-2), self.opt.dropout, self.training))

    def from_labels(self, graph: Graph, nodes: Tensor | slice) -> Tensor | float:
        """Training leaves this out, as it holds the training nodes' own labels."""
        weight = self.opt.labels
        return (
            weight and weight * graph.local(graph.whole.derived(propagated_labels, self.opt))[nodes]
        )

    def forward(self, graph: Graph) -> Output:
        h, structure = self.encode(graph, 1)[:, 0], self.structure(graph)
        attention = h.new_zeros(graph.nodes, len(self.attention_names))
        attention[:, self.used] = self.weights(graph, slice(None)).mean(2).T
        return Output(
            self.classify(h) + self.from_labels(graph, slice(None)),
            h.flatten(1),
            h,
            structure.edges,
            attention,
        )

    def scores(self, graph: Graph, nodes: Tensor) -> Tensor:
        means = self.weights(graph, nodes).mean((1, 2)).tolist()
        self.run_state.readings = {
            self.attention_names[place]: mean for place, mean in zip(self.used, means, strict=True)
        }
        return self.classify(self.encode(graph, 1, nodes)[:, 0]) + self.from_labels(graph, nodes)

    def edge_trust(self, graph: Graph) -> Tensor:
        return self.structure(graph).trust

    def input_weights(self) -> Tensor:
        return self.first.weight.unflatten(1, (self.opt.components, -1))

    def make_optimizers(self) -> list[torch.optim.Optimizer]:
        steerer = torch.optim.Adam([self.attention, self.by_degree], ATTENTION_LR, fused=True)
        return [self.optimizer(self.learners()), steerer]

    def learners(self) -> list[nn.Parameter]:
        return [*self.first.parameters(), *self.classifier.parameters()]

    def compute_gradients(self, graph: Graph) -> Tensor:
        """Attention learns from labels that the weights have not seen. Those that they have seen
        would favour whichever channel is easiest to learn by heart."""
        opt, steering, train = self.opt, [self.attention, self.by_degree], graph.train_nodes
        held = graph.local(graph.whole.derived(held_out))[train]
        held &= (
            self.run_state.epoch <= opt.attention_epochs
            and len(self.used) > 1
            and not bool(held.all())
        )
        agree = bool(opt.consistency) and not graph.multilabel
        for parameter in steering:
            parameter.requires_grad_(bool(held.any()))
        scores = self.classify(self.encode(graph, 1 + agree, slice(graph.focus)))
        every = graph.whole.y[graph.whole.train_nodes]

        def loss_of(nodes: Tensor) -> Tensor:
            labels = graph.y[nodes].repeat_interleave(scores.shape[1], 0)
            return task_loss(
                scores.index_select(0, nodes).flatten(0, 1), labels, opt.balance, every
            )

        loss = loss_of(train[~held])
        if held.any():
            loss_of(train[held]).backward(inputs=steering, retain_graph=True)
        if agree:
            weight = opt.consistency * min(1, self.run_state.epoch / WARMUP)
            loss = loss + weight * disagreement(scores, opt.temperature, opt.leeway)
        loss.backward(inputs=self.learners())
        return loss
