"""Predictions, new versions of a graph, and comparing models."""

from pathlib import Path

import numpy as np
import pandas
import pytest
import torch
from sklearn import metrics
from torch.testing import assert_close

import graphdis
from graphdis import InputError
from graphdis.training.calibration import Calibration
from graphdis.training.metrics import roc_auc


def save(folder, nodes, edges):
    Path(folder).mkdir()
    nodes.to_csv(f"{folder}/nodes.csv", index=False)
    known = edges.source.isin(nodes.iloc[:, 0]) & edges.target.isin(nodes.iloc[:, 0])
    edges[known].to_csv(f"{folder}/edges.csv", index=False)
    return folder


@pytest.fixture
def members(blocks):
    rng, y = np.random.RandomState(0), blocks.y.numpy()
    ids = np.array([f"0{node}" for node in range(120)])
    nodes = pandas.DataFrame(
        {
            "id": ids,
            "label": np.where(rng.rand(120) < 0.2, "", np.array(blocks.classes)[y]),
            "Pay": np.where(rng.rand(120) < 0.1, np.nan, 1e6 * (y + rng.randn(120) / 2)),
            "town": np.array(["Oslo", "Rome", "Bern"])[(y + (rng.rand(120) < 0.2)) % 3],
        }
    )
    return nodes, pandas.DataFrame(ids[blocks.edge_index.T], columns=["source", "target"])


def predictions(run, data=None, **options):
    out = graphdis.predict(run, data, **options)["out"]
    return pandas.read_csv(out, dtype={"id": str}).set_index("id")


def test_every_node_gets_a_class_and_probabilities(members, cli):
    cli("train", "gcn", save("graph", *members), "--out", "run", "--set", "train.epochs=40")
    result = cli("predict", "run", "--out", "p.csv", "--embeddings", "e.csv", "--json")
    found, vectors = (pandas.read_csv(name, dtype={"id": str}) for name in ("p.csv", "e.csv"))
    assert list(found) == ["id", "prediction", "confidence", "ant", "bee", "cat"]
    assert list(found.id) == list(vectors.id) == list(members[0].id)
    assert list(found.prediction) == list(found.iloc[:, 3:].idxmax(axis=1))
    assert list(found.confidence) == list(found.iloc[:, 3:].max(axis=1))
    assert np.allclose(found.iloc[:, 3:].sum(axis=1), 1)
    assert (found.prediction == np.array(["ant", "bee", "cat"])[np.arange(120) % 3]).mean() > 0.85
    assert (vectors.shape, result["nodes"]) == ((120, 65), 120)


def test_a_file_is_not_overwritten_unasked(blocks, cli):
    run = graphdis.train("sgc", blocks, epochs=2).path
    Path("mine.csv").write_text("mine")
    assert "--force" in cli("predict", run, "--out", "mine.csv", status=2).stderr
    assert "no embeddings" in cli("predict", run, "--embeddings", "e.csv", status=2).stderr
    assert Path("mine.csv").read_text() == "mine"
    cli("predict", run, "--out", "mine.csv", "--force")
    cli("predict", run, "--out", "mine.csv")


@pytest.mark.parametrize("imported", [False, True])
@pytest.mark.parametrize("model", ["mlp", "gcn", "adgcn-r", "adgcn-plus", "amgcn", "labelprop"])
def test_new_nodes_are_predicted_by_the_fitted_encoding(members, model, imported):
    nodes, edges = members
    run = graphdis.train(model, save("old", nodes[20:], edges), epochs=40)
    newer = nodes[:-5].rename(columns={"Pay": " pay"})[["id", "town", " pay", "label"]]
    newer = newer.assign(extra=np.arange(115) % 4)
    newer.loc[0, ["town", " pay", "label"]] = "Lima", 1e9, ""
    save("new", newer[::-1], edges)
    found = predictions(run, graphdis.import_graph("new")["out"] if imported else "new")
    assert set(found.index) == set(nodes.id[:-5])
    truth = np.array(["ant", "bee", "cat"])[np.arange(1, 20) % 3]
    assert (found.prediction[nodes.id[1:20]] == truth).mean() > 0.6
    if model == "mlp":  # which reads a node's own features only
        old = nodes.id[20:-5]
        assert np.allclose(found.confidence[old], predictions(run).confidence[old], atol=1e-4)


