"""The graph folder: graph.json for names, graph.safetensors for arrays."""

from pathlib import Path
from typing import Any

import safetensors.torch
import scipy.sparse

from graphdis import files
from graphdis.data.graph import Graph
from graphdis.errors import InputError

FORMAT = 1
_OPTIONAL = ("ids", "feature_names", "origin")


def write(graph: Graph, folder: Path) -> None:
    with files.atomic(folder) as draft:
        draft.mkdir()
        names = {"name": graph.name, "classes": graph.classes, "split": graph.split_name}
        names |= {key: value for key in _OPTIONAL if (value := getattr(graph, key))}
        files.write_json(draft / "graph.json", {"format": FORMAT, **names})
        tensors = {key: tensor.contiguous() for key, tensor in graph.tensors().items()}
        (draft / "graph.safetensors").write_bytes(safetensors.torch.save(tensors))


def read(folder: Path) -> Graph:
    if not (path := folder / "graph.json").is_file():
        raise InputError(
            f"{folder} is not a graph folder, which holds graph.json and graph.safetensors. "
            "Give a dataset's name, or a folder such as RUN/graph."
        )
    with files.reading(path):
        about = files.read_json(path)
        files.check_format(path, about["format"], FORMAT)
        names = {"name": about["name"], "classes": about["classes"], "split_name": about["split"]}
        names |= {key: about[key] for key in _OPTIONAL if key in about}
    with files.reading(path := folder / "graph.safetensors"):
        tensors: dict[str, Any] = safetensors.torch.load(path.read_bytes())
        if "x" in tensors:
            x = tensors.pop("x")
        else:
            parts = tuple(
                tensors.pop(f"x_{key}").numpy() for key in ("values", "columns", "offsets")
            )
            x = scipy.sparse.csr_array(parts, tensors.pop("x_shape").tolist())
        return Graph.from_arrays(x, **tensors, **names)
