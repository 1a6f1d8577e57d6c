"""A better graph from a trained model, what changed in it, and how well labels spread on it."""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from graphdis import registry
from graphdis.analysis.clustering import representation
from graphdis.data.graph import Graph
from graphdis.ops.aggregation import component_dots
from graphdis.ops.sparse import SparseMatrix, symmetric
from graphdis.options import Options, option
from graphdis.sdk import Model, Shape, blend, core_nodes, find_edges, unit
from graphdis.training.metrics import measure

JUDGE = "labelprop"  # the model that scores a graph, as in the ADGCN paper's Table 8
KNN = 10  # neighbours in the graph of the representation alone


@dataclass(frozen=True, kw_only=True)
class RefineOptions(Options):
    nearest: int = option(5, "Nearest nodes joined in each component; 0 adds none.", ge=0, le=100)
    gamma: float = option(0.6, "Weight of found edges beside given ones.", ge=0, le=1)
    share: float = option(1.0, "Share of the nodes that gain edges.", gt=0, le=1)
    limit: int = option(100_000, "Most nodes that gain edges.", ge=1)
    cut: float = option(0.5, "Remove the edges that a model trusts less than this.", ge=0, le=1)
    as_trained: bool = option(False, "Give the graph that the model trained on, not a new one.")


@dataclass(frozen=True)
class Changes:
    """Each edge once, with the least believed first."""

    ends: Tensor  # [2, edges]
    before: Tensor  # its weight, or 0 if it is added
    after: Tensor  # 0 if it is removed
    scores: Tensor  # the model's trust in a given edge, or else the component's cosine
    components: Tensor  # in which the ends are most alike


class Refinement:
    """From a model and the graph that it saw, which holds training labels only."""

    def __init__(self, model: Model[Any], seen: Graph, opt: RefineOptions) -> None:
        with torch.no_grad():
            output, trust = model(seen), model.edge_trust(seen)
        self._whole = representation(output, None).cpu()[:, None]
        self._h = self._whole if output.components is None else output.components.cpu()
        self._given = given = seen.adjacency.to(torch.device("cpu"))
        self._trust = None if trust is None else given.with_values(trust.cpu())
        self._typical = float(given.values.median()) if seen.edges else 1.0
        if opt.as_trained:
            self.adjacency = given if output.edges is None else output.edges.to(torch.device("cpu"))
            return
        kept = given
        if self._trust is not None:
            kept = given.select(self._trust.values >= opt.cut)
        if opt.nearest and opt.gamma:
            core = torch.arange(seen.nodes)
            if (count := min(opt.limit, max(1, round(opt.share * seen.nodes)))) < seen.nodes:
                core = core_nodes(given, self._h, count)
            found = find_edges(self._h, core, opt.nearest)
            pairs = torch.stack([found.rows, found.columns])
            kept = blend(kept, pairs, found.values * self._typical, opt.gamma)
        self.adjacency = kept

    def changes(self) -> Changes:
        """Every edge that changed, and every given one if the model judges those."""
        given, refined = self._given, self.adjacency
        ends = _once(refined)
        if self._trust is not None:  # only then can an edge have gone
            ends = torch.cat([ends, (old := _once(given))[:, refined.at(*old) == 0]], 1)
        before, after = given.at(*ends), refined.at(*ends)
        listed = (before != after) | (self._trust is not None)
        (u, v), h = ends[:, listed], unit(self._h)
        scores, components = component_dots(h, u, h, v).max(1)
        if self._trust is not None:
            scores = torch.where(before[listed] > 0, self._trust.at(u, v), scores)
        order = scores.argsort(stable=True)
        rows = listed.nonzero().flatten()[order]
        return Changes(ends[:, rows], before[rows], after[rows], scores[order], components[order])

    def scores(self, graph: Graph) -> dict[str, float]:
        """Label propagation's test accuracy, for the graph with all its labels."""
        measured = {"given": _propagated(graph, self._given)}
        measured["knn"] = _propagated(graph, _nearest_graph(self._whole))
        measured["refined"] = _propagated(graph, self.adjacency)
        return {f"{JUDGE}_{name}": m["test_accuracy"] for name, m in measured.items()} | {
            "val_accuracy": measured["refined"]["val_accuracy"]
        }


def _once(matrix: SparseMatrix) -> Tensor:
    upper = matrix.rows < matrix.columns
    return torch.stack([matrix.rows[upper], matrix.columns[upper]])


def _nearest_graph(h: Tensor) -> SparseMatrix:
    found = find_edges(h, torch.arange(len(h)), KNN)
    return symmetric(found.rows, found.columns, torch.ones_like(found.values), len(h))


def _propagated(graph: Graph, adjacency: SparseMatrix) -> dict[str, float]:
    kind, graph = registry.find(JUDGE).load(), replace(graph, adjacency=adjacency)
    judge = kind(kind.Options(), Shape.of(graph))
    return measure(judge(graph.for_model(torch.device("cpu"))).scores, graph)
