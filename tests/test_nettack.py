"""Our Nettack against DeepRobust's own, and against brute force."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
import scipy.sparse
import torch
from graphdis.plugins.attacks.nettack import Nettack, Options, _Rows
from hypothesis import given
from hypothesis import strategies as st

from graphdis.sdk import flipped


def flips(task, made=(), **options):
    torch.manual_seed(0)
    return list(chain(*Nettack(Options(**options)).flips(task, made)))


@given(st.integers(0, 1000), st.integers(2, 8), st.floats(0, 1))
def test_the_logits_after_each_flip_are_exact(seed, nodes, density):
    rng = np.random.RandomState(seed)
    upper = np.triu(rng.rand(nodes, nodes) < density, 1)
    a, xw = (upper + upper.T).astype(float), rng.randn(nodes, 3)
    pairs = np.argwhere(~np.eye(nodes, dtype=bool))
    for (u, v), logits in zip(
        pairs, _Rows(scipy.sparse.csr_matrix(a), pairs, 1).dot(xw), strict=True
    ):
        b = a + np.eye(nodes)
        b[u, v] = b[v, u] = 1 - b[u, v]
        b /= np.sqrt(np.outer(b.sum(0), b.sum(0)))
        np.testing.assert_allclose(logits, (b @ b @ xw)[1], atol=1e-10)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cutoff": 1},
        {"influencers": 2},
        {"influencers": 9, "cutoff": 1},
        {"features": True},
        {"features": True, "edges": False},
        {"features": True, "influencers": 2},
    ],
)
def test_the_flips_are_deeprobusts(blocks, attack_task, options):
    """Node 5 is isolated, which unguarded would shift every later node's neighbours."""
    graph = blocks.with_edges(blocks.edge_index[:, (blocks.edge_index != 5).all(0)])
    task = attack_task(graph, 4, targets=(70, 81, 101))
    ours = flips(task, **options)
    assert ours == flips(replace(task, stock=True), **options)
    assert [flip.target for flip in ours] == [70] * 4 + [81] * 4 + [101] * 4
    assert all((flip.node == flip.target) != ("influencers" in options) for flip in ours)
    assert all(flip.feature for flip in ours) == ("edges" in options)


def test_it_goes_on_as_if_never_stopped(blocks, attack_task):
    task = attack_task(blocks, 3, targets=(70, 81))
    whole = flips(task)
    assert flips(task, [whole[:3]]) == whole[3:]


def test_an_undone_flip_leaves_no_change(blocks, attack_task):
    made = flips(attack_task(blocks, 80, targets=(70,)), cutoff=100)
    places = [flip.place for flip in made]
    changed = (flipped(blocks, made).adjacency.to_dense() != blocks.adjacency.to_dense()).sum() // 2
    assert changed == sum(places.count(place) % 2 for place in set(places)) < 80


@pytest.mark.parametrize("stock", [False, True])
def test_it_says_when_no_flip_passes(blocks, attack_task, stock, caplog):
    pairs = blocks.with_edges([range(60), range(60, 120)])  # no degree of 2, so no power law
    assert flips(attack_task(pairs, 2, targets=(70,), stock=stock)) == []
    assert "attack.cutoff" in caplog.text
