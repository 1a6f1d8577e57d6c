"""ADGCN+ against a dense statement of its network, and its trust against planted noise."""

import csv
from pathlib import Path

import pytest
import torch
from graphdis.plugins.plus import inputs, labels, model
from graphdis.plugins.plus.trust import trust
from sklearn.metrics import roc_auc_score
from torch.testing import assert_close

import graphdis

CPU = torch.device("cpu")


def test_the_network(blocks, build):
    built, seen = build("adgcn-plus", blocks, hops=3, severity=2, labels=0.5), blocks.for_model(CPU)
    opt, power = built.opt, torch.linalg.matrix_power

    def spread(a):
        a = a + torch.eye(120)
        return a / a.sum(0).outer(a.sum(0)).sqrt()

    x = blocks.x * ((120 / (blocks.x.sum(0) + 1)).log().clamp_min(0) + 0.1) ** opt.idf
    z = opt.scale * torch.nn.functional.normalize(x) @ built.first.weight
    trusted = seen.adjacency.with_values(built.edge_trust(seen)).to_dense() ** 2
    similar = inputs.similar_nodes(seen, opt.nearest).to_dense()
    a, f = spread(trusted + opt.bridge * similar), spread(similar)
    given = spread(seen.adjacency.to_dense() + opt.bridge * similar)
    channels = [
        z,
        (given + given @ given) @ z / 2,
        sum(power(a, k) for k in range(4)) @ z / 4,
        sum(power(f, k) for k in range(3)) @ z / 3,
    ]
    h = torch.zeros(120, opt.components, opt.component_dim)
    for u in range(120):
        for k in range(opt.components):
            slope = built.by_degree[:, 0] * (seen.adjacency.counts[u].log1p() - 1.5) / 2
            for weight, channel in zip(
                (built.attention[:, k] + slope).softmax(0), channels, strict=True
            ):
                h[u, k] += weight * channel.view_as(h)[u, k]
    y = known = (seen.y[:, None] == torch.arange(3)).float()
    for _ in range(labels.STEPS):
        y = torch.where(
            seen.train[:, None], known, (trusted / trusted.sum(1, keepdim=True)).nan_to_num() @ y
        )
    scores = built.classifier((h.flatten(1) + built.first.bias).relu())
    assert_close(
        built(seen).scores, scores + 0.5 * (y / y.mean(0) + 0.05).log(), rtol=1e-4, atol=1e-4
    )


def test_communities_outvote_misleading_training_nodes():
    """Two dense halves. Each training node also links to some nodes of the other half."""
    y, rng = torch.arange(200) % 2, torch.Generator().manual_seed(0)
    linked = (y[:, None] == y) & (torch.rand(200, 200, generator=rng) < 0.03)
    for node in range(10):
        linked[node, 20 + 6 * node + 1 - node % 2 : 26 + 6 * node : 2] = True
    graph = graphdis.Graph.from_arrays(
        None, linked.nonzero().T, y, train=range(10), val=range(10, 20), test=range(20, 200)
    ).for_model(CPU)
    plain, pooled = (
        (labels.label_scores(graph, graph.adjacency, each).argmax(1) == y).float().mean()
        for each in (False, True)
    )
    assert pooled > 0.97 > plain


def test_the_target_pushes_back_from_a_collapse():
    scores = (torch.tensor([2.0, 0, 0]) + 0.1 * torch.randn(50, 2, 3)).requires_grad_()
    (slope,) = torch.autograd.grad(model.disagreement(scores, 0.3, 2.5), scores)
    assert slope[..., 0].mean() > 0


@pytest.fixture(scope="module")
def poisoned(tmp_path_factory):
    """The demo graph's classmates, and then eight strangers at each training node."""
    demo, rng = graphdis.dataset("demo"), torch.Generator().manual_seed(0)
    clean = demo.with_edges(demo.edge_index[:, demo.y[demo.edge_index].diff(dim=0)[0] == 0])
    u = demo.train.nonzero().flatten().repeat(12)
    v = torch.randint(demo.nodes, u.shape, generator=rng)
    strangers = torch.stack([u, v])[:, demo.y[u] != demo.y[v]]
    return clean, clean.with_edges(torch.cat([clean.edge_index, strangers], 1))


def test_trust_finds_injected_edges_and_spares_a_clean_graph(poisoned):
    clean, attacked = poisoned
    chances = trust(attacked.for_model(CPU), attacked.train, 8, 0.15, 4)
    real = clean.adjacency.at(*attacked.edge_index) > 0
    assert roc_auc_score(real, chances) > 0.95
    assert chances.equal(attacked.adjacency.with_values(chances).transposed().values)
    assert trust(clean.for_model(CPU), clean.train, 8, 0.15, 4).mean() > 0.97


def test_trust_restores_accuracy_and_refine_ranks_by_it(poisoned):
    clean, attacked = poisoned
    wary, blind = (
        graphdis.train("adgcn-plus", attacked, epochs=80, settings={"model.tolerance": tolerance})
        for tolerance in (0.15, 1)
    )
    assert wary.metrics["test_accuracy"].mean > blind.metrics["test_accuracy"].mean + 0.02
    result = graphdis.refine(wary, settings={"refine.nearest": 0})
    with Path(result.out, "changes.csv").open() as file:
        given = [row for row in csv.DictReader(file) if float(row["old_weight"])]
    ends = torch.tensor([[int(row["source"]), int(row["target"])] for row in given]).T
    assert len(given) == attacked.edges
    assert roc_auc_score(clean.adjacency.at(*ends), range(len(given))) > 0.95
    assert result.after["homophily"] > result.before["homophily"] + 0.1


def test_components_are_not_named_after_channels(blocks):
    found = graphdis.explain(graphdis.train("adgcn-plus", blocks, epochs=3), node=0)["node"]
    assert {row["component"] for row in found["neighbours"]} <= set("1234")
    assert list(found["attention"]) == ["own", "near", "far", "similar"]


@pytest.mark.parametrize(("data", "useful"), [("amgcn-case1", (0, 3)), ("amgcn-case2", (1, 2))])
def test_attention_finds_the_informative_source(data, useful):
    run = graphdis.train("adgcn-plus", data, epochs=80, settings={"train.select": "val_loss"})
    assert run.predict().attention[:, useful].sum(1).mean() > 0.65
