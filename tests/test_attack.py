"""The attack command, for every attack in the registry."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest
import torch

import graphdis
from graphdis import InputError, memory, registry
from graphdis.data import folder

METHODS = [entry.name for entry in registry.entries("attack")]
QUICK = {
    "metattack": {"attack.steps": 20},
    "prbcd": {"attack.steps": 10, "attack.block": 2000},
    "grbcd": {"attack.steps": 5, "attack.block": 2000},
    "nettack": {"attack.cutoff": 1},
}
SHORT = {"train.epochs": 30}


def attack(graph, method, flips="2,5", models="none", settings=None, **kwargs):
    if method == "nettack":
        kwargs.setdefault("targets", [graph.node_ids[node] for node in (70, 81)])
    chosen = QUICK.get(method, {}) | SHORT | (settings or {})
    return graphdis.attack(
        graph, method=method, flips=flips, models=models, settings=chosen, **kwargs
    )


def table(result, name="flips.csv"):
    with Path(result.out, name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def changes(clean, result, place=-1):
    graph = graphdis.dataset(Path(result.out, result.graphs[place]))
    differs = (graph.adjacency.to_dense() != clean.adjacency.to_dense()).triu().nonzero()
    return {frozenset(clean.node_ids[node] for node in pair) for pair in differs}


@pytest.fixture
def named(blocks):
    return replace(blocks, ids=tuple(f"0{node} é" for node in range(120)))


@pytest.mark.parametrize("method", METHODS)
def test_the_graphs_and_the_table_hold_the_flips_in_the_users_ids(named, method):
    result, each = attack(named, method), 2 if method == "nettack" else 1
    rows = table(result)
    listed = [frozenset((row["source"], row["target"])) for row in rows]
    assert result.flips == len(rows) == 5 * each
    assert changes(named, result) == set(listed)
    first = {pair for pair, row in zip(listed, rows, strict=True) if row["budget"] == "2"}
    assert changes(named, result, 0) == first
    assert len(first) == 2 * each
    for row in rows:
        ends = (torch.tensor([named.node(row[end])]) for end in ("source", "target"))
        assert (row["action"] == "remove") == bool(named.adjacency.at(*ends))


@pytest.mark.parametrize("method", METHODS)
def test_an_interrupted_attack_goes_on_to_the_same_result(blocks, method):
    def interrupt(stage, done, total):
        if stage == method and Path("out/progress.jsonl").exists():
            raise KeyboardInterrupt

    whole = attack(blocks, method)
    with pytest.raises(KeyboardInterrupt):
        attack(blocks, method, out="out", progress=interrupt)
    with Path("out/progress.jsonl").open("a") as file:
        file.write('["flips 0", [[3, ')  # as a kill leaves it
    shown = []
    resumed = attack(blocks, method, out="out", progress=lambda *now: shown.append(now[1]))
    assert table(resumed) == table(whole)
    assert shown[0] > 0


@pytest.mark.parametrize("method", sorted(set(METHODS) - {"dice", "nettack"}))
def test_test_labels_change_no_flip(blocks, method):
    wrong = blocks.with_labels(torch.where(blocks.test, -torch.randint(-1, 2, (120,)), blocks.y))
    blind = {"attack.labels": "predicted"} if "bcd" in method else {}
    honest, misled = (attack(graph, method, settings=blind) for graph in (blocks, wrong))
    assert table(misled) == table(honest)


@pytest.mark.parametrize("method", ["metattack", "prbcd", "grbcd", "dice"])
def test_it_hurts_more_than_noise(method):
    def accuracy(name):
        chosen = SHORT | ({"attack.steps": 20} if name == method != "dice" else {})
        chosen |= {"attack.block": 20_000} if "bcd" in name else {}
        rate = 0.05 if method == "metattack" else 0.2
        result = graphdis.attack(method=name, rate=rate, models="gcn", settings=chosen)
        return result.results[1].metrics["test_accuracy"].mean

    assert accuracy(method) < accuracy("random") - 0.01


def test_dice_parts_classmates_and_joins_others(blocks):
    rows = table(attack(blocks, "dice", 40))
    same = [blocks.y[int(row["source"])] == blocks.y[int(row["target"])] for row in rows]
    assert same == [row["action"] == "remove" for row in rows]
    assert 10 < sum(same) < 30


def test_a_budget_that_cannot_be_spent_is_reported(blocks, caplog):
    result = attack(blocks, "random", 10**6, settings={"attack.action": "remove"})
    assert result.flips == blocks.edges
    assert f"Only {blocks.edges} of 1000000" in caplog.text


def test_a_poisoned_graph_trains_to_the_score_in_the_table(blocks):
    result = attack(blocks, "dice", 60, "gcn", split=0.3, seed=4, seeds=2)
    run = graphdis.train("gcn", Path(result.out, result.graphs[0]), seed=4, seeds=2, epochs=30)
    assert [row.budget for row in result.results] == [0, 60]
    assert run.metrics == result.results[1].metrics != result.results[0].metrics
    assert run.split_graph(5).train.equal(
        graphdis.train("mlp", blocks, split=0.3, seed=4, epochs=1).split_graph().train
    )


def test_evasion_scores_the_clean_model_on_the_attacked_graph(blocks):
    result = attack(blocks, "dice", 60, "gcn", evasion=True)
    run = graphdis.train("gcn", blocks, epochs=30)
    assert result.results[0].metrics == run.metrics
    attacked = graphdis.evaluate(run, Path(result.out, result.graphs[0]))
    assert result.results[1].metrics == attacked.metrics


def test_an_adaptive_attack_aims_at_each_model(blocks):
    result = attack(blocks, "prbcd", 200, "adgcn,gcn,mlp", evasion=True, adaptive=True, seeds=2)
    scores = [row.metrics["test_accuracy"] for row in result.results]
    for clean, attacked in (scores[:2], scores[2:4]):
        assert all(a < c - 0.05 for a, c in zip(attacked.values, clean.values, strict=True))
    assert scores[4] == scores[5]
    assert table(result, "flips-adgcn.csv") != table(result, "flips-gcn.csv")
    assert "each model itself" in result.threat


def test_nettack_is_scored_on_its_targets(blocks):
    result = attack(blocks, "nettack", 8, "gcn", targets="nettack")
    clean, attacked = (row.metrics["test_accuracy"].mean for row in result.results)
    assert len(result.targets) == 40
    assert blocks.test[list(map(int, result.targets))].all()
    assert clean > 0.9
    assert attacked < 0.5
    assert (40 * attacked) == pytest.approx(round(40 * attacked))


def test_feature_flips_reach_the_graph_and_the_table(blocks):
    graph = replace(blocks, feature_names=tuple(f"word {i}" for i in range(60)))
    result = attack(graph, "nettack", 3, settings={"attack.features": True, "attack.edges": False})
    changed = (graphdis.dataset(Path(result.out, result.graphs[0])).x != blocks.x).nonzero()
    listed = sorted((int(row["source"]), int(row["feature"][5:])) for row in table(result))
    assert listed == list(map(tuple, changed.tolist()))


def test_weights_survive(blocks, caplog):
    graph = blocks.with_edges(blocks.edge_index, 1 + blocks.edge_index.sum(0) % 3)
    result = attack(graph, "metattack")
    assert table(result) == table(attack(blocks, "metattack"))
    assert len(changes(graph, result)) == 5
    assert "ignores edge weights" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--method netack", "Did you mean 'nettack'"),
        ("--method nettack --rate 0.1", "takes --flips"),
        ("--rate 0.1 --flips 3", "not both"),
        ("--rate 5", "--rate cannot be '5'"),
        ("--rate nan", "--rate cannot be"),
        ("--rate 0", "clean graph"),
        ("--rate 0.00001", "less than one flip"),
        ("--flips 1.5", "--flips cannot be"),
        ("--targets 3", "applies to nettack"),
        ("--method dice --stock", "applies to metattack and nettack"),
        ("--adaptive", "applies to prbcd and grbcd"),
        ("--method prbcd --adaptive --models deepwalk", "No gradient"),
        ("--method prbcd --adaptive --models none", "needs --models"),
        ("--method nettack --targets 7,x", "no node 'x'"),
        ("--set attack.step=3", "'attack.steps'"),
        ("--set model.hiden=3", "'model.hidden'"),
        ("--models gcn,gnc", "no model 'gnc'"),
        ("cora --published", "cora-lcc"),
        ("cora-ml --published --method nettack", "No nettack graph"),
        ("cora-lcc --published --stock", "Leave out --stock"),
        ("cora-lcc --published --method dice", "metattack and nettack only"),
    ],
)
def test_bad_input_is_refused_before_any_work(cli, arguments, message):
    assert message in cli("attack", *arguments.split(), status=2).stderr
    assert not list(Path().glob("runs/*"))


def test_bad_targets_are_refused(blocks):
    with pytest.raises(InputError, match="'119' has no edge"):
        attack(blocks, "nettack", targets=119)
    with pytest.raises(InputError, match="'70' has no label"):
        attack(blocks.with_labels(blocks.y.index_fill(0, torch.tensor(70), -1)), "nettack")


@pytest.mark.parametrize(("stock", "cure"), [(True, "Leave out --stock"), (False, "prbcd")])
def test_a_job_that_cannot_fit_is_refused_with_an_estimate(blocks, monkeypatch, stock, cure):
    monkeypatch.setattr(memory, "available", lambda: 10**4)
    with pytest.raises(InputError, match=f"needs about .* GB .*{cure}"):
        attack(blocks, "metattack", stock=stock)


def test_the_command_prints_its_table_and_guards_its_folder(cli, blocks):
    folder.write(blocks, Path("graph"))
    command = "attack graph --method dice --models gcn,adgcn --out out --set train.epochs=5"
    command = [*command.split(), "--set", "model.components=2", "--rate"]
    result = cli(*command, "0.1,0.05", "--json")
    rows = [(row["model"], row["budget"]) for row in result["results"]]
    assert rows == [(model, rate) for model in ("gcn", "adgcn") for rate in (0, 0.05, 0.1)]
    assert result.items() <= json.loads(Path("out/results.json").read_text()).items()
    assert Path("out/accuracy.png").stat().st_size > 10_000
    assert ["Model", "Clean", "5%", "10%"] in map(
        str.split, cli(*command, "0.05,0.1").stdout.split("\n")
    )
    assert "different run" in cli(*command, "0.2", status=2).stderr
    Path("out/notes.txt").write_text("mine")
    cli(*command, "0.2", "--force")
    assert [path.name for path in Path("out").glob("graph-*")] == ["graph-0.2"]
    assert Path("out/notes.txt").exists()


def test_ids_cannot_run_in_a_spreadsheet(blocks):
    graph = replace(blocks, ids=tuple(f"=A{i}" if i % 2 else f"-{i}" for i in range(120)))
    cells = {row["source"][:2] for row in table(attack(graph, "random", 40))}
    assert "'=" in cells
    assert all(cell == "'=" or cell[0] == "-" for cell in cells)


@pytest.mark.parametrize(
    ("data", "method", "flips", "targets"),
    [("cora-lcc", "metattack", 253, 0), ("pubmed", "nettack", 930, 186)],
)
def test_published_graphs_come_with_their_splits(benchmark_files, data, method, flips, targets):
    benchmark_files("prognn")
    result = graphdis.attack(data, method=method, published=True, models="none")
    graph = graphdis.dataset(Path(result.out, result.graphs[0]))
    assert (result.flips, len(result.targets)) == (pytest.approx(flips, rel=0.02), targets)
    assert graph.test[list(map(int, result.targets))].all()
    assert graph.split_name == "prognn"
