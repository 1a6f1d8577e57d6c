"""Walks, the skip-gram and the models that are built on them."""

import pytest
import torch
from graphdis.plugins.embeddings.planetoid import same_label_pairs
from torch.nn import functional as F
from torch.testing import assert_close

import graphdis
from graphdis.sdk import random_walks, skip_gram, symmetric, window_pairs


@pytest.mark.parametrize(("p", "q"), [(1, 1), (4, 0.5), (0.25, 2)])
def test_walks_follow_node2vecs_chances(p, q):
    ends, weights = (
        torch.tensor([[0, 0, 1, 1, 1], [1, 2, 2, 3, 4]]),
        torch.tensor([3.0, 1, 2, 1, 4]),
    )
    walks = random_walks(
        symmetric(*ends, weights, 6), torch.zeros(40_000, dtype=torch.int64), 3, p, q
    )
    assert (walks[:, 1] == 1).float().mean() == pytest.approx(0.75, abs=0.01)
    third = walks[walks[:, 1] == 1, 2].bincount(minlength=5).float()
    expected = torch.tensor([3 / p, 0, 2, 1 / q, 4 / q])
    assert_close(third / third.sum(), expected / expected.sum(), rtol=0, atol=0.012)


def test_nearer_steps_are_more_often_context():
    pairs = window_pairs(torch.arange(7).repeat(5000, 1), 3)
    shares = pairs[pairs[:, 0] == 3, 1].bincount() / 5000
    assert_close(shares, torch.tensor([1, 2, 3, 0, 3, 2, 1]) / 3, rtol=0, atol=0.025)


@pytest.mark.parametrize("first_order", [False, True])
def test_the_skip_gram_is_sgd_on_its_objective(first_order):
    pairs, noise = torch.tensor([[0, 1], [1, 2], [0, 3]]), torch.tensor([4, 5, 6, 2, 7])
    tables = [torch.randn(8, 13) for _ in range(2 - first_order)]
    expected = [table.clone().requires_grad_() for table in tables]
    for (u, v), negatives in zip(
        pairs, ([4, 5], [6], [7, 4]), strict=True
    ):  # 2 is its pair's own v
        own, contexts = expected[0][u], expected[-1]
        (
            F.logsigmoid(own @ contexts[v]) + F.logsigmoid(-contexts[negatives] @ own).sum()
        ).backward()
        for table in expected:
            table.data += 0.1 * table.grad
            table.grad = None
    skip_gram(tables[0], tables[-1], pairs, noise, 2, 0.1)
    assert_close(tables, [table.data for table in expected])


def test_label_pairs_join_training_nodes_of_one_class(blocks):
    pairs = same_label_pairs(blocks, 2000)
    assert set(pairs[:, 1].tolist()) == set(range(30))
    assert blocks.y[pairs[:, 0]].equal(blocks.y[pairs[:, 1]])


def test_planetoid_joins_two_softmaxes(build, blocks):
    model = build("planetoid", blocks)
    output = model(blocks)
    parts = [model.of_features(blocks.x), model.classifier(output.embeddings)]
    scores = model.of_both(torch.cat([part.softmax(1) for part in parts], 1))
    loss = sum(F.cross_entropy(s[blocks.train], blocks.y[blocks.train]) for s in [scores, *parts])
    assert_close((output.scores, model.loss(blocks)), (scores, loss))


def test_a_slightly_changed_graph_is_embedded_again_and_still_classified(blocks):
    run = graphdis.train("deepwalk", blocks, epochs=40)
    changed = blocks.with_edges(blocks.edge_index[:, (blocks.edge_index != 50).all(0)])
    assert run.predict().embeddings[50].any()
    assert not run.predict(changed).embeddings[50].any()
    assert graphdis.evaluate(run, changed).metrics["test_accuracy"].mean > 0.8
