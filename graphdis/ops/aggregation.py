"""Component-specific aggregation (ADGCN, Eq. 1-2): the plain definition, and the way in."""

import logging
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from graphdis.ops import jit
from graphdis.ops.aggregation_cpu import Aggregate
from graphdis.ops.elementwise import pair_dots
from graphdis.ops.routing import ZERO_NORM, ZERO_TOTAL, Routing
from graphdis.ops.sparse import SparseMatrix

log = logging.getLogger("graphdis")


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
    The kernels serve float32; the plain definition serves the rest, and edge weights that need a
    gradient. Those are soft edges: one fills a slot only as far as it exists.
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
    apply = _layer
    if kernel and x.is_cuda and x.dtype == torch.float32 and not neighbours.values.requires_grad:
        apply = checked_layer(x.device, x.shape[1], x.shape[2], routing)
    for layer in range(layers):
        c = unit(F.dropout(x, dropout if layer else 0.0).relu())
        x = apply(c, neighbours, alpha, beta, routing)
    return x if nodes is None else x[nodes]


def _layer(c: Tensor, near: SparseMatrix, alpha: Tensor, beta: Tensor, routing: Routing) -> Tensor:
    u, c_v, h = near.rows, c.index_select(0, near.columns), c
    for t in range(routing.iterations):
        if t == 0 and routing.uniform_start:
            s = c_v.new_zeros(c_v.shape[:2])
        else:
            s = (h.index_select(0, u) * c_v).sum(-1)  # [edges, components]
        residual = c if routing.input_residual else h
        h = residual.index_add(0, u, _weights(s, near, alpha, beta, routing)[..., None] * c_v)
        if t < routing.iterations - 1 or routing.normalize_last:
            h = unit(h)
    return h


@cache
def checked_layer(device: torch.device, components: int, width: int, routing: Routing) -> Any:
    """Triton's layer if on this device it gives the plain one's output and gradients, or that."""
    if components * width > jit.LARGEST_NODE or not routing.iterations or not find_spec("triton"):
        return _layer
    from graphdis.ops import aggregation_triton

    luck = torch.Generator().manual_seed(0)
    x, direction = torch.randn(2, 24, components, width, generator=luck).to(device)
    weights = torch.rand(24, 24, generator=luck).tril(-1)  # degrees from 0 to 23
    near, mix, results = SparseMatrix.from_dense(weights.to(device)), x.new_tensor([0.7, 0.4]), []
    try:
        for layer in (aggregation_triton.layer, _layer):
            with torch.inference_mode(False), torch.enable_grad():
                inputs = unit(x.relu()).requires_grad_(), mix.clone().requires_grad_()
                h = layer(inputs[0], near, inputs[1][0], inputs[1][1], routing)
                results.append([h, *torch.autograd.grad(h, inputs, direction)])
        torch.testing.assert_close(results[0], results[1], rtol=1e-3, atol=1e-3)
    except Exception as error:
        cause = str(error).partition("\n")[0]
        log.warning("The GPU kernel failed its check (%s), so plain PyTorch runs.", cause)
        return _layer
    return aggregation_triton.layer


def _weights(
    s: Tensor, near: SparseMatrix, alpha: Tensor, beta: Tensor, routing: Routing
) -> Tensor:
    """alpha q + beta p, from the [edges, components] scores."""
    u, w, e = near.rows, near.values[:, None], s.exp()
    filled = near.row_sums() if near.values.requires_grad else near.counts
    empty_slots = (routing.slots - filled).clamp_min(0)[:, None].expand(-1, s.shape[1]).to(s)
    p = w * e / e.sum(1, keepdim=True)
    q = w * e / (empty_slots.index_add(0, u, w * e) + ZERO_TOTAL).index_select(0, u)
    return alpha * q + beta * p


@dataclass(frozen=True)
class Assignment:
    """How one layer divides a node's neighbours among the components."""

    states: list[Tensor]  # the unit h before the first round, which is c, and after each
    heard: SparseMatrix  # the neighbours that each node listened to
    weights: Tensor  # [heard's entries, components]: alpha q + beta p, by the last h

    def shares(self, nodes: Tensor, neighbours: Tensor) -> Tensor:
        """p, [pairs, components]: each component's share of the link from a node to a neighbour."""
        return component_dots(self.states[-1], nodes, self.states[0], neighbours).softmax(1)


def assignment(
    x: Tensor, near: SparseMatrix, alpha: Tensor, beta: Tensor, routing: Routing
) -> Assignment:
    """The inner workings of one layer of `aggregate`."""
    rounds = range(1, routing.iterations + 1)
    cut_short = (routing._replace(iterations=t, normalize_last=True) for t in rounds)
    states = [unit(x.relu()), *(aggregate(x, near, alpha, beta, each) for each in cut_short)]
    s = component_dots(states[-1], near.rows, states[0], near.columns)
    return Assignment(states, near, _weights(s, near, alpha, beta, routing))


def component_dots(a: Tensor, rows: Tensor, b: Tensor, columns: Tensor) -> Tensor:
    """a[u, k] · b[v, k] for each pair (u, v) and component k. No gradient passes."""
    return torch.stack([pair_dots(a[:, k], rows, b[:, k], columns) for k in range(a.shape[1])], 1)
