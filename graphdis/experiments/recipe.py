"""A recipe with every setting decided and checked."""

from dataclasses import asdict, dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

import yaml

from graphdis import registry
from graphdis.data import catalogue, splits
from graphdis.data.graph import Graph
from graphdis.errors import InputError
from graphdis.experiments import published, settings
from graphdis.experiments.settings import Setting, Settings
from graphdis.options import Options, Spec, option, specs
from graphdis.training.loop import TrainOptions


@dataclass(frozen=True, kw_only=True)
class DataOptions(Options):
    name: str = option("demo", "A dataset's name, or a graph folder.")
    split: str = option("", "A split's name or a training share. Empty is the dataset's default.")
    normalize_features: bool = option(False, "Scale each node's features to sum to 1.")

    def prepare(self, graph: Graph) -> Graph:
        return graph.with_normalized_features() if self.normalize_features else graph


@dataclass(frozen=True, kw_only=True)
class Reference(Options):
    """A published figure, shown beside the measured one. Training never reads it."""

    test_accuracy: float | None = option(None, "As a fraction.", ge=0, le=1)
    test_macro_f1: float | None = option(None, "As a fraction.", ge=0, le=1)
    test_micro_f1: float | None = option(None, "As a fraction.", ge=0, le=1)
    source: str = option("", "The paper, its table and its split.")


@dataclass(frozen=True)
class Recipe:
    name: str  # of the model
    model: Options
    data: DataOptions
    train: TrainOptions
    reference: Reference

    @classmethod
    def from_settings(cls, chosen: Settings) -> Self:
        name = _text(chosen, "model.name").lower()
        classes, known = _sections(name), setting_specs(name)
        values: dict[str, dict[str, Any]] = {section: {} for section in classes}
        for key, (value, origin) in chosen.items():
            if key == "model.name":
                continue
            section, _, field = key.partition(".")
            try:
                if key not in known:
                    raise InputError(
                        f"{name} has no setting {key!r}. {_advice(key, list(known), name)}"
                    )
                values[section][field] = known[key].convert(key, value)
            except InputError as error:
                raise InputError(f"{origin}: {error}" if origin else str(error)) from None
        built: dict[str, Any] = {s: kind(**values[s]) for s, kind in classes.items()}
        return cls(name, **built)

    @property
    def seeds(self) -> range:
        return range(self.train.seed, self.train.seed + self.train.seeds)

    def as_dict(self) -> dict[str, Any]:
        content = asdict(self)
        content["model"] = {"name": content.pop("name"), **content["model"]}
        if self.reference == Reference():
            del content["reference"]
        return content

    def as_yaml(self) -> str:
        content = {"format": settings.FORMAT, **self.as_dict()}
        return yaml.safe_dump(content, sort_keys=False, allow_unicode=True)


def setting_specs(model: str) -> dict[str, Spec]:
    """Every setting of a model's recipes, by a key such as "train.epochs"."""
    sections = _sections(model).items()
    return {f"{s}.{key}": spec for s, kind in sections for key, spec in specs(kind).items()}


def _sections(model: str) -> dict[str, type[Options]]:
    own = registry.find(model).load().Options
    return {"model": own, "data": DataOptions, "train": TrainOptions, "reference": Reference}


def resolve(
    model: str, data: str | Path | Graph | None, file: Path | None, overrides: Settings
) -> tuple[Recipe, Graph]:
    """Lay the shipped recipes, the file and the overrides over the model's defaults.

    Returns the graph as well, since it decides the default split and so the shipped recipe.
    """
    for key, argument in (("model.name", "MODEL"), ("data.name", "DATA")):
        if key in overrides:
            raise InputError(f"{key} cannot be set. Give it as the {argument} argument.")
    from_file = settings.read(file) if file else {}
    kind, origin = registry.find(model).load(), f"the defaults of {model}"
    defaults = settings.given(kind.defaults, origin)
    names = settings.given({"model.name": model})
    asked = Recipe.from_settings(defaults | from_file | overrides | names)  # before any download
    data = asked.data.name if data is None else data
    graph = data if isinstance(data, Graph) else catalogue.load(data, asked.data.split)
    dataset = catalogue.named(data)
    usual = dataset.split if dataset else splits.resolve(graph, "")
    split = splits.resolve(graph, asked.data.split or usual, dataset.splits if dataset else ())
    name = dataset.name if dataset else "" if isinstance(data, Graph) else str(data)
    names |= settings.given({"data.name": name, "data.split": split})
    chosen = defaults | settings.given(kind.multilabel_defaults if graph.multilabel else {}, origin)
    for layer in [*map(settings.read, shipped(model, name, split) if dataset else []), from_file]:
        # A figure published for another model, dataset or split says nothing about this one.
        fits = all(
            _text(layer, key).lower() == str(names[key].value).lower()
            for key in names
            if key in layer
        )
        chosen |= {k: v for k, v in layer.items() if fits or not k.startswith("reference.")}
    recipe = Recipe.from_settings(chosen | overrides | names)
    if dataset and recipe.reference == Reference():
        figures = published.figures(model, recipe.model, name, split)
        recipe = replace(recipe, reference=Reference(**figures))
    return recipe, graph


def shipped(model: str, dataset: str, split: str) -> list[Path]:
    """The recipe for the dataset's default split, then what differs for this split."""
    folder = published.recipes_folder() / model
    paths = folder / f"{dataset}.yaml", folder / f"{dataset}.{split}.yaml"
    return [path for path in paths if path.is_file()]


def _text(chosen: Settings, key: str) -> str:
    return str(chosen.get(key, Setting("", "")).value)


def _advice(key: str, known: list[str], model: str) -> str:
    field = key.rpartition(".")[2]
    by_field = {name.partition(".")[2]: name for name in known}
    if close := get_close_matches(field.lower(), by_field, n=1):
        return f"Did you mean {by_field[close[0]]!r}?"
    return f"`graphdis models {model}` lists its settings."
