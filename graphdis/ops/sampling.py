"""Drawing neighbours, and drawing nodes that cover a graph."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from graphdis.ops import jit
from graphdis.ops.sparse import Pattern, SparseMatrix


class NeighbourSampler:
    """Draws at most `limit` neighbours of each node, by weight and without replacement.

    A node with no more than that keeps its neighbours and their weights. Neighbours that were
    drawn count with weight 1, as the draw has already heeded their weights. A limit of 0 is none.
    """

    def __init__(self, adjacency: SparseMatrix, limit: int) -> None:
        counts, rows = adjacency.counts, adjacency.rows
        limit = limit or len(rows)
        crowded = (counts > limit)[rows]
        kept = torch.arange(len(rows), device=rows.device) - adjacency.pattern.offsets[rows] < limit
        offsets = F.pad(counts.clamp_max(limit).cumsum(0), (1, 0))
        pattern = Pattern(offsets, adjacency.columns[kept], adjacency.shape)
        self._first = SparseMatrix(pattern, adjacency.values.where(~crowded, 1.0)[kept])
        self._slots = crowded[kept].nonzero().flatten()
        self._rows, self._columns = rows[crowded], adjacency.columns[crowded]
        self._weights = adjacency.values.detach()[crowded].float()
        self._winners = kept[crowded].nonzero().flatten()

    def draw(self, generator: torch.Generator | None = None) -> SparseMatrix:
        """A generator must be on the CPU, and then gives the same draw on every device."""
        if not len(self._slots):
            return self._first
        # Each candidate gets a clock that runs at its weight, and a row keeps the first to ring.
        device = self._rows.device if generator is None else generator.device
        luck = torch.rand(len(self._rows), generator=generator, device=device)
        clocks = -luck.to(self._rows.device).log() / self._weights
        order = (
            self._rows << 32 | clocks.view(torch.int32)
        ).argsort()  # positive floats sort as ints
        columns = self._first.columns.index_copy(
            0, self._slots, self._columns[order[self._winners]]
        )
        pattern = Pattern(self._first.pattern.offsets, columns, self._first.shape)
        return SparseMatrix(pattern, self._first.values)


class SoftSampler(NeighbourSampler):
    """The same draw over soft edges, with gradients for the edges that are still faint.

    Edges over one half are drawn as if whole. Each of the rest is always heard, weighted by the
    chance that it would be drawn.
    """

    def __init__(self, adjacency: SparseMatrix, limit: int) -> None:
        rows, columns, chances = adjacency.rows, adjacency.columns, adjacency.values
        firm = chances > 0.5
        whole = adjacency.with_values(torch.ones_like(chances)).select(firm)
        super().__init__(whole, limit)
        heard = ((limit or torch.inf) / (whole.counts + 1)).clamp_max(1)[rows]
        self._soft = adjacency
        self._faint = rows[~firm], columns[~firm], (chances * heard)[~firm]

    def draw(self, generator: torch.Generator | None = None) -> SparseMatrix:
        drawn = super().draw(generator)
        firm = drawn.rows, drawn.columns, self._soft.at(drawn.rows, drawn.columns)
        rows, columns, chances = map(torch.cat, zip(firm, self._faint, strict=True))
        return SparseMatrix.from_entries(rows, columns, chances, drawn.shape)


def neighbour_sampler(adjacency: SparseMatrix, limit: int) -> NeighbourSampler:
    """Weights that need a gradient are soft edges."""
    return (SoftSampler if adjacency.values.requires_grad else NeighbourSampler)(adjacency, limit)


def diverse_nodes(adjacency: SparseMatrix, h: Tensor, count: int, tau: float) -> Tensor:
    """Draw up to `count` nodes by degree, each draw damping the chances around it (ADGCN, Alg. 2).

    A neighbour at distance d in h, [nodes, width], keeps sin²(d / tau) of its chance. The drawn
    node, at distance 0, keeps none. Fewer nodes come back if no node has a chance left.
    """
    arrays = adjacency.pattern.offsets, adjacency.columns, adjacency.row_sums().double(), h.float()
    luck = torch.rand(count, dtype=torch.float64, device="cpu").numpy()
    drawn = _draw_and_damp(*(a.detach().cpu().contiguous().numpy() for a in arrays), luck, tau)
    return torch.from_numpy(drawn).to(h.device)


@jit.helper
def _set_chance(tree: np.ndarray, node: int, chance: float) -> None:
    at = len(tree) // 2 + node
    tree[at] = chance
    while at > 1:
        at //= 2
        tree[at] = tree[2 * at] + tree[2 * at + 1]


@jit.kernel()
def _draw_and_damp(
    offsets: np.ndarray,
    columns: np.ndarray,
    degrees: np.ndarray,
    h: np.ndarray,
    luck: np.ndarray,
    tau: float,
) -> np.ndarray:
    nodes = len(degrees)
    tree = np.zeros(2 * nodes)  # the chances at the leaves, and each entry the sum of its children
    for at in range(2 * nodes - 1, 0, -1):
        tree[at] = degrees[at - nodes] if at >= nodes else tree[2 * at] + tree[2 * at + 1]
    drawn = np.empty(len(luck), np.int64)
    for i in range(len(luck)):
        if not tree[1] > 0:
            return drawn[:i]
        at, target = 1, luck[i] * tree[1]
        while at < nodes:
            at *= 2
            if target >= tree[at] and tree[at + 1] > 0:
                target -= tree[at]
                at += 1
        u = drawn[i] = at - nodes
        _set_chance(tree, u, 0.0)
        for v in columns[offsets[u] : offsets[u + 1]]:
            square = 0.0
            for j in range(h.shape[1]):
                square += (h[u, j] - h[v, j]) ** 2
            _set_chance(tree, v, tree[nodes + v] * np.sin(np.sqrt(square) / tau) ** 2)
    return drawn
