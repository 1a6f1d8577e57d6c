"""ADGCN's maths against a literal statement of its equations."""

import math

import pytest
import torch
from graphdis.plugins.adgcn import refinement
from graphdis.plugins.adgcn.adversary import Adversary
from graphdis.plugins.adgcn.options import Options
from test_aggregation import ALPHA, BETA, literal_layer
from torch.nn import functional as F
from torch.testing import assert_close

import graphdis
from graphdis.ops.refinement import blend, core_nodes, find_edges
from graphdis.sdk import Routing, SparseMatrix, unit

PAPER = {"residual": "previous", "empty_slots": False, "normalize_last": True, "bias": False}


@pytest.mark.parametrize(
    ("options", "routing"),
    [
        (PAPER | {"neighbours": 0}, Routing(2)),
        (
            {
                "residual": "input",
                "empty_slots": True,
                "normalize_last": False,
                "uniform_start": True,
                "neighbours": 50,
            },
            Routing(2, input_residual=True, uniform_start=True, slots=50, normalize_last=False),
        ),
    ],
    ids=["paper", "released code"],
)
def test_adgcn_is_algorithm_1_then_a_linear_layer(build, blocks, options, routing):
    model = build(
        "adgcn", blocks, shaken=False, layers=2, iterations=2, alpha=ALPHA, beta=BETA, **options
    )
    with torch.no_grad():
        h = model.projection(blocks.x).view(blocks.nodes, 5, -1)
        for _ in range(2):
            h = literal_layer(h, blocks.adjacency.to_dense(), routing)
        output = model(blocks)
        assert_close(output.components, h)
        assert_close(output.scores, model.classifier(h.flatten(1)))
        assert_close(model.scores(blocks, torch.tensor([7, 2, 7])), output.scores[[7, 2, 7]])


def test_tied_holds_beta_at_one_less_alpha(build, blocks):
    tied, free = (
        build("adgcn", blocks, shaken=False, alpha=0.7, tied=True),
        build("adgcn", blocks, shaken=False, alpha=0.7, beta=0.3),
    )
    free.load_state_dict(tied.state_dict() | {"mix": free.mix})
    assert_close(tied(blocks).scores, free(blocks).scores)


def test_without_micro_each_component_is_a_gcn(build, blocks):
    model = build("adgcn", blocks, shaken=False, micro=False, layers=2, **PAPER)
    h = model.projection(blocks.x).view(blocks.nodes, 5, -1)
    for _ in range(2):
        h = torch.einsum("uv,vkd->ukd", blocks.propagation.to_dense(), F.normalize(h.relu(), dim=2))
    assert_close(model(blocks).components, F.normalize(h, dim=2))


def test_weights_above_one_count_by_their_ratio(build, blocks):
    model, weights = build("adgcn", blocks), 1 + torch.rand(2 * blocks.edges)
    small, large = (blocks.with_edges(blocks.edge_index, weights * scale) for scale in (2, 2000))
    assert_close(model(small).scores, model(large).scores)
    assert model.neighbourhoods(large).adjacency.values.max() == pytest.approx(1)


@pytest.mark.parametrize("objective", ["vanilla", "lsgan", "wgan-gp"])
@pytest.mark.parametrize(("use_adv", "use_cls"), [(True, True), (True, False), (False, True)])
def test_the_adversarys_losses_are_equations_3_4_and_6(objective, use_adv, use_cls):
    options = {"adversarial_loss": use_adv, "component_loss": use_cls, "objective": objective}
    judge = Adversary(
        Options(adversary_weight=0.3, component_weight=2, gradient_penalty=7, **options)
    )
    real, fake = unit(torch.rand(2, 4, 5, judge.opt.component_dim))
    torch.manual_seed(1)
    mixes = torch.rand(4, 5)
    for_model = for_judge = 0
    for u in range(4):
        for k in range(5):
            (d_h, names_h), (d_c, names_c) = judge(real[u, k]), judge(fake[u, k])
            if objective == "vanilla":
                l_adv = d_h.sigmoid().log() + (1 - d_c.sigmoid()).log()
                mine, its = l_adv, -l_adv
            elif objective == "lsgan":
                mine, its = (d_c - 1) ** 2 / 2, (d_h - 1) ** 2 / 2 + d_c**2 / 2
            else:
                point = mixes[u, k] * real[u, k] + (1 - mixes[u, k]) * fake[u, k]
                slope = (judge.heads.weight[0] * (judge.trunk(point) > 0)) @ judge.trunk.weight
                mine, its = d_h - d_c, d_c - d_h + 7 * (slope.norm() - 1) ** 2
            l_cls = -names_h.softmax(0)[k].log() - names_c.softmax(0)[k].log()
            for_model += 0.3 * (use_adv * mine + use_cls * 2 * l_cls) / 20
            for_judge += (use_adv * its + use_cls * 2 * l_cls) / 20
    torch.manual_seed(1)
    losses = judge.losses(real, fake)
    assert_close(losses, (for_model, for_judge))
    by_trunk = [torch.autograd.grad(loss, judge.trunk.weight) for loss in (losses[1], for_judge)]
    assert_close(*by_trunk)


