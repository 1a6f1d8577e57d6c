"""Multi-label graphs: the loss, both rules of scoring, and which models serve them."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score
from torch.nn import functional as F
from torch.testing import assert_close

import graphdis
from graphdis import Graph, InputError, registry
from graphdis.data import splits
from graphdis.sdk import task_loss
from graphdis.training import metrics

REFUSE = {"disgnn", "grand", "planetoid"}


@pytest.fixture(scope="module")
def tagged(blocks):
    """A node has its class and, unless that is the first, a fourth label."""
    y = torch.cat([F.one_hot(blocks.y), blocks.y[:, None] > 0], 1)
    return Graph.from_arrays(blocks.x, blocks.edge_index, y, **blocks.split._asdict())


def test_the_loss_is_equation_7():
    scores, y = torch.randn(9, 4), torch.randint(2, (9, 4), dtype=torch.int8)
    assert_close(task_loss(scores, y), F.multilabel_soft_margin_loss(scores, y.float()))


def test_full_balance_evens_out_the_classes():
    scores, y = torch.randn(4, 2), torch.tensor([0, 0, 0, 1])
    each = F.cross_entropy(scores, y, reduction="none")
    assert_close(task_loss(scores, y, 1), (each[:3].mean() + each[3]) / 2)
    neutral = torch.zeros(4, 2, requires_grad=True)
    task_loss(neutral, F.one_hot(y), 1).backward()
    assert_close(neutral.grad.sum(0), torch.zeros(2))


@given(st.integers(0, 1000))
def test_both_rules_are_scored_as_by_scikit_learn(seed):
    torch.manual_seed(seed)
    y, scores = torch.rand(40, 5) < torch.tensor([0.6, 0.3, 0.3, 0.1, 0]), torch.randn(40, 5)
    graph = Graph.from_arrays(scores, [], y, val=range(20), test=range(20, 40))
    by_count = np.zeros((40, 5), bool)
    for node in range(40):
        by_count[node, scores[node].topk(int(y[node].sum())).indices.numpy()] = True
    cuts = sorted(scores[:20].flatten().tolist(), reverse=True)
    fits = [
        round(
            2
            * int((y[:20] & (scores[:20] >= c)).sum())
            / int(y[:20].sum() + (scores[:20] >= c).sum()),
            9,
        )
        for c in cuts
    ]
    measured, present = metrics.measure(scores, graph), np.flatnonzero(y[20:].any(0))
    for rule, predicted in (("", by_count), ("_thresholded", scores >= cuts[np.argmax(fits)])):
        micro = f1_score(y[20:], predicted[20:], average="micro")
        macro = f1_score(y[20:], predicted[20:], average="macro", labels=present)
        assert measured[f"test_micro_f1{rule}"] == pytest.approx(micro)
        assert measured[f"test_macro_f1{rule}"] == pytest.approx(macro)


@pytest.mark.parametrize("model", sorted(set(registry.models()) - REFUSE))
def test_a_model_learns_several_labels_and_reopens(model, tagged):
    run = graphdis.train(model, tagged, epochs=50)
    assert run.metrics["test_micro_f1"].mean > 0.8
    assert graphdis.evaluate(run.path).metrics == run.metrics


@pytest.mark.parametrize("model", sorted(REFUSE))
def test_a_model_that_cannot_names_those_that_can(model, tagged):
    with pytest.raises(InputError, match=f"{model} cannot serve graph, because") as refusal:
        graphdis.train(model, tagged)
    able = str(refusal.value).partition("These can: ")[2].rstrip(".").split(", ")
    assert set(able) == set(registry.models()) - REFUSE


def test_test_labels_and_their_counts_change_no_prediction(tagged):
    wrong = tagged.with_labels(tagged.y.where(~tagged.test[:, None], 1))
    honest, misled = (graphdis.train("adgcn", graph, epochs=10) for graph in (tagged, wrong))
    assert misled.predict().scores.equal(honest.predict().scores)


def test_a_share_trains_on_every_label(tagged):
    y = torch.cat([tagged.y, torch.arange(120)[:, None] == 77], 1)
    y[5] = -1
    graph = splits.apply(Graph.from_arrays(tagged.x, [], y), "0.1", seed=0)
    assert graph.y[graph.train].any(0).all()
    assert int(graph.train.sum()) == 13
    assert not torch.stack(graph.split)[:, 5].any()


def test_multilabel_defaults_apply_there_alone_and_can_be_overridden(blocks, tagged):
    jobs = (blocks, {}), (tagged, {}), (tagged, {"model.weight_decay": 0.1})
    runs = [graphdis.train("gcn", graph, epochs=1, settings=given) for graph, given in jobs]
    assert [run.recipe.model.weight_decay for run in runs] == [5e-4, 1e-6, 0.1]


def test_the_output_names_the_rule(cli, tagged):
    folder = graphdis.train("gcn", tagged, epochs=2).path
    assert "Test macro-F1, true label count" in cli("eval", folder).stdout
    assert "test_micro_f1_thresholded" in cli("eval", folder, "--json")["metrics"]
