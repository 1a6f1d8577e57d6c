"""How far to trust each edge: a mixture of real edges and noise, fitted by EM.

Noise is taken to join a node to any other. Logistic regression tells edges from such pairs, by
their features, their shared neighbours and their classes, and so gives each edge a likelihood
ratio. Each node has its own rate of noise, so an attack that gathers at a few nodes stands out.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from graphdis.sdk import Graph, SparseMatrix, pair_products, require_memory

from .inputs import directions, similar_nodes, smoothed

ROUNDS, MESSAGE_STEPS, EM_STEPS, PRIOR_STEPS = 3, 4, 6, 40
HOMOPHILY = 0.5  # how far a real edge's ends are expected to share a class, beyond chance
FIRST_RATE = 0.1
FITTED_PAIRS = 200_000  # the regression reads no more edges, nor pairs of noise


def trust(graph: Graph, known: Tensor, nearest: int, tolerance: float, pooling: float) -> Tensor:
    """The chance that each entry of the adjacency is real, by the labels of the `known` nodes.

    Even a clean graph has edges that nothing supports, so `tolerance` is taken off each node's
    rate. Soft edges that are still faint are judged by the rest, and do not sway the fit.
    """
    a = graph.adjacency
    firm = a.values > (0.5 if a.values.requires_grad else 0)
    chances = torch.ones_like(a.values.detach())
    if tolerance < 1 and firm.any():
        needed = len(firm) * (120 + 20 * len(graph.classes))
        require_memory(needed, "Judging the edges", "model.tolerance=1 trusts them all.")
        with torch.no_grad():
            mixture = _Mixture(graph, known, a.with_values(chances).select(firm), nearest, pooling)
            rates = (mixture.rates - tolerance).clamp_min(0) / (1 - tolerance) + 1e-4
            odds = torch.empty_like(chances).masked_scatter(firm, mixture.odds)
            odds[~firm] = mixture.odds_of(a.rows[~firm], a.columns[~firm])
            chances = (odds + ((1 - rates[a.rows]) * (1 - rates[a.columns])).logit()).sigmoid()
            chances = (chances + a.with_values(chances).transposed().values) / 2
    return chances


class _Mixture:
    def __init__(
        self, graph: Graph, known: Tensor, edges: SparseMatrix, nearest: int, pooling: float
    ) -> None:
        self.edges, self.x = edges, graph.from_features(directions)
        self.described = similar_nodes(graph, nearest)
        u, v, self.degrees = edges.rows, edges.columns, edges.counts.to(edges.values)
        luck = torch.Generator().manual_seed(0)
        drawn = torch.randint(
            2**62, (3, min(FITTED_PAIRS, 2 * len(u))), generator=luck, device="cpu"
        )
        drawn = drawn.to(u.device)
        some = drawn[0] % len(u) if len(u) > FITTED_PAIRS else torch.arange(len(u), device=u.device)
        noise = u[drawn[1] % len(u)], drawn[2] % graph.nodes
        noise = noise[0][noise[0] != noise[1]], noise[1][noise[0] != noise[1]]
        fixed, fixed_noise = self._fixed(u, v), self._fixed(*noise)

        self.classes = _Beliefs(graph, known, edges, self.x, self.described)
        self.chances, self.rates = (
            torch.ones_like(edges.values),
            torch.full_like(self.degrees, FIRST_RATE),
        )
        self.weights = fixed.new_zeros(fixed.shape[1] + 1)
        for _ in range(ROUNDS):
            real = _evidence(fixed, self.classes.update(self.chances))
            fake = _evidence(fixed_noise, self.classes.agreement(*noise))
            for _ in range(EM_STEPS):
                self.weights = _regress(real[some], self.chances[some], fake, self.weights)
                self.odds = real @ self.weights
                self._blame(graph.train, pooling)

    def _fixed(self, u: Tensor, v: Tensor) -> Tensor:
        """A constant, the features' cosine, and shared neighbours beside those expected."""
        d, cosines = self.degrees, torch.zeros_like(self.degrees[u])
        if self.described is not None:
            cosines = pair_products(self.x, u, v).clamp_min(0).sqrt()
        expected = d[u] * d[v] * d.square().sum() / d.sum().square()
        shared = ((pair_products(self.edges, u, v) + 0.1) / (expected + 0.1)).log()
        return torch.stack([torch.ones_like(shared), cosines, shared], 1)

    def odds_of(self, u: Tensor, v: Tensor) -> Tensor:
        """The log likelihood ratio of pairs that are no edges yet."""
        return _evidence(self._fixed(u, v), self.classes.agreement(u, v)) @ self.weights

    def _blame(self, train: Tensor, pooling: float) -> None:
        """Share each edge's doubt between its ends. Training nodes, which an attack may favour,
        have a mean rate of their own. A node's rate is pulled to its mean as by `pooling` edges."""
        u, v, rates = self.edges.rows, self.edges.columns, self.rates
        clean = (1 - rates[u]) * (1 - rates[v])
        self.chances = (self.odds + clean.logit()).sigmoid()
        blame = self.edges.with_values((1 - self.chances) * rates[u] / (1 - clean)).row_sums()
        of_train, of_rest = (
            (blame[group].sum() + 10 * FIRST_RATE) / (self.degrees[group].sum() + 10)
            for group in (train, ~train)
        )
        usual = torch.where(train, of_train, of_rest)
        self.rates = ((blame + pooling * usual) / (self.degrees + pooling)).clamp(1e-4, 0.95)


