"""Measures of a representation and its components. All take time linear in the graph."""

import numpy as np
import torch
from torch import Tensor

from graphdis.data.graph import Graph
from graphdis.ops.sparse import SparseMatrix
from graphdis.sdk import Assignment, unit

MAPPED_NODES = 1000


def sample(nodes: Tensor, most: int) -> Tensor:
    """Always the same few of these nodes, in their order."""
    if len(nodes) <= most:
        return nodes
    return nodes[
        torch.randperm(len(nodes), generator=torch.Generator().manual_seed(0))[:most].sort()[0]
    ]


def plane(x: Tensor) -> tuple[Tensor, np.ndarray]:
    """A sample of the nodes, and their places in a t-SNE of the vectors' directions."""
    from sklearn.manifold import TSNE

    nodes = sample(torch.arange(len(x)), MAPPED_NODES)
    jitter = torch.randn(len(nodes), x.shape[1] + 1, generator=torch.Generator().manual_seed(0))
    points = torch.nn.functional.pad(unit(x[nodes]), (0, 1)) + 1e-4 * jitter  # no two are equal
    tsne = TSNE(perplexity=min(30, (len(nodes) - 1) / 3), max_iter=400, angle=0.8, random_state=0)
    return nodes, tsne.fit_transform(points.numpy())


def main_class(graph: Graph) -> Tensor:
    """Each node's class or, of several, its commonest. A node with none gets -1."""
    if not graph.multilabel:
        return graph.y
    has = graph.y == 1
    return (has * has.sum(0)).argmax(1).where(has.any(1), -1)


def confusion(components: Tensor) -> Tensor:
    """The ADGCN paper's C_ij: the mean over all u and v of cos(h_u^i, h_v^j)."""
    means = unit(components).mean(0)
    return means @ means.T


def off_diagonal(matrix: Tensor) -> float:
    return float((matrix.sum() - matrix.trace()) / max(1, matrix.numel() - len(matrix)))


def redundancy(components: Tensor) -> Tensor:
    """Linear CKA of each two components: 1 if one is a rotation of the other, and near 0 if
    they vary independently. Unlike C, it does not depend on how each one's axes are numbered."""
    h = unit(components)
    flat = (h - h.mean(0)).flatten(1)
    blocks = (flat.T @ flat).view(*h.shape[1:], *h.shape[1:]).square().sum((1, 3))
    return blocks / blocks.diagonal().outer(blocks.diagonal()).sqrt().clamp_min(1e-20)


def class_similarity(x: Tensor, classes: Tensor, count: int) -> Tensor:
    """The mean cosine between the nodes of each two classes."""
    known = classes >= 0
    sums = x.new_zeros(count, x.shape[1]).index_add(0, classes[known], unit(x[known]))
    means = sums / classes[known].bincount(minlength=count).clamp_min(1)[:, None]
    return means @ means.T


def convergence(assignment: Assignment) -> Tensor:
    """[rounds, components]: the paper's b(t), how far a round turns the mean node's component."""
    steps = zip(assignment.states, assignment.states[1:], strict=False)
    return torch.stack([(after - before).square().sum(2).mean(0) / 2 for before, after in steps])


def influence(weights: Tensor, x: Tensor | SparseMatrix) -> Tensor:
    """[features, components]: how far one standard deviation of a feature moves a component."""
    if isinstance(x, Tensor):
        spread = x.std(0, correction=0)
    else:
        mean, square = (x.columns.bincount(x.values**p, x.shape[1]) / x.shape[0] for p in (1, 2))
        spread = (square - mean**2).clamp_min(0).sqrt()
    return spread[:, None] * weights.norm(dim=2)


def homophily(graph: Graph) -> float | None:
    """Of the weight of the edges between labelled nodes, the share that joins like ones."""
    u, v = graph.edge_index
    weights, y = graph.edge_weight * (graph.labelled[u] & graph.labelled[v]), graph.y
    if not weights.any():
        return None
    alike = ((y[u] == 1) & (y[v] == 1)).any(1) if graph.multilabel else y[u] == y[v]
    return float(weights[alike].double().sum() / weights.double().sum())
