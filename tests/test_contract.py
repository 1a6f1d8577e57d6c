"""What every model promises. A new plugin joins by being in the registry."""

import pytest
import torch
from torch.testing import assert_close

import graphdis
from graphdis import registry

pytestmark = pytest.mark.parametrize("model", registry.models())

IGNORE_EDGES = {"mlp"}
EPOCHS = 40


def test_it_learns(model, blocks):
    assert graphdis.train(model, blocks, epochs=EPOCHS).metrics["test_accuracy"].mean > 0.8


def test_a_reopened_run_scores_the_same(model, blocks):
    run = graphdis.train(model, blocks, epochs=EPOCHS, seeds=2, split=0.3)
    assert graphdis.evaluate(run.path).metrics == run.metrics
    assert_close(graphdis.load(run.path).predict().scores, run.predict().scores, rtol=0, atol=0)


def test_a_seed_repeats_whatever_ran_before_it(model, blocks):
    both = graphdis.train(model, blocks, epochs=EPOCHS, seeds=2)
    alone = graphdis.train(model, blocks, epochs=EPOCHS, seed=1)
    assert alone.predict().scores.equal(both.predict(seed=1).scores)
    assert not alone.predict().scores.equal(both.predict(seed=0).scores)


def test_test_labels_change_no_weight(model, blocks):
    wrong = blocks.with_labels(torch.where(blocks.test, (blocks.y + 1) % 3, blocks.y))
    honest, misled = (graphdis.train(model, graph, epochs=EPOCHS) for graph in (blocks, wrong))
    assert_close(misled.model().state_dict(), honest.model().state_dict(), rtol=0, atol=0)
    assert misled.metrics["test_accuracy"].mean < 0.2


def test_it_notices_a_changed_graph(model, blocks):
    run = graphdis.train(model, blocks, epochs=EPOCHS)
    trained, graph = run.model(), run.split_graph().for_model(torch.device("cpu"))
    before = trained(graph).scores
    after = trained(graph.with_edges(torch.randint(blocks.nodes, (2, 300)))).scores
    assert after.equal(before) == (model in IGNORE_EDGES)
    assert trained(graph).scores.equal(before)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_it_learns_on_cuda_and_reopens_on_the_cpu(model, blocks):
    run = graphdis.train(model, blocks, epochs=EPOCHS, device="cuda")
    assert run.metrics["test_accuracy"].mean > 0.8
    on_cuda = run.predict(device="cuda").scores.cpu()
    assert_close(run.predict().scores, on_cuda, rtol=1e-3, atol=1e-3)
