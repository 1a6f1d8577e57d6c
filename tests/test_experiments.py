"""run, tune and recipes."""

import csv
import errno
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import torch
from scipy import stats

import graphdis
from graphdis import InputError, files
from graphdis.data import folder
from graphdis.experiments import published

RECIPE = """
model:
  name: [gcn, sgc, labelprop]
  weight_decay: 5e-4
data:
  name: graph
  split: [given, 0.3]
train:
  epochs: 8
  seeds: 3
"""
FRAGILE = """
import os, time
from dataclasses import dataclass
from graphdis.sdk import *

@dataclass(frozen=True, kw_only=True)
class Options(SupervisedOptions):
    fault: str = option("", "What goes wrong.")

class Fragile(Supervised[Options]):
    def build(self, opt, shape):
        print("building")
        if opt.fault == "raise":
            raise RuntimeError("no luck")
        if opt.fault == "die":
            os._exit(9)
        time.sleep(0.3 * (opt.fault == "slow"))
        self.linear = Linear(shape.features, shape.classes)

    def forward(self, graph):
        return Output(self.linear(graph.features))
"""
EXPERIMENTS = [name for name in published.shipped_recipes() if "/" not in name]


@pytest.fixture(autouse=True)
def files_at_hand(isolated, blocks):
    folder.write(blocks, Path("graph"))
    Path("mine.yaml").write_text(RECIPE)
    Path("fragile.py").write_text(FRAGILE)


def run(text=RECIPE, **options):
    Path("mine.yaml").write_text(text)
    return graphdis.run("mine.yaml", **options)


def finished(out="out"):
    return len(list(Path(out).glob("trials/*.json")))


def fragile(faults, seeds=2):
    model = f"model: {{name: fragile, fault: {faults}}}"
    return f"{model}\ndata: {{name: graph}}\ntrain: {{epochs: 5, seeds: {seeds}}}"


def test_a_cell_is_what_train_gives_and_the_test_is_scipys():
    rows = run(RECIPE + "experiment: {against: labelprop}")["results"]
    cell = {(row["model"], row["split"]): row for row in rows}
    alone = graphdis.train("gcn", "graph", split=0.3, epochs=8, seeds=3, threads=1).metrics
    ours, theirs = (
        cell[m, "0.3"]["metrics"]["test_accuracy"]["values"] for m in ("gcn", "labelprop")
    )
    assert len(cell) == 6
    assert ours == alone["test_accuracy"].values
    assert cell["gcn", "0.3"]["p_value"] == pytest.approx(stats.ttest_rel(ours, theirs).pvalue)


def test_the_tables_agree_and_keep_text_as_text(cli):
    Path("mine.yaml").write_text(RECIPE + "variants:\n  '=a_b|<i>&%': {model.name: gcn}\n")
    text, row = (
        cli("run", "mine.yaml", "--out", "out").stdout,
        graphdis.run("mine.yaml")["results"][0],
    )
    score = row["metrics"]["test_accuracy"]
    md, tex, table, html = (
        Path(f"out/mine.{end}").read_text("utf-8") for end in ("md", "tex", "csv", "html")
    )
    assert all(f"{100 * score['mean']:.1f} " in each for each in (text, md, tex, html))
    assert (r"=a_b\|\<i\>\&%" in md, r"=a\_b\textbar{}\textless{}i\textgreater{}\&\%" in tex) == (
        True,
        True,
    )
    assert "&lt;i&gt;" in html
    cell = next(c for c in csv.DictReader(table.splitlines()) if c["metric"] == "test_accuracy")
    assert (cell["row"][0], float(cell["mean"])) == ("'", score["mean"])
    assert graphdis.report("out")["sections"] == ["Run"]


def test_axes_variants_and_exceptions(cli):
    Path("mine.yaml").write_text(
        "model: {name: [gcn, sgc], hidden: [8, 16]}\nwhere: {sgc: {train.seeds: 4}}\n"
        "variants: {plain: {}, slow: {model.lr: 0.001}}"
    )
    rows = cli("run", "mine.yaml", "--dry-run", "--json")["results"]
    assert [(row["row"], len(row["seeds"])) for row in rows[:3]] == [
        ("gcn plain hidden=8", 1),
        ("gcn plain hidden=16", 1),
        ("sgc plain", 4),
    ]
    assert len(rows) == 6
    assert not Path("runs").exists()