def test_the_discriminator_learns_to_tell_real_from_fake_and_name_components(build, blocks):
    model = build("adgcn", blocks, shaken=False, adversary_weight=0, adversary_lr=0.02).train()
    steps = model.fit(blocks.for_model(torch.device("cpu")))
    for _ in range(150):
        next(steps)
    model.eval()
    d_real, names = model.adversary(unit(model(blocks).components))
    d_fake, _ = model.adversary(unit(model.project(blocks).relu()))
    assert (d_real > d_fake).float().mean() > 0.65
    assert (names.argmax(2) == torch.arange(5)).float().mean() > 0.6


@pytest.mark.parametrize(
    "change",
    [
        *(f"{switch}=false" for switch in ("macro", "micro", "adversarial_loss", "component_loss")),
        *(f"objective={name}" for name in ("lsgan", "wgan-gp")),
        *("residual=previous", "empty_slots=false", "normalize_last=true", "uniform_start=true"),
        *("neighbours=2", "node_dropout=0.15", "gamma=0", "nearest=7"),
    ],
)
def test_each_ablation_learns_and_changes_the_result(blocks, change):
    key, value = change.split("=")
    usual, changed = (
        graphdis.train(
            "adgcn-r",
            blocks,
            epochs=25,
            settings={"model.warmup": 0, "train.select": "val_loss", **extra},
        )
        for extra in ({}, {f"model.{key}": value})
    )
    assert changed.metrics["test_accuracy"].mean > 0.8
    assert not changed.predict().scores.equal(usual.predict().scores)


def test_alpha_and_beta_are_learned(blocks):
    run = graphdis.train("adgcn", blocks, epochs=10, settings={"model.weight_decay": 0})
    start = torch.tensor([run.recipe.model.alpha, run.recipe.model.beta])
    assert ((run.model().mix.sigmoid() - start).abs() > 1e-4).all()


@pytest.mark.parametrize("gamma", [0, 0.3, 1])
def test_refinement_is_algorithm_2_and_equation_5(blocks, gamma, monkeypatch):
    given = blocks.with_edges(blocks.edge_index, torch.rand(2 * blocks.edges)).adjacency
    h, core = torch.rand(blocks.nodes, 5, 16) ** 3, torch.arange(0, 120, 2)

    def choose(_, flat, count, tau):
        assert count == 60
        assert math.sqrt(2 * 5) / tau < math.pi / 2
        return core

    monkeypatch.setattr("graphdis.ops.refinement.diverse_nodes", choose)
    found = find_edges(h, core_nodes(given, h, len(h) // 2), 4)
    refined = blend(given, torch.stack([found.rows, found.columns]), found.values, gamma)

    before = given.to_dense()
    after = before.clone()
    for u in core.tolist():
        pooled = {}
        for k in range(5):
            cosines = F.cosine_similarity(h[u, k], h[:, k])
            for v in [v for v in cosines.argsort(descending=True).tolist() if v != u][:4]:
                pooled[v] = max(pooled.get(v, 0), float(cosines[v]))
        for v, cosine in pooled.items():
            after[u, v] = (1 - gamma) * before[u, v] + gamma * cosine
    assert_close(refined.to_dense(), torch.maximum(after, after.T))
    assert (refined.values > 0).all()


def test_a_saved_run_keeps_the_refined_graph_of_its_best_epoch(blocks):
    settings = {"model.warmup": 3, "train.select": "val_loss"}
    run = graphdis.train("adgcn-r", blocks, epochs=20, settings=settings)
    output, result = run.predict(), run.results[0]
    assert len(output.edges.values) > 2 * blocks.edges
    loss = F.cross_entropy(output.scores[blocks.val], blocks.y[blocks.val])
    assert float(loss) == pytest.approx(result.history[result.best_epoch - 1].val_loss, rel=1e-5)


def test_refinement_follows_improving_epochs_at_its_interval(blocks, monkeypatch):
    epochs, refined, find = [], [], refinement.find_edges
    monkeypatch.setattr(
        refinement, "find_edges", lambda *args: refined.append(len(epochs) + 1) or find(*args)
    )
    settings = {"model.warmup": 4, "model.interval": 3, "train.select": "val_loss"}
    graphdis.train(
        "adgcn-r",
        blocks,
        epochs=40,
        settings=settings,
        progress=lambda now: epochs.append(now.epoch),
    )
    expected, best = [], math.inf
    for epoch in epochs:
        if epoch.val_loss < best and epoch.number >= (expected[-1] + 3 if expected else 4):
            expected.append(epoch.number)
        best = min(best, epoch.val_loss)
    assert refined == expected != []


def test_a_graph_with_no_edges_trains(blocks):
    run = graphdis.train("adgcn-r", blocks.with_edges([]), epochs=40, settings={"model.warmup": 0})
    assert run.metrics["test_accuracy"].mean > 0.6
    assert isinstance(run.predict().edges, SparseMatrix)
