"""cluster, refine and explain, and the measures beneath them."""

import csv
import itertools
from dataclasses import replace
from pathlib import Path

import networkx
import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close

import graphdis
from graphdis import InputError, registry
from graphdis.analysis import clustering, factors, representation
from graphdis.data import folder, generated
from graphdis.ops.forest import nearest_in_forest
from graphdis.sdk import Assignment, Routing, aggregate, assignment, pair_products, unit


def rows(*path):
    with Path(*path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def named(blocks):
    words = tuple(f"word{i} of {blocks.classes[i % 3]}" for i in range(60))
    return replace(blocks, ids=tuple(f"0{i}" for i in range(120)), feature_names=words)


@pytest.fixture(scope="module")
def run(named, tmp_path_factory):
    return graphdis.train("adgcn-r", named, epochs=40, seeds=2, out=tmp_path_factory.mktemp("run"))


def test_acc_is_the_best_matching():
    true, found = torch.randint(4, (2, 50))
    matchings = map(torch.tensor, itertools.permutations(range(4)))
    best = max(float((matching[found] == true).float().mean()) for matching in matchings)
    assert clustering.agreement(true, found)["acc"] == pytest.approx(best)


def test_modularity_is_networkxs(blocks):
    graph = blocks.with_edges(blocks.edge_index, 1 + blocks.edge_index.sum(0) % 3)
    theirs = networkx.from_scipy_sparse_array(graph.adjacency.to_scipy())
    expected = networkx.community.modularity(theirs, [range(c, 120, 3) for c in range(3)])
    assert clustering.modularity(graph, graph.y) == pytest.approx(expected)


def test_the_linear_measures_are_their_definitions_over_all_pairs():
    h, classes = torch.randn(30, 3, 4) + 0.5, torch.arange(30) % 2
    cosines = torch.einsum("uid,vjd->ijuv", unit(h), unit(h))
    assert_close(representation.confusion(h), cosines.mean((2, 3)))
    found = representation.class_similarity(h[:, 0], classes, 2)[0, 1]
    assert_close(found, cosines[0, 0, ::2, 1::2].mean())
    centre = torch.eye(30) - 1 / 30
    grams = torch.stack([(centre @ cosines[k, k] @ centre).flatten() for k in range(3)])
    assert_close(representation.redundancy(h), unit(grams) @ unit(grams).T)


def test_an_assignments_weights_make_the_next_round(blocks):
    x, mix = torch.randn(120, 5, 16), (torch.tensor(0.7), torch.tensor(0.4))
    near, routing = blocks.adjacency, Routing(2, input_residual=True, slots=6)
    found = assignment(x, near, *mix, routing)
    c, last = found.states[0], found.states[-1]
    expected = aggregate(x, near, *mix, routing._replace(iterations=3))
    assert_close(
        unit(c.index_add(0, near.rows, found.weights[..., None] * c[near.columns])), expected
    )
    turned = (1 - F.cosine_similarity(found.states[1], last, dim=2)).mean(0)
    assert_close(representation.convergence(found)[1], turned)


def test_recovery_tells_true_components_from_chance():
    people = generated.people(3, 500, 45, [1, 1, 1])
    truth = F.one_hot(torch.from_numpy(people.groups).T).float()
    perfect, blind = (
        factors.recovery(Assignment([h], None, None), people)
        for h in (truth, torch.rand(500, 3, 5))
    )
    assert perfect["acc"] > 0.75
    assert max(perfect["chance_acc"], blind["acc"]) < 0.4


def test_the_forest_finds_most_of_the_nearest():
    x = unit(torch.randn(3000, 8))
    scores, found = nearest_in_forest(x, 5)
    exact = (x @ x.T).fill_diagonal_(-2)
    assert_close(scores, exact.gather(1, found))
    assert (found.sort().values.diff() > 0).all()
    assert (scores >= exact.topk(5).values[:, -1:] - 1e-6).float().mean() > 0.9


def test_products_of_sparse_rows(blocks):
    x, (u, v) = blocks.adjacency, torch.randint(120, (2, 500))
    x = x.with_values(torch.randn_like(x.values))
    assert_close(pair_products(x, u, v), (x.to_dense()[u] * x.to_dense()[v]).sum(1))


def test_clusters_are_written_in_the_users_ids_and_scored_on_the_test_nodes(run, named, cli):
    result = cli("cluster", run.path, "--json")
    table = rows(result["out"], "clusters.csv")
    found = torch.tensor([int(row["cluster"]) for row in table])
    assert [row["id"] for row in table] == list(named.ids)
    assert (
        clustering.agreement(named.y[named.test], found[named.test])["acc"]
        in result["metrics"]["acc"]["values"]
    )
    assert result["metrics"]["nmi"]["mean"] > 0.6
    assert "60 test nodes" in result["scored"]
    assert Path(result["out"], "map.pdf").exists()
    one = graphdis.cluster(run, component=2, clusters=5)
    assert (one.clusters, sum(one.sizes)) == (5, 120)
    assert one.metrics["nmi"].mean != result["metrics"]["nmi"]["mean"]


def test_a_graph_with_no_labels_is_clustered_by_a_model_that_needs_none(blocks):
    bare = graphdis.Graph.from_arrays(None, blocks.edge_index, torch.full((120,), -1))
    result = graphdis.cluster("deepwalk", bare)
    found = torch.tensor([int(row["cluster"]) for row in rows(result.out, "clusters.csv")])
    assert set(result.metrics) == {"silhouette", "modularity"}
    assert clustering.agreement(blocks.y, found)["nmi"] > 0.5
    with pytest.raises(InputError, match="These need none: deepwalk, node2vec, line"):
        graphdis.cluster("gcn", bare)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("cluster RUN --component 6", "this model has 5"),
        ("cluster RUN --clusters 500", "cannot make 500"),
        ("cluster RUN cora", "DATA does not apply"),
        ("refine RUN --set model.gamma=1", "trained already"),
        ("refine RUN --set refine.gama=1", "'refine.gamma'"),
        ("refine RUN --seed 7", "no seed 7"),
        ("refine adgcm", "Did you mean 'adgcn'"),
        ("refine runs/gone", "not a saved run"),
        ("explain RUN --node 7", "no node '7'"),
        ("train gcn --set refine.gamma=1", "`graphdis refine` only"),
    ],
)
def test_bad_input_is_refused(run, cli, arguments, message):
    words = [run.path if word == "RUN" else word for word in arguments.split()]
    assert message in cli(*words, status=2).stderr
    assert not list(Path().glob("runs/*"))


