"""One trial, as plain data, and the one function that every executor calls to run it."""

import hashlib
import logging
import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import torch

from graphdis import jobs, registry
from graphdis.data import splits
from graphdis.data.graph import Graph
from graphdis.errors import GraphdisError
from graphdis.experiments import settings
from graphdis.experiments.attacking import Arena
from graphdis.experiments.recipe import DataOptions, Recipe
from graphdis.experiments.threat import Threat
from graphdis.sdk import Flip
from graphdis.training.calibration import Calibration
from graphdis.training.metrics import accuracy, measure, top_labels

Outcome = dict[str, Any]  # JSON values; {"error": text} for a trial that failed


@cache
def code_version() -> str:
    """A digest of the source, as a checkout changes between versions."""
    digest = hashlib.sha256()
    for package in ("graphdis", "graphdis.plugins"):
        root = Path(import_module(package).__path__[0])
        for path in sorted(root.rglob("*.py"), key=Path.as_posix):
            if path.relative_to(root).parts[0].removesuffix(".py") not in ("plugins", "recipes"):
                digest.update(path.read_bytes())
    return digest.hexdigest()


@dataclass(frozen=True)
class Trial:
    task: str  # train, cluster, refine, validate, flips (make them) or attacked (score on them)
    recipe: Mapping[str, Any]  # for its one seed, with the graph's fingerprint as the data's name
    threads: int
    device: str
    details: Mapping[str, Any] = field(default_factory=dict)  # the task's own settings
    plugins: tuple[tuple[str, bytes], ...] = ()  # the files that it needs, by path and text
    code: str = field(default_factory=code_version)

    @classmethod
    def of(
        cls,
        task: str,
        plan: Recipe,
        graph: Graph,
        seed: int,
        threads: int,
        device: str,
        **details: Any,
    ) -> "Trial":
        entries = [registry.find(plan.name)]
        entries += (
            [registry.find(details["threat"]["method"], "attack")] if "threat" in details else []
        )
        plugins = tuple((e.origin, e.source) for e in entries if e.source is not None)
        alone = replace(plan, train=replace(plan.train, seed=seed, seeds=1))
        return cls(task, alone.decisive(graph), threads, device, details, plugins)

    @property
    def fingerprint(self) -> str:
        return str(self.recipe["data"]["name"])

    @cached_property
    def key(self) -> str:
        sources = [hashlib.sha256(source).hexdigest() for _, source in self.plugins]
        machine = self.threads, self.device.partition(":")[0], torch.__version__
        return jobs.digest(self.task, self.recipe, self.details, sources, machine, self.code)[:32]


def _recipe(content: Mapping[str, Any]) -> Recipe:
    values = {f"{section}.{k}": v for section, part in content.items() for k, v in part.items()}
    return Recipe.from_settings(settings.given(values))


_graphs: dict[tuple[str, bool], Graph] = {}  # the last graph, as given and as prepared


def _prepared(trial: Trial, fetch: Callable[[], Graph], data: DataOptions) -> Graph:
    """A worker keeps the graph, and with it whatever models have derived from its features."""
    if (trial.fingerprint, False) not in _graphs:
        _graphs.clear()
        _graphs[trial.fingerprint, False] = fetch()
    if (key := (trial.fingerprint, data.normalize_features)) not in _graphs:
        _graphs[key] = data.prepare(_graphs[trial.fingerprint, False])
    return _graphs[key]


def forget() -> None:
    _graphs.clear()


def run_trial(trial: Trial, fetch: Callable[[], Graph]) -> Outcome:
    try:
        if trial.code != code_version():
            raise GraphdisError("a worker has other code than this machine. Install the same.")
        known = [entry.source for entry in (*registry.entries(), *registry.entries("attack"))]
        for origin, source in (plugin for plugin in trial.plugins if plugin[1] not in known):
            registry.add_source(Path(origin), source)
        torch.set_num_threads(trial.threads)
        plan, device = _recipe(trial.recipe), torch.device(trial.device)
        if trial.task in ("flips", "attacked"):
            return _attack(trial, plan, _prepared(trial, fetch, DataOptions()), device)
        graph = splits.apply(_prepared(trial, fetch, plan.data), plan.data.split, plan.train.seed)
        return {"metrics": [_train(trial, plan, graph, device)]}
    except Exception as error:
        logging.getLogger("graphdis").debug("A trial failed", exc_info=True)
        explained = isinstance(error, GraphdisError)
        return {"error": str(error) if explained else f"{type(error).__name__}: {error}"}


def _train(trial: Trial, plan: Recipe, graph: Graph, device: torch.device) -> dict[str, float]:
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
    fitted, seen = plan.fit(graph, plan.train.seed, device), graph.for_model(device)
    if trial.task == "refine":
        from graphdis.analysis.refinement import Refinement, RefineOptions

        return Refinement(fitted.model, seen, RefineOptions(**trial.details)).scores(graph)
    with torch.no_grad():
        output = fitted.model(seen)
    scores, true = output.scores.cpu()[graph.val], graph.y[graph.val]
    validation = {"val_accuracy": accuracy(top_labels(scores, true), true)}
    if trial.task == "validate":
        return validation | {"val_brier": Calibration.fitted(scores, true).brier(scores, true)}
    if trial.task == "cluster":
        from graphdis.analysis import clustering

        opt = clustering.ClusterOptions(**trial.details)
        x = clustering.representation(output, opt.component)
        repeats = clustering.cluster(x, graph, opt, plan.train.seed).scores
        return validation | {key: statistics.fmean(r[key] for r in repeats) for key in repeats[0]}
    costs = {
        "ms_per_epoch": 1000 * statistics.median(epoch.seconds for epoch in fitted.history),
        "epochs": len(fitted.history),
    }
    if device.type == "cuda":
        costs["gpu_mb"] = torch.cuda.max_memory_allocated(device) / 1e6
    return measure(output.scores, graph) | costs


def _attack(trial: Trial, plan: Recipe, graph: Graph, device: torch.device) -> Outcome:
    threat, seed = Threat.from_dict(trial.details["threat"]), plan.train.seed
    arena = Arena(threat, graph, _recipe(trial.details["surrogate"]), device)
    if trial.task == "flips":
        aim = (plan, arena.trained(plan, arena.clean, seed)) if threat.adaptive else None
        return {"flips": [flip for step in arena.steps([], seed, aim) for flip in step]}
    steps, metrics = [[Flip(*flip) for flip in trial.details["flips"]]], []
    for budget in (0, *threat.budgets):
        attacked = arena.poisoned(arena.flips(steps, budget), budget)
        if not (budget and threat.evasion):
            model = arena.trained(plan, attacked, seed)
        metrics.append(arena.measure(plan, model, attacked))
    return {"metrics": metrics}
