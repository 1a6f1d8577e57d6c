"""Training a model over seeds into a run folder."""

import hashlib
import json
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NoReturn

import torch

from graphdis import files, jobs, registry
from graphdis.api.arguments import as_data, as_device, as_models, as_settings, using_threads
from graphdis.api.saved import Run
from graphdis.data import splits
from graphdis.data.graph import Graph
from graphdis.errors import DivergedError, InputError
from graphdis.experiments.recipe import Recipe, check_served, resolve
from graphdis.training import store, team
from graphdis.training.checkpoint import Checkpoint
from graphdis.training.loop import Epoch
from graphdis.training.metrics import by_class, chance, majority, measure, summarize

log = logging.getLogger("graphdis")


@dataclass(frozen=True)
class Progress:
    recipe: Recipe
    seed: int
    epoch: Epoch  # the one just finished


def train(
    model: str | type,
    data: Any = None,
    *,
    split: str | float | None = None,
    seed: int | None = None,
    seeds: int | None = None,
    epochs: int | None = None,
    balanced: bool = False,
    recipe: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    force: bool = False,
    device: str = "cpu",
    threads: int | None = None,
    plugins: Sequence[str | Path] = (),
    progress: Callable[[Progress], None] = lambda _: None,
) -> Run:
    """Train a model, given by name or class, and save each seed as it finishes.

    `data` is a dataset's name, a graph folder, a `Graph` or a PyG `Data`. Left out, it is the
    recipe's, or `demo`. `settings`, such as {"model.layers": 4}, override `recipe`, which
    overrides the shipped recipe. The same job pointed at its own `out` goes on where it stopped;
    `force` starts anew there, whatever run it holds.
    """
    registry.add_files(plugins)
    entry = registry.resolve(model)
    where = as_device(device)
    layers = as_settings(
        recipe, _balance(balanced, settings), split=split, seed=seed, seeds=seeds, epochs=epochs
    )
    (plan,), graph = resolve([entry.name], as_data(data), *layers)
    check_trainable(plan, graph)
    with using_threads(threads), team.joined(where) as own:
        if team.rank():
            _follow(plan, graph, own)
        return train_plan(plan, graph, out, force, own, progress)


def _follow(plan: Recipe, graph: Graph, device: torch.device) -> NoReturn:
    """Train the seeds that the first process does. Only that one saves, and goes on."""
    prepared = plan.data.prepare(graph)
    for seed in team.leaders(list[int]()):
        plan.fit(splits.apply(prepared, plan.data.split, seed), seed, device)
    raise SystemExit(0)


def compare(
    models: str | Sequence[str | type],
    data: Any = None,
    *,
    balanced: bool = False,
    recipe: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    force: bool = False,
    device: str = "cpu",
    threads: int | None = None,
    plugins: Sequence[str | Path] = (),
    progress: Callable[[Progress], None] = lambda _: None,
    **short: Any,
) -> dict[str, Any]:
    """Train several models on the same splits, each into a run folder of its name within `out`.

    It takes `train`'s keywords, and returns what `graphdis train A,B --json` prints.
    """
    registry.add_files(plugins)
    if not (names := as_models(models)):
        raise InputError("Name the models, as in gcn,adgcn.")
    if team.launched():
        raise InputError("Under torchrun, train one model at a time.")
    where, layers = as_device(device), as_settings(recipe, _balance(balanced, settings), **short)
    plans, graph = resolve(names, as_data(data), *layers)
    for plan in plans:
        check_trainable(plan, graph)
    job = jobs.digest([[plan.decisive(graph), registry.find(plan.name).code] for plan in plans])
    with jobs.result_folder("compare", job, names, out, graph.name, force) as folder:
        folder.begin()
        with using_threads(threads), folder.resumable():
            runs = [
                train_plan(p, graph, folder.path / p.name, False, where, progress) for p in plans
            ]
        rows, first = [run.describe() for run in runs], plans[0]
        guesses = [majority(splits.apply(graph, first.data.split, seed)) for seed in first.seeds]
        result = {
            "data": graph.name,
            "split": first.data.split,
            "seeds": list(first.seeds),
            "results": rows,
            "majority": {name: asdict(metric) for name, metric in summarize(guesses).items()},
            "best": max(runs, key=lambda run: run.metrics["val_accuracy"].mean).recipe.name,
            "out": str(folder.path.absolute()),
        }
        folder.save(jobs.RESULTS, result)
    return result


