"""Batches, checkpoints, and several processes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from graphdis.plugins.baselines import gat
from torch.testing import assert_close

import graphdis
from graphdis import InputError, memory, registry
from graphdis.data import folder
from graphdis.experiments import batching
from graphdis.ops.subgraph import around, draw_rows
from graphdis.training import checkpoint, epochs

BATCHED = ["adgcn", "adgcn-r", "adgcn-plus", "amgcn", "gcn", "gat", "sage"]
CPU = torch.device("cpu")


def test_these_are_the_models_that_take_batches():
    assert registry.having(batching.takes_batches) == BATCHED


def test_a_draw_is_distinct_and_its_sums_are_unbiased(blocks):
    a, x = blocks.propagation, torch.randn(120)
    draws = [draw_rows(a, torch.tensor([0, 119]), 5, True) for _ in range(2000)]
    assert all(len(columns[rows == 0].unique()) == 5 == len(rows) - 1 for rows, columns, _ in draws)
    mean = torch.stack(
        [(values * x[columns])[rows == 0].sum() for rows, columns, values in draws]
    ).mean()
    assert_close(mean, a.to_dense()[0] @ x, rtol=0, atol=0.1)


def test_a_batch_is_no_larger_than_its_fanout_allows(blocks):
    places, seeds = torch.full((120,), -1), torch.tensor([7, 0])
    members, (local,) = around([blocks.propagation], seeds, 2, 2, True, places)
    assert members[:2].equal(seeds)
    assert len(members) == len(members.unique()) <= 2 * (1 + 2 + 4)
    assert local.diagonal.equal(blocks.propagation.diagonal[members])
    assert (places == -1).all()


@pytest.mark.parametrize("model", BATCHED)
def test_with_every_neighbour_a_batch_scores_as_the_whole_graph(model, blocks, build):
    options = {"neighbours": 0, "layers": 2} if model in ("adgcn", "adgcn-r") else {}
    built, seen, nodes = (
        build(model, blocks, **options),
        blocks.for_model(CPU),
        torch.tensor([5, 0, 119]),
    )
    batch = epochs.Batched(built, seen, nodes, 3, 1000, 0)._batch(nodes)
    assert_close(
        built.scores(batch, torch.arange(3)), built.scores(seen, nodes), rtol=1e-4, atol=1e-5
    )


@pytest.mark.parametrize("model", BATCHED)
def test_it_learns_in_batches_and_reopens(model, blocks, monkeypatch):
    monkeypatch.setattr(
        epochs, "EXACT_NODES", 0
    )  # so it validates on samples, as a large graph does
    run = graphdis.train(
        model, blocks, epochs=20, settings={"train.batch_size": 8, "train.fanout": 4}
    )
    assert run.metrics["test_accuracy"].mean > 0.8
    assert graphdis.evaluate(run.path).metrics == run.metrics


def test_gats_heads_give_the_same_one_at_a_time(blocks, build, monkeypatch):
    together = (model := build("gat", blocks))(blocks).scores
    monkeypatch.setattr(gat, "JOINT_ENTRIES", 0)
    assert_close(model(blocks).scores, together)


def test_a_large_graph_gets_batches_and_a_shallow_model(blocks, monkeypatch):
    monkeypatch.setattr(batching, "WHOLE_BYTES", 0)
    large, whole = (
        graphdis.train("adgcn", blocks, epochs=1, settings=asked).recipe
        for asked in ({}, {"train.batch_size": 0})
    )
    assert (large.train.batch_size, large.model.layers) == (1024, 2)
    assert (whole.train.batch_size, whole.model.layers) == (0, 3)
    with pytest.raises(InputError, match=r"sgc cannot train in batches.* adgcn"):
        graphdis.train("sgc", blocks, settings={"train.batch_size": 8})
    monkeypatch.setattr(memory, "available", lambda: 1000)
    with pytest.raises(InputError, match=r"needs about .* GB.* These train in batches"):
        graphdis.train("sgc", blocks)


@pytest.mark.parametrize("size", [0, 8])
@pytest.mark.parametrize("model", ["adgcn-r", "adgcn-plus", "gcn"])
def test_an_interrupted_run_goes_on_to_the_same_weights(model, size, blocks, monkeypatch):
    monkeypatch.setattr(checkpoint, "SECONDS", 0)
    chosen = {"train.batch_size": size, "train.average": 0.5, "train.select": "val_loss"}
    chosen |= {"model.warmup": 2, "model.interval": 3} if model == "adgcn-r" else {}
    job, seen = {"epochs": 9, "settings": chosen, "out": "run"}, []

    def interrupt(now):
        if now.epoch.number == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        graphdis.train(model, blocks, **job, progress=interrupt)
    resumed = graphdis.train(
        model, blocks, **job, progress=lambda now: seen.append(now.epoch.number)
    )
    whole = graphdis.train(model, blocks, **job | {"out": None})
    assert seen == [5, 6, 7, 8, 9]
    assert resumed.results[0].best_epoch > 4
    assert_close(resumed.model().state_dict(), whole.model().state_dict(), rtol=0, atol=0)
    assert not list(Path("run").glob(".checkpoint*"))


@pytest.mark.slow
def test_two_processes_train_the_model_that_one_does(blocks):
    """With no dropout and every neighbour, only the order of the sums differs."""
    folder.write(blocks, Path("graph"))
    chosen = {"train.batch_size": 7, "train.fanout": 1000, "train.epochs": 5, "model.dropout": 0}
    torchrun = "-m torch.distributed.run --nproc-per-node 2 --rdzv-backend c10d"
    torchrun += " --rdzv-endpoint 127.0.0.1:0 --local-addr 127.0.0.1"
    job = ["-m", "graphdis", "train", "gcn", "graph", "--seeds", "2", "--json"]
    job += [word for key, value in chosen.items() for word in ("--set", f"{key}={value}")]
    command = ["env", "GLOO_SOCKET_IFNAME=lo", sys.executable, *torchrun.split(), *job]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    two, one = (
        graphdis.load(json.loads(done.stdout)["out"]),
        graphdis.train("gcn", blocks, seeds=2, settings=chosen),
    )
    assert_close(two.model(1).state_dict(), one.model(1).state_dict(), rtol=1e-3, atol=1e-4)
