"""One layer of the aggregation as a pair of Triton kernels. A program does all of a node's rounds.

The backward pass runs the forward kernel again to get each round's h, so a stack of layers keeps
only its c. It adds to the neighbours' gradients atomically, and so in no fixed order.
"""

# mypy: disable-error-code="no-untyped-def"

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor
from torch.autograd.function import once_differentiable

from graphdis.ops import routing as constants
from graphdis.ops.routing import Routing
from graphdis.ops.sparse import SparseMatrix

ZERO_SQUARE = tl.constexpr(constants.ZERO_NORM**2)
ZERO_TOTAL = tl.constexpr(constants.ZERO_TOTAL)
BLOCK_VALUES = 2048  # of the neighbours that a program reads at once


@triton.jit
def _unit(x):
    """[components, width] at length 1, and the factor that took."""
    square = tl.sum(x * x, 1)
    scale = tl.where(square > ZERO_SQUARE, 1 / tl.sqrt(tl.maximum(square, ZERO_SQUARE)), 0.0)
    return x * scale[:, None], scale


@triton.jit
def _tile(K: tl.constexpr, D: tl.constexpr, KP: tl.constexpr, DP: tl.constexpr):
    """Where a node's values lie, which of the padded places are real, and which components."""
    k, d = tl.arange(0, KP), tl.arange(0, DP)
    return k[:, None] * D + d[None, :], (k[:, None] < K) & (d[None, :] < D), k < K


@triton.jit
def _neighbours(c, columns, weights, at, stop, h, tile, inside, real, size, N: tl.constexpr):
    """The next N neighbours: their places, their mask, c, w exp(s), and the softmax of s over k."""
    entries = at + tl.arange(0, N)
    there = entries < stop
    w = tl.load(weights + entries, there, 0.0)
    places = tl.load(columns + entries, there, 0)[:, None, None] * size + tile[None, :, :]
    mask = there[:, None, None] & inside[None, :, :]
    c_v = tl.load(c + places, mask, 0.0)
    e = tl.where(real[None, :], tl.exp(tl.sum(c_v * h[None, :, :], 2)), 0.0)
    return places, mask, c_v, w[:, None], e, e / tl.sum(e, 1)[:, None]


@triton.jit
def _sums(c, columns, weights, start, stop, h, tile, inside, real, size, slots, N: tl.constexpr):
    """Σ q c, Σ p c, and q's denominator."""
    by_q, by_p, at = tl.zeros_like(h), tl.zeros_like(h), start
    total = tl.sum(by_q, 1) + tl.maximum(slots - (stop - start), 0).to(tl.float32) + ZERO_TOTAL
    while at < stop:
        _, _, c_v, w, e, p = _neighbours(
            c, columns, weights, at, stop, h, tile, inside, real, size, N
        )
        total += tl.sum(w * e, 0)
        by_q += tl.sum((w * e)[:, :, None] * c_v, 0)
        by_p += tl.sum((w * p)[:, :, None] * c_v, 0)
        at += N
    return by_q / total[:, None], by_p, total


@triton.jit
def _forward(
    c, offsets, columns, weights, mix, out, slots,
    K: tl.constexpr, D: tl.constexpr, KP: tl.constexpr, DP: tl.constexpr, N: tl.constexpr,
    ROUNDS: tl.constexpr, INPUT: tl.constexpr, UNIFORM: tl.constexpr, LAST: tl.constexpr,
    TAPE: tl.constexpr,
):  # fmt: skip
    """With TAPE, `out` is [nodes, rounds, ...] and gets the h that each round starts from."""
    u = tl.program_id(0).to(tl.int64)
    tile, inside, real = _tile(K, D, KP, DP)
    start, stop = tl.load(offsets + u), tl.load(offsets + u + 1)
    alpha, beta = tl.load(mix), tl.load(mix + 1)
    own = tl.load(c + u * K * D + tile, inside, 0.0)
    h = own
    for t in range(ROUNDS):
        if TAPE:
            tl.store(out + (u * ROUNDS + t) * K * D + tile, h, inside)
        sighted = tl.where((t > 0) | (UNIFORM == 0), 1.0, 0.0)
        by_q, by_p, _ = _sums(
            c, columns, weights, start, stop, h * sighted, tile, inside, real, K * D, slots, N
        )
        h = (own if INPUT else h) + alpha * by_q + beta * by_p
        scaled, _ = _unit(h)
        h = tl.where((t < ROUNDS - 1) | (LAST == 1), scaled, h)
    if not TAPE:
        tl.store(out + u * K * D + tile, h, inside)


