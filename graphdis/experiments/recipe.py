"""A recipe with every setting decided and checked."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

import torch
import yaml

from graphdis import registry
from graphdis.data import catalogue, splits
from graphdis.data.graph import Graph
from graphdis.errors import InputError, suggest
from graphdis.experiments import batching, published, settings
from graphdis.experiments.settings import Setting, Settings
from graphdis.options import Options, Spec, option, specs
from graphdis.training.checkpoint import Checkpoint
from graphdis.training.loop import Epoch, Fitted, TrainOptions, fit

log = logging.getLogger("graphdis")

Sections = Mapping[str, type[Options]]
OWN_GRAPHS = "own-graphs"  # the shipped recipe for a graph that is no dataset

Data = str | Path | Graph | None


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

    def __bool__(self) -> bool:
        return self != Reference()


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
        unread = ("model.name", "cluster.", "refine.")  # one recipe may serve those commands too
        rest = {key: setting for key, setting in chosen.items() if not key.startswith(unread)}
        return cls(name, **build(_sections(name), rest, name, "models"))

    @property
    def seeds(self) -> range:
        return range(self.train.seed, self.train.seed + self.train.seeds)

    def as_dict(self) -> dict[str, Any]:
        content = asdict(self)
        content["model"] = {"name": content.pop("name"), **content["model"]}
        if not self.reference:
            del content["reference"]
        return content

    def fit(
        self,
        graph: Graph,
        seed: int,
        device: torch.device,
        on_epoch: Callable[[Epoch], None] = lambda _: None,
        checkpoint: Checkpoint | None = None,
    ) -> Fitted:
        """Train one seed on a graph that `data.prepare` has seen, and that has its split."""
        kind = registry.find(self.name).load()
        return fit(kind, self.model, graph, self.train, seed, device, on_epoch, checkpoint)

    def decisive(self, graph: Graph) -> dict[str, Any]:
        """All that decides the result on a graph."""
        content = replace(self, reference=Reference()).as_dict()
        content["data"]["name"] = graph.fingerprint
        return content

    def as_yaml(self) -> str:
        content = {"format": settings.FORMAT, **self.as_dict()}
        return yaml.safe_dump(content, sort_keys=False, allow_unicode=True)


def build(sections: Sections, chosen: Settings, owner: str, listing: str | None) -> dict[str, Any]:
    """Each section's options. `graphdis LISTING OWNER` is the command that lists them."""
    known = _specs(sections)
    values: dict[str, dict[str, Any]] = {section: {} for section in sections}
    for key, (value, origin) in chosen.items():
        section, _, field = key.partition(".")
        with settings.located(origin):
            if key not in known:
                advice = _advice(key, list(known), listing and f"{listing} {owner}")
                raise InputError(f"{owner} has no setting {key!r}. {advice}")
            values[section][field] = known[key].convert(key, value)
    return {section: kind(**values[section]) for section, kind in sections.items()}


def setting_specs(model: str) -> dict[str, Spec]:
    """Every setting of a model's recipes, by a key such as "train.epochs"."""
    return _specs(_sections(model))


def _specs(sections: Sections) -> dict[str, Spec]:
    return {f"{s}.{key}": spec for s, kind in sections.items() for key, spec in specs(kind).items()}


def _sections(model: str) -> Sections:
    own = registry.find(model).load().Options
    return {"model": own, "data": DataOptions, "train": TrainOptions, "reference": Reference}


def resolve(
    models: Sequence[str], data: Data, from_file: Settings, overrides: Settings, command: str = ""
) -> tuple[list[Recipe], Graph]:
    """Lay the shipped recipes, a file's settings and the overrides over each model's defaults.

    Returns the graph as well, since it decides the default split and so the shipped recipes.
    """
    for key in (key for key in overrides if key.startswith(("cluster.", "refine."))):
        raise InputError(f"{key} applies to `graphdis {key.partition('.')[0]}` only.")
    for key, argument in (("model.name", "MODEL"), ("data.name", "DATA")):
        if key in overrides:
            raise InputError(f"{key} cannot be set. Give it as the {argument} argument.")
    layers = {m: (share_of(from_file, m, models), share_of(overrides, m, models)) for m in models}
    early = [checked(model, *layers[model]) for model in models]  # before any download
    asked = early[0].data
    data = asked.name if data is None else data
    graph = data if isinstance(data, Graph) else catalogue.load(data, asked.split)
    return [for_graph(model, data, graph, *layers[model], command) for model in models], graph


def checked(model: str, from_file: Settings, overrides: Settings) -> Recipe:
    """The recipe as far as it is known without the graph."""
    named = settings.given({"model.name": model})
    return Recipe.from_settings(_defaults(model) | from_file | overrides | named)