def test_new_nodes_with_no_features_and_no_labels(members):
    nodes, edges = members[0][["id", "label"]], members[1]
    run = graphdis.train("gcn", save("old", nodes[9:], edges), epochs=60)
    found = predictions(run, save("new", nodes[["id"]], edges))
    assert (found.prediction[nodes.id[:9]] == ["ant", "bee", "cat"] * 3).mean() > 0.7


def test_a_version_that_cannot_be_served_is_refused(members):
    nodes, edges = members
    old = save("old", nodes[9:], edges)
    with pytest.raises(InputError, match="no category column 'town'"):
        graphdis.predict(graphdis.train("gcn", old, epochs=1), save("a", nodes.iloc[:, :3], edges))
    with pytest.raises(InputError, match="9 new nodes, and line knows only"):
        graphdis.predict(graphdis.train("line", old, epochs=1), save("b", nodes, edges))


def test_several_labels_are_predicted_together(members):
    nodes, edges = members
    nodes["label"] = np.array(["ant;small", "bee;small", "cat"])[np.arange(120) % 3]
    found = predictions(graphdis.train("gcn", save("graph", nodes, edges), epochs=100))
    assert (found.prediction[nodes.id] == list(nodes.label)).mean() > 0.8


def test_calibration_finds_the_temperature():
    honest = 2 * torch.randn(20_000, 4)
    true = honest.softmax(1).multinomial(1)[:, 0]
    assert_close(
        Calibration.fitted(5 * honest, true).chances(5 * honest),
        honest.softmax(1),
        rtol=0,
        atol=0.02,
    )
    several = honest.sigmoid().bernoulli().to(torch.int8)
    found = Calibration.fitted(honest / 3 + 1, several).chances(honest / 3 + 1)
    assert_close(found, honest.sigmoid(), rtol=0, atol=0.02)


def test_a_few_right_nodes_do_not_make_it_certain():
    scores = torch.tensor([[1.0, 0], [0, 1]] * 5)
    assert 0.9 < Calibration.fitted(scores, scores.argmax(1)).chances(scores).max() < 0.97


def test_roc_auc_is_scikit_learns():
    scores, positive = torch.randint(5, (200,)).float(), torch.rand(200) < 0.3
    assert roc_auc(scores, positive) == pytest.approx(metrics.roc_auc_score(positive, scores))


def test_scores_by_class_and_balancing(blocks, cli):
    x, y = blocks.x[:, :12], (torch.arange(120) % 9 == 0).long()
    graph = graphdis.Graph.from_arrays(x, blocks.edge_index, y, classes=["no", "[red]yes"])
    plain, balanced = (graphdis.train("sgc", graph, epochs=30, balanced=b) for b in (False, True))
    test = balanced.split_graph().test
    guesses = balanced.predict().scores[test].argmax(1)
    expected = metrics.precision_recall_fscore_support(y[test], guesses)
    for key, values in zip(("precision", "recall", "f1", "nodes"), expected, strict=True):
        assert [row[key] for row in balanced.describe()["classes"]] == pytest.approx(values)
    assert balanced.describe()["classes"][1]["recall"] > plain.describe()["classes"][1]["recall"]
    text = cli("eval", plain.path).stdout
    assert all(words in text for words in ("[red]yes", "ROC-AUC", "--balanced"))


def test_models_are_compared_on_the_same_splits(members, cli):
    command = ["train", "mlp,gcn,labelprop", save("graph", *members), "--seeds", 2, "--out", "all"]
    command += ["--set", "train.epochs=20", "--set", "model.hidden=8"]
    result = cli(*command, "--json")
    runs = {row["model"]: graphdis.load(row["out"]) for row in result["results"]}
    assert result["best"] == max(runs, key=lambda name: runs[name].metrics["val_accuracy"].mean)
    assert runs["mlp"].split_graph(1).test.equal(runs["labelprop"].split_graph(1).test)
    assert runs["gcn"].recipe.model.hidden == 8
    assert 0.25 < result["majority"]["test_accuracy"]["mean"] < 0.45
    assert f"{result['best']} *" in cli(*command).stdout
    assert "no setting" in cli(*command, "--set", "model.heads=2", status=2).stderr
