"""Two small operations that take most of a shallow model's time when torch does them on a CPU."""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.nn import functional as F

from graphdis.ops import jit


def drop(x: Tensor, rate: float) -> Tensor:
    """Dropout. The kernel hashes each position with a seed, so it needs no mask to go back."""
    if not jit.serves(x):
        return F.dropout(x, rate)
    return _Drop.apply(x, rate, int(torch.randint(2**32, ())))


class _Drop(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, rate: float, seed: int) -> Tensor:
        ctx.draw = rate, seed
        flat, out = x.detach().contiguous().view(-1), x.new_empty(x.shape)
        floor, scale = np.uint32(rate * 2**32), np.float32(1 / (1 - rate))
        jit.threads()
        _drop(flat.numpy(), out.view(-1).numpy(), floor, scale, np.uint32(seed))
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return _Drop.apply(grad, *ctx.draw), None, None


@jit.inline
def _scramble(bits: np.uint32) -> np.uint32:
    """MurmurHash3's finaliser."""
    bits = np.uint32((bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    return np.uint32((bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))


@jit.kernel(parallel=True)
def _drop(
    x: np.ndarray, out: np.ndarray, floor: np.uint32, scale: np.float32, seed: np.uint32
) -> None:
    for i in prange(len(x)):
        luck = _scramble(np.uint32(_scramble(np.uint32(i)) + seed))
        out[i] = x[i] * (scale if luck >= floor else np.float32(0))


def pair_dots(a: Tensor, rows: Tensor, b: Tensor, columns: Tensor) -> Tensor:
    """a[rows[i]] · b[columns[i]] for each i, with no gradient. The kernel checks no index."""
    a, b = a.detach(), b.detach()
    if not (jit.serves(a) and jit.serves(b)):
        return (a[rows] * b[columns]).sum(1)
    out = a.new_empty(len(rows))
    jit.threads()
    _pair_dots(*(part.contiguous().numpy() for part in (a, rows, b, columns, out)))
    return out


@jit.kernel(parallel=True, fastmath={"reassoc", "contract"})
def _pair_dots(
    a: np.ndarray, rows: np.ndarray, b: np.ndarray, columns: np.ndarray, out: np.ndarray
) -> None:
    for i in prange(len(rows)):
        u, v, total = np.uint64(rows[i]), np.uint64(columns[i]), np.float32(0)
        for j in range(a.shape[1]):
            total += a[u, j] * b[v, j]
        out[i] = total
