"""The defences against dense statements of their equations."""

import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close


def two_layers(model, a, x):
    looped = a + torch.eye(len(a))
    scale = looped.sum(1).clamp_min(0.1).rsqrt()
    spread, (first, second) = (
        scale[:, None] * looped * scale,
        (each.linear for each in model.layers),
    )
    return spread @ (spread @ x @ first.weight + first.bias).relu() @ second.weight + second.bias


@pytest.mark.parametrize("dense", [False, True])
def test_jaccard(blocks, build, dense):
    x = blocks.x + dense * 0.1 * torch.randn(120, 60)
    graph, shared = blocks.from_arrays(x, blocks.edge_index, blocks.y), x @ x.T
    either = torch.maximum(x, x[:, None]).sum(2)
    alike = shared / (x.norm(dim=1).outer(x.norm(dim=1)) if dense else either) >= 0.11
    a = blocks.adjacency.to_dense() * alike
    model = build("gcn-jaccard", graph, threshold=0.11)
    assert 0 < a.sum() < 2 * blocks.edges
    assert_close(model(graph).scores, two_layers(model, a, x))


def test_svd(blocks, build):
    u, s, v = torch.linalg.svd(blocks.adjacency.to_dense().double())
    model, a = build("gcn-svd", blocks, rank=6), ((u[:, :6] * s[:6]) @ v[:6]).float()
    assert_close(model(blocks).scores, two_layers(model, a, blocks.x), rtol=1e-4, atol=1e-4)


def test_rgcn(blocks, build):
    model, a = build("rgcn", blocks, gamma=0.7), blocks.looped.to_dense()
    degrees = a.sum(1).outer(a.sum(1))
    mean = variance = blocks.x
    for w_mean, w_variance in (
        model.first.weight.chunk(2, 1),
        (model.mean.weight, model.variance.weight),
    ):
        mean, variance = F.elu(mean @ w_mean), (variance @ w_variance).relu()
        heed = (-0.7 * variance).exp()
        mean, variance = a / degrees.sqrt() @ (mean * heed), a / degrees @ (variance * heed**2)
    assert_close(model(blocks).scores, mean)