def _evidence(fixed: Tensor, agreement: Tensor) -> Tensor:
    return torch.cat([fixed, (agreement[:, None] + 0.1).log()], 1)


def _regress(real: Tensor, chances: Tensor, fake: Tensor, weights: Tensor) -> Tensor:
    """Two Newton steps of ridge logistic regression, in which both kinds weigh the same in all."""
    x, weights = torch.cat([real, fake]).double(), weights.double()
    y = F.pad(torch.ones_like(chances), (0, len(fake)))
    counts = F.pad(chances * len(fake) / chances.sum().clamp_min(1e-6), (0, len(fake)), value=1)
    for _ in range(2):
        p = (x @ weights).sigmoid()
        curvature = (x.T * (counts * p * (1 - p))) @ x + torch.eye(len(weights), device=x.device)
        weights = weights + torch.linalg.solve(curvature, x.T @ (counts * (y - p)) - weights)
    return weights.to(real)


class _Beliefs:
    """Each node's class, by belief propagation from the training labels and the features.

    An edge is judged by what its ends would believe without it, or it would vouch for itself.
    """

    def __init__(
        self,
        graph: Graph,
        known: Tensor,
        edges: SparseMatrix,
        x: Tensor | SparseMatrix,
        similar: SparseMatrix | None,
    ) -> None:
        self.edges, classes = edges, 1 if graph.multilabel else len(graph.classes)
        y = graph.y[known]
        y = (
            y.new_zeros(len(y), dtype=torch.int64) if graph.multilabel else y
        )  # one class: no evidence
        self.shares = F.normalize(y.bincount(minlength=classes).to(edges.values) + 1, 1, 0)
        labels = F.one_hot(y, classes).to(edges.values)
        self.prior = self.shares.log().repeat(graph.nodes, 1)
        if similar is not None and len(y):
            self.prior = _from_features(x, similar, known, labels)
        self.prior[known] = (labels + 1e-3).log()
        self.messages = self.prior.new_zeros(classes, len(edges.values))  # to each entry's row

    def _totals(self) -> Tensor:
        return self.prior.T.contiguous().index_add_(1, self.edges.rows, self.messages)

    def _without_each_edge(self) -> Tensor:
        return (self._totals().index_select(1, self.edges.rows) - self.messages).softmax(0)

    def update(self, chances: Tensor) -> Tensor:
        """Pass messages along edges that are real by these chances, and return their agreement."""
        reverse, pull = self.edges.pattern.transposed[1], HOMOPHILY * chances
        for _ in range(MESSAGE_STEPS):
            sent = self._without_each_edge().index_select(1, reverse) / self.shares[:, None]
            self.messages.lerp_((1 - pull + pull * sent).log(), 0.5)
        own, self.beliefs = self._without_each_edge(), self._totals().softmax(0)
        return (own * own.index_select(1, reverse) / self.shares[:, None]).sum(0)

    def agreement(self, u: Tensor, v: Tensor) -> Tensor:
        """How many times as likely as by chance it is that each pair shares a class."""
        return (self.beliefs[:, u] * self.beliefs[:, v] / self.shares[:, None]).sum(0)


def _from_features(
    x: Tensor | SparseMatrix, similar: SparseMatrix, train: Tensor, known: Tensor
) -> Tensor:
    """Log chances from logistic regression on features that are smoothed over the feature graph."""
    spread = similar.with_self_loops().degree_normalized()
    transposed = x.T if isinstance(x, Tensor) else x.transposed()
    w = known.new_zeros(x.shape[1], known.shape[1])
    optimizer = torch.optim.Adam([w], 0.1, weight_decay=0.04 / len(known), fused=True)
    error = known.new_zeros(len(train), known.shape[1])
    for _ in range(PRIOR_STEPS):
        error[train] = (smoothed(spread, x @ w, 2)[train].softmax(1) - known) / len(known)
        w.grad = transposed @ smoothed(spread, error, 2)
        optimizer.step()
    return smoothed(spread, x @ w, 2).log_softmax(1)
