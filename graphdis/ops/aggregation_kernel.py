"""One layer of the aggregation as a fused numba kernel, forward and backward.

All rounds of a node read only its own and its neighbours' c, so they run in one visit, in cache.
The backward pass needs nothing but the layer's c: it repeats a node's rounds, then undoes them.
No two threads write to one place, so a given number of threads always gives the same result.
"""

from typing import NamedTuple

import numpy as np
from numba import prange
from numpy.polynomial import Chebyshev, Polynomial

from graphdis.ops import jit
from graphdis.ops.routing import ZERO_NORM, ZERO_TOTAL
from graphdis.ops.simd import (
    Vector,
    dot,
    first,
    full,
    load,
    noise,
    over_components,
    prefetch,
    sqrt,
    store,
    where_above,
)

# Scores are cosines of non-negative vectors. On [0, 1] this polynomial is exp to float32 accuracy.
_EXP = tuple(Chebyshev.interpolate(np.exp, 6, (0, 1)).convert(kind=Polynomial).coef.astype("f4"))


class Layer(NamedTuple):
    """One layer's work. It is flat, as numba passes no nested tuple into a parallel loop."""

    offsets: np.ndarray  # visit i computes nodes[offsets[i]], whose neighbours follow it there
    nodes: np.ndarray
    weights: np.ndarray
    iterations: int  # this and the next four are a `Routing`
    input_residual: bool
    uniform_start: bool
    slots: int
    normalize_last: bool
    alpha: np.float32
    beta: np.float32
    feeds_next: bool  # end with the next layer's dropout, ReLU and scaling to unit length
    dropout: np.float32
    seed: int


class Tape(NamedTuple):
    """What a visit notes of its rounds. Each array has a row for each thread."""

    h: np.ndarray  # [round]: the node as the round began
    grad: np.ndarray  # [round]: the gradient of the round's sum
    scale: np.ndarray  # [round]: 1 / the length of the round's sum
    per_total: np.ndarray  # [round]: 1 / the denominator of q
    e: np.ndarray  # [round, neighbour]: w exp(s), then (backward) the weight of c_v in the sum
    p: np.ndarray  # [round, neighbour]: p before weighting, then (backward) the gradient of s
    pull: np.ndarray  # [neighbour]: the gradient of the weight of c_v


@jit.inline
def _exp(s: Vector) -> Vector:
    square = s * s
    low = (_EXP[0] + _EXP[1] * s) + square * (_EXP[2] + _EXP[3] * s)
    return low + (square * square) * ((_EXP[4] + _EXP[5] * s) + square * _EXP[6])


@jit.inline
def _per_length(x: Vector) -> Vector:
    square = dot(x, x)
    return where_above(square, ZERO_NORM**2, 1.0 / sqrt(square))


@jit.inline
def _through_unit(grad: Vector, result: Vector, scale: Vector) -> Vector:
    return (grad - result * dot(grad, result)) * scale


@jit.inline
def _activated(h: Vector, c: np.ndarray, u: int, layer: Layer) -> Vector:
    """Dropout and ReLU. Dropout's factor is left out, as scaling to unit length follows."""
    if layer.dropout > 0:
        h = where_above(noise(c, u, layer.seed), layer.dropout, h)
    return where_above(h, 0.0, h)


@jit.inline
def _rounds(c: np.ndarray, visit: int, layer: Layer, tape: Tape) -> Vector:
    """Eq. 1-2 for one node. h is scaled after its dot products, so that they need not wait."""
    offsets, nodes, weights = layer.offsets, layer.nodes, layer.weights
    start = offsets[visit] + 1
    degree = offsets[visit + 1] - start
    u = nodes[start - 1]
    h, scale = load(c, u), full(tape.e, 1.0)
    for t in range(layer.iterations):
        total = full(tape.e, max(layer.slots - degree, 0) + ZERO_TOTAL)
        for j in range(degree):
            at = np.uint64(start + j)
            if t == 0 and layer.uniform_start:
                e = full(tape.e, 1.0)
            else:
                e = _exp(dot(h, load(c, nodes[at])) * scale)
            store(tape.e, t * degree + j, e * weights[at])
            store(tape.p, t * degree + j, e / over_components(e))
            total += e * weights[at]
        h *= scale
        store(tape.h, t, h)
        per_total = 1.0 / total
        store(tape.per_total, t, per_total)
        per_total *= layer.alpha
        if layer.input_residual:
            h = load(c, u)
        for j in range(degree):
            at = np.uint64(start + j)
            e, p = load(tape.e, t * degree + j), load(tape.p, t * degree + j)
            h += (e * per_total + p * (layer.beta * weights[at])) * load(c, nodes[at])
        if t < layer.iterations - 1 or layer.normalize_last:
            scale = _per_length(h)
        else:
            scale = full(tape.e, 1.0)
        store(tape.scale, t, scale)
    return h * scale


