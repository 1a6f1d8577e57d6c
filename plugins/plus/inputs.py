"""The features as ADGCN+ reads them, and the graph that they alone give."""

import torch
from torch import Tensor

from graphdis.sdk import Features, Graph, SparseMatrix, feature_graph, unit

from ..baselines.gcn import no_shared_features


def weighted(x: Features, idf: float) -> Features:
    """Sparse rows at length 1, each feature weighed by its rarity to the power `idf`. Dense rows
    are centred. They keep their sizes, which may mean something, and get length 1 on average."""
    if isinstance(x, Tensor):
        x = x - x.mean(0)
        return x / x.square().sum(1).mean().sqrt().clamp_min(1e-20)
    holders = x.columns.bincount(minlength=x.shape[1])
    rarity = (x.shape[0] / (holders + 1)).log().clamp_min(0) + 0.1
    values = x.values * rarity[x.columns] ** idf
    return x.with_values(values * x.with_values(values.square()).row_sums().rsqrt()[x.rows])


def directions(x: Features) -> Features:
    """Rows whose products are the cosines by which nodes count as alike."""
    return unit(x - x.mean(0)) if isinstance(x, Tensor) else weighted(x, 1)


def similar_nodes(graph: Graph, count: int) -> SparseMatrix | None:
    """The feature graph, which no attack on edges can touch; None if the features give none."""
    if not count or graph.structural or no_shared_features(graph):
        return None
    return feature_graph(graph.from_features(directions), count, "cosine")


def smoothed(matrix: SparseMatrix, x: Tensor, hops: int) -> Tensor:
    """The mean of x, Â x, and so on up to that power."""
    total = x
    for _ in range(hops):
        total = torch.add(x, matrix @ total)
    return total / (hops + 1)
