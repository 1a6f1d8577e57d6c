"""What a model is. Seeds, devices, validation, stopping and saving belong to the runner."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, NamedTuple, Self, TypeVar, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from graphdis import options
from graphdis.data.graph import Graph
from graphdis.ops.aggregation import Assignment
from graphdis.ops.sparse import SparseMatrix
from graphdis.options import option


@dataclass(frozen=True)
class Shape:
    """The sizes that a model is built for."""

    nodes: int
    features: int
    classes: int
    multilabel: bool = False

    @classmethod
    def of(cls, graph: Graph) -> Self:
        return cls(graph.nodes, graph.features.shape[1], len(graph.classes), graph.multilabel)


@dataclass(frozen=True)
class Output:
    scores: Tensor  # [nodes, classes], before the softmax, or the sigmoid if multi-label
    embeddings: Tensor | None = None  # [nodes, width]
    components: Tensor | None = None  # [nodes, components, width]
    edges: SparseMatrix | None = None  # the graph that the model used, if not the given one
    attention: Tensor | None = None  # [nodes, channels]: the weight that each node gave each


@dataclass(frozen=True, kw_only=True)
class GradientOptions(options.Options):
    lr: float = option(0.01, "Adam's learning rate.", gt=0, search=(1e-3, 1e-1))
    weight_decay: float = option(5e-4, "Adam's L2 penalty.", ge=0, search=(1e-5, 1e-1))
    balance: float = option(0.0, "How far to weigh up rare classes; 1 evens them out.", ge=0, le=1)


@dataclass(frozen=True, kw_only=True)
class SupervisedOptions(GradientOptions):
    hidden: int = option(64, "Width of a hidden layer.", ge=1, le=16384, search=(16, 256))
    dropout: float = option(0.5, "Dropout rate.", ge=0, lt=1, search=(0, 0.9))


Opt = TypeVar("Opt", bound=options.Options)
GradientOpt = TypeVar("GradientOpt", bound=GradientOptions)


def task_loss(scores: Tensor, y: Tensor, balance: float = 0, every: Tensor | None = None) -> Tensor:
    """Cross-entropy, or for multi-label nodes the soft-margin loss (ADGCN, Eq. 7).

    If y is a batch, `every` holds the labels by which classes count as rare.
    """
    every = y if every is None else every
    if y.ndim == 2:
        counts = every.sum(0).clamp_min(1)
        odds = ((len(every) - counts).clamp_min(1) / counts) ** balance
        return F.binary_cross_entropy_with_logits(scores, y.to(scores), pos_weight=odds)
    if not balance:
        return F.cross_entropy(scores, y)
    counts = every.bincount(minlength=scores.shape[1]).clamp_min(1)
    return F.cross_entropy(scores, y, counts.to(scores) ** -balance)


@dataclass
class RunState:
    """What a model and the runner tell each other during training."""

    epoch: int = 0  # the one under way
    readings: dict[str, float] = field(default_factory=dict)  # kept in each epoch's history
    notes: dict[str, Any] = field(default_factory=dict)  # JSON values that a checkpoint keeps


class Reach(NamedTuple):
    """What a model needs of a batch."""

    hops: int
    fanout: int = 0  # neighbours drawn for a node; 0 leaves that to train.fanout
    rescale: bool = True  # whether a drawn neighbour's weight stands for those left out too
    bystanders: bool = False  # whether its loss reads unlabelled nodes as well


class Model(nn.Module, options.Configured, ABC, Generic[Opt]):
    """Subclass `Model[MyOptions]`. The graph that a model gets holds training labels only.

    All that a model learns must be in its parameters and buffers, and all its randomness must
    come from torch's generator.
    """

    defaults: ClassVar[Mapping[str, Any]] = {}  # of other sections, as in {"train.epochs": 100}
    multilabel_defaults: ClassVar[Mapping[str, Any]] = {}  # laid over those on such a graph
    large_defaults: ClassVar[Mapping[str, Any]] = {}  # laid over those, if too large for one batch
    # Whether gradients reach soft edges, or it reads only whole ones, or none.
    reads_edges: ClassVar[Literal["soft", "whole", "none"]] = "soft"
    inductive: ClassVar[bool] = True  # whether it can score nodes that it was not trained on
    attention_names: ClassVar[tuple[str, ...]] = ()  # the names of `Output.attention`'s columns
    component_names: ClassVar[tuple[str, ...]] = ()  # or else the components are numbered

    def __init__(self, opt: Opt, shape: Shape) -> None:
        super().__init__()
        self.opt = opt
        self.run_state = RunState()
        self.build(opt, shape)

    @classmethod
    def refusal(cls, graph: Graph) -> str | None:
        """Why the model cannot serve this graph, if so, in words that follow "because"."""
        return None

    @abstractmethod
    def build(self, opt: Opt, shape: Shape) -> None:
        """Create the layers."""

    @abstractmethod
    def forward(self, graph: Graph) -> Output:
        """Score every node. In evaluation mode the same graph must give the same output."""

    @abstractmethod
    def fit(self, graph: Graph) -> Iterator[float]:
        """Train, yielding the loss after each epoch, until the runner stops asking."""

    def scores(self, graph: Graph, nodes: Tensor) -> Tensor:
        """The scores of these nodes. Override it if a few nodes cost less than all."""
        return self(graph).scores.index_select(0, nodes)

    def improved(self, graph: Graph) -> None:
        """Called in evaluation mode after an epoch that is the best yet, once its state is kept."""

    def link_assignment(self, graph: Graph) -> Assignment | None:
        """How the first layer divides neighbours among the components, if it does."""
        return None

    def input_weights(self) -> Tensor | None:
        """[features, components, width]: what carries each feature into each component."""
        return None

    def edge_trust(self, graph: Graph) -> Tensor | None:
        """The chance that each entry of the adjacency is a real edge, if the model judges that."""
        return None

    def restore(self, state: Mapping[str, Tensor]) -> None:
        """Load a state whose buffers may have other sizes than today's."""
        for name, buffer in self.named_buffers():
            if name in state:
                owner, _, attribute = name.rpartition(".")
                setattr(self.get_submodule(owner), attribute, buffer.new_empty(state[name].shape))
        self.load_state_dict(state)


