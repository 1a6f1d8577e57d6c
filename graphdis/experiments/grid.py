"""An experiment's recipe, spread into the cells of its table. A list of values is an axis."""

import math
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import Any, Literal, get_origin

from graphdis import registry
from graphdis.data import attacked, catalogue
from graphdis.errors import InputError, suggest
from graphdis.experiments import recipe, settings
from graphdis.experiments.recipe import take_section
from graphdis.experiments.settings import Setting, Settings
from graphdis.experiments.threat import Threat
from graphdis.options import Options, Spec, option

MOST_CELLS = 10_000
COMMANDS = "attack", "cluster", "refine"
_LISTS = "attack.rate", "attack.flips", "attack.targets", "experiment.metrics"  # and no axes
_SWITCHES = "published", "stock", "evasion", "adaptive"
_PLACING = "model.name", "data.name", "data.split", "attack.method"


@dataclass(frozen=True, kw_only=True)
class ExperimentOptions(Options):
    title: str = option("", "The table's title.")
    command: Literal["train", "attack", "cluster", "refine"] = option("train", "What a cell does.")
    metrics: tuple[str, ...] = option((), "The scores to show.")
    against: str = option("", "The row that the others are tested against; else the best.")


@dataclass(frozen=True)
class Cell:
    row: str
    model: str
    data: str
    split: str  # as it was asked; empty for the default
    chosen: Settings  # the model's, the data's and the training's
    own: Settings  # the command's
    threat: Threat | None


@dataclass(frozen=True)
class Grid:
    name: str
    opt: ExperimentOptions
    cells: list[Cell]


def expand(path: Path, from_file: Settings, overrides: Settings) -> Grid:
    """Later layers win: the file, its `where` for a model or graph, a variant, the overrides."""
    own, from_file, overrides = take_section("experiment", from_file, overrides)
    implied = [name for name in COMMANDS if any(key.startswith(f"{name}.") for key in from_file)]
    own = settings.given({"experiment.command": [*implied, "train"][0]}) | own
    if isinstance((metrics := own.get("experiment.metrics", Setting((), ""))).value, str):
        own["experiment.metrics"] = Setting([metrics.value], metrics.origin)
    opt = recipe.build({"experiment": ExperimentOptions}, own, "experiment", None)["experiment"]
    variants, from_file, _ = take_section("variants", from_file, {})
    wheres, from_file, _ = take_section("where", from_file, {})
    spread = []
    for name, variant in (variants or {"variants.": Setting({}, "")}).items():
        top = variant.value | overrides
        for chosen, axes in _combinations(from_file | top):
            for key in ("model.name", "data.name"):
                where = wheres.get(f"where.{_text(chosen, key).lower()}", Setting({}, ""))
                chosen |= {k: v for k, v in where.value.items() if k not in top}
            spread.append((name.partition(".")[2], chosen, axes))
    for key, where in wheres.items():
        known = [
            *registry.models(),
            *catalogue.DATASETS,
            *(_text(c, "data.name") for _, c, _ in spread),
        ]
        if (name := key.partition(".")[2]) not in known:
            raise InputError(
                f"{where.origin}: {name!r} is no model or dataset. {suggest(name, known)}"
            )
    # A model that the overrides cut out still owns its settings in the file.
    uncut = _combinations({k: v for k, v in from_file.items() if k == "model.name"})
    named = [chosen for _, chosen, _ in spread] + [chosen for chosen, _ in uncut if chosen]
    models = list(dict.fromkeys(_model(chosen, path) for chosen in named))
    cells = [_cell(*each, models, opt.command, path) for each in spread]
    distinct = {(c.row, c.data, c.split, c.threat and c.threat.method): c for c in cells}
    rows = list(dict.fromkeys(cell.row for cell in cells))
    if opt.against and opt.against not in rows and not overrides.keys() & {"model.name"}:
        origin = own["experiment.against"].origin
        raise InputError(f"{origin}: there is no row {opt.against!r}. {suggest(opt.against, rows)}")
    return Grid(path.stem, opt, list(distinct.values()))


