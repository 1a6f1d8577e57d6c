"""GCN-Jaccard (Wu et al., IJCAI 2019): a GCN without the edges whose ends have unlike features."""

from dataclasses import dataclass

import torch

from graphdis.sdk import Graph, SparseMatrix, option, pair_products

from ..baselines.gcn import Convolutional, no_shared_features
from ..baselines.stack import StackOptions


@dataclass(frozen=True, kw_only=True)
class Options(StackOptions):
    threshold: float = option(
        0.01, "Least similarity of an edge's ends.", ge=-1, le=1, search=(0.01, 0.1)
    )


def cleaned(graph: Graph, threshold: float) -> SparseMatrix:
    """By Jaccard's index of the features that are present, or the cosine if they are dense."""
    a, x = graph.adjacency, graph.features
    if isinstance(x, SparseMatrix):
        shared = pair_products(x.with_values(torch.ones_like(x.values)), a.rows, a.columns)
        whole = a.pattern.sums(x.counts, x.counts) - shared
    else:
        shared, lengths = pair_products(x, a.rows, a.columns), x.norm(dim=1)
        whole = lengths[a.rows] * lengths[a.columns]
    alike = shared / whole.clamp_min(1e-20) >= threshold
    return a.select(alike).with_self_loops().degree_normalized()


class GcnJaccard(Convolutional[Options]):
    @classmethod
    def refusal(cls, graph: Graph) -> str | None:
        return no_shared_features(graph)

    def context(self, graph: Graph) -> SparseMatrix:
        return graph.derived(cleaned, self.opt.threshold)
