"""The published figures that are shown beside ours."""

from importlib import import_module
from pathlib import Path
from typing import Any

import yaml

from graphdis.options import Options


def recipes_folder() -> Path:
    return Path(import_module("graphdis.recipes").__path__[0])


def tables() -> list[dict[str, Any]]:
    return yaml.safe_load((recipes_folder() / "published.yaml").read_bytes())


def figures(model: str, options: Options, dataset: str, split: str) -> dict[str, Any]:
    """The settings of a recipe's `reference` section; none if nothing was published."""
    found: dict[str, Any] = {}
    for table in tables():
        for row, cells in table["rows"].items():
            name, *conditions = row.split()
            value = dict(zip(table["columns"], cells, strict=True)).get(f"{dataset} {split}")
            if name != model or value is None:
                continue
            pairs = (condition.split("=") for condition in conditions)
            if all(str(getattr(options, key)) == wanted for key, wanted in pairs):
                found |= {"source": table["source"], table["metric"]: round(value / 100, 4)}
    return found
