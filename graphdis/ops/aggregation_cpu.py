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
from graphdis.ops.aggregation_kernel import Layer, Tape
from graphdis.ops.packing import pack, unpack
from graphdis.ops.routing import Routing
from graphdis.ops.simd import Layout, floats
from graphdis.ops.sparse import SparseMatrix

MOST_SHARES = 16  # each thread of the backward pass holds a copy of the nodes, so cap their number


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
        nodes, threads = c.shape[1], min(jit.threads(), MOST_SHARES)
        tapes = _tapes(layout, layers[1], threads)
        by_c, shares = layout.nodes(nodes), layout.nodes(threads, nodes)
        by_mix = np.zeros((threads, 2))
        pack(grad, by_c, wanted)
        for i, layer in reversed(list(enumerate(layers))):
            kernel.backward(c[i], by_c, shares, by_mix, layer, tapes, _even_parts(layer, threads))
        by_alpha, by_beta = torch.from_numpy(by_mix.sum(0)).float()
        return unpack(by_c, np.arange(nodes), layout), by_alpha, by_beta, *[None] * 5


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
    order, offsets, nodes, weights, within = _reach(
        neighbours.pattern.offsets.numpy(),
        neighbours.columns.contiguous().numpy(),
        neighbours.values.detach().float().contiguous().numpy(),
        wanted,
        depth,
    )
    usual = Layer(
        offsets,
        nodes,
        weights,
        **routing._asdict(),
        alpha=np.float32(alpha),
        beta=np.float32(beta),
        feeds_next=True,
        dropout=np.float32(0),
        seed=0,
    )
    layers = [usual._replace(offsets=np.arange(len(order) + 1), nodes=order, iterations=0)]
    for hops in reversed(range(depth)):
        layer = usual._replace(offsets=offsets[: within[hops] + 1], feeds_next=hops > 0)
        if dropout and layer.feeds_next:
            layer = layer._replace(dropout=np.float32(dropout), seed=int(torch.randint(2**31, ())))
        layers.append(layer)
    return layers


@jit.kernel()
def _reach(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, wanted: np.ndarray, depth: int
) -> tuple[np.ndarray, ...]:
    """Search breadth first from the wanted nodes.

    Returns the nodes in that order; their offsets, nodes and weights as `Layer` takes them; and
    how many lie within 0, 1, ... hops.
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
    return layer.offsets.searchsorted(np.arange(parts + 1) * layer.offsets[-1] // parts)


def _tapes(layout: Layout, widest: Layer, threads: int) -> Tape:
    rounds = widest.iterations
    degree = int(np.diff(widest.offsets).max(initial=1)) - 1
    spare = 64  # entries that keep one thread's tape off the next one's cache lines
    h, grad = layout.nodes(2, threads, rounds + spare)
    scale, per_total = layout.scalars(2, threads, rounds + spare)
    e, p = layout.scalars(2, threads, rounds * degree + spare)
    return Tape(h, grad, scale, per_total, e, p, pull=layout.scalars(threads, degree + spare))
