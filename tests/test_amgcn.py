"""AM-GCN against its equations in their n x n forms, and its two case studies."""

import pytest
import torch
from graphdis.plugins.amgcn import consistency, hsic
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F
from torch.testing import assert_close

import graphdis
from graphdis.ops import feature_graph as search
from graphdis.sdk import SparseMatrix, feature_graph


def full_consistency(a, b):
    p, q = F.normalize(a - a.mean(0)), F.normalize(b - b.mean(0))
    return (p @ p.T - q @ q.T).square().mean()


def full_hsic(a, b):
    r = torch.eye(len(a), dtype=a.dtype) - 1 / len(a)
    return (r @ a @ a.T @ r @ b @ b.T).trace() / (len(a) - 1) ** 2


@given(st.integers(0, 1000), st.integers(3, 60), st.integers(2, 9), st.sampled_from([1, 1e-3]))
def test_both_losses_are_their_n_by_n_forms(seed, nodes, width, apart):
    torch.manual_seed(seed)
    a = torch.randn(nodes, width)
    b = a + apart * torch.randn(nodes, width)
    assert_close(
        consistency(a, b).double(), full_consistency(a.double(), b.double()), rtol=5e-3, atol=0
    )
    assert_close(hsic(a, b).double(), full_hsic(a.double(), b.double()), rtol=1e-4, atol=0)


@pytest.mark.parametrize("form", ["paper", "code"])
@pytest.mark.parametrize(("theta", "beta"), [(2, 3), (0, 3), (2, 0), (0, 0)])
def test_the_model_and_its_ablations(build, blocks, full_feature_graph, form, theta, beta):
    graph = blocks.from_arrays(torch.rand(120, 9), blocks.edge_index, blocks.y, train=blocks.train)
    model = build("amgcn", graph, form=form, consistency=theta, disparity=beta)

    def gcn(own, a):
        a = a + torch.eye(120)
        degrees = a.sum(1, keepdim=True)
        a = a / ((degrees * degrees.T).sqrt() if form == "paper" else degrees)
        z = own.second(a @ own.first(a @ graph.x).relu())
        return z.relu() if form == "paper" else z

    given, similar = graph.adjacency.to_dense(), full_feature_graph(graph.x, 6, "cosine")
    z_t, z_f = gcn(model.topology, given), gcn(model.feature, similar)
    z_ct, z_cf = gcn(model.common, given), gcn(model.common, similar)
    channels = z_t, z_f, (z_ct + z_cf) / 2
    weights = torch.cat([model.attention(z) for z in channels], 1).softmax(1)
    scores = model.classifier(sum(weights[:, [c]] * z for c, z in enumerate(channels)))
    loss = F.cross_entropy(scores[graph.train], graph.y[graph.train])
    loss += (
        theta * full_consistency(z_ct, z_cf)
        + beta * (full_hsic(z_t, z_ct) + full_hsic(z_f, z_cf)) / 2
    )
    output = model(graph)
    assert_close(
        (output.scores, output.attention, model.loss(graph)),
        (scores, weights, loss),
        rtol=1e-4,
        atol=1e-5,
    )


@pytest.mark.parametrize("similarity", ["cosine", "heat"])
@pytest.mark.parametrize("sparse", [False, True])
def test_the_blocked_feature_graph_is_the_full_one(
    full_feature_graph, similarity, sparse, monkeypatch
):
    monkeypatch.setattr(search, "BLOCK_SCORES", 700)
    x = torch.rand(90, 30) * (torch.rand(90, 30) < 0.3)
    x[7] = 0
    found = feature_graph(SparseMatrix.from_dense(x) if sparse else x, 4, similarity).to_dense()
    assert found.equal(full_feature_graph(x, 4, similarity))
    assert found[7].any() == (similarity == "heat")


@pytest.mark.slow
@pytest.mark.parametrize(("similarity", "sparse"), [("cosine", True), ("heat", False)])
def test_the_approximate_feature_graph_is_near_the_full_one(
    full_feature_graph, similarity, sparse, monkeypatch
):
    monkeypatch.setattr(search, "EXACT_NODES", 100)
    x = torch.rand(1500, 20) * (torch.rand(1500, 20) < 0.5)
    x[7] = 0
    first, again = (
        feature_graph(SparseMatrix.from_dense(x) if sparse else x.clone(), 5, similarity).to_dense()
        for _ in range(2)
    )
    full = full_feature_graph(x, 5, similarity)
    assert first.equal(again)
    assert (first * full).sum() > 0.97 * max(first.sum(), full.sum())
    assert first[7].any() == (similarity == "heat")


@pytest.mark.parametrize(
    ("case", "channel", "rival"), [("amgcn-case1", 1, "mlp"), ("amgcn-case2", 0, "labelprop")]
)
def test_attention_goes_to_the_channel_that_holds_the_labels(case, channel, rival):
    runs = {name: graphdis.train(name, case, epochs=150) for name in ("amgcn", "gcn", rival)}
    assert runs["amgcn"].predict().attention.mean(0).argmax() == channel
    accuracy = {name: run.metrics["test_accuracy"].mean for name, run in runs.items()}
    assert accuracy["gcn"] < accuracy[rival]
