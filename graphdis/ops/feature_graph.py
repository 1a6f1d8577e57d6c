"""The graph that joins each node to those with the most similar features."""

import logging
from typing import Literal

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from graphdis.ops import jit
from graphdis.ops.elementwise import pair_dots
from graphdis.ops.sparse import SparseMatrix, symmetric

log = logging.getLogger("graphdis")

Similarity = Literal["cosine", "heat"]

EXACT_NODES = 40_000  # beyond this, the search is approximate
BLOCK_SCORES = 1 << 22  # similarities held at once

_made = WeakIdKeyDictionary()  # by features, which the seeds of a run share


def feature_graph(x: Tensor | SparseMatrix, count: int, similarity: Similarity) -> SparseMatrix:
    """Join each node to its `count` most similar ones, then drop the direction.

    The heat kernel exp(-|a - b|² / 2) ranks by distance. Under the cosine, nodes that share
    nothing are never joined, so a node with no features stays alone.
    """
    made, nodes = _made.setdefault(x, {}), x.shape[0]
    if (count, similarity) not in made:
        search = _exact if nodes <= EXACT_NODES else _approximate
        found = search(x, min(count, nodes - 1), similarity)
        rows = torch.arange(nodes, device=found.device)[:, None].expand_as(found)
        rows, columns = rows[found >= 0], found[found >= 0]
        made[count, similarity] = symmetric(rows, columns, torch.ones_like(rows).float(), nodes)
    return made[count, similarity]


def pair_products(x: Tensor | SparseMatrix, rows: Tensor, columns: Tensor) -> Tensor:
    """x[u] · x[v] for each pair of nodes. No gradient passes."""
    if isinstance(x, Tensor):
        return pair_dots(x, rows, x, columns)
    parts = x.pattern.offsets, x.columns, x.values.detach().float(), rows, columns
    products = np.empty(len(rows), np.float32)
    jit.threads()
    _sparse_products(*(part.cpu().contiguous().numpy() for part in parts), products)
    return torch.from_numpy(products).to(x.values)


@jit.kernel(parallel=True)
def _sparse_products(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    us: np.ndarray,
    vs: np.ndarray,
    products: np.ndarray,
) -> None:
    """Walk the shorter row, and gallop along the longer, so that a hub costs little."""
    for pair in prange(len(us)):
        short, long = us[pair], vs[pair]
        if offsets[short + 1] - offsets[short] > offsets[long + 1] - offsets[long]:
            short, long = long, short
        at, stop, total = offsets[long], offsets[long + 1], np.float32(0)
        for entry in range(offsets[short], offsets[short + 1]):
            while at < stop and columns[at] < columns[entry]:
                step = 1
                while at + 2 * step < stop and columns[at + 2 * step] < columns[entry]:
                    step *= 2
                at += step
            if at < stop and columns[at] == columns[entry]:
                total += values[entry] * values[at]
        products[pair] = total


def _exact(x: Tensor | SparseMatrix, count: int, similarity: Similarity) -> Tensor:
    """[nodes, count] nodes, with -1 for none."""
    if isinstance(x, SparseMatrix):
        squares = x.with_values(x.values.square()).row_sums()
    else:
        x = x - x.mean(0) if similarity == "heat" else x  # a far origin would cost precision
        squares = x.square().sum(1)
    per_length = squares.clamp_min(1e-30).rsqrt()
    step, found = max(1, BLOCK_SCORES // max(x.shape)), []
    for start in range(0, x.shape[0], step):
        # Both scores leave out a term that is the same along a row.
        scores = (x @ _rows(x, start, start + step).T).T.contiguous()
        scores = scores.mul_(per_length) if similarity == "cosine" else scores.sub_(squares / 2)
        scores.diagonal(start).fill_(-torch.inf)
        best = scores.topk(count)
        found.append(best.indices.where((best.values > 0) | (similarity == "heat"), -1))
    return torch.cat(found)


def _rows(x: Tensor | SparseMatrix, start: int, stop: int) -> Tensor:
    return x[start:stop] if isinstance(x, Tensor) else x.row_block(start, stop).to_dense()


def _approximate(x: Tensor | SparseMatrix, count: int, similarity: Similarity) -> Tensor:
    log.info("Searching for similar nodes approximately, as there are over %d.", EXACT_NODES)
    from pynndescent import NNDescent

    if isinstance(x, SparseMatrix):
        data, device = x.to_scipy(), x.values.device
    else:
        data, device = x.cpu().numpy(), x.device
    metric = "cosine" if similarity == "cosine" else "euclidean"
    # One job, as its random streams follow the thread count and a run must reopen the same.
    index = NNDescent(data, metric, n_neighbors=max(30, count + 1), random_state=0, n_jobs=1)
    found, distances = index.neighbor_graph
    wrong = (found < 0) | (found == np.arange(len(found))[:, None])
    if similarity == "cosine":
        blank = np.asarray(abs(data).sum(1)).reshape(-1, 1) == 0
        wrong |= blank | (distances >= 1 - 1e-6)
    order = wrong.argsort(1, kind="stable")[:, :count]
    return (
        torch.from_numpy(np.take_along_axis(np.where(wrong, -1, found), order, 1)).long().to(device)
    )