class Unsupervised(ABC):
    """Mix this into a model that can embed a graph with no labels, for `cluster`."""

    @abstractmethod
    def embed(self, graph: Graph) -> Tensor:
        """[nodes, width], from a graph on the CPU. It must read no label."""


class Supervised(Model[GradientOpt]):
    """A model that Adam trains on one loss: by default, the task's on the training nodes."""

    Options: ClassVar[type[options.Options]] = SupervisedOptions
    # The soft-margin loss is a mean over many rare classes, which the usual decay would swamp.
    multilabel_defaults: ClassVar[Mapping[str, Any]] = {
        "model.weight_decay": 1e-6,
        "model.balance": 0.3,
        "train.select": "val_f1",
    }

    capturable: ClassVar[bool] = False  # whether `train_step` can be replayed as a CUDA graph

    def batch_reach(self) -> Reach:
        """Define this to train in batches, and read edges only through `edge_matrices`."""
        raise NotImplementedError

    def whole_matrices(self, graph: Graph) -> tuple[SparseMatrix, ...]:
        """The [nodes, nodes] matrices that the layers spread along. Cache them on the graph."""
        return ()

    def edge_matrices(self, graph: Graph) -> tuple[SparseMatrix, ...]:
        """Those, or in a batch the part of them that was drawn."""
        return graph.sample.matrices if graph.sample else self.whole_matrices(graph)

    def loss(self, graph: Graph) -> Tensor:
        return self.task_loss(self.scores(graph, graph.train_nodes), graph)

    def task_loss(self, scores: Tensor, graph: Graph) -> Tensor:
        """The loss of the training nodes' scores, given in the nodes' order."""
        every = (
            graph.whole.y[graph.whole.train_nodes] if graph.sample and self.opt.balance else None
        )
        return task_loss(scores, graph.y[graph.train_nodes], self.opt.balance, every)

    def spared_decay(self) -> list[nn.Parameter]:
        """The parameters that weight decay leaves alone."""
        return []

    def optimizer(self, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        spared = self.spared_decay()
        decayed = [p for p in parameters if not any(p is other for other in spared)]
        groups = [{"params": decayed, "weight_decay": self.opt.weight_decay}, {"params": spared}]
        return torch.optim.Adam(cast("list[dict[str, Any]]", groups), self.opt.lr, fused=True)

    def make_optimizers(self) -> list[torch.optim.Optimizer]:
        return [self.optimizer(self.parameters())]

    def compute_gradients(self, graph: Graph) -> Tensor:
        """Give the parameters their gradients, and return the loss."""
        (loss := self.loss(graph)).backward()
        return loss

    def train_step(self, graph: Graph, optimizers: Sequence[torch.optim.Optimizer]) -> Tensor:
        self.zero_grad()
        loss = self.compute_gradients(graph)
        for optimizer in optimizers:
            optimizer.step()
        return loss

    def fit(self, graph: Graph) -> Iterator[float]:
        optimizers = self.make_optimizers()
        while True:
            yield self.train_step(graph, optimizers).item()