def _balance(balanced: bool, settings: Mapping[str, Any] | None) -> dict[str, Any]:
    return {
        **({"model.balance": 1, "train.select": "val_f1"} if balanced else {}),
        **(settings or {}),
    }


def check_trainable(plan: Recipe, graph: Graph) -> None:
    check_served(plan.name, graph)
    splits.apply(graph, plan.data.split, plan.train.seed)


def train_plan(
    plan: Recipe,
    graph: Graph,
    out: str | Path | None,
    force: bool,
    where: torch.device,
    progress: Callable[[Progress], None],
) -> Run:
    entry = registry.find(plan.name)
    manifest, prepared = _manifest(plan, graph, entry), plan.data.prepare(graph)
    folder = store.RunFolder(Path(out) if out else jobs.new_folder(f"{plan.name}-{graph.name}"))
    with folder.claimed(manifest.job, force, made=not out):
        missing = team.leaders([each for each in plan.seeds if force or not folder.has(each)])
        if done := len(plan.seeds) - len(missing):
            log.info(
                "%s already holds %d of this job's %d seeds.", folder.path, done, len(plan.seeds)
            )
        try:
            for each in missing:
                checkpoint = folder.checkpoint(manifest.job, each)
                split_graph = splits.apply(prepared, plan.data.split, each)
                result, weights = _train_seed(plan, split_graph, each, where, progress, checkpoint)
                with files.writing(folder.path):
                    if force and not done:  # only now, so that a failure costs no earlier result
                        folder.clear()
                    folder.describe(manifest, plan.as_yaml(), graph, entry.source)
                    folder.add(result, weights, split_graph.split)
                    folder.drop_checkpoints()
                done += 1
        except (KeyboardInterrupt, DivergedError) as stop:
            if done or checkpoint.path.exists():
                cure = f" To go on, repeat the command with --out {folder.path} and no --force."
                log.warning(
                    "%d of %d seeds are saved in %s.%s",
                    done,
                    len(plan.seeds),
                    folder.path,
                    cure * isinstance(stop, KeyboardInterrupt),
                )
            raise
    run = Run(folder.path)
    run.graph = graph  # which it need not read back
    return run


def _manifest(plan: Recipe, graph: Graph, entry: registry.Entry) -> store.Manifest:
    versions, decisive = jobs.library_versions(), plan.decisive(graph)
    job = json.dumps([decisive, versions["graphdis"]], sort_keys=True).encode() + (
        entry.source or b""
    )
    return store.Manifest(
        job=hashlib.sha256(job).hexdigest(),
        model=plan.name,
        seeds=list(plan.seeds),
        fingerprint=graph.fingerprint,
        plugin=entry.source is not None,
        versions=versions,
    )


def _train_seed(
    plan: Recipe,
    graph: Graph,
    seed: int,
    device: torch.device,
    progress: Callable[[Progress], None],
    checkpoint: Checkpoint,
) -> tuple[store.SeedResult, dict[str, Any]]:
    def report(epoch: Epoch) -> None:
        progress(Progress(plan, seed, epoch))

    fitted = plan.fit(graph, seed, device, report, checkpoint)
    with torch.no_grad():
        scores = fitted.model(graph.for_model(device)).scores
    metrics = measure(scores, graph)
    if metrics["val_accuracy"] <= chance(graph.y[graph.val]):
        log.warning(
            "Seed %d did no better on validation than always naming the commonest class. "
            "It may need more epochs or another model.lr.",
            seed,
        )
    threads = torch.get_num_threads()
    result = store.SeedResult(
        seed,
        metrics,
        fitted.best_epoch,
        str(device),
        threads,
        fitted.history,
        by_class(scores, graph),
    )
    return result, fitted.model.state_dict()
