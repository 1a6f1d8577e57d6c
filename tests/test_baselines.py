"""Each comparison method against PyG's layer with the same weights, or its equations in full."""

import math

import pytest
import torch
from graphdis.plugins.baselines.grand import disagreement
from graphdis.plugins.baselines.spectral import normalized_adjacency
from torch.nn import functional as F
from torch.testing import assert_close
from torch_geometric import nn as pyg


@pytest.fixture
def graph(blocks):
    """Weighted, with an isolated node, and with training labels only."""
    weighted = blocks.with_edges(blocks.edge_index, torch.rand(2 * blocks.edges))
    return weighted.for_model(torch.device("cpu"))


def near(graph, u):
    """The neighbours of u, and their weights."""
    row = graph.adjacency.to_dense()[u]
    return row.nonzero().flatten(), row[row > 0]


def two_layers(model, graph, layer, activation=torch.relu):
    first, second = model.layers
    return layer(second, activation(layer(first, graph.x)))


def test_mlp(build, graph):
    model = build("mlp", graph)
    assert_close(
        model(graph).scores, two_layers(model, graph, lambda own, x: x @ own.weight + own.bias)
    )


@pytest.mark.parametrize("name", ["gcn", "knn-gcn"])
def test_gcn(build, graph, name, full_feature_graph):
    edges = graph.edge_index, graph.edge_weight
    if name == "knn-gcn":
        graph = graph.from_arrays(torch.rand(120, 9), graph.edge_index, graph.y)
        edges = (full_feature_graph(graph.x, 6, "cosine").nonzero().T,)

    def layer(own, x):
        conv = pyg.GCNConv(*own.linear.weight.shape)
        conv.lin.weight.data, conv.bias.data = own.linear.weight.data.T, own.linear.bias.data
        return conv(x, *edges)

    model = build(name, graph)
    assert_close(model(graph).scores, two_layers(model, graph, layer))


