"""Sparse matrices, sampling and nearest neighbours, each against a dense or slow statement."""

import math
from collections import Counter

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from graphdis.sdk import (
    NeighbourSampler,
    SparseMatrix,
    diverse_nodes,
    dropout,
    nearest_by_component,
    symmetric,
)

seeds, sizes, densities = st.integers(0, 1000), st.integers(1, 12), st.sampled_from([0, 0.2, 1])


def random_dense(height, width, density):
    return (torch.rand(height, width) + 0.1) * (torch.rand(height, width) < density)


@given(seeds, sizes, sizes, densities)
def test_a_sparse_product_and_its_gradients_are_the_dense_ones(seed, height, width, density):
    torch.manual_seed(seed)
    dense = random_dense(height, width, density).requires_grad_()
    other, direction = torch.randn(width, 3, requires_grad=True), torch.randn(height, 3)
    product = SparseMatrix.from_dense(dense) @ other
    assert_close(product, dense @ other)
    by_dense, by_other = torch.autograd.grad(product, (dense, other), direction)
    assert_close(by_other, dense.T @ direction)
    assert_close(by_dense, (direction @ other.T) * (dense > 0))


@given(seeds, sizes, sizes, densities, densities)
def test_entries_are_read_and_replaced_as_in_a_dense_matrix(seed, height, width, first, second):
    torch.manual_seed(seed)
    old, new = random_dense(height, width, first), random_dense(height, width, second)
    places = new.nonzero()[torch.randperm(int(new.count_nonzero()))].unbind(1)
    matrix = SparseMatrix.from_dense(old)
    assert_close(matrix.at(*places), old[places])
    merged, expected = matrix.with_entries(*places, new[places]), new.where(new > 0, old)
    assert_close(merged.to_dense(), expected)
    assert merged.columns.equal(SparseMatrix.from_dense(expected).columns)


@given(seeds, sizes, densities)
def test_the_gcn_matrix(seed, nodes, density):
    torch.manual_seed(seed)
    a = random_dense(nodes, nodes, density).triu(1)
    looped = a + a.T + torch.eye(nodes)
    scale = looped.sum(1).rsqrt().diag()
    normalized = SparseMatrix.from_dense(a + a.T).with_self_loops().degree_normalized()
    assert_close(normalized.to_dense(), scale @ looped @ scale)


@given(seeds, sizes, densities, st.integers(1, 3), st.sampled_from([torch.float32, torch.float64]))
def test_attention_over_tiled_heads_is_the_dense_one(seed, nodes, density, heads, dtype):
    torch.manual_seed(seed)
    linked = torch.block_diag(*[random_dense(nodes, nodes, density) + torch.eye(nodes)] * heads) > 0
    a, b = inputs = [torch.randn(heads * nodes, 5, dtype=dtype, requires_grad=True) for _ in "ab"]
    pattern = SparseMatrix.from_dense(linked[:nodes, :nodes]).pattern.tiled(heads)
    sparse = SparseMatrix(pattern, 500 + pattern.dots(a, b)).row_softmax() @ b
    dense = (a @ b.T).where(linked, -torch.inf).softmax(1) @ b
    both = [(y, *torch.autograd.grad(y.square().sum(), inputs)) for y in (sparse, dense)]
    assert_close(*both, rtol=2e-3, atol=2e-3)


def test_dropouts_masks_are_independent_and_its_gradient_uses_them():
    x = torch.ones(2000, 64, requires_grad=True)
    first, second = (dropout(x, 0.4, training=True) for _ in range(2))
    assert torch.autograd.grad(first.sum(), x)[0].equal(first)
    columns = torch.cat([first[1:], first[:-1], second[1:]], 1).detach()
    assert (columns.T.corrcoef() - torch.eye(192)).abs().max() < 0.12


def test_dropout_keeps_the_mean_and_drops_at_its_rate():
    ones = torch.ones(200, 200)
    for x in (ones, SparseMatrix.from_dense(ones)):
        dropped = dropout(x, 0.3, training=True).to_dense()
        assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.01)
        assert dropped.mean() == pytest.approx(1, abs=0.02)
        assert dropout(x, 0.3, training=False) is x


@given(seeds, sizes, densities, st.integers(0, 6))
def test_a_draw_holds_distinct_neighbours_up_to_the_limit(seed, nodes, density, limit):
    torch.manual_seed(seed)
    dense = random_dense(nodes, nodes, density)
    drawn = NeighbourSampler(SparseMatrix.from_dense(dense), limit).draw().to_dense()
    for before, after in zip(dense, drawn, strict=True):
        if limit and before.count_nonzero() > limit:
            assert after[before > 0].sort().values[-limit:].tolist() == [1] * limit
            assert after.sum() == limit
        else:
            assert after.equal(before)


@pytest.mark.parametrize("weights", [[1.0, 1.0, 1.0, 1.0], [0.1, 0.2, 0.3, 0.9]])
def test_neighbours_are_drawn_in_proportion_to_weight(weights):
    rows = torch.tensor(weights).repeat(20_000, 1)
    shares = NeighbourSampler(SparseMatrix.from_dense(rows), 1).draw().to_dense().mean(0)
    assert_close(shares, rows[0] / rows[0].sum(), rtol=0, atol=0.012)


def test_core_nodes_follow_algorithm_2():
    graph = symmetric(*torch.tensor([[0, 0, 0, 1], [1, 2, 3, 2]]), torch.tensor([1, 0.5, 1, 1]), 5)
    a, h, tau = graph.to_dense(), torch.rand(5, 3), 1.0
    expected = {}
    for u in range(4):
        chances = a.sum(1)
        first = chances[u] / chances.sum()
        for v in [u, *a[u].nonzero().flatten().tolist()]:
            chances[v] *= math.sin((h[u] - h[v]).norm() / tau) ** 2
        expected |= {(u, v): float(first * chances[v] / chances.sum()) for v in range(5)}
    seen = Counter(tuple(diverse_nodes(graph, h, 2, tau).tolist()) for _ in range(6000))
    assert {pair: seen[pair] / 6000 for pair in expected} == pytest.approx(expected, abs=0.02)
    assert sorted(diverse_nodes(graph, h, 9, tau).tolist()) == [0, 1, 2, 3]  # 4 has no edge


@given(seeds, st.integers(1, 80), st.integers(0, 9), st.integers(1, 6), st.booleans())
def test_nearest_nodes_are_those_of_a_full_sort(seed, nodes, asked, count, kernel):
    torch.manual_seed(seed)
    h, queries = torch.randn(nodes, 5, 16), torch.randint(nodes, (asked,))
    products, found = nearest_by_component(h, queries, count, kernel=kernel)
    assert found.shape == (asked, 5, min(count, nodes - 1))
    for i, u in enumerate(queries.tolist()):
        for k in range(5):
            others = sorted(set(range(nodes)) - {u}, key=lambda v: -float(h[u, k] @ h[v, k]))
            assert found[i, k].tolist() == others[:count]
            assert_close(products[i, k], h[others[:count], k] @ h[u, k])
