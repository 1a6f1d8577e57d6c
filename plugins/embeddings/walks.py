"""DeepWalk (Perozzi et al., 2014), with negative sampling, and node2vec (Grover et al., 2016)."""

from dataclasses import dataclass

from torch import Tensor

from graphdis.sdk import Graph, Unsupervised, option

from .embedded import Embedded, EmbeddingOptions, learn, walk_batches


@dataclass(frozen=True, kw_only=True)
class WalkOptions(EmbeddingOptions):
    walks: int = option(10, "Walks from each node.", ge=1, le=1000)
    length: int = option(80, "Nodes in a walk.", ge=2, le=10_000, search=(20, 80))
    window: int = option(10, "Farthest step that counts as context.", ge=1, le=100, search=(1, 10))


@dataclass(frozen=True, kw_only=True)
class Node2VecOptions(WalkOptions):
    p: float = option(
        1.0, "A step back is 1 / p times as likely.", ge=0.05, le=20, search=(0.25, 4)
    )
    q: float = option(
        0.5, "A step away is 1 / q times as likely.", ge=0.05, le=20, search=(0.25, 4)
    )


def _embed(graph: Graph, opt: WalkOptions, p: float, q: float) -> Tensor:
    batches = walk_batches(graph.adjacency, opt.walks, opt.length, opt.window, p, q)
    return learn(graph.adjacency, opt.dimensions, *batches, opt)


class DeepWalk(Embedded[WalkOptions], Unsupervised):
    def embed(self, graph: Graph) -> Tensor:
        return _embed(graph, self.opt, 1, 1)


class Node2Vec(Embedded[Node2VecOptions], Unsupervised):
    def embed(self, graph: Graph) -> Tensor:
        return _embed(graph, self.opt, self.opt.p, self.opt.q)