@triton.jit
def _backward(
    c, offsets, columns, weights, mix, tape, slots, by_out, by_c, by_mix,
    K: tl.constexpr, D: tl.constexpr, KP: tl.constexpr, DP: tl.constexpr, N: tl.constexpr,
    ROUNDS: tl.constexpr, INPUT: tl.constexpr, UNIFORM: tl.constexpr, LAST: tl.constexpr,
):  # fmt: skip
    u = tl.program_id(0).to(tl.int64)
    tile, inside, real = _tile(K, D, KP, DP)
    start, stop = tl.load(offsets + u), tl.load(offsets + u + 1)
    alpha, beta = tl.load(mix), tl.load(mix + 1)
    own = tl.load(c + u * K * D + tile, inside, 0.0)
    grad = tl.load(by_out + u * K * D + tile, inside, 0.0)
    by_own, by_alpha, by_beta = tl.zeros_like(own), tl.zeros_like(own), tl.zeros_like(own)
    for back in range(ROUNDS):
        t = ROUNDS - 1 - back
        h = tl.load(tape + (u * ROUNDS + t) * K * D + tile, inside, 0.0)
        sighted = tl.where((t > 0) | (UNIFORM == 0), 1.0, 0.0)
        seen = h * sighted
        by_q, by_p, total = _sums(
            c, columns, weights, start, stop, seen, tile, inside, real, K * D, slots, N
        )
        scaled, scale = _unit((own if INPUT else h) + alpha * by_q + beta * by_p)
        turned = (grad - scaled * tl.sum(grad * scaled, 1)[:, None]) * scale[:, None]
        grad = tl.where((t < ROUNDS - 1) | (LAST == 1), turned, grad)
        by_alpha += grad * by_q
        by_beta += grad * by_p
        mean_pull, by_h, at = tl.sum(grad * by_q, 1), tl.zeros_like(own), start
        while at < stop:
            places, mask, c_v, w, e, p = _neighbours(
                c, columns, weights, at, stop, seen, tile, inside, real, K * D, N
            )
            q, pull = w * e / total[None, :], tl.sum(c_v * grad[None, :, :], 2)
            by_s = alpha * q * (pull - mean_pull[None, :])
            by_s = (by_s + beta * w * p * (pull - tl.sum(p * pull, 1)[:, None])) * sighted
            by_h += tl.sum(by_s[:, :, None] * c_v, 0)
            by_v = (alpha * q + beta * w * p)[:, :, None] * grad[None, :, :]
            tl.atomic_add(by_c + places, by_v + by_s[:, :, None] * h[None, :, :], mask, "relaxed")
            at += N
        if INPUT:
            by_own += grad
            grad = by_h
        else:
            grad += by_h
    tl.atomic_add(by_c + u * K * D + tile, by_own + grad, inside, "relaxed")
    tl.store(by_mix + 2 * u, tl.sum(tl.sum(by_alpha, 1), 0))
    tl.store(by_mix + 2 * u + 1, tl.sum(tl.sum(by_beta, 1), 0))


def constants_for(components: int, width: int, routing: Routing) -> dict[str, int]:
    padded = triton.next_power_of_2(components), triton.next_power_of_2(width)
    return {
        "K": components,
        "D": width,
        "KP": padded[0],
        "DP": padded[1],
        "N": min(16, max(1, BLOCK_VALUES // (padded[0] * padded[1]))),
        "ROUNDS": routing.iterations,
        "INPUT": int(routing.input_residual),
        "UNIFORM": int(routing.uniform_start),
        "LAST": int(routing.normalize_last),
    }


class _Layer(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, c: Tensor, mix: Tensor, near: SparseMatrix, routing: Routing) -> Tensor:
        c, out = c.contiguous(), torch.empty(c.shape, dtype=c.dtype, device=c.device)
        ctx.edges = (
            near.pattern.offsets,
            near.columns.contiguous(),
            near.values.float().contiguous(),
        )
        ctx.slots, ctx.constants = routing.slots, constants_for(c.shape[1], c.shape[2], routing)
        ctx.save_for_backward(c, mix)
        with torch.cuda.device_of(c):
            _forward[(len(c),)](c, *ctx.edges, mix, out, ctx.slots, **ctx.constants, TAPE=0)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None, None]:
        c, mix = ctx.saved_tensors
        tape = c.new_empty(len(c), ctx.constants["ROUNDS"], *c.shape[1:])
        inputs, by_c, by_mix = (
            (c, *ctx.edges, mix, tape, ctx.slots),
            torch.zeros_like(c),
            c.new_empty(len(c), 2),
        )
        with torch.cuda.device_of(c):
            _forward[(len(c),)](*inputs, **ctx.constants, TAPE=1)
            _backward[(len(c),)](*inputs, grad.contiguous(), by_c, by_mix, **ctx.constants)
        return by_c, by_mix.sum(0), None, None


def layer(c: Tensor, near: SparseMatrix, alpha: Tensor, beta: Tensor, routing: Routing) -> Tensor:
    return _Layer.apply(c, torch.stack([alpha, beta]).to(c), near, routing)
