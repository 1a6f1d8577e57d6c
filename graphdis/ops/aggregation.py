"""Component-specific aggregation (ADGCN, Eq. 1-2): the plain definition, and the way in."""

import torch
from torch import Tensor
from torch.nn import functional as F

from graphdis.ops import jit
from graphdis.ops.aggregation_cpu import Aggregate
from graphdis.ops.routing import ZERO_NORM, ZERO_TOTAL, Routing
from graphdis.ops.sparse import SparseMatrix


def unit(x: Tensor) -> Tensor:
    """Scale the last axis to length 1. A zero vector stays zero, and passes no gradient."""
    square = x.square().sum(-1, keepdim=True)
    return x * (square.clamp_min(ZERO_NORM**2).rsqrt() * (square > ZERO_NORM**2))


def aggregate(
    x: Tensor,
    neighbours: SparseMatrix,
    alpha: Tensor,
    beta: Tensor,
    routing: Routing,
    *,
    layers: int = 1,
    dropout: float = 0.0,
    nodes: Tensor | None = None,
    kernel: bool = True,
) -> Tensor:
    """Apply `layers` layers of aggregation to x, [nodes, components, width].

    A layer starts from c = unit(ReLU(x)), and dropout falls between layers. Row u of `neighbours`
    holds the weights of the nodes that u listens to. Given `nodes`, the result has only their rows.
    The kernel serves float32 on the CPU; the plain definition serves the rest, and edge weights
    that need a gradient. Those are soft edges: one fills a slot only as far as it exists.
    """
    if neighbours.shape != (len(x), len(x)):
        raise ValueError(f"{len(x)} nodes do not fit a neighbour matrix of {neighbours.shape}")
    if kernel and jit.serves_nodes(x) and not neighbours.values.requires_grad:
        wanted, places = torch.arange(len(x)), None
        if nodes is not None:
            wanted, places = wanted[nodes].unique(return_inverse=True)
        if not torch.is_grad_enabled():  # an autograd function cannot tell
            x, alpha, beta = x.detach(), alpha.detach(), beta.detach()
        h = Aggregate.apply(x, alpha, beta, neighbours, wanted.numpy(), routing, layers, dropout)
        return h if places is None else h.index_select(0, places)
    for layer in range(layers):
        c = unit(F.dropout(x, dropout if layer else 0.0).relu())
        x = _layer(c, neighbours, alpha, beta, routing)
    return x if nodes is None else x[nodes]


def _layer(c: Tensor, near: SparseMatrix, alpha: Tensor, beta: Tensor, routing: Routing) -> Tensor:
    u, w = near.rows, near.values[:, None]
    c_v = c.index_select(0, near.columns)
    filled = near.row_sums() if near.values.requires_grad else near.counts
    empty_slots = (routing.slots - filled).clamp_min(0)[:, None].expand(c.shape[:2]).to(c)
    h = c
    for t in range(routing.iterations):
        if t == 0 and routing.uniform_start:
            s = c_v.new_zeros(c_v.shape[:2])
        else:
            s = (h.index_select(0, u) * c_v).sum(-1)  # [edges, components]
        e = s.exp()
        p = w * e / e.sum(1, keepdim=True)
        q = w * e / (empty_slots.index_add(0, u, w * e) + ZERO_TOTAL).index_select(0, u)
        residual = c if routing.input_residual else h
        h = residual.index_add(0, u, (alpha * q + beta * p)[..., None] * c_v)
        if t < routing.iterations - 1 or routing.normalize_last:
            h = unit(h)
    return h
