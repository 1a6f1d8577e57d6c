"""The disentangled comparison methods against literal statements of their equations."""

import itertools

import pytest
import torch
from graphdis.plugins.disentangled import disgnn, lgdgcn
from torch.nn import functional as F
from torch.testing import assert_close

from graphdis.sdk import unit


def disen_layer(x, adjacency, rounds):
    """DisenGCN's routing, on a dense matrix. Returns the output and the last round's p."""
    c = z = F.normalize(x.relu(), dim=2)
    for t in range(rounds):
        p = (torch.einsum("ukd,vkd->uvk", c, z) * (t > 0)).softmax(2)
        c = z + torch.einsum("uv,uvk,vkd->ukd", adjacency, p, z)
        if t < rounds - 1:
            c = F.normalize(c, dim=2)
    return c, p


@pytest.fixture
def sparse_blocks(blocks):
    """No node has more than 5 neighbours, so none is drawn."""
    ring = torch.arange(110)
    return blocks.with_edges(torch.stack([ring.repeat(2), torch.cat([ring + 3, ring + 7])]))


def test_disengcn(build, sparse_blocks):
    model, a = build("disengcn", sparse_blocks, layers=2), sparse_blocks.adjacency.to_dense()
    h = disen_layer(disen_layer(model.project(sparse_blocks), a, 3)[0], a, 3)[0]
    assert_close(model(sparse_blocks).scores, model.classifier(h.flatten(1)))


def test_the_hierarchical_form_shrinks_and_skips(build, sparse_blocks):
    options = {"layers": 2, "component_dim": 1, "shrink": 4, "hierarchical": True, "bias": True}
    model, a = build("disengcn", sparse_blocks, **options), sparse_blocks.adjacency.to_dense()
    x = model.project(sparse_blocks)
    first = disen_layer(x, a, 3)[0]
    second = disen_layer(model.later[0](first.flatten(1)).view(120, 1, 1), a, 3)[0]
    joined = torch.cat([unit(x.relu()), first, second], 1).flatten(1)
    assert_close(model(sparse_blocks).scores, model.classifier(joined))
    assert_close(
        model.scores(sparse_blocks, torch.tensor([5, 1])), model.classifier(joined)[[5, 1]]
    )


def test_ipgdns_penalty(build, blocks):
    h, r = torch.rand(30, 5, 16), torch.eye(16) - 1 / 16
    grams = [h[:, k].T @ h[:, k] for k in range(5)]
    hsic = sum(
        (r @ first @ r @ second).trace() for first, second in itertools.combinations(grams, 2)
    )
    assert_close(build("ipgdn", blocks, independence=30**2).penalty(None, h), hsic)


def test_sgcn(build, sparse_blocks):
    model, a = build("sgcn", sparse_blocks, layers=2), sparse_blocks.adjacency.to_dense()
    y = model.project(sparse_blocks)
    x = disen_layer(y, a, 3)[0]
    (h, p), z = disen_layer(x, a, 3), F.normalize(x, dim=2)
    types, h = p.argmax(2), h.detach().clone()
    for u, v in a.nonzero().tolist():
        for w in a[v].nonzero().flatten().tolist():
            h[u, types[u, v]] += z[w, types[v, w]].detach() / 25
    assert_close(model(sparse_blocks).components, h)

    attention = (model.query(F.layer_norm(y, [16])) @ model.key(y).mT / 4).softmax(2)
    assert_close(model.penalty(y, h), attention[:, ~torch.eye(5, dtype=torch.bool)].mean())


def test_lgdgcns_latent_graphs():
    z = unit(torch.rand(40, 5, 16))
    result = lgdgcn.latent_mean(z, 3)
    for k in range(5):
        nearest = torch.cdist(z[:, k], z[:, k]).argsort(1)[:, 1:4]
        a = torch.zeros(40, 40).scatter(1, nearest, 1)
        assert_close(result[:, k], F.normalize((a + a.T) / 2 + torch.eye(40), p=1) @ z[:, k])


