"""Nettack (Zügner et al., KDD 2018): DeepRobust's, with its slow steps replaced.

The targets are attacked one after another on one graph, as in Pro-GNN's benchmark.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import scipy.sparse
import torch

from graphdis import sdk
from graphdis.sdk import Attack, Flip, Graph, SparseMatrix, Task, flipped, option

from . import adapter
from .adapter import StockNettack

log = logging.getLogger("graphdis")


@dataclass(frozen=True, kw_only=True)
class Options(sdk.Options):
    influencers: int = option(0, "Change only this many other nodes; 0 attacks directly.", ge=0)
    edges: bool = option(True, "Flip edges.")
    features: bool = option(False, "Flip features, which must be 0 or 1.")
    cutoff: float = option(0.004, "The degree test's limit.", gt=0)


class Nettack(Attack[Options]):
    targeted = has_stock = True
    transferred_from = "a linear GCN"

    def refusal(self, task: Task) -> str | None:
        graph, opt = task.graph, self.opt
        values = graph.features.values if isinstance(graph.features, SparseMatrix) else graph.x
        if not (opt.edges or opt.features):
            return "attack.edges and attack.features are both false"
        if opt.features and (graph.structural or not ((values == 0) | (values == 1)).all()):
            return "attack.features flips between 0 and 1, and the features hold other values"
        if opt.influencers >= int((graph.adjacency.counts > 0).sum()) - 1:
            return "the graph has too few linked nodes"
        if alone := [node for node in task.targets if not graph.adjacency.counts[node]]:
            return f"target {graph.node_ids[alone[0]]!r} has no edge"
        return super().refusal(task)

    def memory(self, task: Task) -> float:
        graph = task.graph
        candidates = graph.nodes * max(1, self.opt.influencers)
        if not task.stock:
            return 100 * candidates * len(graph.classes)
        degrees = graph.looped.counts.double()
        two_hop = (graph.looped @ degrees[:, None]).clamp_max(graph.nodes)
        return 60 * float(two_hop.sum()) + 200 * candidates * float(two_hop.mean())

    def flips(self, task: Task, made: Sequence[Sequence[Flip]]) -> Iterator[Sequence[Flip]]:
        # A new object for each target, as one that is used again keeps its first candidates.
        kind = StockNettack if task.stock else FastNettack
        surrogate = adapter.surrogate(task.graph, torch.device("cpu"))
        graph, short = flipped(task.graph, chain(*made)), 0
        for target in task.targets[len(made) :]:
            attacker = kind(surrogate, None, self.opt.edges, self.opt.features)
            step = self.against(attacker, graph, target, task)
            yield step
            graph, short = flipped(graph, step), short + (len(step) < task.budgets[-1])
        if short:
            log.warning(
                "For %d targets, no further flip passed nettack's tests. "
                "A larger attack.cutoff allows more.",
                short,
            )

    def against(self, attacker: Any, graph: Graph, target: int, task: Task) -> list[Flip]:
        """Isolated nodes are left out: with them, DeepRobust reads the wrong neighbours."""
        linked, opt = adapter.nodes(graph.adjacency.counts > 0), self.opt
        x, a = adapter.features(graph), graph.adjacency.to_scipy()
        if len(linked) < graph.nodes:
            x, a = x[linked], a[linked][:, linked]
        with adapter.hushed(), suppress(IndexError):  # which it raises when no flip is allowed
            attacker.attack(
                x,
                a.astype(np.float64),
                task.truth.numpy()[linked],
                int(linked.searchsorted(target)),
                task.budgets[-1],
                direct=not opt.influencers,
                n_influencers=opt.influencers,
                ll_cutoff=opt.cutoff,
                verbose=False,
            )
        step: list[Flip] = []
        chosen = zip(attacker.structure_perturbations, attacker.feature_perturbations, strict=True)
        for edge, feature in chosen:
            node, other = (linked[feature[0]], feature[1]) if feature else linked[list(edge)]
            flip = Flip(int(node), int(other), True, bool(feature), target)
            present = bool(x[feature] if feature else a[edge])
            again = sum(earlier.place == flip.place for earlier in step)
            step.append(flip._replace(added=present == bool(again % 2)))
        return step


class _Rows:
    """Row u of Â², after each of several flips. Only its product with X W is ever needed."""

    def __init__(self, adjacency: Any, pairs: np.ndarray, u: int) -> None:
        self.adjacency, self.pairs, self.u = adjacency, pairs, u

    def dot(self, xw: np.ndarray) -> np.ndarray:
        """Z_u = Σ_k w_k m_k / √d_u, with w_k = Ã_uk / d_k and m_k = Σ_j Ã_kj (X W)_j / √d_j.

        A flip changes w at its two ends, and m at them and their neighbours.
        """
        a, ends, u = self.adjacency, self.pairs.T, self.u
        degrees, near = a.getnnz(1) + 1.0, a[u].toarray()[0]
        near[u] = 1
        w, scaled = near / degrees, xw / np.sqrt(degrees)[:, None]
        m = a @ scaled + scaled
        present = _entries(a, self.pairs)
        change = 1 - 2 * present
        new_degrees = degrees[ends] + change
        new_scaled = xw[ends] / np.sqrt(new_degrees)[..., None]
        shift = new_scaled - scaled[ends]
        new_w = (near[ends] + change * (ends[::-1] == u)) / new_degrees
        gain = new_w - w[ends]
        by_end = (
            gain[..., None] * m[ends]
            + ((a @ w + w)[ends] + gain + present * gain[::-1])[..., None] * shift
            + (new_w[::-1] * change)[..., None] * new_scaled
        )
        return (w @ m + by_end.sum(0)) / np.sqrt(degrees[u] + change * (ends == u).any(0))[:, None]


def _entries(matrix: Any, pairs: np.ndarray) -> np.ndarray:
    return np.asarray(matrix[pairs[:, 0], pairs[:, 1]]).reshape(-1)


def _toggled(matrix: Any, rows: Sequence[int], columns: Sequence[int]) -> Any:
    change = np.full(len(rows), 1 - 2 * matrix[rows[0], columns[0]], matrix.dtype)
    return matrix + scipy.sparse.csr_matrix((change, (rows, columns)), matrix.shape)


class FastNettack(StockNettack):
    """Keeps the class's surrogate, margins and choice of influencers."""

    def compute_new_a_hat_uv(self, potential_edges: np.ndarray, target_node: int) -> _Rows:
        return _Rows(self.modified_adj, potential_edges, target_node)

    def attack(
        self,
        x: Any,
        adjacency: Any,
        labels: np.ndarray,
        target: int,
        budget: int,
        *,
        direct: bool,
        n_influencers: int,
        ll_cutoff: float,
        verbose: bool,
    ) -> None:
        self.nnodes, self.target_node, self.label_u = x.shape[0], target, labels[target]
        self.ori_adj = self.modified_adj = adjacency
        self.modified_features, self.W = x, self.get_linearized_weight()
        agents = (
            [target] if direct else np.concatenate(self.get_attacker_nodes(n_influencers, True))
        )
        self.influencer_nodes = np.array(agents, dtype=np.int64)
        pairs = np.column_stack(np.divmod(np.arange(len(agents) * self.nnodes), self.nnodes))
        pairs[:, 0] = self.influencer_nodes[pairs[:, 0]]
        pairs = pairs[(pairs[:, 1] != target) & (pairs[:, 0] != pairs[:, 1])]
        addable = _addable(x, self.influencer_nodes) if self.attack_features else None
        xw = x @ self.W
        for _ in range(budget):
            margin, edge = (
                self.best_edge(pairs, xw, ll_cutoff) if self.attack_structure else (0, ())
            )
            feature = ()
            if self.attack_features:
                feature_margin, feature = self.best_feature(addable, xw)
                edge, feature = (edge, ()) if edge and margin < feature_margin else ((), feature)
            self.structure_perturbations.append(edge)
            self.feature_perturbations.append(feature)
            if edge:
                self.modified_adj = _toggled(self.modified_adj, edge, edge[::-1])
            else:
                self.modified_features = _toggled(self.modified_features, feature[:1], feature[1:])
                xw = self.modified_features @ self.W

    def best_edge(self, pairs: np.ndarray, xw: np.ndarray, cutoff: float) -> tuple[float, Any]:
        degrees = self.modified_adj.getnnz(1)
        ends, change = degrees[pairs], 1 - 2 * _entries(self.modified_adj, pairs)
        ratios = adapter.degree_ratios(self.ori_adj.getnnz(1), degrees, ends, change)
        pairs = pairs[(ends.min(1) + change > 0) & (ratios < cutoff)]
        if not len(pairs):
            raise IndexError
        margins = self.struct_score(self.compute_new_a_hat_uv(pairs, self.target_node), xw)
        return margins.min(), tuple(pairs[margins.argmin()])

    def best_feature(self, addable: Any, xw: np.ndarray) -> tuple[float, Any]:
        """By the margin to first order, against the class that is the best wrong one now."""
        a, u, agents = self.modified_adj, self.target_node, self.influencer_nodes
        scale = (a.getnnz(1) + 1.0) ** -0.5
        reach = (np.arange(self.nnodes) == u).astype(np.float64)
        for _ in range(2):
            reach = scale * (a @ (scale * reach) + scale * reach)
        logits = reach @ xw
        wrong = self.strongest_wrong_class(logits)
        has = self.modified_features[agents].toarray()
        slopes = np.outer(reach[agents], self.W[:, wrong] - self.W[:, self.label_u]) * (1 - 2 * has)
        allowed = np.flatnonzero((addable | (has > 0)) & (slopes != 0))
        best = allowed[slopes.flat[allowed].argsort()[-1]]
        agent, feature = divmod(best, has.shape[1])
        return logits[self.label_u] - logits[wrong] - slopes.flat[best], (agents[agent], feature)


def _addable(x: Any, agents: np.ndarray) -> np.ndarray:
    """A node may gain a feature that co-occurs with over half of its own, each by 1 / degree."""
    together = x.T @ x
    together = (together - scipy.sparse.diags(together.diagonal()) > 0).astype(np.float64)
    own = x[agents].toarray() / (together.getnnz(1) + 1e-8)
    return own @ together > own.sum(1, keepdims=True) / 2
