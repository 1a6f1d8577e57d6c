"""Opening a saved run, and scoring it again."""

import logging
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from graphdis import registry
from graphdis.api.arguments import as_data, as_device, using_threads
from graphdis.data import catalogue
from graphdis.data.graph import Graph
from graphdis.errors import InputError
from graphdis.experiments import settings
from graphdis.experiments.recipe import Recipe, check_served
from graphdis.sdk import Model, Output, Shape
from graphdis.training import store
from graphdis.training.loop import seeded
from graphdis.training.metrics import Metric, measure, summarize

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

    def split_graph(self, seed: int | None = None, data: Any = None) -> Graph:
        """The graph, or another version of it, with a seed's split and the recipe's features."""
        graph = self.graph if data is None else self._version(data)
        return self._with_split(self.recipe.data.prepare(graph), seed)

    def model(self, seed: int | None = None, device: str = "cpu") -> Model[Any]:
        """A seed's model, in evaluation mode. Left out, the seed is the best on validation."""
        recipe, seed = self.recipe, self._seed(seed)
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
        with torch.no_grad():
            return self.model(seed, device)(
                self.split_graph(seed, data).for_model(as_device(device))
            )

    def _with_split(self, graph: Graph, seed: int | None) -> Graph:
        return graph.with_split(self._folder.split(self._seed(seed)), self.recipe.data.split)

    def _seed(self, seed: int | None) -> int:
        if seed is not None and seed not in self.results:
            raise InputError(f"{self.path} has no seed {seed}. It has {self.seeds}.")
        return self.best_seed if seed is None else seed

    def _version(self, data: Any) -> Graph:
        given = as_data(data)
        assert given is not None
        graph = given if isinstance(given, Graph) else catalogue.load(given)
        if Shape.of(graph) != Shape.of(self.graph):
            raise InputError(
                f"{graph!r} is not a version of the graph in {self.path}, {self.graph!r}. "
                "It needs the same nodes, features and classes."
            )
        numbers = tuple(map(str, range(len(graph.classes))))
        if len({graph.classes, self.graph.classes} - {numbers}) > 1:
            raise InputError(
                f"{graph.name} has the classes {graph.classes}, but the run has "
                f"{self.graph.classes}. Give the same ones, in the same order."
            )
        check_served(self.recipe.name, graph)
        return graph


@dataclass(frozen=True)
class Evaluation:
    run: Run
    graph: Graph
    seeds: list[int]
    metrics: dict[str, Metric]


def load(path: str | Path, *, plugins: Sequence[str | Path] = ()) -> Run:
    """Open a run folder. `plugins` are Python files that define its model."""
    registry.add_files(plugins)
    run = Run(Path(path))
    if len(run.seeds) < len(run.manifest.seeds):
        log.warning(
            "%s is unfinished: %d of %d seeds.", path, len(run.seeds), len(run.manifest.seeds)
        )
    return run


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
    run = run if isinstance(run, Run) else load(run, plugins=plugins)
    graph = run.graph if data is None else run._version(data)
    prepared = run.recipe.data.prepare(graph)
    seeds, scores = run.seeds if seed is None else [seed], []
    with using_threads(threads), torch.no_grad():
        for each in seeds:
            split = run._with_split(prepared, each)
            if not (split.val.any() and split.test.any()):
                raise InputError(
                    f"{graph.name} has no labels for the run's validation or test nodes."
                )
            output = run.model(each, device)(split.for_model(as_device(device)))
            scores.append(measure(output.scores, split))
    return Evaluation(run, graph, seeds, summarize(scores))