def test_lgdgcns_losses(build, blocks):
    model, z = build("lgdgcn", blocks, components=3, component_dim=4), unit(torch.rand(50, 3, 4))
    model.mean, model.covariance = z.mean(0), torch.stack([z[:, k].T.cov() for k in range(3)])
    covariance = model.covariance + lgdgcn.RIDGE * torch.eye(4)
    offsets = z - model.mean
    space = torch.einsum("ika,kab,ikb->ik", offsets, covariance.inverse(), offsets).mean()
    gaussians = torch.distributions.MultivariateNormal(model.mean, covariance)
    f = F.normalize(gaussians.log_prob(z[:, :, None]).exp(), dim=2)
    diversity = -(f @ f.mT + 1e-4 * torch.eye(3)).logdet().mean()
    assert_close(model.gaussian_losses(z), (space, diversity), rtol=1e-3, atol=0)


def test_factorgcn(build, blocks):
    layer = build("factorgcn", blocks).layers[0]
    h = layer.linear(blocks.x)
    own, other = layer.gates(h).chunk(2, 1)
    graphs = [
        (own[:, k, None] + other[:, k]).sigmoid() * blocks.propagation.to_dense() for k in range(4)
    ]
    parts, factors, copies = layer(blocks.features, blocks)
    assert_close(parts, torch.stack([e @ h for e in graphs], 1))
    first, second = layer.encoder
    summaries = [(e @ second((e @ first(h)).tanh())).tanh().mean(0).tanh() for e in graphs]
    expected = F.cross_entropy(layer.namer(torch.stack(summaries)), torch.arange(4))
    assert_close(layer.discriminator_loss(factors, copies), expected)


def test_disgnn(build, blocks, monkeypatch):
    graph = blocks.for_model(torch.device("cpu"))
    layer = build("disgnn", graph, recovery=2, conformity=3, difference=5).layers[0]
    projections, a = layer.linear(graph.x).chunk(8, 1), graph.looped.to_dense()
    scores = torch.stack([key @ key.T for key in projections[:4]])
    attention = scores.sigmoid().where(a > 0, -torch.inf).softmax(2)
    heads = F.elu(attention @ torch.stack(projections[4:]))
    out, keys, found = layer(graph.features, graph)
    assert_close(out, F.leaky_relu(layer.fuse(torch.cat([*heads], 1))))

    linked = (graph.adjacency.to_dense() > 0) & graph.train & graph.train[:, None]
    same = graph.y == graph.y[:, None]

    def error(group, positives, negatives):
        predicted = scores[group].sum(0).sigmoid()
        hits = (predicted[positives] - 1).square().sum() / max(1, positives.sum())
        return (hits + predicted[negatives].square().mean()) / 2

    # Take every edge, and let every draw of random pairs be these.
    pairs = torch.tensor([[40, 41, 0], [119, 119, 3]])
    assert a[0, 3]
    unlinked = torch.zeros(120, 120, dtype=torch.bool).index_put(
        (*pairs[:, :2],), torch.tensor(True)
    )
    monkeypatch.setattr(disgnn.torch, "rand_like", torch.zeros_like)
    monkeypatch.setattr(disgnn.torch, "randint", lambda *_, **__: pairs)
    conformity = error(slice(2), linked & same, unlinked | linked & ~same)
    conformity += error(slice(2, 4), linked & ~same, unlinked | linked & same)
    names = [layer.namer((layer.of_input(graph.x) + layer.of_head(o)).relu()) for o in heads]
    difference = sum(F.cross_entropy(name, torch.full([120], m)) for m, name in enumerate(names))
    recovery = error(slice(4), graph.adjacency.to_dense() > 0, unlinked)
    expected = 2 * recovery + 3 * conformity + 5 * difference
    assert_close(layer.self_supervision(graph.features, keys, found, graph), expected)
