"""What every model promises. A new plugin joins by being in the registry."""

import itertools
import math

import pytest
import torch
from torch.testing import assert_close

import graphdis
from graphdis import registry
from graphdis.ops import jit

pytestmark = pytest.mark.parametrize("model", registry.models())

DRAW_NOTHING = {"labelprop", "labelprop-nl"}
EMBED_ON_THE_CPU = {"deepwalk", "node2vec", "line", "planetoid"}
EPOCHS = 40


def test_it_learns(model, blocks):
    assert graphdis.train(model, blocks, epochs=EPOCHS).metrics["test_accuracy"].mean > 0.75


def test_a_reopened_run_scores_the_same(model, blocks):
    run = graphdis.train(model, blocks, epochs=EPOCHS, seeds=2, split=0.3)
    assert graphdis.evaluate(run.path).metrics == run.metrics
    assert_close(graphdis.load(run.path).predict().scores, run.predict().scores, rtol=0, atol=0)


def test_a_seed_repeats_whatever_ran_before_it(model, blocks):
    both = graphdis.train(model, blocks, epochs=EPOCHS, seeds=2)
    alone = graphdis.train(model, blocks, epochs=EPOCHS, seed=1)
    assert alone.predict().scores.equal(both.predict(seed=1).scores)
    assert alone.predict().scores.equal(both.predict(seed=0).scores) == (model in DRAW_NOTHING)


def test_test_labels_change_no_weight(model, blocks):
    wrong = blocks.with_labels(torch.where(blocks.test, (blocks.y + 1) % 3, blocks.y))
    honest, misled = (graphdis.train(model, graph, epochs=EPOCHS) for graph in (blocks, wrong))
    assert_close(misled.model().state_dict(), honest.model().state_dict(), rtol=0, atol=0)
    assert misled.metrics["test_accuracy"].mean < 0.25


def test_it_notices_a_changed_graph(model, blocks):
    run = graphdis.train(model, blocks, epochs=EPOCHS)
    trained, graph = run.model(), run.split_graph().for_model(torch.device("cpu"))
    before = trained(graph).scores
    after = trained(graph.with_edges(torch.randint(blocks.nodes, (2, 300)))).scores
    assert after.equal(before) == (trained.reads_edges == "none")
    assert trained(graph).scores.equal(before)


def test_gradients_reach_soft_edges_and_faint_ones_change_nothing(model, blocks, build):
    built, graph = build(model, blocks), blocks.for_model(torch.device("cpu"))
    if built.reads_edges != "soft":
        pytest.skip(f"reads {built.reads_edges} edges")
    drawn = graph.with_edges(torch.randint(blocks.nodes - 1, (2, 300))).edge_index
    faint = drawn[:, graph.adjacency.at(*drawn) == 0]
    chances = torch.cat([graph.edge_weight, torch.full_like(faint[0], 1e-7, dtype=torch.float32)])
    soft = graph.with_soft_edges(torch.cat([graph.edge_index, faint], 1), chances.requires_grad_())
    scores = built(soft).scores
    assert_close(scores, built(graph).scores, rtol=1e-2, atol=1e-3)
    (slopes,) = torch.autograd.grad(scores.square().sum(), chances)
    assert slopes.isfinite().all()
    assert all((part != 0).float().mean() > 0.25 for part in slopes.split(2 * blocks.edges))


def test_it_scores_a_few_nodes_as_it_scores_all(model, blocks):
    run = graphdis.train(model, blocks, epochs=3)
    graph, nodes = blocks.for_model(torch.device("cpu")), torch.tensor([119, 4, 0, 4])
    assert_close(run.model().scores(graph, nodes), run.predict().scores[nodes])


def test_it_takes_dense_features_and_weighted_edges(model, blocks):
    x, weights = blocks.x + 0.1 * torch.randn(120, 60), 1 + torch.rand(2 * blocks.edges)
    graph = blocks.from_arrays(
        x, blocks.edge_index, blocks.y, edge_weight=weights, **blocks.split._asdict()
    )
    run, nodes = graphdis.train(model, graph, epochs=EPOCHS), torch.tensor([119, 4, 0, 4])
    assert run.metrics["test_accuracy"].mean > 0.7
    some = run.model().scores(graph.for_model(torch.device("cpu")), nodes)
    assert_close(some, run.predict().scores[nodes], rtol=1e-4, atol=1e-4)


def test_it_serves_a_bare_graph_or_names_the_models_that_can(model, blocks):
    bare = blocks.from_arrays(torch.eye(120), [], blocks.y, **blocks.split._asdict())
    if registry.find(model).load().refusal(bare):
        with pytest.raises(graphdis.InputError, match=r"These can: adgcn, .* gcn"):
            graphdis.train(model, bare)
    else:
        assert graphdis.train(model, bare, epochs=3).predict().scores.isfinite().all()


def test_its_plain_path_makes_tensors_on_the_graphs_device(model, blocks, build, monkeypatch):
    """With `meta` as the default device, a tensor made without naming one cannot join the rest."""
    if model in EMBED_ON_THE_CPU:
        pytest.skip("learns its embeddings on the CPU")
    monkeypatch.setattr(jit, "serves", lambda _: False)
    options = {"warmup": 0, "objective": "wgan-gp"} if model == "adgcn-r" else {}
    built, graph = build(model, blocks, **options), blocks.for_model(torch.device("cpu"))
    with torch.device("meta"):
        for loss in itertools.islice(built.train().fit(graph), 2):
            assert math.isfinite(loss)
            with torch.no_grad():
                built.improved(graph)
        assert built.eval()(graph).scores.isfinite().all()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_it_learns_on_cuda_and_reopens_on_the_cpu(model, blocks):
    run = graphdis.train(model, blocks, epochs=EPOCHS, device="cuda")
    assert run.metrics["test_accuracy"].mean > 0.8
    on_cuda = run.predict(device="cuda").scores.cpu()
    assert_close(run.predict().scores, on_cuda, rtol=1e-3, atol=1e-3)