def test_a_rerun_does_only_what_is_missing(blocks):
    first = run(out="out")
    one, other, *_ = Path("out/trials").glob("*.json")
    one.unlink()
    other.write_text('{"format": 1, "outc')
    partial = run(out="out", collect=True)["results"]
    assert sum(len(row["finished"]) for row in partial) == 16
    assert "not run" in Path("out/mine.md").read_text("utf-8")
    again = run(out="out")
    assert (first["ran"], again["ran"], again["results"]) == (18, 2, first["results"])
    assert run(out="out", seeds=4)["ran"] == 6
    files.remove(Path("graph"))
    folder.write(blocks.with_edges(blocks.edge_index[:, ::3]), Path("graph"))
    assert run(out="out")["ran"] == 18
    assert len(list(Path("out").glob("*.md"))) == 3  # no table took another's place


def test_a_full_disk_loses_no_finished_trial(monkeypatch):
    whole, sync = run()["results"], os.fsync

    def full(file):
        if finished() >= 5:
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(file)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(InputError, match="No space left"):
            run(out="out")
    again = run(out="out")
    assert (again["ran"], again["results"]) == (13, whole)


def test_a_failed_trial_shows_and_stops_no_other(cli):
    Path("mine.yaml").write_text(fragile("[raise, none]"))
    text = cli("run", "mine.yaml", "--plugin", "fragile.py", "--out", "out", status=1).stdout
    assert "failed" in text
    assert "RuntimeError: no luck" in text
    assert finished() == 2


def test_attacks_clusters_and_refinement_give_what_their_commands_give():
    base, short = (
        "model: {name: gcn}\ndata: {name: graph}\ntrain: {epochs: 8, seeds: 2}\n",
        {"train.epochs": 8},
    )
    same = {"seeds": 2, "threads": 1, "settings": short}
    rows = run(base + "attack: {method: dice, rate: [0.1, 0.3]}")["results"]
    alone = graphdis.attack("graph", method="dice", rate="0.1,0.3", models="gcn", **same).results
    assert [r["metrics"]["test_accuracy"]["values"] for r in rows] == [
        r.metrics["test_accuracy"].values for r in alone
    ]
    for command, metric in (("cluster", "nmi"), ("refine", "labelprop_refined")):
        (row,) = run(base + f"experiment: {{command: {command}}}")["results"]
        expected = getattr(graphdis, command)("gcn", "graph", **same).metrics[metric].mean
        assert row["metrics"][metric]["mean"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model:\n  name: [gcn, gnc]", "line 2: There is no model 'gnc'"),
        ("model:\n  name: os:system", "no model 'os:system'"),
        ("model:\n  name: gcn\n  hiden: [1, 2]", "line 3: .* 'model.hidden'"),
        ("model:\n  name: gcn\n  lr: [0.1, fast]", "line 3: model.lr cannot be 'fast'"),
        ("model: {name: gcn}\nvariants:\n  a: {train.epoch: 1}", "line 3: .* 'train.epochs'"),
        ("model: {name: gcn}\nvariants:\n  a: {}\n  a: {}", "line 4: 'a' is given twice"),
        ("model: {name: gcn}\nwhere:\n  pubmd: {}", "line 3: .* 'pubmed'"),
        ("model: {name: gcn}\ndata: {name: [demo, kora]}", "line 2: .* 'cora'"),
        ("model: {name: gcn}\ntrain: {seeds: [0, 1]}", "line 2: give train.seeds one number"),
        ("model: {name: gcn}\nattack: {methd: dice}", "line 2: .* 'attack.method'"),
        ("model: {name: gcn}\nexperiment: {against: gnc}", "line 2: there is no row"),
        ("model: {name: gcn}\nexperiment: {metrics: nmi}", "no metric 'nmi'"),
        ("model: {name: gcn}\ncluster: {repeat: 2}", "line 2: .* 'cluster.repeats'"),
        ("train: {epochs: 1}", "names no model"),
        (
            f"model: {{name: gcn, lr: {list(range(200))}, hidden: {list(range(200))}}}",
            "40,000 cells",
        ),
    ],
)
def test_a_wrong_recipe_is_refused_before_any_work(text, message):
    with pytest.raises(InputError, match=message):
        run(text, dry_run=True)


def test_recipes_are_listed_shown_and_copied(cli):
    assert {"adgcn-table2", "gcn/cora"} <= {r["name"] for r in cli("recipes", "--json")["recipes"]}
    cli("recipes", "amgcn-cases", "--out", "copy.yaml")
    assert cli("recipes", "amgcn-cases").stdout == Path("copy.yaml").read_text()
    assert "exists" in cli("recipes", "gcn/cora", "--out", "copy.yaml", status=2).stderr
    assert "'adgcn-table2'" in cli("run", "adgcn-tabel2", status=2).stderr


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_shipped_experiment_is_valid(name):
    assert graphdis.run(name, dry_run=True)["results"]


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_shipped_experiment_runs_in_short(name):
    short = {"data.name": "graph", "data.split": "given", "train.epochs": 2}
    if "\nattack:" in published.recipe_named(name).read_text():
        short |= {"attack.published": False}
    rows = graphdis.run(name, seeds=1, settings=short)["results"]
    assert {row["status"] for row in rows} == {"done"}


