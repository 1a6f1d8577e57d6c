"""Moving nodes between tensors and the kernels' packed layout."""

import numpy as np
import torch
from numba import prange
from torch import Tensor

from graphdis.ops import jit
from graphdis.ops.simd import Layout, floats


def pack(x: Tensor, packed: np.ndarray, rows: np.ndarray) -> None:
    """Write x, [len(rows), components, width], to these distinct rows of `packed`."""
    layout = Layout(*x.shape[1:])
    _pack(x.detach().flatten(1).contiguous().numpy(), floats(packed), rows, layout.positions)


def unpack(packed: np.ndarray, rows: np.ndarray, layout: Layout) -> Tensor:
    """These rows of `packed`, as [len(rows), components, width]."""
    x = torch.empty(len(rows), layout.components, layout.width, dtype=torch.float32)
    _unpack(x.flatten(1).numpy(), floats(packed), rows, layout.positions)
    return x


@jit.kernel(parallel=True)
def _pack(flat: np.ndarray, packed: np.ndarray, rows: np.ndarray, positions: np.ndarray) -> None:
    for i in prange(len(rows)):
        row = np.uint64(rows[i])
        for j in range(packed.shape[1]):
            packed[row, j] = 0
        for j in range(len(positions)):
            packed[row, positions[j]] = flat[i, j]


@jit.kernel(parallel=True)
def _unpack(flat: np.ndarray, packed: np.ndarray, rows: np.ndarray, positions: np.ndarray) -> None:
    for i in prange(len(rows)):
        row = np.uint64(rows[i])
        for j in range(len(positions)):
            flat[i, j] = packed[row, positions[j]]
