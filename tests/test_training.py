"""The loop, its scores and its run folders."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score
from torch.testing import assert_close

import graphdis
from graphdis import InputError
from graphdis.errors import DivergedError
from graphdis.sdk import Model, Output
from graphdis.training import metrics


class Scripted(Model):
    """Its one weight counts the epochs, and its accuracy follows a script."""

    script = (0.1, 0.5, 0.3, 0.9, 0.7, 0.8, 0.2, 1.0)
    labels = torch.arange(120) % 3

    def build(self, opt, shape):
        self.epoch = torch.nn.Parameter(torch.zeros(()))
        Scripted.heard = []

    def fit(self, graph):
        Scripted.seen = graph
        for _ in self.script:
            self.epoch.data += 1
            yield 1.0

    def improved(self, graph):
        self.heard.append(float(self.epoch))

    def forward(self, graph):
        wrong = torch.arange(120) % 30 >= round(30 * self.script[int(self.epoch) - 1])
        return Output(torch.eye(3)[(self.labels + wrong) % 3])


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def interrupt_at(seed):
    def progress(now):
        if now.seed == seed:
            raise KeyboardInterrupt

    return progress


def test_the_best_epoch_is_kept_and_patience_stops_the_run(blocks):
    run = graphdis.train(Scripted, blocks, settings={"train.patience": 3})
    assert Scripted.heard == [1, 2, 4]
    assert (run.epochs, run.results[0].best_epoch, run.model().epoch.item()) == (7, 4, 4)
    assert run.metrics["val_accuracy"].mean == 0.9


def test_a_model_may_finish_before_the_last_epoch(blocks):
    assert graphdis.train(Scripted, blocks, settings={"train.patience": 0}).epochs == 8


def test_the_average_is_validated_and_kept_but_not_trained(blocks):
    run = graphdis.train(Scripted, blocks, epochs=5, settings={"train.average": 0.5})
    expected = sum(0.5 ** (5 - t) * t for t in range(1, 6)) / sum(0.5**t for t in range(5))
    assert run.model().epoch.item() == pytest.approx(expected)


def test_a_model_sees_training_labels_only(blocks):
    graphdis.train(Scripted, blocks)
    assert Scripted.seen.y.equal(blocks.y.where(blocks.train, -1))
    assert not (Scripted.seen.val | Scripted.seen.test).any()


def test_training_leaves_the_callers_state_alone(blocks):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    run = graphdis.train("adgcn", blocks, epochs=2, threads=1)
    run.predict()
    assert torch.get_rng_state().equal(state)
    assert (torch.get_num_threads(), run.results[0].threads) == (threads, 1)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=30))
def test_scores_are_scikit_learns(pairs):
    predicted, true = torch.tensor(pairs).T
    assert metrics.macro_f1(predicted, true) == pytest.approx(
        f1_score(true, predicted, average="macro")
    )
    assert metrics.accuracy(predicted, true) == pytest.approx(
        f1_score(true, predicted, average="micro")
    )


@pytest.mark.parametrize("model", ["gcn", "adgcn"])
@pytest.mark.parametrize("lr", [1e6, 1e30])
def test_a_diverging_run_says_so_and_saves_nothing(blocks, model, lr):
    with pytest.raises(DivergedError, match=r"diverged.*model\.lr"):
        graphdis.train(model, blocks, settings={"model.lr": lr}, out="run")
    assert not Path("run").exists()


def test_a_run_that_learns_nothing_says_so(blocks, caplog, monkeypatch):
    monkeypatch.setattr(Scripted, "script", (0.1, 0.2))
    graphdis.train(Scripted, blocks)
    assert "no better" in caplog.text


def test_an_interrupted_job_goes_on_to_the_same_result(blocks, caplog):
    job = {"model": "gcn", "data": blocks, "epochs": 5, "seeds": 3}
    with pytest.raises(KeyboardInterrupt):
        graphdis.train(**job, out="run", progress=interrupt_at(2))
    assert "2 of 3 seeds are saved" in caplog.text
    assert graphdis.evaluate("run").seeds == [0, 1]
    trained = set()
    resumed = graphdis.train(**job, out="run", progress=lambda now: trained.add(now.seed))
    assert trained == {2}
    assert resumed.metrics == graphdis.train(**job).metrics


def test_a_different_job_is_refused_unless_forced(blocks):
    graphdis.train("gcn", blocks, epochs=2, seeds=2, out="run")
    Path("run/notes.txt").write_text("mine")
    before = contents("run")
    for change in ({"epochs": 3}, {"seed": 1}, {"data": blocks.with_edges([])}, {"model": "mlp"}):
        with pytest.raises(InputError, match="--force"):
            graphdis.train(
                **{"model": "gcn", "data": blocks, "epochs": 2, "seeds": 2} | change, out="run"
            )
    with pytest.raises(KeyboardInterrupt):
        graphdis.train("mlp", blocks, out="run", force=True, progress=interrupt_at(0))
    assert contents("run") == before
    graphdis.train("mlp", blocks, epochs=2, out="run", force=True)
    assert graphdis.load("run").recipe.name == "mlp"
    assert not Path("run/seed-1").exists()
    assert Path("run/notes.txt").read_text() == "mine"


def test_the_users_own_files_are_never_replaced(blocks):
    Path("mine").mkdir()
    Path("mine/recipe.yaml").write_text("mine")
    with pytest.raises(InputError, match="would overwrite"):
        graphdis.train("gcn", blocks, epochs=1, out="mine", force=True)
    with pytest.raises(InputError, match="Cannot write"):
        graphdis.train("gcn", blocks, epochs=1, out="mine/recipe.yaml")
    assert contents("mine") == {Path("mine/recipe.yaml"): b"mine"}


def test_two_runs_cannot_write_to_one_folder(blocks):
    def intrude(_):
        graphdis.train("gcn", blocks, epochs=1, out="run")

    with pytest.raises(InputError, match="Another run"):
        graphdis.train("gcn", blocks, epochs=1, out="run", progress=intrude)


def test_a_full_disk_leaves_no_half_written_seed(blocks, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    def fill_disk(now):
        if now.seed == 1:
            monkeypatch.setattr(Path, "write_text", full)

    with pytest.raises(InputError, match="No space left"):
        graphdis.train("gcn", blocks, epochs=1, seeds=2, out="run", progress=fill_disk)
    assert sorted(p.name for p in Path("run").iterdir()) == [
        "graph",
        "recipe.yaml",
        "run.json",
        "seed-0",
    ]


def test_damage_to_any_file_of_a_run_is_named(blocks):
    graphdis.train("gcn", blocks, epochs=1, out="run")
    for path, content in contents("run").items():
        path.write_bytes(content[: len(content) // 2] + b": :")
        with pytest.raises(InputError, match=path.name):
            graphdis.evaluate("run")
        path.write_bytes(content)


def test_a_run_of_a_later_format_is_refused(blocks):
    manifest = graphdis.train("gcn", blocks, epochs=1).path / "run.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="upgrade graphdis"):
        graphdis.load(manifest.parent)


def test_a_run_is_scored_on_another_version_of_its_graph(blocks):
    run = graphdis.train("gcn", blocks, epochs=30)
    scrambled = blocks.with_edges(torch.randint(blocks.nodes, (2, 2000)))
    assert graphdis.evaluate(run, blocks).metrics == run.metrics
    assert graphdis.evaluate(run, scrambled).metrics["test_accuracy"].mean < 0.7
    with pytest.raises(InputError, match="not a version"):
        graphdis.evaluate(run, "demo")


@pytest.mark.parametrize(
    "folder", sorted(Path(__file__).with_name("stored").glob("*/")), ids=lambda p: p.name
)
def test_runs_stored_by_a_release_still_open(folder):
    run = graphdis.load(shutil.copytree(folder, "run"))
    assert graphdis.evaluate(run).metrics.items() >= run.metrics.items()
    graph, result = run.split_graph(), run.results[run.best_seed]
    loss = torch.nn.functional.cross_entropy(run.predict().scores[graph.val], graph.y[graph.val])
    assert_close(float(loss), result.history[result.best_epoch - 1].val_loss, rtol=1e-4, atol=0)
