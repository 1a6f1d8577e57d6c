"""GCN (Kipf and Welling, ICLR 2017), on the given graph or on the graph of similar features."""

from dataclasses import dataclass

from torch import Tensor, nn

from graphdis.sdk import (
    Features,
    Graph,
    Linear,
    Options,
    Similarity,
    SparseMatrix,
    feature_graph,
    option,
)

from .stack import Opt, Sampled, Stack, StackOptions


class GcnLayer(nn.Module):
    """Â X W + b, where Â = D^(-1/2) (A + I) D^(-1/2)."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = Linear(inputs, outputs)

    def forward(self, x: Features, propagation: SparseMatrix) -> Tensor:
        return self.linear.biased(propagation @ self.linear.product(x))


class Convolutional(Stack[Opt]):
    def layer(self, inputs: int, outputs: int, last: bool) -> nn.Module:
        return GcnLayer(inputs, outputs)


class Gcn(Sampled[StackOptions], Convolutional[StackOptions]):
    def whole_matrices(self, graph: Graph) -> tuple[SparseMatrix]:
        return (graph.propagation,)


@dataclass(frozen=True, kw_only=True)
class FeatureGraphOptions(Options):
    nearest: int = option(6, "Similar nodes joined to each node, k.", ge=1, le=1000, search=(2, 10))
    similarity: Similarity = option("cosine", "What makes features similar.")


def looped_feature_graph(graph: Graph, opt: FeatureGraphOptions) -> SparseMatrix:
    return feature_graph(graph.features, opt.nearest, opt.similarity).with_self_loops()


def no_shared_features(graph: Graph) -> str | None:
    x = graph.features
    if isinstance(x, SparseMatrix) and len(x.columns.unique()) == len(x.columns):
        return "it joins nodes by their features, and no two nodes share a feature"
    return None


@dataclass(frozen=True, kw_only=True)
class KnnOptions(FeatureGraphOptions, StackOptions):
    pass


def _feature_propagation(graph: Graph, opt: KnnOptions) -> SparseMatrix:
    return looped_feature_graph(graph, opt).degree_normalized()


class KnnGcn(Convolutional[KnnOptions]):
    reads_edges = "none"

    @classmethod
    def refusal(cls, graph: Graph) -> str | None:
        return no_shared_features(graph)

    def context(self, graph: Graph) -> SparseMatrix:
        return graph.derived(_feature_propagation, self.opt)
