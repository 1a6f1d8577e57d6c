"""The plain aggregation against the paper's equations, and the kernel against the plain one."""

import itertools
import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from graphdis.api.arguments import using_threads
from graphdis.ops import aggregation
from graphdis.sdk import Routing, SparseMatrix, aggregate, symmetric

ALPHA, BETA = 0.7, 0.4
FORMS = [Routing(3, *flags) for flags in itertools.product([0, 1], [0, 1], [0, 6], [0, 1])]


def random_graph(nodes, density, weighted=True):
    dense = (torch.rand(nodes, nodes) < density) * (torch.rand(nodes, nodes) if weighted else 1.0)
    dense[-1] = dense[:, -1] = 0  # an isolated node
    return SparseMatrix.from_dense(dense.fill_diagonal_(0))


def literal_layer(x, weights, routing):
    """Alg. 1, one node, component and neighbour at a time."""

    def unit(vector):
        return vector / vector.norm() if vector.norm() > 0 else vector

    def cos(a, b):
        return float(a @ b / (a.norm() * b.norm())) if a.norm() * b.norm() > 0 else 0.0

    components = range(x.shape[1])
    c = [[unit(part.relu()) for part in node] for node in x]
    result = []
    for u, row in enumerate(weights.tolist()):
        near = [v for v, weight in enumerate(row) if weight]
        h = list(c[u])
        for t in range(routing.iterations):
            blind = t == 0 and routing.uniform_start
            s = {(v, k): 0 if blind else cos(h[k], c[v][k]) for v in near for k in components}
            for k in components:
                new = c[u][k] if routing.input_residual else h[k]
                total = sum(row[v] * math.exp(s[v, k]) for v in near)
                total += max(routing.slots - len(near), 0) * math.exp(0)
                for v in near:
                    p = row[v] * math.exp(s[v, k]) / sum(math.exp(s[v, j]) for j in components)
                    q = row[v] * math.exp(s[v, k]) / total
                    new = new + ALPHA * q * c[v][k] + BETA * p * c[v][k]
                last = t == routing.iterations - 1
                h[k] = new if last and not routing.normalize_last else unit(new)
        result.append(torch.stack(h))
    return torch.stack(result)


def results(x, graph, routing, function=aggregate, **kwargs):
    """h and the gradients of a fixed function of it."""
    inputs = [value.clone().requires_grad_() for value in (x, *torch.tensor([ALPHA, BETA]).to(x))]
    h = function(inputs[0], graph, *inputs[1:], routing, **kwargs)
    direction = torch.randn(h.shape, generator=torch.Generator().manual_seed(1))
    return h, *torch.autograd.grad(h, inputs, direction.to(h))


def assert_kernel_agrees(x, graph, routing, tolerance=2e-5, fast=aggregate, **kwargs):
    fast = results(x, graph, routing, fast, **kwargs)
    exact = results(x.double(), graph, routing, **kwargs)
    for got, expected in zip(fast, exact, strict=True):
        scale = max(1.0, expected.detach().abs().max().item()) if expected.numel() else 1.0
        assert_close(got.double(), expected, rtol=0, atol=tolerance * scale)


@pytest.mark.parametrize("routing", FORMS, ids=lambda form: "-".join(map(str, form)))
@pytest.mark.parametrize("weighted", [False, True])
def test_the_plain_definition_is_the_papers(routing, weighted):
    x, graph = torch.randn(9, 3, 4).double(), random_graph(9, 0.5, weighted)
    x[2, 1] = -1  # a zero component
    expected = x
    for _ in range(2):
        expected = literal_layer(expected, graph.to_dense(), routing)
    mix = torch.tensor([ALPHA, BETA], dtype=torch.float64)
    graph = graph.with_values(graph.values.double())
    assert_close(aggregate(x, graph, *mix, routing, layers=2), expected)


@given(
    seed=st.integers(0, 1000),
    nodes=st.integers(1, 40),
    density=st.sampled_from([0, 0.05, 0.3, 1]),
    form=st.sampled_from(FORMS),
    iterations=st.integers(1, 7),
    layers=st.integers(1, 4),
    threads=st.sampled_from([1, 2]),
    wanted=st.none() | st.integers(0, 9),
)
def test_the_kernel_matches_on_any_graph(
    seed, nodes, density, form, iterations, layers, threads, wanted
):
    torch.manual_seed(seed)
    x = torch.randn(nodes, 5, 16) * (torch.rand(nodes, 5, 1) > 0.2)
    asked = None if wanted is None else torch.randint(nodes, (wanted,))
    routing = form._replace(iterations=iterations)
    with using_threads(threads):
        assert_kernel_agrees(x, random_graph(nodes, density), routing, layers=layers, nodes=asked)


