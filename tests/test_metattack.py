"""Our Metattack against DeepRobust's own."""

import sys
from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
import torch
from graphdis.plugins.attacks import adapter, meta_gradient
from graphdis.plugins.attacks.metattack import Metattack, Options
from torch.testing import assert_close

from graphdis import InputError
from graphdis.sdk import flipped

pytestmark = pytest.mark.filterwarnings("ignore:Sparse invariant", "ignore:torch.sparse")


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(meta_gradient, "TILE", 50)


def flips(task, made=(), seed=0, **options):
    torch.manual_seed(seed)
    return list(chain(*Metattack(Options(steps=20, **options)).flips(task, made)))


@pytest.mark.parametrize(("share", "width"), [(0, 60), (0.5, 60), (1, 60), (0, 10)])
def test_the_gradient_is_deeprobusts(blocks, attack_task, share, width):
    """With 10 features the inner steps take their thin form."""
    x = blocks.x if width == 60 else blocks.x[:, :width] + 0.1 * torch.randn(120, width)
    task = attack_task(replace(blocks, features=x if width < 60 else blocks.features))
    attack, graph = Metattack(Options(train_share=share)), task.graph
    torch.manual_seed(1)
    fast = attack.attacker(task)
    fast._initialize()
    ours = torch.zeros(120, 120)
    with torch.no_grad():
        gradient = fast.objective(graph).gradient(graph.adjacency, *fast.weights)
        for rows, columns, tile in gradient.tiles():
            ours[rows, columns], ours[columns, rows] = tile, tile.T

    torch.manual_seed(1)
    stock, seen = attack.attacker(replace(task, stock=True)), []
    score = stock.get_adj_score
    stock.get_adj_score = lambda grad, *rest: seen.append(grad) or score(grad, *rest)
    next(adapter.stock_meta_flips(stock, graph, [], None))
    close = {"rtol": 0, "atol": 1e-4 * float(seen[0].abs().max())}
    assert_close(ours.fill_diagonal_(0), seen[0], **close)
    edges = graph.edge_index.unbind()
    assert_close(gradient.looped.at(*edges), seen[0][edges], **close)


@pytest.mark.parametrize("options", [{}, {"train_share": 1}, {"degree_test": True, "cutoff": 0.02}])
def test_the_flips_are_deeprobusts(blocks, attack_task, options):
    task = attack_task(blocks, 12)
    ours = flips(task, **options)
    assert len(ours) == 12
    assert ours == flips(replace(task, stock=True), **options)
    assert ours != flips(task, seed=1, **options)


@pytest.mark.parametrize("stock", [False, True])
def test_it_goes_on_as_if_never_stopped(blocks, attack_task, stock):
    task = attack_task(blocks, 6, stock=stock)
    whole = flips(task)
    assert flips(task, [[flip] for flip in whole[:4]]) == whole[4:]


def test_the_degree_test_holds_after_every_flip(blocks, attack_task):
    def likelihood(degrees):
        d = degrees[degrees >= 2].double()
        n, s = len(d), float(d.log().sum())
        alpha = 1 + n / (s - n * np.log(1.5))
        return n * np.log(alpha) + n * alpha * np.log(2) - (alpha + 1) * s

    def worst(made):
        clean = blocks.adjacency.counts
        after = (flipped(blocks, made[: i + 1]).adjacency.counts for i in range(len(made)))
        return max(
            2 * (likelihood(clean) + likelihood(now) - likelihood(torch.cat([clean, now])))
            for now in after
        )

    task = attack_task(blocks, 30)
    assert worst(flips(task, degree_test=True)) < 0.004 < worst(flips(task))


def test_it_undoes_no_flip_and_isolates_no_node(blocks, attack_task):
    made = flips(attack_task(blocks, 150))
    assert len({flip.place for flip in made}) == 150
    assert not all(flip.added for flip in made)
    assert (flipped(blocks, made).adjacency.counts > 0)[blocks.adjacency.counts > 0].all()


def test_it_can_spare_the_training_nodes(blocks, attack_task):
    def at_training(made):
        return sum(bool(blocks.train[list(flip[:2])].any()) for flip in made)

    task = attack_task(blocks, 10)
    assert at_training(flips(task, spare_training=True)) == 0 < at_training(flips(task))


@pytest.mark.parametrize("stock", [False, True])
def test_huge_features_are_refused_not_attacked_at_random(blocks, attack_task, stock):
    with pytest.raises(InputError, match="Scale them down"):
        flips(attack_task(replace(blocks, features=1e6 * blocks.x), stock=stock))


def test_the_stand_in_packages_are_gone():
    assert "deeprobust.graph.global_attack" not in sys.modules
    assert "torch_sparse" not in sys.modules
