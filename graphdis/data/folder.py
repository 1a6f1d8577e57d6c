"""Reading and writing a `Graph` as a graph folder, and reading one from a user's files."""

import logging
from pathlib import Path
from typing import Any

import safetensors.torch
import scipy.sparse

from graphdis import files
from graphdis.data import stored
from graphdis.data.graph import Graph
from graphdis.data.stored import ABOUT, ARRAYS, OPTIONAL

log = logging.getLogger("graphdis")


def write(graph: Graph, folder: Path) -> None:
    with files.atomic(folder) as draft:
        draft.mkdir()
        write_into(graph, draft)


def write_into(graph: Graph, folder: Path) -> None:
    about = {"name": graph.name, "classes": graph.classes, "split": graph.split_name}
    about |= {key: getattr(graph, key) for key in OPTIONAL}
    stored.write(folder, about, {key: tensor.numpy() for key, tensor in graph.tensors().items()})


def read(folder: Path) -> Graph:
    with files.reading(path := folder / ABOUT):
        about = files.read_json(path)
        files.check_format(path, about["format"], stored.FORMAT)
        names = {"name": about["name"], "classes": about["classes"], "split_name": about["split"]}
        names |= {key: about[key] for key in OPTIONAL if key in about}
    with files.reading(path := folder / ARRAYS):
        tensors: dict[str, Any] = safetensors.torch.load_file(path)
        x = tensors.pop("x", None)
        if "x_values" in tensors:
            parts = tuple(
                tensors.pop(f"x_{key}").numpy() for key in ("values", "columns", "offsets")
            )
            x = scipy.sparse.csr_array(parts, tensors.pop("x_shape").tolist())
        return Graph.from_arrays(x, **tensors, **names)


def read_own(edges: Any, nodes: Any = None, features: Any = None, **choices: Any) -> Graph:
    """A graph from whatever `graphdis import` takes, without saving it."""
    from graphdis.data.own import assembly, sources

    made = assembly.assemble(sources.parts(edges, nodes, features), assembly.Choices(**choices))
    for note in made.notes:
        log.info("%s", note)
    names = {
        key: getattr(made, key) for key in ("name", "ids", "classes", "feature_names", "encoding")
    }
    return Graph.from_arrays(
        made.arrays.pop("x", None), **made.arrays, **names, origin={"files": made.files}
    )


def read_any(path: Path, like: Graph | None = None) -> Graph:
    """A graph folder, a folder of tables or a graph file. `like` is an earlier version of it."""
    if (path / ABOUT).is_file():
        return read(path)
    return read_own(path, like=like.encoding or None if like else None)
