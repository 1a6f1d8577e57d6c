"""The command line's contract: output, exit status, and plugins through each door."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from test_docs import block

import graphdis

QUICK = ("--set", "train.epochs=3")


@pytest.fixture
def example():
    """The plugin that the docs show."""
    (path := Path("my_model.py")).write_text(block("plugins.md", "python"))
    return path


def test_train_prints_one_json_object(cli):
    result = cli("train", "GCN", "Demo", "--seeds", 3, "--seed", 5, *QUICK, "--json")
    assert set(result["metrics"]) == {
        "val_accuracy",
        "test_accuracy",
        "test_macro_f1",
        "test_micro_f1",
    }
    accuracy = result["metrics"]["test_accuracy"]
    assert accuracy["mean"] == pytest.approx(sum(accuracy["values"]) / 3)
    assert 0 < accuracy["std"] < accuracy["mean"] < 1
    assert (result["epochs"], result["seeds"]) == (3, [5, 6, 7])
    assert result["seconds_per_epoch"] > 0
    assert Path(result["out"]).parent == Path("runs").absolute()
    one = cli("eval", result["out"], "--seed", 6, "--json")
    assert one["metrics"]["test_accuracy"]["values"] == accuracy["values"][1:2]


def test_the_table_shows_the_spread_and_the_papers_figure(cli, benchmark_files):
    benchmark_files("cora")
    public = cli("train", "adgcn", "cora", "--seeds", 2, *QUICK).stdout
    assert re.search(r"Test accuracy +[\d.]+ ± [\d.]+ +84\.3", public)
    assert " 80.8" in cli("train", "adgcn", "cora", "--split", "random", *QUICK).stdout
    assert "Paper" not in cli("train", "adgcn", "cora", "--split", "0.5", *QUICK).stdout


def test_a_moved_run_scores_the_same_in_a_new_process(blocks, process):
    run = graphdis.train(
        "adgcn-r", blocks, epochs=15, seeds=2, split=0.4, settings={"model.warmup": 0}
    )
    shutil.move(run.path, "moved")
    done = process("eval", "moved", "--json")
    assert done.stderr == ""
    assert json.loads(done.stdout)["metrics"] == {key: vars(m) for key, m in run.metrics.items()}


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("train adgnc", "Did you mean 'adgcn'"),
        ("train gcn corra", "Did you mean 'cora'"),
        ("train gcn .", "not a graph folder"),
        ("train gcn --split randon", "Did you mean 'random'"),
        ("train adgcn --set model.componets=3", "Did you mean 'model.components'"),
        ("train adgcn --set layers=3", "Did you mean 'model.layers'"),
        ("train adgcn --set model.layers", "KEY=VALUE"),
        ("train adgcn --set model.layers=0", "model.layers cannot be '0'"),
        ("train adgcn --set model.components=200 --set model.component_dim=200", "within 16384"),
        ("train gcn --seeds 0", "train.seeds"),
        ("train gcn --threads 0", "threads"),
        ("train gcn --device gpu", "Choose cpu"),
        ("train gcn --device cuda:99", "--device cpu"),
        ("train gcn --recipe absent.yaml", "absent.yaml"),
        ("train gcn --plugin absent.py", "absent.py"),
        ("eval absent", "not a saved run"),
        ("models nothing", "no model 'nothing'"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(cli, args, message):
    result = cli(*args.split(), status=2)
    assert message in result.stderr
    assert (result.stderr.count("\n"), result.stdout) == (1, "")
    assert not list(Path().glob("runs/*"))


def test_divergence_gets_status_1(cli):
    assert "diverged" in cli("train", "gcn", "--set", "model.lr=1e20", status=1).stderr


def test_users_text_stays_text(cli):
    assert r"[bold]x\x1b[2J" in cli("eval", "[bold]x\x1b[2J", status=2).stderr


def test_the_listings(cli):
    assert {"adgcn", "adgcn-r", "gcn", "mlp"} <= {
        m["name"] for m in cli("models", "--json")["models"]
    }
    assert re.search(r"model\.components +5 ", cli("models", "adgcn").stdout)
    assert re.search(r"cora +2,708 +5,278", cli("datasets").stdout)


@pytest.mark.parametrize("args", ["--help", "train --help", "--version", "models", "datasets"])
def test_help_and_listings_import_no_torch(process, args):
    done = process(*args.split(), PYTHONPROFILEIMPORTTIME="1")
    imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.M))
    assert done.returncode == 0
    assert "typer" in imported
    assert not imported & {"torch", "numba", "numpy"}


def test_the_first_run_says_that_it_compiles(process, tmp_path):
    command = "train", "adgcn", *QUICK, "--json"
    first, second = (process(*command, NUMBA_CACHE_DIR=str(tmp_path / "kernels")) for _ in range(2))
    assert "Compiling" in first.stderr
    assert "Compiling" not in second.stderr
    assert json.loads(first.stdout)["metrics"] == json.loads(second.stdout)["metrics"]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_keeps_finished_seeds(cli):
    command = [sys.executable, "-m", "graphdis", "train", "mlp", "--seeds", "5000", "--out", "run"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        while child.poll() is None and not Path("run/seed-1").exists():
            time.sleep(0.05)
        child.send_signal(signal.SIGINT)
        message = child.stderr.read()
    assert child.returncode == 130
    assert "seeds are saved" in message
    assert "Traceback" not in message
    assert cli("eval", "run", "--json")["seeds"][:2] == [0, 1]


def test_a_plugin_file_trains_and_runs_only_when_named(cli, process, example):
    example.write_text(example.read_text() + "\nprint('chatter')\n")
    job = "train", "smooth", "--plugin", example, "--set", "model.hops=3", "--out", "run", "--json"
    result = cli(*job)
    assert result["metrics"]["test_accuracy"]["mean"] > 0.7
    refused = process("eval", "run")
    assert refused.returncode == 2
    assert "--plugin run/plugin.py" in refused.stderr
    assert "chatter" not in refused.stderr + refused.stdout
    named = process("eval", "run", "--plugin", "run/plugin.py", "--json")
    assert json.loads(named.stdout)["metrics"] == result["metrics"]
    example.write_text(example.read_text() + "# changed\n")
    assert "different run" in cli(*job, status=2).stderr


def test_an_entry_point_is_listed_without_import_and_trains(process, example, tmp_path):
    (info := Path("theirs-1.0.dist-info")).mkdir()
    (info / "METADATA").write_text(
        "Metadata-Version: 2.1\nName: theirs\nVersion: 1.0\nSummary: Hops"
    )
    points = "[graphdis.models]\nsmooth = my_model:Smooth\nbroken = absent:Model\n"
    (info / "entry_points.txt").write_text(points)
    path = {"PYTHONPATH": str(tmp_path)}
    listed = json.loads(process("models", "--json", **path).stdout)["models"]
    assert {"name": "smooth", "summary": "Hops", "origin": "theirs"} in listed
    assert process("train", "smooth", *QUICK, **path).returncode == 0
    assert "'broken' of theirs fails to load" in process("train", "broken", **path).stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("class Smooth(", "class Gcn(", "that name is taken"),
        ("def forward(", "def backward(", "defines no model"),
        ("import dataclass", "import absent", r"my_model\.py, line \d+: ImportError"),
        ("def forward(", "def forward((", r"SyntaxError.*line \d+"),
    ],
)
def test_a_faulty_plugin_is_named(cli, example, old, new, message):
    example.write_text(example.read_text().replace(old, new))
    assert re.search(message, cli("models", "--plugin", example, status=2).stderr)