def test_gat_and_its_gradient(build, blocks):
    def layer(own, x):
        inputs, outputs = own.linear.weight.shape
        conv = pyg.GATConv(inputs, outputs // own.heads, own.heads)
        weights = {"lin.weight": own.linear.weight.T, "bias": own.linear.bias}
        weights |= {"att_dst": own.attention[None, ..., 0], "att_src": own.attention[None, ..., 1]}
        return torch.func.functional_call(conv, weights, (x, blocks.edge_index))

    model = build("gat", blocks)
    both = model(blocks).scores, two_layers(model, blocks, layer, F.elu)
    assert_close(*both)
    gradients = [torch.autograd.grad(s.square().mean(), list(model.parameters())) for s in both]
    assert_close(*gradients, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("order", [1, 2, 4])
def test_chebnet(build, graph, order):
    def layer(own, x):
        conv = pyg.ChebConv(*own.terms[0].weight.shape, K=order + 1)
        for theirs, ours in zip(conv.lins, own.terms, strict=True):
            theirs.weight.data = ours.weight.data.T
        conv.bias.data = own.terms[0].bias.data
        return conv(x, graph.edge_index, graph.edge_weight, lambda_max=2.0)

    model = build("chebnet", graph, order=order)
    assert_close(model(graph).scores, two_layers(model, graph, layer), rtol=1e-4, atol=1e-4)


def test_arma(build, graph):
    own = build("arma", graph, depth=3).layers[0]
    conv = pyg.ARMAConv(*own[0].first.weight.shape, 2, 3, shared_weights=True)
    conv.init_weight.data = torch.stack([stack.first.weight for stack in own])
    conv.weight.data = torch.stack([stack.later.weight for stack in own])[None]
    conv.root_weight.data = torch.stack([stack.skip.weight for stack in own])[None]
    conv.bias.data = torch.stack([stack.skip.bias[None] for stack in own])[None]
    expected = conv(graph.x, graph.edge_index, graph.edge_weight)
    assert_close(own(graph.features, normalized_adjacency(graph)), expected)


def test_appnp(build, graph):
    model = build("appnp", graph)
    local = two_layers(model, graph, lambda own, x: own(x))
    expected = pyg.APPNP(10, 0.1)(local, graph.edge_index, graph.edge_weight)
    assert_close(model(graph).scores, expected)


def test_sgc(build, graph):
    model, conv = build("sgc", graph), pyg.SGConv(60, 3, K=2)
    conv.lin.weight.data, conv.lin.bias.data = model.linear.weight.data.T, model.linear.bias.data
    assert_close(model(graph).scores, conv(graph.x, graph.edge_index, graph.edge_weight))


def test_mixhop(build, graph):
    def layer(own, x):
        conv = pyg.MixHopConv(len(own.linear.weight), own.width, bias=False)
        for theirs, ours in zip(conv.lins, own.linear.weight.split(own.width, 1), strict=True):
            theirs.weight.data = ours.data.T
        return conv(x, graph.edge_index, graph.edge_weight)

    model = build("mixhop", graph)
    blocks = layer(model.second, model.norm(layer(model.first, graph.x)).relu()).split(3, 1)
    expected = sum(q * block for q, block in zip(model.shares.softmax(0), blocks, strict=True))
    assert_close(model(graph).scores, expected)


def test_gcnii(build, graph):
    model, a = build("gcnii", graph, layers=3), graph.propagation.to_dense()
    h = start = model.first(graph.x).relu()
    for layer, convolution in enumerate(model.convolutions, 1):
        beta = math.log(0.5 / layer + 1)
        mapping = (1 - beta) * torch.eye(64) + beta * convolution.weight1
        h = ((0.9 * a @ h + 0.1 * start) @ mapping).relu()
    assert_close(model(graph).scores, model.last(h))


@pytest.mark.parametrize("aggregator", ["mean", "meanpool", "maxpool"])
def test_sage(build, graph, aggregator):
    def layer(own, x):
        rows = []
        for u in range(graph.nodes):
            nodes, weights = near(graph, u)
            h, weights = torch.cat([x[nodes], x[[u]]]), F.pad(weights, (0, 1), value=1)
            if aggregator == "mean":
                pooled = (weights @ h / weights.sum()) @ own.message.weight
            else:
                h = (h @ own.message.weight).relu()
                pooled = h.amax(0) if aggregator == "maxpool" else weights @ h / weights.sum()
                pooled = pooled @ own.pooled.weight
            g = pooled + own.own(x[u])
            rows.append(g / max(1, g.norm()))
        return torch.stack(rows)

    model = build("sage", graph, aggregator=aggregator, clip=True)
    assert_close(model(graph).scores, two_layers(model, graph, layer))


def test_monet(build, graph):
    model, a = build("monet", graph), graph.looped.to_dense()
    scale = a.sum(1).rsqrt()
    u = model.warp(torch.stack(torch.meshgrid(scale, scale, indexing="ij"), 2)).tanh()

    def layer(own, x):
        total = 0
        for k, theta in enumerate(own.linear.weight.chunk(2, 1)):
            offsets = (u - model.centres[k, :, 0]) / model.log_widths[k, :, 0].exp()
            w = a * (-offsets.square().sum(2) / 2).exp()
            total = total + w / w.sum(1, keepdim=True) @ x @ theta
        return total

    assert_close(model(graph).scores, two_layers(model, graph, layer))


def test_demonet(build, graph):
    def layer(own, x):
        rows = []
        for v in range(graph.nodes):
            nodes, weights = near(graph, v)
            neighbours = x[v] @ own.shared.weight
            if len(nodes):
                by_degree = own.by_degree.weight.chunk(5, 1)[min(len(nodes), 5) - 1]
                neighbours = weights @ x[nodes] / weights.sum() @ (own.shared.weight + by_degree)
            rows.append(own.own(x[v]) + neighbours)
        return torch.stack(rows)

    model = build("demonet", graph, degrees=5)
    assert_close(model(graph).scores, two_layers(model, graph, layer, F.elu))


@pytest.mark.parametrize("bias", [-4.0, -1.0])
def test_apgcn(build, graph, bias):
    model = build("apgcn", graph)
    model.halting.bias.data.fill_(bias)
    z = [two_layers(model, graph, lambda own, x: own(x))]
    for _ in range(10):
        z.append(graph.propagation.to_dense() @ z[-1])
    scores, costs = model.run(graph)
    for i in range(graph.nodes):
        spent, steps, total = 0, 1, 0
        for t in range(1, 11):
            chance = model.halting(z[t][i]).sigmoid()
            if goes_on := spent + chance < 0.99:
                spent, steps = spent + chance, steps + 1
            p = spent if goes_on and steps < 10 else 1 - spent
            total = total + p * z[t][i] + (1 - p) * z[t - 1][i]
            if not goes_on:
                break
        assert_close(scores[i], total / steps)
        assert_close(costs[i], torch.ones(1) + steps - spent)


def test_grand(build, graph):
    model, a = build("grand", graph, hops=3), graph.propagation.to_dense()
    smoothed = sum(a.matrix_power(k) for k in range(4)) @ graph.x / 4
    assert_close(model(graph).scores, model.second(model.first(smoothed).relu()))
    views = torch.randn(4, 9, 3, requires_grad=True)
    p = views.softmax(2)
    target = F.normalize(p.mean(0).detach() ** 2, p=1)
    both = disagreement(views, 0.5), sum((view - target).square().sum(1).mean() for view in p) / 4
    assert_close(*((loss, *torch.autograd.grad(loss, views)) for loss in both))


@pytest.mark.parametrize("name", ["labelprop", "labelprop-nl"])
def test_label_propagation(build, graph, name):
    a = graph.adjacency.to_dense()
    degrees = a.sum(1, keepdim=True).clamp_min(1e-9)
    y = start = F.one_hot(graph.y.clamp_min(0)).float() * graph.train[:, None]
    for _ in range(50):
        if name == "labelprop":
            y = torch.where(graph.train[:, None], start, a / degrees @ y)
        else:
            y = 0.95 * a / (degrees * degrees.T).sqrt() @ y + 0.05 * start
    assert_close(build(name, graph)(graph).scores.exp(), F.normalize(y + 1e-9, p=1))