def for_graph(
    model: str,
    data: Data,
    graph: Graph,
    from_file: Settings,
    overrides: Settings,
    command: str = "",
) -> Recipe:
    """A model's recipe for a graph that `data` names, and that is loaded already."""
    dataset = catalogue.named(data)
    usual = dataset.split if dataset else splits.resolve(graph, "")
    asked = _text(_defaults(model) | from_file | overrides, "data.split")
    split = splits.resolve(graph, asked or usual, dataset.splits if dataset else ())
    if split != usual and graph.origin.keys() & {"attack", "refined_by"}:
        log.warning(
            "%s was made with the labels of split %s, which may now be tested.", graph.name, usual
        )
    name = dataset.name if dataset else "" if isinstance(data, Graph) else str(data)
    names = settings.given({"model.name": model, "data.name": name, "data.split": split})
    chosen = _defaults(model, graph.multilabel)
    parent = dataset or catalogue.named(graph.origin.get("dataset"))  # of a poisoned graph, say
    paths = shipped(model, parent.name if parent else OWN_GRAPHS, split, command)
    large = settings.given(batching.defaults(model, graph, from_file | overrides), "a large graph")
    for layer in [*map(settings.read, paths), large, from_file]:
        # A figure published for another model, dataset or split says nothing about this one.
        fits = all(
            _text(layer, key).lower() == str(names[key].value).lower()
            for key in names
            if key in layer
        )
        chosen |= {k: v for k, v in layer.items() if fits or not k.startswith("reference.")}
    recipe = Recipe.from_settings(chosen | overrides | names)
    batching.check(recipe.name, recipe.train, graph)
    if dataset and not recipe.reference:
        figures = published.figures(model, recipe.model, f"{name} {split}", "train")
        recipe = replace(recipe, reference=Reference(**figures))
    return recipe


def take_section(section: str, from_file: Settings, overrides: Settings) -> list[Settings]:
    """A command's own settings, then what is left of each layer."""
    layers = [from_file | overrides, from_file, overrides]
    return [
        {k: v for k, v in layer.items() if k.startswith(f"{section}.") == (place == 0)}
        for place, layer in enumerate(layers)
    ]


def section_options(
    section: str, kind: type[Options], plan: Recipe, own: Settings, named: Mapping[str, Any]
) -> Any:
    """A command's options: the model's defaults, the shipped recipes, `own`, then `named`."""
    dataset = catalogue.named(plan.data.name)
    chosen = settings.given(registry.find(plan.name).load().defaults)
    for path in shipped(plan.name, dataset.name, plan.data.split, section) if dataset else []:
        chosen |= settings.read(path)
    chosen = take_section(section, chosen, own | settings.given(named))[0]
    return build({section: kind}, chosen, section, None)[section]


def check_served(model: str, graph: Graph) -> None:
    """Refuse a graph that the model cannot serve, and name the models that can."""
    if reason := registry.find(model).load().refusal(graph):
        able = registry.having(lambda kind: not kind.refusal(graph))
        raise InputError(
            f"{model} cannot serve {graph.name}, because {reason}. These can: {', '.join(able)}."
        )


def _defaults(model: str, multilabel: bool = False) -> Settings:
    kind = registry.find(model).load()
    values = {**kind.defaults, **(kind.multilabel_defaults if multilabel else {})}
    return settings.given(values, f"the defaults of {model}")


def share_of(layer: Settings, model: str, models: Sequence[str]) -> Settings:
    """Of several models, a `model.` setting goes to the one that the layer names, or to all that
    have it. One that none has goes to all, to be refused."""
    named = _text(layer, "model.name").lower()
    others = [other for other in models if other != model]
    if named in others:
        return {k: v for k, v in layer.items() if not k.startswith(("model.", "reference."))}
    foreign = {key for other in others for key in setting_specs(other)} - set(setting_specs(model))
    return {key: setting for key, setting in layer.items() if key not in foreign}


def shipped(model: str, dataset: str, split: str, command: str = "") -> list[Path]:
    """The recipe for the dataset's default split, then what differs for this split or command."""
    folder = published.recipes_folder() / model
    paths = (folder / f"{dataset}{end}.yaml" for end in ("", f".{split}", f".{command}"))
    return [path for path in paths if path.is_file()]


def _text(chosen: Settings, key: str) -> str:
    return str(chosen.get(key, Setting("", "")).value)


def _advice(key: str, known: list[str], listing: str | None) -> str:
    field = key.rpartition(".")[2]
    by_field = {name.partition(".")[2]: name for name in known}
    if close := get_close_matches(field.lower(), by_field, n=1):
        return f"Did you mean {by_field[close[0]]!r}?"
    return f"`graphdis {listing}` lists its settings." if listing else suggest(key, known)
