"""Random walks and skip-gram training, on the CPU. Both are sequential, so a seed repeats."""

import numpy as np
import torch
from torch import Tensor

from graphdis.ops import jit
from graphdis.ops.sparse import SparseMatrix


def random_walks(
    graph: SparseMatrix, starts: Tensor, length: int, p: float = 1, q: float = 1
) -> Tensor:
    """[starts, length] walks on an undirected graph, each from a node that has an edge.

    A step follows the weights, times 1 / p to go back and 1 / q to leave the last node's
    neighbourhood (node2vec).
    """
    if not (graph.counts[starts] > 0).all():
        raise ValueError("A walk cannot start at an isolated node")
    reach = torch.nn.functional.pad(graph.values.detach().double().cumsum(0), (1, 0))
    arrays = (part.contiguous().numpy() for part in (graph.pattern.offsets, graph.columns, reach))
    walks = starts[:, None].repeat(1, length)
    _walk(walks.numpy(), *arrays, 1 / p, 1 / q, int(torch.randint(2**32, ())))
    return walks


@jit.kernel()
def _walk(
    walks: np.ndarray,
    offsets: np.ndarray,
    columns: np.ndarray,
    reach: np.ndarray,
    back: float,
    away: float,
    seed: int,
) -> None:
    np.random.seed(seed)  # noqa: NPY002 (numba's own generator, not numpy's)
    for walk in walks:
        for step in range(1, len(walk)):
            start, stop = offsets[walk[step - 1]], offsets[walk[step - 1] + 1]
            while True:  # draw by weight, then accept in proportion to the bias
                luck = reach[start] + np.random.random() * (reach[stop] - reach[start])  # noqa: NPY002
                node = columns[start + np.searchsorted(reach[start + 1 : stop], luck)]
                if step == 1 or back == away == 1:
                    break
                last = walk[step - 2]
                near = columns[offsets[last] : offsets[last + 1]]
                linked = near[min(np.searchsorted(near, node), len(near) - 1)] == node
                bias = back if node == last else 1.0 if linked else away
                if np.random.random() * max(back, away, 1.0) < bias:  # noqa: NPY002
                    break
            walk[step] = node


def window_pairs(walks: Tensor, window: int) -> Tensor:
    """[pairs, 2]: each step with those around it, within a reach drawn from 1 to `window`."""
    reaches = torch.randint(1, window + 1, walks.shape)
    return torch.from_numpy(_window_pairs(walks.contiguous().numpy(), reaches.numpy()))


@jit.kernel()
def _window_pairs(walks: np.ndarray, reaches: np.ndarray) -> np.ndarray:
    pairs, count = np.empty((2 * reaches.sum(), 2), np.int64), 0
    for w in range(len(walks)):
        for i in range(walks.shape[1]):
            for j in range(max(0, i - reaches[w, i]), min(walks.shape[1], i + reaches[w, i] + 1)):
                if j != i:
                    pairs[count, 0], pairs[count, 1] = walks[w, i], walks[w, j]
                    count += 1
    return pairs[:count]


def skip_gram(
    vectors: Tensor, contexts: Tensor, pairs: Tensor, noise: Tensor, negatives: int, lr: float
) -> None:
    """For each (u, v) in turn, take a step of SGD, in place, up

        log sigmoid(vectors[u] · contexts[v]) + the sum of log sigmoid(-vectors[u] · contexts[n])

    where the n are the next `negatives` entries of `noise`, which wraps round, other than v.
    `contexts` may be `vectors` itself.
    """
    _skip_gram(
        vectors.numpy(), contexts.numpy(), pairs.contiguous().numpy(), noise.numpy(), negatives, lr
    )


@jit.kernel(fastmath=True)
def _skip_gram(
    vectors: np.ndarray,
    contexts: np.ndarray,
    pairs: np.ndarray,
    noise: np.ndarray,
    negatives: int,
    lr: float,
) -> None:
    width, at = vectors.shape[1], 0
    own, change = np.empty(width, np.float32), np.empty(width, np.float32)
    for i in range(len(pairs)):
        u = pairs[i, 0]
        for j in range(width):
            own[j], change[j] = vectors[u, j], 0
        for draw in range(negatives + 1):
            v = noise[at] if draw else pairs[i, 1]
            if draw:
                at = at + 1 if at + 1 < len(noise) else 0
                if v == pairs[i, 1]:
                    continue
            score = np.float32(0)
            for j in range(width):
                score += own[j] * contexts[v, j]
            step = np.float32(lr * ((draw == 0) - 1 / (1 + np.exp(-max(score, np.float32(-30))))))
            for j in range(width):
                change[j] += step * contexts[v, j]
                contexts[v, j] += step * own[j]
        for j in range(width):
            vectors[u, j] += change[j]
