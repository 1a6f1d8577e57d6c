"""The datasets that have names, and finding a graph by name or path. Listing needs no torch."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from graphdis.data.download import Source
from graphdis.errors import InputError, suggest

if TYPE_CHECKING:
    from graphdis.data.graph import Graph

PLANETOID = "https://github.com/kimiyoung/planetoid/raw/master/data"


@dataclass(frozen=True)
class Dataset:
    name: str
    summary: str
    nodes: int
    edges: int
    features: int
    classes: int
    split: str  # the default
    reader: str  # "module:function" under graphdis.data; the function takes this record
    source: Source | None = None  # none for a generated graph

    def load(self) -> "Graph":
        return resolve_name(f"graphdis.data.{self.reader}")(self)


def _planetoid(name: str, summary: str, sizes: tuple[int, int, int, int]) -> Dataset:
    return Dataset(name, summary, *sizes, "public", "planetoid:read", Source(name, PLANETOID))


DATASETS = {
    dataset.name: dataset
    for dataset in (
        Dataset(
            "demo",
            "People",
            1500,
            5198,
            400,
            5,
            "public",
            "demo:read",
        ),
        _planetoid("cora", "ML papers", (2708, 5278, 1433, 7)),
        _planetoid("citeseer", "CS papers", (3327, 4552, 3703, 6)),
        _planetoid("pubmed", "Medical papers", (19717, 44324, 500, 3)),
    )
}


def named(data: object) -> Dataset | None:
    """The dataset that a string names, in any letter case. A `Path` is never a name."""
    return DATASETS.get(data.lower()) if isinstance(data, str) else None


def load(data: str | PathLike[str]) -> "Graph":
    """A named dataset, or the graph in a graph folder."""
    if dataset := named(data):
        return dataset.load()
    if not Path(data).exists():
        raise InputError(
            f"There is no dataset or folder {str(data)!r}. {suggest(str(data), DATASETS)}"
        )
    return resolve_name("graphdis.data.folder:read")(Path(data))