@pytest.mark.parametrize(
    ("components", "width"),
    [
        (1, 1),
        (5, 26),
        (7, 3),
        (17, 2),
        *(
            pytest.param(*size, marks=pytest.mark.slow)
            for size in [
                (1, 100),
                (2, 9),
                (3, 33),
                (4, 16),
                (5, 32),
                (12, 10),
                (16, 4),
                (40, 7),
                (8, 256),
            ]
        ),
    ],
)
def test_the_kernel_matches_at_any_size(components, width):
    for routing in (FORMS[1], FORMS[-2]):
        x = torch.randn(30, components, width)
        assert_kernel_agrees(x, random_graph(30, 0.2), routing, layers=2)


def test_a_hub_of_100_000_neighbours():
    leaves = torch.arange(1, 100_001)
    star = symmetric(torch.zeros_like(leaves), leaves, torch.ones(len(leaves)), len(leaves) + 1)
    x = torch.randn(len(leaves) + 1, 5, 16)
    assert_kernel_agrees(x, star, Routing(2), tolerance=2e-4, nodes=torch.arange(4))


@pytest.mark.parametrize("kernel", [False, True])
def test_zero_components_give_zeros_and_no_gradient(kernel):
    x = torch.randn(12, 5, 16)
    x[:, 0], x[:, 1] = 0, 1e-30
    h, by_x, *by_mix = results(x, random_graph(12, 0.3), Routing(3), layers=3, kernel=kernel)
    assert not h[:, :2].any()
    assert not by_x[:, :2].any()
    assert all(0 < grad.abs().max() < 100 for grad in (by_x, *by_mix))


def test_neighbours_of_weight_zero_do_not_count():
    x, graph = torch.randn(12, 5, 16), random_graph(12, 0.3)
    for kernel in (False, True):
        h, *grads = results(x, graph.with_values(graph.values * 0), Routing(2), kernel=kernel)
        assert_close(h, aggregation.unit(x.relu()))
        assert all(grad.isfinite().all() for grad in grads)


def test_the_kernel_does_not_hide_nan():
    x = torch.randn(12, 5, 16)
    x[3, 0, 0] = torch.nan
    assert results(x, random_graph(12, 0.3), Routing(2), layers=2)[0][3].isnan().any()


def kernel_mask(nodes, rate, seed):
    """What the kernel drops between two layers, seen on positive nodes with no edges."""
    torch.manual_seed(seed)
    edgeless = SparseMatrix.from_dense(torch.zeros(nodes, nodes))
    h = results(torch.ones(nodes, 5, 16), edgeless, Routing(1), layers=2, dropout=rate)[0]
    return h.detach() > 0


def test_the_kernels_dropout_is_the_plain_one_with_its_mask(monkeypatch):
    x, graph, mask = torch.randn(30, 5, 16), random_graph(30, 0.2), kernel_mask(30, 0.4, seed=5)
    torch.manual_seed(5)
    fast = results(x, graph, Routing(3), layers=2, dropout=0.4)
    monkeypatch.setattr(aggregation.F, "dropout", lambda x, p: x * mask / (1 - p) if p else x)
    plain = results(x, graph, Routing(3), layers=2, dropout=0.4, kernel=False)
    assert_close(fast, plain, rtol=1e-4, atol=1e-5)


def test_the_kernels_dropout_is_independent_at_the_given_rate():
    first, second = (kernel_mask(2000, 0.3, seed).flatten(1).float() for seed in (0, 1))
    assert first.mean() == pytest.approx(0.7, abs=0.005)
    columns = torch.cat([first[1:], first[:-1], second[1:]], 1)  # across entries, nodes and seeds
    assert (columns.T.corrcoef() - torch.eye(240)).abs().max() < 0.12


def test_two_threads_give_the_same_bits_every_time():
    x, graph = torch.randn(500, 5, 16), random_graph(500, 0.05)
    with using_threads(2):
        runs = [results(x, graph, Routing(3), layers=3) for _ in range(5)]
    for run in runs[1:]:
        assert_close(run, runs[0], rtol=0, atol=0)


def test_gradients_reach_edge_weights():
    x, graph = torch.randn(6, 2, 3).double(), random_graph(6, 0.6)
    mix = torch.tensor([ALPHA, BETA]).double()
    weights = graph.values.double().requires_grad_()
    assert torch.autograd.gradcheck(
        lambda w: aggregate(x, graph.with_values(w), *mix, Routing(2), layers=2), [weights]
    )
