"""The datasets that have names, and finding a graph by name or path. Listing needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from graphdis.data.download import Source
from graphdis.errors import InputError, suggest

if TYPE_CHECKING:
    from graphdis.data.graph import Graph

GITHUB = "https://raw.githubusercontent.com"
PLANETOID = "https://github.com/kimiyoung/planetoid/raw/master/data"
GNN_BENCHMARK = "https://github.com/shchur/gnn-benchmark/raw/master/data/npz"
OPENNE = f"{GITHUB}/thunlp/OpenNE/78eda10eee0fb060f831de4f449a60c6095fa8a1/data"
AMGCN = f"{GITHUB}/zhumeiqiBUPT/AM-GCN/master/data"
METATTACK = f"{GITHUB}/danielzuegner/gnn-meta-attack/master/data"
PROGNN = f"{GITHUB}/ChandlerBang/Pro-GNN/master"

Sizes = tuple[int, int, int, int]


@dataclass(frozen=True)
class Dataset:
    """Readers are named as "module:function" under graphdis.data."""

    name: str
    nodes: int
    edges: int
    features: int
    classes: int
    split: str  # the default
    reader: str  # takes this record, and returns the graph
    source: Source | None = None  # none for a generated graph
    # Splits that are published apart. A reader takes the source, the graph and the split's name.
    splits: Mapping[str, tuple[str, Source]] = field(default_factory=dict)
    planted: str | None = None  # a reader of the `People` whose factors made the edges

    def load(self, split: str = "") -> "Graph":
        """The graph, carrying that published split if it names one, and else its own."""
        graph = resolve_name(f"graphdis.data.{self.reader}")(self)
        name = split.lower() if split.lower() in self.splits else self.split
        if name not in self.splits:
            return graph
        reader, source = self.splits[name]
        return graph.with_split(resolve_name(f"graphdis.data.{reader}")(source, graph, name), name)


def _amgcn_splits(file: str) -> dict[str, tuple[str, Source]]:
    source = Source("amgcn", AMGCN, f"{file}.zip")
    return {f"amgcn-{labels}": ("amgcn:read_split", source) for labels in (20, 40, 60)}


def _prognn_split(file: str) -> dict[str, tuple[str, Source]]:
    source = Source("prognn/splits", f"{PROGNN}/splits", f"{file}_prognn_splits.json")
    return {"prognn": ("matrices:read_split", source)}


def _planetoid(name: str, sizes: Sizes, splits: Mapping[str, tuple[str, Source]]) -> Dataset:
    return Dataset(name, *sizes, "public", "planetoid:read", Source(name, PLANETOID), splits)


def _shchur(name: str, sizes: Sizes, folder: str) -> Dataset:
    return Dataset(name, *sizes, "random", "matrices:read_npz", Source(folder, GNN_BENCHMARK))


def _multilabel(name: str, sizes: Sizes, folder: str) -> Dataset:
    return Dataset(name, *sizes, "0.8", "matrices:read_mat", Source(name, f"{OPENNE}/{folder}"))


def _amgcn(name: str, sizes: Sizes, file: str) -> Dataset:
    splits = _amgcn_splits(file)
    return Dataset(name, *sizes, "amgcn-20", "amgcn:read", splits["amgcn-20"][1], splits)


def _prognn(name: str, sizes: Sizes, file: str) -> Dataset:
    source = Source("prognn", METATTACK, f"{file}.npz")
    return Dataset(name, *sizes, "prognn", "matrices:read_npz", source, _prognn_split(file))


DATASETS = {
    dataset.name: dataset
    for dataset in (
        Dataset(
            "demo", 1500, 5198, 400, 5, "public", "generated:demo", planted="generated:demo_people"
        ),
        _planetoid("cora", (2708, 5278, 1433, 7), {}),
        _planetoid("citeseer", (3327, 4552, 3703, 6), _amgcn_splits("citeseer")),
        _planetoid("pubmed", (19717, 44324, 500, 3), _prognn_split("pubmed")),
        _shchur("cs", (18333, 81894, 6805, 15), "coauthor_cs"),
        _shchur("computers", (13381, 245778, 767, 10), "amazon_computers"),
        _shchur("photo", (7487, 119043, 745, 8), "amazon_photo"),
        _multilabel("wikipedia", (4777, 92295, 4777, 40), "Wikipedia"),
        _multilabel("blogcatalog", (10312, 333983, 10312, 39), "BlogCatalog"),
        _multilabel("ppi", (3890, 37845, 3890, 50), "PPI"),
        _amgcn("acm", (3025, 13128, 1870, 3), "acm"),
        _amgcn("uai", (3067, 28308, 4973, 19), "uai"),
        _amgcn("flickr", (7575, 239738, 12047, 9), "flickr"),
        _amgcn("blogcatalog-attributed", (5196, 171743, 8189, 6), "BlogCatalog"),
        _amgcn("corafull", (19793, 63421, 8710, 70), "coraml"),
        _prognn("cora-lcc", (2485, 5069, 1433, 7), "cora"),
        _prognn("citeseer-lcc", (2110, 3668, 3703, 6), "citeseer"),
        _prognn("cora-ml", (2810, 7981, 2879, 7), "cora_ml"),
        _prognn("polblogs", (1222, 16714, 1222, 2), "polblogs"),
        Dataset("amgcn-case1", 900, 11977, 50, 3, "public", "generated:feature_case"),
        Dataset("amgcn-case2", 900, 4350, 50, 3, "public", "generated:topology_case"),
    )
}


def named(data: object) -> Dataset | None:
    """The dataset that a string names, in any letter case. A `Path` is never a name."""
    return DATASETS.get(data.lower()) if isinstance(data, str) else None


def load(data: str | PathLike[str], split: str = "", like: "Graph | None" = None) -> "Graph":
    """A named dataset, with one of its published splits; or the graph in a folder or a file."""
    if dataset := named(data):
        return dataset.load(split)
    if not Path(data).exists():
        raise InputError(
            f"There is no dataset, folder or file {str(data)!r}. {suggest(str(data), DATASETS)}"
        )
    return resolve_name("graphdis.data.folder:read_any")(Path(data), like)
