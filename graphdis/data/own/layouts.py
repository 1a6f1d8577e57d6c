"""Graphs as named arrays, in the layouts of the benchmarks: gnn-benchmark, Platonov's, PyG's and
DeepWalk's."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse

from graphdis import memory
from graphdis.data.own import content
from graphdis.data.own.table import Matrix, Parts, Table
from graphdis.errors import InputError

_KEYS = {
    "adjacency": ("adj", "adj_matrix", "adjacency", "network", "a"),
    "edges": ("edges", "edge_index"),
    "x": ("attr", "attr_matrix", "node_features", "features", "attributes", "x"),
    "y": ("labels", "node_labels", "label", "group", "y", "target"),
}


def from_arrays(source: str, stored: Mapping[str, Any]) -> Parts:
    arrays = {key.lower(): value for key, value in stored.items()}
    found = {
        part: next((arrays[k] for k in keys if k in arrays), None) for part, keys in _KEYS.items()
    }
    x, y = found["x"], found["y"]
    if (a := found["adjacency"]) is not None:
        if a.ndim != 2 or a.shape[0] != a.shape[1]:
            raise InputError(f"{source}: the adjacency has shape {a.shape}, and must be square.")
        a = scipy.sparse.coo_array(a)
        count, edges = a.shape[0], {"source": a.row, "target": a.col, "weight": a.data}
    elif (ends := found["edges"]) is not None:
        u, v = ends if len(ends) == 2 and ("edge_index" in arrays or ends.shape[1] != 2) else ends.T
        edges = {"source": u, "target": v} | (
            {"weight": arrays["edge_weight"]} if "edge_weight" in arrays else {}
        )
        sizes = (
            [x.shape[0]]
            if x is not None
            else np.ravel(
                arrays.get("num_nodes", [ends.max(initial=0) + 1, 0 if y is None else max(y.shape)])
            )
        )
        count = int(max(sizes))
    else:
        known = ", ".join(_KEYS["adjacency"] + _KEYS["edges"])
        raise InputError(f"{source} holds no edges. It needs an array called one of: {known}.")
    if count > content.MOST_NODES:
        raise InputError(f"{source} has {count:,} nodes, and the limit is {content.MOST_NODES:,}.")
    memory.require(250 * count, f"Reading {source}", content.SMALLER)
    nodes = {"id": np.arange(count)}
    if y is not None:
        nodes["label"] = _labels(source, y, count, arrays.get("class_names"))
    if (split := _split(arrays, count)).any():
        nodes["split"] = np.array(["", "train", "val", "test"])[split]
    tables = (
        Table.of(source, edges, line=lambda row: f"edge {row + 1}"),
        Table.of(source, nodes, line=lambda row: f"node {row}"),
    )
    return Parts(*tables, None if x is None else Matrix(source, x))


def _labels(source: str, y: Any, count: int, names: Any) -> Any:
    if count not in y.shape:
        raise InputError(f"{source} has labels of shape {y.shape}, for {count:,} nodes.")
    if np.prod(y.shape) > count:
        has = scipy.sparse.csr_array(y > 0)
        codes = has.indices if names is None else np.asarray(names)[has.indices]
        return pa.ListArray.from_arrays(has.indptr, pa.array(codes))
    y = np.ravel(y.toarray() if scipy.sparse.issparse(y) else y)
    if y.dtype.kind not in "if":
        return y
    unknown = ~(y >= 0)
    named = names is not None and y.dtype.kind == "i" and y.max() < len(names)
    return pa.array(np.asarray(names)[y.clip(0)] if named else y, mask=unknown)


def _split(arrays: Mapping[str, Any], count: int) -> np.ndarray:
    """0 for no part, then 1 to 3. Of several splits, the first."""
    split = np.zeros(count, np.int8)
    for code, part in enumerate(("train", "val", "test"), 1):
        if (mask := arrays.get(f"{part}_mask", arrays.get(f"{part}_masks"))) is not None:
            split[np.moveaxis(mask, mask.shape.index(count), 0).reshape(count, -1)[:, 0] != 0] = (
                code
            )
        elif f"idx_{part}" in arrays:
            split[arrays[f"idx_{part}"]] = code
    return split
