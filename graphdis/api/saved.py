"""Opening a saved run, and scoring it again."""

import logging
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from graphdis import registry
from graphdis.api.arguments import as_data, as_device, using_threads
from graphdis.data import catalogue, versions
from graphdis.data.graph import Graph, Split
from graphdis.data.versions import Version
from graphdis.errors import InputError
from graphdis.experiments import settings
from graphdis.experiments.recipe import Recipe, check_served
from graphdis.sdk import Model, Output, Shape
from graphdis.training import store
from graphdis.training.calibration import Calibration
from graphdis.training.loop import seeded
from graphdis.training.metrics import (
    ClassScores,
    Metric,
    by_class,
    mean_by_class,
    measure,
    summarize,
)

log = logging.getLogger("graphdis")


class Run:
    """A saved run: its recipe, its graph, and a trained model for each finished seed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._folder = store.RunFolder(path)
        self.manifest = self._folder.manifest()
        self.results = {
            s: self._folder.result(s) for s in self.manifest.seeds if self._folder.has(s)
        }
        if not self.results:
            raise InputError(f"{path} has no finished seed. Train again with --out {path}.")

    def __repr__(self) -> str:
        return f"Run({self.manifest.model}, seeds {self.seeds}, in {self.path})"

    @property
    def seeds(self) -> list[int]:
        return list(self.results)

    @property
    def best_seed(self) -> int:
        """The seed that is best on validation."""
        return max(self.results, key=lambda seed: self.results[seed].metrics["val_accuracy"])

    @property
    def metrics(self) -> dict[str, Metric]:
        """The scores measured when training ended."""
        return summarize([result.metrics for result in self.results.values()])

    @property
    def epochs(self) -> int:
        """How many epochs a seed ran: the median."""
        return statistics.median_high(len(result.history) for result in self.results.values())

    @property
    def seconds_per_epoch(self) -> float:
        """The median time of one training step and one validation pass."""
        return statistics.median(e.seconds for r in self.results.values() for e in r.history)

    @cached_property
    def recipe(self) -> Recipe:
        if self.manifest.plugin and self.manifest.model not in registry.models():
            raise InputError(
                f"{self.path} was trained with the plugin model {self.manifest.model!r}, and code "
                f"runs only when you name it. Add --plugin {self.path / store.PLUGIN} if you trust "
                "that copy of its file."
            )
        return Recipe.from_settings(settings.read(self.path / store.RECIPE))

    @cached_property
    def graph(self) -> Graph:
        """The graph as it was given."""
        return self._folder.graph()

    def version(self, data: Any = None) -> Version:
        """The graph, or another version of it in the run's order of nodes, features and classes."""
        given = self.graph if data is None else as_data(data)
        assert given is not None
        graph = given if isinstance(given, Graph) else catalogue.load(given, like=self.graph)
        version = versions.align(graph, self.graph)
        kind, new = registry.find(self.recipe.name).load(), version.graph.nodes - self.graph.nodes
        if new and not kind.inductive:
            raise InputError(
                f"{graph.name} has {new:,} new nodes, and {self.recipe.name} knows only the nodes "
                "that it was trained on. Train it again, or use a model such as adgcn."
            )
        check_served(self.recipe.name, version.graph)
        return version

    def split_graph(self, seed: int | None = None, data: Any = None) -> Graph:
        """The graph, or another version of it, with a seed's split and the recipe's features."""
        return self._with_split(self.recipe.data.prepare(self.version(data).graph), seed)

    def model(self, seed: int | None = None, device: str = "cpu") -> Model[Any]:
        """A seed's model, in evaluation mode. Left out, the seed is the best on validation."""
        recipe, seed = self.recipe, self.seed(seed)
        with seeded(seed, torch.device("cpu")):
            model = registry.find(recipe.name).load()(recipe.model, Shape.of(self.graph))
        try:
            model.restore(self._folder.weights(seed))
        except RuntimeError as error:
            raise InputError(
                f"The weights in {self.path} do not fit the model that its recipe describes. "
                f"Undo any change to {store.RECIPE} or to the plugin."
            ) from error
        return model.to(as_device(device)).eval()

    def predict(self, data: Any = None, *, seed: int | None = None, device: str = "cpu") -> Output:
        """A seed's output for every node of the graph, or of another version of it."""
        return self.output(self.version(data), seed, device)

    def output(self, version: Version, seed: int | None, device: str) -> Output:
        graph = self.recipe.data.prepare(version.graph)
        trained = self._folder.split(self.seed(seed)).train.nonzero().flatten()
        y = graph.y.index_copy(0, trained, self.graph.y[trained])  # even if the version has none
        seen = self._with_split(replace(graph, y=y), seed).for_model(as_device(device))
        with torch.no_grad():
            output = self.model(seed, device)(seen)
        if version.places.equal(torch.arange(graph.nodes)):
            return output
        parts: dict[str, Any] = {k: v for k, v in vars(output).items() if isinstance(v, Tensor)}
        return Output(**{key: part[version.places] for key, part in parts.items()})

    def calibration(self, seed: int | None = None, scores: Tensor | None = None) -> Calibration:
        """Fitted on the seed's validation nodes. `scores` are its own, if at hand."""
        val = self._folder.split(self.seed(seed)).val
        scores = self.predict(seed=seed).scores if scores is None else scores.cpu()
        return Calibration.fitted(scores[val], self.graph.y[val])

    def about(self, seeds: list[int]) -> dict[str, Any]:
        recipe = self.recipe
        return {
            "model": recipe.name,
            "data": self.graph.name,
            "split": recipe.data.split,
            "seeds": seeds,
        }

    def describe(self, evaluation: "Evaluation | None" = None) -> dict[str, Any]:
        """The scores at the end of training, or an evaluation's, as `--json` prints them."""
        classes = [result.by_class for result in self.results.values()]
        scored = evaluation or Evaluation(self, self.graph, self.seeds, self.metrics, classes)
        graph, reference = scored.graph, self.recipe.reference
        content = replace(graph, split=self.graph.split) if graph is not self.graph else graph
        published = reference and content.fingerprint == self.manifest.fingerprint
        return self.about(scored.seeds) | {
            "data": graph.name,
            "metrics": {name: asdict(metric) for name, metric in scored.metrics.items()},
            **({"f1_rule": "true label count"} if graph.multilabel else {}),
            "classes": mean_by_class(scored.by_class),
            "reference": asdict(reference) if published else None,
            "out": str(self.path.absolute()),
        }

    def _with_split(self, graph: Graph, seed: int | None) -> Graph:
        new = (0, graph.nodes - self.graph.nodes)
        split = Split(*(F.pad(part, new) for part in self._folder.split(self.seed(seed))))
        return graph.with_split(split, self.recipe.data.split)

    def seed(self, seed: int | None) -> int:
        """That seed, if the run has it. Left out, it is the best on validation."""
        if seed is not None and seed not in self.results:
            raise InputError(f"{self.path} has no seed {seed}. It has {self.seeds}.")
        return self.best_seed if seed is None else seed


