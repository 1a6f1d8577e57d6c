"""Approximate nearest neighbours of short dense vectors, from a forest of random splits.

Each tree halves the nodes again and again, along the line through two of them, and only nodes that
share a leaf are compared. The result does not depend on the thread count.
"""

import numpy as np
import torch
from numba import prange
from torch import Tensor

from graphdis.ops import jit

LEAF, TREES = 128, 8


def nearest_in_forest(x: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Nearly the `count` largest products of each row with the others, and those rows."""
    rows = x.detach().cpu().float().contiguous().numpy()
    scores = np.full((len(rows), count), -np.inf, np.float32)
    found = np.zeros((len(rows), count), np.int64)
    depth = max(0, int(np.log2(len(rows) / max(LEAF, 2 * count))))
    luck = np.random.RandomState(0)
    jit.threads()
    for _ in range(TREES):
        order, sorted_rows = np.arange(len(rows)), rows.copy()
        for level in range(depth):
            _halve(sorted_rows, order, luck.rand(2**level, 2))
        _compare(sorted_rows, order, 2**depth, scores, found)
    return torch.from_numpy(scores).to(x), torch.from_numpy(found).to(x.device)


@jit.kernel(parallel=True, fastmath={"reassoc", "contract"})
def _halve(rows: np.ndarray, order: np.ndarray, luck: np.ndarray) -> None:
    """Within each of len(luck) equal parts, put the rows of the lower half first."""
    parts, width = len(luck), rows.shape[1]
    for part in prange(parts):
        start, stop = len(rows) * part // parts, len(rows) * (part + 1) // parts
        half = len(rows) * (2 * part + 1) // (2 * parts) - start
        one, other = start + int(luck[part, 0] * half), stop - 1 - int(luck[part, 1] * half)
        line, along = np.empty(width, np.float32), np.empty(stop - start, np.float32)
        for j in range(width):
            line[j] = rows[one, j] - rows[other, j]
        for i in range(stop - start):
            total = np.float32(0)
            for j in range(width):
                total += rows[start + i, j] * line[j]
            along[i] = total
        middle, low, high = np.partition(along, half)[half], 0, stop - start - 1
        while low < high:
            if along[low] < middle:
                low += 1
            elif along[high] >= middle:
                high -= 1
            else:
                u, v = start + low, start + high
                order[u], order[v] = order[v], order[u]
                for j in range(width):
                    rows[u, j], rows[v, j] = rows[v, j], rows[u, j]
                low, high = low + 1, high - 1


@jit.kernel(parallel=True, fastmath={"reassoc", "contract"})
def _compare(
    rows: np.ndarray, order: np.ndarray, leaves: int, scores: np.ndarray, found: np.ndarray
) -> None:
    """Merge the nodes of each leaf into each other's sorted lists."""
    count = scores.shape[1]
    for leaf in prange(leaves):
        start, stop = len(rows) * leaf // leaves, len(rows) * (leaf + 1) // leaves
        columns, products = rows[start:stop].T.copy(), np.empty(stop - start, np.float32)
        for i in range(start, stop):
            for other in range(len(products)):
                products[other] = 0
            for j in range(len(columns)):
                value = rows[i, j]
                for other in range(len(products)):
                    products[other] += value * columns[j, other]
            u = order[i]
            bar = scores[u, -1]
            for other in range(len(products)):
                if products[other] > bar and start + other != i:
                    v, listed = order[start + other], False
                    for at in range(count):
                        listed |= found[u, at] == v and scores[u, at] > -np.inf
                    if not listed:
                        at = count - 1
                        while at and products[other] > scores[u, at - 1]:
                            scores[u, at], found[u, at] = scores[u, at - 1], found[u, at - 1]
                            at -= 1
                        scores[u, at], found[u, at] = products[other], v
                        bar = scores[u, -1]
