"""Nearest neighbours in each component, in memory linear in the nodes."""

import numpy as np
import torch
from numba import prange
from torch import Tensor

from graphdis.ops import jit
from graphdis.ops.forest import nearest_in_forest
from graphdis.ops.packing import pack
from graphdis.ops.simd import Layout, any_above, dot, floats, load, store

BLOCK_SCORES = 1 << 22  # scores that the plain definition holds at once
TILE = 32  # candidates that stay in cache while every query reads them
EXACT_QUERIES = 10_000  # a search for more nodes is approximate, in time near linear


def nearest_by_component(
    h: Tensor, queries: Tensor, count: int, *, kernel: bool = True
) -> tuple[Tensor, Tensor]:
    """For each query node and component, the other nodes with the largest dot product.

    h is [nodes, components, width]. Returns the products and the nodes, best first, each
    [queries, components, min(count, nodes - 1)].
    """
    h, count = h.detach(), min(count, len(h) - 1)
    if len(queries) > EXACT_QUERIES:
        lists = [nearest_in_forest(part, count) for part in h.unbind(1)]
        scores, found = (torch.stack([each[i][queries] for each in lists], 1) for i in (0, 1))
        return scores, found
    if kernel and jit.serves_nodes(h) and count:
        layout = Layout(*h.shape[1:])
        packed, bars = layout.nodes(len(h)), layout.scalars(len(queries), 2)
        pack(h, packed, np.arange(len(h)))
        floats(bars)[...] = np.inf  # so that only the first lane of each component can pass
        floats(bars)[:, 0, : layout.components] = -np.inf
        scores = torch.full((len(queries), layout.components, count), -torch.inf, dtype=h.dtype)
        found = torch.zeros(scores.shape, dtype=torch.int64)
        asked = torch.arange(len(h))[queries].numpy()
        _search(packed, asked, bars, floats(bars), scores.numpy(), found.numpy(), jit.threads())
        return scores, found
    blocks = []
    for block in queries.split(max(1, BLOCK_SCORES // (len(h) * h.shape[1]))):
        products = torch.einsum("qkd,nkd->qkn", h[block], h)
        products[torch.arange(len(block), device=h.device), :, block] = -torch.inf
        blocks.append(products.topk(count))
    return torch.cat([b.values for b in blocks]), torch.cat([b.indices for b in blocks])


@jit.inline
def _offer(node: int, q: int, lanes: np.ndarray, scores: np.ndarray, found: np.ndarray) -> None:
    """Insert a node into a query's sorted lists, in the components where it beats the last."""
    for k in range(scores.shape[1]):
        score, at = lanes[q, 1, k], scores.shape[2] - 1
        if score > scores[q, k, at]:
            while at and score > scores[q, k, at - 1]:
                scores[q, k, at], found[q, k, at] = scores[q, k, at - 1], found[q, k, at - 1]
                at -= 1
            scores[q, k, at], found[q, k, at] = score, node
            lanes[q, 0, k] = scores[q, k, -1]


@jit.kernel(parallel=True)
def _search(
    h: np.ndarray,
    queries: np.ndarray,
    bars: np.ndarray,  # [query, 2]: the score to beat, and a candidate's score
    lanes: np.ndarray,  # the same memory, as floats
    scores: np.ndarray,
    found: np.ndarray,
    threads: int,
) -> None:
    for i in prange(threads):
        for start in range(0, len(h), TILE):
            for q in range(len(queries) * i // threads, len(queries) * (i + 1) // threads):
                query = load(h, queries[q])
                for node in range(start, min(start + TILE, len(h))):
                    product = dot(query, load(h, node))
                    if any_above(product, load(bars, 2 * q)) and node != queries[q]:
                        store(bars, 2 * q + 1, product)
                        _offer(node, np.int64(q), lanes, scores, found)
