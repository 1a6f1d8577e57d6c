"""k-means on a model's representation, and how well the clusters fit the labels or the graph."""

import warnings
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits
from torch import Tensor

from graphdis.analysis.representation import sample
from graphdis.data.graph import Graph
from graphdis.errors import InputError
from graphdis.options import Options, option
from graphdis.sdk import Output, unit

FITTED_NODES = 50_000  # the centres of a larger graph come from a sample
SILHOUETTE_NODES = 1000
LEADING_SHARE = 0.5  # of the variance. Vectors whose leading axes hold less are clustered whole
TRIED_COUNTS = range(2, 13)


@dataclass(frozen=True, kw_only=True)
class ClusterOptions(Options):
    clusters: int | None = option(
        None, "How many; null takes the classes' count, or the best by modularity.", ge=2, le=1000
    )
    component: int | None = option(None, "Cluster this component only, counting from 1.", ge=1)
    repeats: int = option(10, "Runs of k-means, each the best of three starts.", ge=1, le=1000)


@dataclass(frozen=True)
class Clustering:
    clusters: Tensor  # [nodes], from the tightest repeat, with the largest cluster as 0
    scores: list[dict[str, float]]  # of each repeat


def representation(output: Output, component: int | None) -> Tensor:
    """A model with no hidden layer is represented by its class probabilities."""
    if component is None:
        return output.scores.softmax(1) if output.embeddings is None else output.embeddings
    count = 0 if output.components is None else output.components.shape[1]
    if output.components is None or component > count:
        raise InputError(f"There is no component {component}: this model has {count or 'none'}.")
    return output.components[:, component - 1]


def has_classes(graph: Graph) -> bool:
    return not graph.multilabel and bool(graph.test.any())


def cluster(x: Tensor, graph: Graph, opt: ClusterOptions, seed: int) -> Clustering:
    """Cluster every node by the direction of its vector, and score the test nodes."""
    space = _Space(unit(x.cpu()))
    with threadpool_limits(torch.get_num_threads()), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct points than clusters
        count = opt.clusters or (len(graph.y[graph.labelled].unique()) if has_classes(graph) else 0)
        count = count or max(
            (count for count in TRIED_COUNTS if count <= graph.nodes),
            key=lambda count: modularity(graph, _k_means(space, count, seed)[0]),
        )
        repeats = [_k_means(space, count, seed + 1000 * i) for i in range(opt.repeats)]
        scores = [_scores(space.points, found, graph) for found, _ in repeats]
    best = min(repeats, key=lambda repeat: repeat[1])[0]
    return Clustering(best.bincount().argsort(descending=True, stable=True).argsort()[best], scores)


class _Space:
    def __init__(self, x: Tensor) -> None:
        self.points, centred = x.numpy(), x - x.mean(0)
        variances, directions = torch.linalg.eigh((centred.T @ centred).double())
        self._variances = variances.flip(0).clamp_min(1e-12)
        self._axes = centred @ (directions.flip(1) * self._variances**-0.25).float()

    def for_clusters(self, count: int) -> np.ndarray:
        """Trained on classes, vectors lie along count - 1 axes, and the widest draws k-means into
        halving the largest group. So each of those is divided by the root of its spread."""
        leading = max(2, count - 1)
        if self._variances[:leading].sum() < LEADING_SHARE * self._variances.sum():
            return self.points
        return unit(self._axes[:, :leading]).numpy()


def _k_means(space: _Space, count: int, seed: int) -> tuple[Tensor, float]:
    points = space.for_clusters(count)
    fitted = KMeans(count, n_init=3, random_state=seed)
    fitted.fit(points[sample(torch.arange(len(points)), FITTED_NODES)])
    return torch.from_numpy(fitted.predict(points)).long(), fitted.inertia_


def _scores(points: np.ndarray, found: Tensor, graph: Graph) -> dict[str, float]:
    some = sample(torch.arange(len(points)), SILHOUETTE_NODES)
    defined = 1 < len(found[some].unique()) < len(some)
    silhouette = metrics.silhouette_score(points[some], found[some]) if defined else 0
    scores = agreement(graph.y[graph.test], found[graph.test]) if has_classes(graph) else {}
    return scores | {"silhouette": float(silhouette), "modularity": modularity(graph, found)}


def agreement(true: Tensor, found: Tensor) -> dict[str, float]:
    """`acc` is under the best one-to-one matching of clusters to classes."""
    table = metrics.cluster.contingency_matrix(true, found)
    return {
        "acc": float(table[linear_sum_assignment(table, maximize=True)].sum() / len(true)),
        "nmi": float(metrics.normalized_mutual_info_score(true, found)),
        "ari": float(metrics.adjusted_rand_score(true, found)),
    }


def modularity(graph: Graph, found: Tensor) -> float:
    """The share of the edge weight within clusters, less what chance would put there."""
    if not graph.edges:
        return 0.0
    a = graph.adjacency
    shares, own = a.values.double() / a.values.double().sum(), found[a.rows]
    return float(shares[own == found[a.columns]].sum() - own.bincount(shares).square().sum())
