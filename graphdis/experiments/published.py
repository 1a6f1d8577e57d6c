"""What ships in recipes/: the recipes, and the published figures that are shown beside ours."""

from difflib import get_close_matches
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import yaml

from graphdis.errors import InputError
from graphdis.options import Options


def recipes_folder() -> Path:
    return Path(import_module("graphdis.recipes").__path__[0])


def shipped_recipes() -> dict[str, Path]:
    """By name: an experiment's own, or MODEL/DATA."""
    paths = sorted(recipes_folder().glob("*/*.yaml"))
    return {f"{p.parent.name}/{p.stem}".removeprefix("experiments/"): p for p in paths}


def recipe_named(name: str) -> Path:
    known = shipped_recipes()
    plain = name.lower().removeprefix("recipes/").removeprefix("experiments/").removesuffix(".yaml")
    if plain not in known:
        close = get_close_matches(plain, known, n=1)
        advice = f"Did you mean {close[0]!r}?" if close else "`graphdis recipes` lists them."
        raise InputError(f"There is no file or shipped recipe {name!r}. {advice}")
    return known[plain]


@cache
def tables() -> list[dict[str, Any]]:
    return yaml.safe_load((recipes_folder() / "published.yaml").read_bytes())


def figures(model: str, options: Options, column: str, command: str) -> dict[str, Any]:
    """Each published metric, and its `source`; nothing if none was published."""
    found: dict[str, Any] = {}
    for table in (table for table in tables() if table.get("command", "train") == command):
        for row, cells in table["rows"].items():
            name, *conditions = row.split()
            value = dict(zip(table["columns"], cells, strict=True)).get(column)
            if name != model or value is None:
                continue
            pairs = (condition.split("=") for condition in conditions)
            if all(str(getattr(options, key)) == wanted for key, wanted in pairs):
                found |= {"source": table["source"], table["metric"]: round(value / 100, 4)}
    return found


def for_recipe(plan: Any, command: str) -> dict[str, Any] | None:
    return figures(plan.name, plan.model, f"{plan.data.name} {plan.data.split}", command) or None


def conditions(model: str) -> set[str]:
    """The settings by which a model's published figures differ."""
    rows = (row.split() for table in tables() for row in table["rows"])
    return {each.partition("=")[0] for name, *rest in rows if name == model for each in rest}
