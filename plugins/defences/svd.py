"""GCN-SVD (Entezari et al., WSDM 2020): a GCN on the best low-rank form of the adjacency."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse.linalg import eigsh
from torch import Tensor

from graphdis.sdk import Graph, option

from ..baselines.gcn import Convolutional
from ..baselines.stack import StackOptions

LEAST_DEGREE = 0.1  # a low-rank row can sum to less than nothing


@dataclass(frozen=True, kw_only=True)
class Options(StackOptions):
    rank: int = option(50, "Singular values kept.", ge=1, le=1000, search=(5, 200))


class LowRank:
    """D^(-1/2) (U Λ Uᵀ + I) D^(-1/2), kept as its factors."""

    def __init__(self, graph: Graph, rank: int) -> None:
        start = np.random.RandomState(0).rand(graph.nodes)
        matrix = graph.adjacency.to_scipy().astype(np.float64)
        found = eigsh(matrix, min(rank, graph.nodes - 1), v0=start)
        values, u = (torch.from_numpy(part).to(graph.edge_weight) for part in found)
        degrees = (u @ (values * u.sum(0)) + 1).clamp_min(LEAST_DEGREE)[:, None]
        self.left, self.right = u * values / degrees.sqrt(), (u / degrees.sqrt()).T
        self.own = 1 / degrees

    def __matmul__(self, x: Tensor) -> Tensor:
        return self.left @ (self.right @ x) + self.own * x


class GcnSvd(Convolutional[Options]):
    reads_edges = "whole"

    @classmethod
    def refusal(cls, graph: Graph) -> str | None:
        return None if graph.edges else "it factorises the edges, and there are none"

    def context(self, graph: Graph) -> LowRank:
        return graph.derived(LowRank, self.opt.rank)