@jit.inline
def _undo_rounds(
    c: np.ndarray, h: Vector, grad: Vector, visit: int, layer: Layer, tape: Tape
) -> tuple[Vector, float, float]:
    """From the gradient of the result h to those of the first h, of alpha and of beta."""
    offsets, nodes, weights = layer.offsets, layer.nodes, layer.weights
    start = offsets[visit] + 1
    degree = offsets[visit + 1] - start
    by_alpha = by_beta = full(tape.e, 0.0)
    for t in range(layer.iterations - 1, -1, -1):
        if t < layer.iterations - 1 or layer.normalize_last:
            grad = _through_unit(grad, h, load(tape.scale, t))
        store(tape.grad, t, grad)
        per_total, mean_pull = load(tape.per_total, t), full(tape.e, 0.0)
        for j in range(degree):
            pull = dot(grad, load(c, nodes[np.uint64(start + j)]))
            store(tape.pull, j, pull)
            mean_pull += load(tape.e, t * degree + j) * pull
        mean_pull *= per_total
        by_alpha += mean_pull
        per_total *= layer.alpha
        if layer.input_residual:
            grad = full(c, 0.0)
        for j in range(degree):
            at = np.uint64(start + j)
            pull, p = load(tape.pull, j), load(tape.p, t * degree + j)
            alpha_q, beta_p = (
                load(tape.e, t * degree + j) * per_total,
                p * (layer.beta * weights[at]),
            )
            by_beta += p * pull * weights[at]
            by_s = alpha_q * (pull - mean_pull) + beta_p * (pull - over_components(p * pull))
            if t == 0 and layer.uniform_start:
                by_s = full(tape.e, 0.0)
            grad += by_s * load(c, nodes[at])
            store(tape.e, t * degree + j, alpha_q + beta_p)
            store(tape.p, t * degree + j, by_s)
        h = load(tape.h, t)
    return grad, first(over_components(by_alpha)), first(over_components(by_beta))


@jit.inline
def _look_ahead(array: np.ndarray, layer: Layer, visit: int) -> None:
    """Start to fetch the first few nodes of a visit, which may be one past the last."""
    start, stop = layer.offsets[visit], layer.offsets[min(visit + 1, len(layer.offsets) - 1)]
    for at in range(start, min(stop, start + 21)):
        prefetch(array, layer.nodes[at])


@jit.inline
def _row(tapes: Tape, thread: int) -> Tape:
    h, grad, scale, per_total, e, p, pull = tapes
    return Tape(
        h[thread],
        grad[thread],
        scale[thread],
        per_total[thread],
        e[thread],
        p[thread],
        pull[thread],
    )


@jit.helper
def _forward_some(
    c: np.ndarray, out: np.ndarray, layer: Layer, tapes: Tape, thread: int, start: int, stop: int
) -> None:
    tape = _row(tapes, thread)
    for visit in range(start, stop):
        u = layer.nodes[layer.offsets[visit]]
        _look_ahead(c, layer, visit + 1)
        h = _rounds(c, visit, layer, tape)
        if layer.feeds_next:
            h = _activated(h, c, u, layer)
            h *= _per_length(h)
        store(out, u, h)


@jit.kernel(parallel=True)
def forward(c: np.ndarray, out: np.ndarray, layer: Layer, tapes: Tape, bounds: np.ndarray) -> None:
    """Fill `out` for the visited nodes. Thread i makes the visits from bounds[i] to bounds[i+1]."""
    for i in prange(len(bounds) - 1):
        _forward_some(c, out, layer, tapes, np.int64(i), bounds[i], bounds[i + 1])


@jit.helper
def _backward_some(
    c: np.ndarray,
    by_out: np.ndarray,
    by_c: np.ndarray,
    layer: Layer,
    tapes: Tape,
    thread: int,
    start: int,
    stop: int,
) -> tuple[float, float]:
    tape, total_alpha, total_beta = _row(tapes, thread), 0.0, 0.0
    for u in range(len(by_c)):
        store(by_c, u, 0.0)
    for visit in range(start, stop):
        at = layer.offsets[visit]
        u, degree = layer.nodes[at], layer.offsets[visit + 1] - at - 1
        _look_ahead(c, layer, visit + 1)
        _look_ahead(by_c, layer, visit)
        prefetch(by_out, u)
        h = _rounds(c, visit, layer, tape)
        grad = load(by_out, u)
        if layer.feeds_next:
            x = _activated(h, c, u, layer)
            scale = _per_length(x)
            grad = where_above(x, 0.0, _through_unit(grad, x * scale, scale))
        grad, by_alpha, by_beta = _undo_rounds(c, h, grad, visit, layer, tape)
        total_alpha, total_beta = total_alpha + by_alpha, total_beta + by_beta
        if layer.input_residual:
            for t in range(layer.iterations):
                grad += load(tape.grad, t)
        store(by_c, u, load(by_c, u) + grad)
        for j in range(degree):
            grad = full(c, 0.0)
            for t in range(layer.iterations):
                grad += load(tape.e, t * degree + j) * load(tape.grad, t)
                grad += load(tape.p, t * degree + j) * load(tape.h, t)
            v = layer.nodes[at + 1 + j]
            store(by_c, v, load(by_c, v) + grad)
    return total_alpha, total_beta


@jit.kernel(parallel=True)
def backward(
    c: np.ndarray,
    grad: np.ndarray,
    shares: np.ndarray,
    by_mix: np.ndarray,
    layer: Layer,
    tapes: Tape,
    bounds: np.ndarray,
) -> None:
    """Turn `grad` from the gradient of the layer's output into that of c.

    Thread i gathers its part in shares[i], and adds its part of alpha's and beta's to by_mix[i].
    """
    for i in prange(len(shares)):
        by_alpha, by_beta = _backward_some(
            c, grad, shares[i], layer, tapes, np.int64(i), bounds[i], bounds[i + 1]
        )
        by_mix[i, 0] += by_alpha
        by_mix[i, 1] += by_beta
    for u in prange(len(grad)):
        total = load(shares, u)
        for part in range(1, len(shares)):
            total += load(shares, part * len(grad) + u)
        store(grad, u, total)