@dataclass(frozen=True)
class Evaluation:
    run: Run
    graph: Graph
    seeds: list[int]
    metrics: dict[str, Metric]
    by_class: list[list[ClassScores]]  # of each seed


def load(path: str | Path, *, plugins: Sequence[str | Path] = ()) -> Run:
    """Open a run folder. `plugins` are Python files that define its model."""
    registry.add_files(plugins)
    run = Run(Path(path))
    if len(run.seeds) < len(run.manifest.seeds):
        log.warning(
            "%s is unfinished: %d of %d seeds.", path, len(run.seeds), len(run.manifest.seeds)
        )
    return run


def as_run(run: Run | str | Path, plugins: Sequence[str | Path]) -> Run:
    return run if isinstance(run, Run) else load(run, plugins=plugins)


def evaluate(
    run: Run | str | Path,
    data: Any = None,
    *,
    seed: int | None = None,
    device: str = "cpu",
    threads: int | None = None,
    plugins: Sequence[str | Path] = (),
) -> Evaluation:
    """Score each seed of a run on its own split, on the run's graph or another version of it."""
    run = as_run(run, plugins)
    graph = run.version(data).graph
    prepared = run.recipe.data.prepare(graph)
    seeds, scores, classes = run.seeds if seed is None else [seed], [], []
    with using_threads(threads), torch.no_grad():
        for each in seeds:
            split = run._with_split(prepared, each)
            if not (split.val.any() and split.test.any()):
                raise InputError(
                    f"{graph.name} has no labels for the run's validation or test nodes."
                )
            output = run.model(each, device)(split.for_model(as_device(device)))
            scores.append(measure(output.scores, split))
            classes.append(by_class(output.scores, split))
    return Evaluation(run, graph, seeds, summarize(scores), classes)
