"""What the training labels alone say of each node, for graphs whose features say little."""

import numpy as np
import torch
from torch import Tensor

from graphdis.sdk import Graph, SparseMatrix, unit

STEPS = 20


def propagated(graph: Graph, edges: SparseMatrix) -> Tensor:
    """Shares of the training labels, spread along these edges, as if the classes were equal."""
    train = graph.train[:, None]
    classes = torch.arange(len(graph.classes), device=train.device)
    y = known = (graph.y == 1 if graph.multilabel else graph.y[:, None] == classes).float()
    mean = edges.with_values(edges.values + 1e-12).row_normalized()
    for _ in range(STEPS):
        y = known.where(train, mean @ y)
    return y / y.mean(0).clamp_min(1e-12)


def communities(graph: Graph) -> Tensor:
    """An orthonormal basis of the regularised spectral embedding (Qin and Rohe, 2013).

    No label goes into it, so edges that mislead about the training nodes hardly move it.
    """
    from scipy.sparse.linalg import eigsh

    a = graph.adjacency.with_values(graph.adjacency.values.detach())
    scale = (a.row_sums() + a.row_sums().mean()).rsqrt()
    matrix = a.with_values(a.values * scale[a.rows] * scale[a.columns]).to_scipy()
    count, start = (
        min(len(graph.classes), graph.nodes - 1),
        np.random.RandomState(0).rand(len(scale)),
    )
    vectors = eigsh(matrix.astype(np.float64), count, which="LA", v0=start)[1]
    return torch.linalg.qr(unit(torch.from_numpy(vectors))).Q.to(scale)


def label_scores(graph: Graph, edges: SparseMatrix, by_community: bool) -> Tensor:
    shares = propagated(graph, edges) + 0.05
    if not (by_community and graph.edges):
        return shares.log()
    basis, chances = communities(graph), shares / shares.sum(1, keepdim=True)
    fitted = basis @ (basis.T @ (chances - 1 / shares.shape[1]))
    return fitted / fitted.std().clamp_min(1e-12)
