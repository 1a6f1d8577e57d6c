"""What the embedding models share: learning the vectors, and carrying them to a changed graph."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor

from graphdis.sdk import (
    GradientOptions,
    Graph,
    Linear,
    Output,
    Shape,
    SparseMatrix,
    Supervised,
    option,
    random_walks,
    skip_gram,
    unit,
    window_pairs,
)

BATCH_PAIRS = 1 << 19
NOISE_DRAWS = 1 << 20


@dataclass(frozen=True, kw_only=True)
class EmbeddingOptions(GradientOptions):
    lr: float = 0.05
    weight_decay: float = option(1e-4, "The classifier's L2 penalty.", ge=0, search=(1e-6, 1e-2))
    dimensions: int = option(128, "Width of an embedding.", ge=2, le=4096)
    negatives: int = option(5, "Noise nodes for each pair.", ge=1, le=100)
    embedding_lr: float = option(0.025, "The skip-gram's first learning rate.", gt=0, le=0.5)


Opt = TypeVar("Opt", bound=EmbeddingOptions)


def learn(
    graph: SparseMatrix,
    width: int,
    batches: int,
    pairs: Callable[[int], Tensor],
    opt: EmbeddingOptions,
    *,
    first_order: bool = False,
) -> Tensor:
    """Unit vectors from batches of pairs, as the rate falls to zero. An isolated node gets zeros.

    Noise is drawn by degree to the power 0.75. At first order a node's context is its own vector.
    """
    vectors = (torch.rand(graph.shape[0], width) - 0.5) / width
    contexts = vectors if first_order else torch.zeros_like(vectors)
    noise = by_weight(graph.row_sums() ** 0.75, max(NOISE_DRAWS, 10 * len(vectors)))
    for batch in range(batches):
        turned = noise.roll(int(torch.randint(len(noise), ())))
        skip_gram(
            vectors,
            contexts,
            pairs(batch),
            turned,
            opt.negatives,
            opt.embedding_lr * (1 - batch / batches),
        )
    return unit(vectors) * (graph.counts > 0)[:, None]


def by_weight(weights: Tensor, count: int) -> Tensor:
    """Draw places with replacement. torch.multinomial stops at 2²⁴ of them."""
    reach = weights.double().cumsum(0)
    return torch.searchsorted(
        reach[:-1], torch.rand(count, dtype=reach.dtype) * reach[-1], right=True
    )


def batch_count(pairs: int) -> int:
    return max(20, pairs // BATCH_PAIRS)


def walk_batches(
    graph: SparseMatrix, walks: int, length: int, window: int, p: float = 1, q: float = 1
) -> tuple[int, Callable[[int], Tensor]]:
    """`learn`'s batches and pairs, from that many walks out of each node."""
    linked = graph.counts.nonzero().flatten()
    starts = torch.cat([linked[torch.randperm(len(linked))] for _ in range(walks)])
    parts = starts.tensor_split(batch_count(len(starts) * length * window))
    return len(parts), lambda batch: window_pairs(
        random_walks(graph, parts[batch], length, p, q), window
    )


def _digest(graph: Graph) -> Tensor:
    digest = hashlib.sha256()
    for part in (graph.edge_index, graph.edge_weight):
        digest.update(part.detach().cpu().contiguous().numpy().data)
    return torch.tensor(list(digest.digest()), dtype=torch.uint8, device=graph.y.device)


class Embedded(Supervised[Opt]):
    """Embeds the nodes in its first epoch, then trains a linear classifier on the vectors."""

    reads_edges, inductive = "whole", False
    vectors: Tensor
    digest: Tensor  # of the edges that they were learned from

    @abstractmethod
    def embed(self, graph: Graph) -> Tensor:
        """[nodes, dimensions], from a graph on the CPU."""

    @classmethod
    def refusal(cls, graph: Graph) -> str | None:
        return None if graph.edges else "it embeds nodes by their edges, and there are none"

    def build(self, opt: Opt, shape: Shape) -> None:
        self.register_buffer("vectors", torch.zeros(shape.nodes, opt.dimensions))
        self.register_buffer("digest", torch.zeros(32, dtype=torch.uint8))
        self.classifier = Linear(opt.dimensions, shape.classes)

    def fit(self, graph: Graph) -> Iterator[float]:
        self.vectors.copy_(self.embed(graph.for_model(torch.device("cpu"))))
        self.digest.copy_(graph.derived(_digest))
        yield from super().fit(graph)

    def vectors_for(self, graph: Graph) -> Tensor:
        return (
            self.vectors
            if self.digest.equal(graph.derived(_digest))
            else graph.derived(self._again)
        )

    def _again(self, graph: Graph) -> Tensor:
        """Embed a changed graph, and rotate the result onto the vectors that were trained on."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            new = self.embed(graph.for_model(torch.device("cpu"))).to(self.vectors)
        left, _, right = torch.linalg.svd(new.T @ self.vectors)
        return new @ (left @ right)

    def forward(self, graph: Graph) -> Output:
        vectors = self.vectors_for(graph)
        return Output(self.classifier(vectors), vectors)