@pytest.mark.parametrize("own", [{}, {"refine.share": 0.2}, {"refine.as_trained": True}])
def test_the_changes_turn_the_given_graph_into_the_refined_one(run, named, own):
    result = graphdis.refine(run, out="refined", settings=own)
    refined, weights = graphdis.dataset("refined"), named.adjacency.to_dense()
    h = unit(run.predict().components)
    for row in (table := rows("refined/changes.csv")):
        u, v = named.node(row["source"]), named.node(row["target"])
        assert float(row["old_weight"]) == weights[u, v]
        assert row["action"] == ("reweighted" if weights[u, v] else "added")
        weights[u, v] = weights[v, u] = float(row["weight"])
        cosines = (h[u] * h[v]).sum(1)
        assert float(row["score"]) == pytest.approx(float(cosines.max()), abs=1e-5)
        assert float(cosines[int(row["component"]) - 1]) == pytest.approx(
            float(cosines.max()), abs=1e-5
        )
    assert_close(refined.adjacency.to_dense(), weights)
    assert result.added + result.reweighted == len(table) > 0
    assert result.after["edges"] == refined.edges == named.edges + result.added
    assert refined.ids == named.ids
    spread = graphdis.train("labelprop", "refined").metrics["test_accuracy"]
    assert spread == result.metrics["labelprop_refined"]


def test_refinement_reads_no_test_label(blocks):
    wrong = blocks.with_labels(torch.where(blocks.test, (blocks.y + 1) % 3, blocks.y))
    short = {"train.epochs": 30}
    honest, misled = (graphdis.refine("adgcn", graph, settings=short) for graph in (blocks, wrong))
    assert rows(honest.out, "changes.csv") == rows(misled.out, "changes.csv")


def test_a_refined_graph_warns_of_another_split(run, caplog):
    graphdis.train("labelprop", graphdis.refine(run).out, split=0.5)
    assert "made with the labels of split given" in caplog.text


def test_refining_into_the_source_graph_is_refused(blocks, cli):
    folder.write(blocks, Path("graph"))
    assert (
        "overwrite" in cli("refine", "gcn", "graph", "--out", "graph", "--force", status=2).stderr
    )


def test_a_run_is_explained_by_its_features_names(run, cli):
    result = cli("explain", run.path, "--json")
    assert result["figures"] == ["similarity", "components", "convergence", "features"]
    assert all(Path(result["out"], f"{name}.png").exists() for name in result["figures"])
    assert all(row["feature"].startswith("word") for row in result["features"]["1"])
    assert len(result["convergence"]) == run.recipe.model.iterations
    assert "factor_recovery" not in result


def test_a_node_is_explained_by_all_its_neighbours(run, named, cli):
    """Node 0 has more neighbours than are drawn."""
    node = cli("explain", run.path, "--node", "00", "--json")["node"]
    given = {row["id"] for row in node["neighbours"] if row["edge"] == "given"}
    assert given == {named.ids[v] for v in named.adjacency.row_block(0, 1).columns}
    assert sum(row["weight"] > 0 for row in node["neighbours"]) == run.recipe.model.neighbours
    assert all(row["share"] >= 0.2 for row in node["neighbours"])
    predicted = rows(graphdis.predict(run)["out"])[0]
    assert node["confidence"] == pytest.approx(float(predicted["confidence"]))
    assert "Node 00: " in cli("explain", run.path, "--node", "00").stdout


def test_amgcns_attention_is_shown_by_class_and_over_training(blocks):
    trained = graphdis.train("amgcn", blocks, epochs=10)
    result, weights = graphdis.explain(trained), trained.predict().attention
    assert result["attention"]["bee"]["feature"] == pytest.approx(weights[1::3, 1].mean())
    assert {"attention", "attention-training"} <= set(result["figures"])
    kept = trained.results[0].history[trained.results[0].best_epoch - 1]
    assert kept.readings["topology"] == pytest.approx(weights[blocks.val, 0].mean())


def test_the_demo_graphs_planted_factors_are_scored():
    found = graphdis.explain(graphdis.train("disengcn", epochs=2))["factor_recovery"]
    assert 0.2 <= found["chance_acc"] < 0.6


@pytest.mark.slow
@pytest.mark.parametrize("model", registry.models())
def test_every_model_can_be_clustered_refined_explained_and_reported(model, blocks):
    trained = graphdis.train(model, blocks, epochs=30, out="run")
    assert graphdis.cluster(trained).metrics["acc"].mean > 0.55
    assert graphdis.refine(trained).metrics["labelprop_refined"].mean > 0.7
    assert graphdis.explain(trained, node=3)["node"]["neighbours"]
    assert graphdis.report("run")["sections"] == ["Training"]