def _combinations(chosen: Settings) -> list[tuple[Settings, list[str]]]:
    axes = [k for k, v in chosen.items() if isinstance(v.value, list | tuple) and k not in _LISTS]
    if axes and (name := _text(chosen, "model.name").lower()) in registry.models():
        lists = {
            k for k, spec in recipe.setting_specs(name).items() if get_origin(spec.type) is tuple
        }
        axes = [key for key in axes if key not in lists]
    for key in (
        key for key in axes if not chosen[key].value or key in ("train.seed", "train.seeds")
    ):
        cure = (
            "one number: train.seeds counts up from train.seed" if chosen[key].value else "a value"
        )
        raise InputError(f"{chosen[key].origin or '--set'}: give {key} {cure}.")
    if (count := math.prod(len(chosen[key].value) for key in axes)) > MOST_CELLS:
        raise InputError(
            f"The grid has {count:,} cells, and the limit is {MOST_CELLS:,}. Split it."
        )
    return [
        (
            chosen | {k: Setting(v, chosen[k].origin) for k, v in zip(axes, values, strict=True)},
            axes,
        )
        for values in product(*(chosen[key].value for key in axes))
    ]


def _text(chosen: Settings, key: str) -> str:
    return str(chosen.get(key, Setting("", "")).value)


def _model(chosen: Settings, path: Path) -> str:
    if "model.name" not in chosen:
        raise InputError(f"{path} names no model. Add 'name: adgcn' under model:.")
    with settings.located(chosen["model.name"].origin):
        return registry.find(_text(chosen, "model.name")).name


def _cell(
    variant: str, chosen: Settings, axes: list[str], models: list[str], command: str, path: Path
) -> Cell:
    model = _model(chosen, path)
    chosen = recipe.share_of(chosen | settings.given({"model.name": model}), model, models)
    varied = [k for k in axes if k in chosen and k not in _PLACING]
    row = " ".join(
        [variant or model, *(f"{k.partition('.')[2]}={_text(chosen, k)}" for k in varied)]
    )
    if variant and "model.name" in axes:
        row = f"{model} {row}"
    own, chosen, _ = take_section(command if command in COMMANDS else "none", chosen, {})
    data = _text(chosen, "data.name") or "demo"
    if dataset := catalogue.named(data):
        data = dataset.name
    elif (path.parent / data).exists():  # a recipe travels with its graph
        data = str(path.parent / data)
    elif not Path(data).exists():
        with settings.located(chosen["data.name"].origin):
            catalogue.load(data)
    threat = _threat(own) if command == "attack" else None
    if command in ("cluster", "refine"):
        recipe.build({command: options_of(command)}, own, command, None)
    if threat and threat.published:
        attacked.Published(data, threat.method)
        chosen = settings.given({"data.split": attacked.SPLIT}) | chosen
    return Cell(row, model, data, recipe.checked(model, chosen, {}).data.split, chosen, own, threat)


def _threat(own: Settings) -> Threat:
    own = dict(own)

    def taken(key: str, default: Any) -> Setting:
        return own.pop(f"attack.{key}", Setting(default, ""))

    for key in own:
        field, known = key.partition(".")[2], ("method", "rate", "flips", "targets", *_SWITCHES)
        if field not in known and (close := get_close_matches(field, known, 1, 0.8)):
            raise InputError(
                f"{own[key].origin}: there is no {key!r}. Did you mean 'attack.{close[0]}'?"
            )
    switches = {}
    for key in _SWITCHES:
        value, origin = taken(key, False)
        with settings.located(origin):
            switches[key] = Spec(bool, False).convert(f"attack.{key}", value)
    lists = [taken(key, []).value for key in ("rate", "flips", "targets")]
    method, origin = taken("method", "metattack")
    with settings.located(origin):
        name = registry.find(method, "attack").name
    rates, counts, targets = (each if isinstance(each, list | tuple) else [each] for each in lists)
    return Threat.checked(name, own, rates, counts, targets, **switches)


def options_of(command: str) -> Any:
    if command == "cluster":
        from graphdis.analysis.clustering import ClusterOptions

        return ClusterOptions
    from graphdis.analysis.refinement import RefineOptions

    return RefineOptions
