"""The arguments that several functions of the API share."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch

from graphdis import registry
from graphdis.data.graph import Graph
from graphdis.errors import InputError

MOST_THREADS = 1024


def as_data(data: Any) -> str | Path | Graph | None:
    if data is None or isinstance(data, str | Graph):
        return data
    if isinstance(data, os.PathLike):
        return Path(data)
    if hasattr(data, "edge_index"):
        return Graph.from_pyg(data)
    raise InputError(
        f"data cannot be a {type(data).__name__}. Give a dataset's name, a graph folder, "
        "a graphdis.Graph or a PyG Data."
    )


def check_served(model: str, graph: Graph) -> None:
    """Refuse a graph that the model cannot serve, and name the models that can."""
    if reason := registry.find(model).load().refusal(graph):
        able = []
        for entry in registry.entries():
            with suppress(InputError):  # a broken plugin serves nothing
                if not entry.load().refusal(graph):
                    able.append(entry.name)
        raise InputError(
            f"{model} cannot serve {graph.name}, because {reason}. These can: {', '.join(able)}."
        )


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
