"""A stack of fused aggregation layers as one autograd function.

Nodes stay packed between layers, and each layer computes only the nodes that the wanted ones
depend on. Memory is one copy of the nodes for each layer, whatever the rounds and the degrees.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from graphdis.ops import aggregation_kernel as kernel
from graphdis.ops import jit
from graphdis.ops.aggregation_kernel import Gradients, Layer, Tape
from graphdis.ops.packing import pack, unpack
from graphdis.ops.routing import Routing
from graphdis.ops.simd import Layout, floats
from graphdis.ops.sparse import SparseMatrix

BLOCK_BYTES = 1 << 21  # gradient shares that a thread holds before they are added up


class Aggregate(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        alpha: Tensor,
        beta: Tensor,
        neighbours: SparseMatrix,
        wanted: np.ndarray,
        routing: Routing,
        depth: int,
        dropout: float,
    ) -> Tensor:
        layout = Layout(*x.shape[1:])
        layers = _plan(neighbours, wanted, routing, alpha.item(), beta.item(), depth, dropout)
        threads = jit.threads()
        tapes = _tapes(layout, layers[1], threads)
        kept = len(layers) + 1 if any(ctx.needs_input_grad) else 2
        c = layout.nodes(kept, len(x))
        pack(x, c[0], np.arange(len(x)))
        for i, layer in enumerate(layers):
            bounds = _even_parts(layer, threads)
            kernel.forward(c[i % kept], c[(i + 1) % kept], layer, tapes, bounds)
        ctx.save_for_backward(torch.from_numpy(floats(c)))  # so that autograd frees it
        ctx.state = layout, layers, wanted, c.dtype
        return unpack(c[len(layers) % kept], wanted, layout)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        layout, layers, wanted, dtype = ctx.state
        c = ctx.saved_tensors[0].numpy().view(dtype)[..., 0]
        nodes, threads = c.shape[1], jit.threads()
        tapes = _tapes(layout, layers[1], threads)
        block = max(1, BLOCK_BYTES // c.itemsize) * threads
        shares = layout.nodes(min(block, len(layers[1].nodes) + nodes) + tapes.pull.shape[1] + 1)
        by_out, by_c = layout.nodes(2, nodes)
        pack(grad, by_out, wanted)
        by_mix = np.zeros(2)
        for i, layer in reversed(list(enumerate(layers))):
            floats(by_c).fill(0)
            offsets = layer.offsets
            grads = Gradients(by_out, shares, np.empty((len(offsets) - 1, 2), np.float32))
            blocks = -(-offsets[-1] // block)
            bounds = _even_parts(layer, blocks * threads)
            for start in range(0, blocks * threads, threads):
                kernel.backward(c[i], by_c, grads, layer, tapes, bounds[start : start + threads + 1])
            by_mix += grads.mix.sum(0, dtype=np.float64)
            by_out, by_c = by_c, by_out
        by_alpha, by_beta = torch.from_numpy(by_mix).float()
        return unpack(by_out, np.arange(nodes), layout), by_alpha, by_beta, *[None] * 5


def _plan(
    neighbours: SparseMatrix,
    wanted: np.ndarray,
    routing: Routing,
    alpha: float,
    beta: float,
    depth: int,
    dropout: float,
) -> list[Layer]:
    """The layers to run. The first has no rounds: it only turns x into the first c."""
    *arrays, within = _reach(
        neighbours.pattern.offsets.numpy(),
        neighbours.columns.contiguous().numpy(),
        neighbours.values.detach().float().contiguous().numpy(),
        wanted,
        depth,
    )
    order, offsets, nodes, weights = arrays
    mix = np.float32(alpha), np.float32(beta)
    alone = np.arange(len(order) + 1), order, weights
    layers = [Layer(*alone, *routing._replace(iterations=0), *mix, True, np.float32(0), 0)]
    for hops in reversed(range(depth)):
        visits = offsets[: within[hops] + 1], nodes, weights
        seed = int(torch.randint(2**31, ())) if dropout and hops else 0
        layers.append(Layer(*visits, *routing, *mix, hops > 0, np.float32(dropout), seed))
    return layers


@jit.kernel()
def _reach(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, wanted: np.ndarray, depth: int
) -> tuple[np.ndarray, ...]:
    """Search breadth first from the wanted nodes.

    Returns the nodes in that order, their visits as `Layer` lists them, and how many lie within 0, 1, ... hops.
    """
    count = len(starts) - 1
    order, seen = np.empty(count, np.uint32), np.zeros(count, np.bool_)
    offsets, within = np.zeros(count + 1, np.int64), np.zeros(depth, np.int64)
    nodes = np.empty(count + len(columns), np.uint32)
    weights = np.empty(count + len(columns), np.float32)
    found = visited = at = 0
    for u in wanted:
        order[found], seen[u] = u, True
        found += 1
    for hops in range(depth):
        within[hops] = found
        while visited < within[hops]:
            u = order[visited]
            nodes[at] = u
            at += 1
            for edge in range(starts[u], starts[u + 1]):
                v = columns[edge]
                nodes[at], weights[at] = v, values[edge]
                at += 1
                if not seen[v]:
                    order[found], seen[v] = v, True
                    found += 1
            visited += 1
            offsets[visited] = at
    return order[:found], offsets, nodes[:at], weights[:at], within


def _even_parts(layer: Layer, parts: int) -> np.ndarray:
    """Bounds that cut the visits into parts of about equal work."""
    return layer.offsets.searchsorted(np.arange(parts + 1) * layer.offsets[-1] // max(parts, 1))


def _tapes(layout: Layout, widest: Layer, threads: int) -> Tape:
    rounds = widest.iterations
    degree = int(np.diff(widest.offsets).max(initial=1)) - 1
    page = 64  # spare entries, which keep one thread's tape off the next one's cache lines
    return Tape(
        *layout.nodes(2, threads, rounds + 8),
        *layout.scalars(2, threads, rounds + page),
        *layout.scalars(2, threads, rounds * degree + page),
        layout.scalars(threads, degree + page),
    )
