"""The published figures that are shown beside ours."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import yaml

from graphdis.options import Options


def recipes_folder() -> Path:
    return Path(import_module("graphdis.recipes").__path__[0])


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
