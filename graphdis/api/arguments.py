"""The arguments that several functions of the API share."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from graphdis import registry
from graphdis.data import catalogue, folder
from graphdis.data.graph import Graph
from graphdis.errors import InputError
from graphdis.experiments import settings
from graphdis.experiments.settings import Settings

MOST_THREADS = 1024

Stages = Callable[[str, int, int], None]  # hears a stage's name, its steps done and all its steps


def as_data(data: Any) -> str | Path | Graph | None:
    if data is None or isinstance(data, str | Graph):
        return data
    if isinstance(data, os.PathLike):
        return Path(data)
    if hasattr(data, "edge_index"):
        return Graph.from_pyg(data)
    if isinstance(data, tuple) and 1 < len(data) < 4:
        return read_graph(*data)
    if hasattr(data, "adj") or hasattr(data, "columns") or hasattr(data, "tocsr"):
        return read_graph(data)
    raise InputError(
        f"data cannot be a {type(data).__name__}. Give a dataset's name, a folder, a file, a "
        "graphdis.Graph, a PyG Data, a NetworkX graph or a pair of data frames (edges, nodes)."
    )


def dataset(name: str | os.PathLike[str], split: str = "") -> Graph:
    """A named dataset, with one of its published splits; or the graph in a folder or a file."""
    return catalogue.load(name, split)


def read_graph(edges: Any, nodes: Any = None, features: Any = None, **columns: Any) -> Graph:
    """As `import_graph`, with the same names for columns, but it returns the graph unsaved."""
    return folder.read_own(edges, nodes, features, **columns)


def as_settings(
    recipe: str | Path | None, values: Mapping[str, Any] | None, **short: Any
) -> tuple[Settings, Settings]:
    """A recipe file's settings, and what overrides it: `values`, then split, seed and so on."""
    named = {
        f"{'data' if k == 'split' else 'train'}.{k}": v for k, v in short.items() if v is not None
    }
    return settings.read(Path(recipe)) if recipe else {}, settings.given(
        {**(values or {}), **named}
    )


def as_models(models: str | type | Sequence[str | type]) -> list[str]:
    """The names of models that are given by name or class, in a list or with commas between."""
    names = [registry.resolve(model).name for model in as_list(models)]
    return list(dict.fromkeys(names))


def as_list(given: Any) -> list[Any]:
    if isinstance(given, str):
        return [part.strip() for part in given.split(",") if part.strip()]
    if hasattr(given, "tolist"):
        given = given.tolist()
    return list(given) if isinstance(given, Iterable) else [given]


def as_device(name: str | torch.device) -> torch.device:
    if not re.fullmatch(r"cpu|cuda(:\d|:[1-9]\d)?", str(name).lower()):
        raise InputError(f"There is no device {name!r}. Choose cpu, cuda or cuda:N.")
    device = torch.device(str(name).lower())
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(
            f"Device {name} is not available: torch {torch.__version__} sees "
            f"{torch.cuda.device_count()} CUDA devices. Use --device cpu."
        )
    return device


def trial_device(name: str | None, executor: Any) -> str:
    """The device of a sweep's trials. On a cluster it is the workers', and each gets one GPU."""
    if not hasattr(executor, "has_gpus"):
        return str(as_device(name or "cpu"))
    if name not in (None, "cpu", "cuda") or (name == "cuda" and not executor.has_gpus):
        raise InputError(f"The cluster has no device {name}. Leave out --device.")
    return name or ("cuda" if executor.has_gpus else "cpu")


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    if threads is not None and not 1 <= threads <= MOST_THREADS:
        raise InputError(f"threads cannot be {threads}. It runs from 1 to {MOST_THREADS}.")
    before = torch.get_num_threads()
    torch.set_num_threads(threads or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)
