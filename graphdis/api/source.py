"""Where `cluster` and `refine` get their model: a saved run, or a model to train on a graph."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from graphdis import jobs, registry
from graphdis.api.arguments import Stages, as_data, as_settings
from graphdis.api.saved import Run, load
from graphdis.api.training import Progress, check_trainable, train_plan
from graphdis.errors import InputError
from graphdis.experiments import recipe as recipes
from graphdis.training import store

RUN = "run"  # the folder, within the output, of a model that was trained for the job


class Source:
    def __init__(
        self,
        command: str,
        source: str | Path | type | Run,
        data: Any,
        recipe: str | Path | None,
        settings: Mapping[str, Any] | None,
        plugins: Sequence[str | Path],
        **short: Any,
    ) -> None:
        registry.add_files(plugins)
        self._command, layers = command, as_settings(recipe, settings, **short)
        self.saved = _saved(source)
        self._own, from_file, overrides = recipes.take_section(command, *layers)
        if self.saved is None:
            assert isinstance(source, str | type)
            name = registry.resolve(source).name
            (self.plan,), self.graph = recipes.resolve(
                [name], as_data(data), from_file, overrides, command
            )
            self.seeds = list(self.plan.seeds)
            return
        idle = [key for key in overrides if key != "train.seed"] + ["DATA"] * (data is not None)
        if idle:
            raise InputError(
                f"{self.saved.path} is trained already, so {idle[0]} does not apply. "
                "Leave it out, or name a model."
            )
        self.plan, self.graph = self.saved.recipe, self.saved.graph
        self.seeds = [self.saved.seed(short["seed"])]

    def options(self, kind: Any, **given: Any) -> Any:
        """The command's own settings, over those of the shipped recipes."""
        named = {f"{self._command}.{k}": v for k, v in given.items() if v is not None}
        return recipes.section_options(self._command, kind, self.plan, self._own, named)

    def digest(self, *decisive: Any) -> str:
        model = registry.find(self.plan.name).code
        return jobs.digest(
            self._command, self.plan.decisive(self.graph), model, self.seeds, *decisive
        )

    @property
    def label(self) -> str:
        return f"{self.plan.name}-{self.graph.name}"

    def run(self, folder: jobs.ResultFolder, device: torch.device, progress: Stages) -> Run:
        if self.saved is not None:
            return self.saved
        check_trainable(self.plan, self.graph)
        folder.begin()

        def report(now: Progress) -> None:
            progress(f"training seed {now.seed}", now.epoch.number, now.recipe.train.epochs)

        return train_plan(self.plan, self.graph, folder.path / RUN, False, device, report)

    @property
    def names(self) -> list[str]:
        """What it writes in the output folder."""
        return [RUN] * (self.saved is None)

    def check_apart(self, out: str | Path | None) -> None:
        """A job that replaces a folder's content must not take its own input with it."""
        if self.saved:
            clash = out and self.saved.path.resolve() == Path(out, RUN).resolve()
        else:
            clash = (
                out
                and self.plan.data.name
                and Path(self.plan.data.name).resolve() == Path(out).resolve()
            )
        if clash:
            raise InputError(
                f"The result could overwrite its own input in {out}. Choose another --out."
            )


def _saved(source: str | Path | type | Run) -> Run | None:
    if isinstance(source, Run):
        return source
    if isinstance(source, type):
        return None
    path = Path(source)
    is_model = isinstance(source, str) and source.lower() in registry.models()
    looks_like_path = isinstance(source, Path) or path.exists() or len(path.parts) > 1
    if (path / store.MANIFEST).exists() or (looks_like_path and not is_model):
        return load(path)
    return None