def tune(data="graph", **options):
    chosen = {"train.epochs": 5, "model.hops": 1, "tune.final_seeds": 2}
    return graphdis.tune("sgc", data, settings=chosen, **options)


def test_tune_prunes_goes_on_and_writes_a_recipe_that_runs():
    first = tune(trials=12, out="out")
    more, fresh = tune(trials=16, out="out"), tune(trials=16)
    assert first["pruned"] > 0
    assert more["finalists"] == fresh["finalists"]
    assert more["ran"] < fresh["ran"] / 2
    assert set(more["best"]) == {"model.lr", "model.weight_decay"}
    best = graphdis.train("sgc", recipe=more["recipe"], seed=2000, seeds=2, threads=1)
    assert (
        best.metrics["val_accuracy"].values
        == more["finalists"][0]["metrics"]["val_accuracy"]["values"]
    )
    assert graphdis.run(more["recipe"])["results"][0]["status"] == "done"


def test_tune_reads_no_test_label(blocks):
    wrong = blocks.with_labels(torch.where(blocks.test, (blocks.y + 1) % 3, blocks.y))
    honest, misled = (tune(graph, trials=5) for graph in (blocks, wrong))
    assert honest["finalists"] == misled["finalists"]
    assert not any("test" in path.read_text() for path in Path(honest["out"]).glob("trials/*.json"))


def start(*arguments):
    command = [sys.executable, "-m", "graphdis", "run", "mine.yaml", "--plugin", "fragile.py"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    return subprocess.Popen([*command, "--out", "out", *arguments], text=True, **options)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.slow
def test_processes_give_the_same_numbers_and_survive_a_death():
    assert run(jobs=2)["results"] == run()["results"]
    assert tune(trials=5, jobs=2)["finalists"] == tune(trials=5)["finalists"]
    rows = run(fragile("[die, none]", 1), jobs=2, plugins=["fragile.py"])["results"]
    assert [row["status"] for row in rows] == ["failed", "done"]


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_leaves_no_worker_and_goes_on(stop):
    Path("mine.yaml").write_text(fragile("slow", 12))
    sweep = start("--jobs", "2")
    wait_for(lambda: finished() >= 2)
    workers = psutil.Process(sweep.pid).children(recursive=True)
    (os.killpg if stop == signal.SIGINT else os.kill)(sweep.pid, stop)
    errors = sweep.communicate(timeout=30)[1]  # which waits for the workers too
    assert sweep.returncode == (130 if stop == signal.SIGINT else -9)
    assert "Traceback" not in errors
    assert workers
    done = finished()
    assert graphdis.run("mine.yaml", out="out", plugins=["fragile.py"])["ran"] == 12 - done > 0


@pytest.mark.slow
def test_two_sweeps_share_a_folder_and_its_work():
    Path("mine.yaml").write_text(fragile("slow", 10))
    sweeps = [start("--json") for _ in range(2)]
    first, second = (json.loads(sweep.communicate()[0]) for sweep in sweeps)
    assert first["results"] == second["results"]
    assert first["ran"] + second["ran"] == 10


@pytest.mark.slow
def test_a_ray_cluster_gives_the_same_numbers_though_a_node_is_killed(monkeypatch):
    cluster_utils = pytest.importorskip("ray.cluster_utils", reason="needs ray")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # which keeps Ray on loopback
    expected = run(fragile("slow", 16), plugins=["fragile.py"])["results"]
    local = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 10**8}
    quick = {"health_check_period_ms": 300, "health_check_failure_threshold": 3}
    head = local | {"include_dashboard": False, "_system_config": quick}
    cluster = cluster_utils.Cluster(initialize_head=True, head_node_args=head)
    try:
        second = cluster.add_node(**local)
        sweep = start("--ray", cluster.address, "--json")
        raylet = psutil.Process(second.all_processes["raylet"][0].process.pid)
        wait_for(lambda: finished() >= 2)
        wait_for(lambda: any("_on_ray" in " ".join(p.cmdline()) for p in raylet.children()))
        files.remove(Path("graph"))  # no worker needs the driver's files
        cluster.remove_node(second, allow_graceful=False)
        assert finished() < 16
        output, errors = sweep.communicate(timeout=120)
        assert sweep.returncode == 0, errors
        assert json.loads(output)["results"] == expected
    finally:
        cluster.shutdown()


def test_cutting_the_models_down_leaves_out_their_settings():
    work = graphdis.run("adgcn-table3", settings={"model.name": ["gcn", "mlp"]}, dry_run=True)
    assert [row["row"] for row in work["results"]] == ["gcn"] * 3 + ["mlp"] * 3
