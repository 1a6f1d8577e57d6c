"""Opening whatever holds a graph, or a part of one, as tables."""

import json
import os
import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse

from graphdis.data.own import content, delimited
from graphdis.data.own.layouts import from_arrays
from graphdis.data.own.table import Matrix, Parts, Table, arrow, shown
from graphdis.errors import InputError

_TABLES = ".csv", ".tsv", ".txt", ".parquet", ".json", ".npy", ".npz"


def parts(edges: Any, nodes: Any = None, features: Any = None) -> Parts:
    """`edges` may hold a whole graph. Its nodes and features then give way to those given."""
    found = _whole(edges) or Parts(_table(edges, "the edges"))
    if isinstance(edges, str | os.PathLike):
        path = Path(edges).resolve()
        stem = re.sub(r"(?i)[_-]?(out1_graph_)?edges?(list)?$", "", path.name.partition(".")[0])
        found = replace(found, name=stem or path.parent.name or found.name)
    return replace(
        found,
        nodes=found.nodes if nodes is None else _table(nodes, "the nodes"),
        features=found.features if features is None else _features(features),
    )


def _whole(given: Any) -> Parts | None:
    if scipy.sparse.issparse(given):
        return from_arrays("the matrix", {"adj": given})
    if hasattr(given, "adj") and hasattr(given, "nodes"):
        return from_networkx("the NetworkX graph", given)
    if hasattr(given, "edge_index"):
        keys = "edge_index", "edge_weight", "x", "y", "train_mask", "val_mask", "test_mask"
        found = {key: getattr(given, key, None) for key in keys}
        arrays = {
            key: value.detach().cpu().numpy() for key, value in found.items() if value is not None
        }
        return from_arrays("the PyG graph", arrays | {"num_nodes": np.array(given.num_nodes)})
    if not isinstance(given, str | os.PathLike):
        return None
    if (path := Path(given)).is_dir():
        return _folder(path)
    reader = _GRAPH_FILES.get(content.suffix(path))
    with content.parsing(path, content.suffix(path)[1:]):
        return reader(path) if reader else None


def _folder(folder: Path) -> Parts:
    if (folder / "raw" / "edge.csv.gz").exists():
        return _ogb(folder)
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        stem = path.name.lower().partition(".")[0]
        if stem in ("edges", "nodes", "features") and content.suffix(path) in _TABLES:
            if stem in found:
                raise InputError(f"{folder} has both {found[stem].name} and {path.name}. Keep one.")
            found[stem] = path
    if "edges" not in found:
        raise InputError(
            f"{folder} is not a graph folder: it has no graph.json and no edges.csv. "
            "For files of other names, use `graphdis import --edges FILE --nodes FILE`."
        )
    return parts(**found)


def _table(given: Any, name: str) -> Table:
    if isinstance(given, str | os.PathLike):
        path = Path(given)
        kind = content.suffix(path)
        if kind in (".xlsx", ".xls", ".ods", ".zip", ".pkl", ".pickle", ".pt"):
            raise InputError(
                f"graphdis does not open {kind} files, such as {path}. Save it as CSV."
            )
        if kind == ".json":
            return _json(path)
        return _parquet(path) if kind in (".parquet", ".pq") else delimited.read(path)
    with content.parsing(name, "a table"):
        if hasattr(given, "reset_index"):  # pandas, whose index may hold the ids
            plain_index = given.index.name is None and given.index.dtype.kind == "i"
            frame = given if plain_index else given.reset_index()
            return Table.of(name, dict(frame.items()))
        if isinstance(given, Mapping):
            return _from_arrow(name, pa.table({str(k): arrow(v) for k, v in given.items()}))
        if isinstance(given, list | tuple | np.ndarray):
            columns = given.T if isinstance(given, np.ndarray) else zip(*given, strict=True)
            return Table(name, list(map(arrow, columns)), None).headed(False)
        return _from_arrow(name, pa.table(given))


def _from_arrow(name: str, table: Any) -> Table:
    for field in table.schema:
        inner = getattr(field.type, "value_type", field.type)
        if pa.types.is_nested(inner) or pa.types.is_binary(inner):
            raise InputError(f"{name}: column {field.name!r} holds {field.type}. Leave it out.")
    return Table(name, table.columns, table.column_names)


def _parquet(path: Path) -> Table:
    import pyarrow.parquet

    with content.parsing(path, "Parquet"), path.open("rb") as file:
        stored = pyarrow.parquet.ParquetFile(file)
        content.check_size(path, 8 * stored.metadata.num_rows * stored.metadata.num_columns, 4)
        return _from_arrow(str(path), stored.read())


def _json(path: Path) -> Table:
    """{"id": [features], ...}, or a list of rows."""

    def once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                raise InputError(f"{path} gives {shown(key)} twice. Remove one.")
            found[key] = value
        return found

    with content.parsing(path, "JSON"):
        stored = json.loads(content.read_utf8(path, 20), object_pairs_hook=once)
        if isinstance(stored, list):
            return _from_arrow(str(path), pa.table(_by_column(stored)))
        if not (isinstance(stored, dict) and all(isinstance(v, list) for v in stored.values())):
            raise InputError(f'{path} must give each id a list, as in {{"7": [3, 12], "8": []}}.')
        table = pa.table({"id": arrow(list(stored)), "feature": pa.array(list(stored.values()))})
    return replace(_from_arrow(str(path), table), line=lambda row: f"id {shown(list(stored)[row])}")


def _by_column(rows: Sequence[Mapping[Any, Any]]) -> dict[str, Any]:
    keys = dict.fromkeys(key for row in rows for key in row)
    return {str(key): arrow([row.get(key) for row in rows]) for key in keys}


def _features(given: Any) -> Table | Matrix:
    if scipy.sparse.issparse(given) or (hasattr(given, "ndim") and not hasattr(given, "columns")):
        return Matrix("the features", given if scipy.sparse.issparse(given) else np.asarray(given))
    if isinstance(given, str | os.PathLike) and content.suffix(path := Path(given)) in (
        ".npy",
        ".npz",
    ):
        with content.parsing(path, "a matrix"):
            if content.suffix(path) == ".npy":
                content.check_size(path, path.stat().st_size, 4)
                return Matrix(str(path), np.load(path, mmap_mode="r", allow_pickle=False))
            stored = _npz_arrays(path)
            sparse = "format" in stored
            return Matrix(
                str(path), scipy.sparse.load_npz(path) if sparse else next(iter(stored.values()))
            )
    return _table(given, "the features")


def from_networkx(source: str, graph: Any) -> Parts:
    def flat(attributes: Mapping[Any, Any]) -> dict[Any, Any]:
        kept = {k: v for k, v in attributes.items() if not isinstance(v, dict) and k != "id"}
        return {
            key: value.tolist() if hasattr(value, "tolist") else value
            for key, value in kept.items()
        }

    names = list(graph.nodes)
    rows = [{"id": str(node)} | flat(data) for node, data in graph.nodes(data=True)]
    edges = [(str(u), str(v), w) for u, v, w in graph.edges(data="weight")]
    columns: dict[str, list[Any]] = {
        "source": [e[0] for e in edges],
        "target": [e[1] for e in edges],
    }
    if any(weight is not None for *_, weight in edges):
        columns["weight"] = [1 if weight is None else weight for *_, weight in edges]
    return Parts(
        Table.of(source, columns, line=lambda row: f"edge {row + 1}"),
        replace(
            _from_arrow(source, pa.table(_by_column(rows) or {"id": []})),
            line=lambda row: f"node {shown(names[row])}",
        ),
    )


def _graphml(path: Path) -> Parts:
    import networkx

    graph = networkx.parse_graphml(content.read_bytes(path, 25), force_multigraph=True)
    captions = networkx.get_node_attributes(graph, "label")
    for _, data in graph.nodes(data=True):
        data.update(graph.graph.get("node_default", {}) | data)
        if len(set(captions.values())) == len(graph):  # as Gephi writes; these are no classes
            data["label_name"] = data.pop("label")
    return from_networkx(str(path), graph)


def _gml(path: Path) -> Parts:
    """A node's label is its name, if each has its own. Repeated edges are allowed."""
    import networkx

    text = re.sub(r"\bmultigraph\s+\d", "", content.read_utf8(path, 40).decode())
    graph = networkx.parse_gml(re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1), "id")
    names = networkx.get_node_attributes(graph, "label")
    if len(set(map(str, names.values()))) == len(graph):
        graph = networkx.relabel_nodes(
            graph, {node: graph.nodes[node].pop("label") for node in names}
        )
    for *_, data in graph.edges(data=True):
        data.setdefault("weight", data.get("value"))
    return from_networkx(str(path), graph)


def _npz_arrays(path: Path) -> dict[str, Any]:
    """The arrays that need no pickle."""
    with zipfile.ZipFile(path) as archive:
        content.check_size(path, sum(entry.file_size for entry in archive.infolist()), 4)
    arrays = {}
    with np.load(path, allow_pickle=False) as stored:
        for key in stored:
            with suppress(ValueError):
                arrays[key] = stored[key]
    return arrays


def _npz(path: Path) -> Parts:
    arrays = _npz_arrays(path)
    if "format" in arrays:
        return from_arrays(str(path), {"adj": scipy.sparse.load_npz(path)})
    for key in [key for key in arrays if key.endswith("indptr")]:
        stem = key.removesuffix("indptr")
        pieces = tuple(arrays.pop(stem + part) for part in ("data", "indices", "indptr"))
        matrix = scipy.sparse.csr_array(pieces, arrays.pop(stem + "shape"))
        matrix.check_format()
        arrays[stem.rstrip("_.")] = matrix
    return from_arrays(str(path), arrays)


def _mat(path: Path) -> Parts:
    import scipy.io

    content.check_size(path, path.stat().st_size, 20)
    return from_arrays(str(path), scipy.io.loadmat(path))


def _ogb(folder: Path) -> Parts:
    """A node-property dataset of the Open Graph Benchmark, with its first split."""
    import pyarrow.csv

    def matrix(path: Path) -> np.ndarray:
        with content.parsing(path, "OGB's CSV"):
            content.check_size(path, path.stat().st_size, 12)
            options = pyarrow.csv.ReadOptions(autogenerate_column_names=True)
            keep_blank = pyarrow.csv.ParseOptions(ignore_empty_lines=False)
            table = pyarrow.csv.read_csv(path, read_options=options, parse_options=keep_blank)
            return np.stack([np.asarray(column) for column in table.columns]).T

    stems = {"edge": "edges", "node-feat": "x", "node-label": "y", "num-node-list": "num_nodes"}
    paths = {key: folder / "raw" / f"{stem}.csv.gz" for stem, key in stems.items()}
    for part, stem in {"train": "train", "val": "valid", "test": "test"}.items():
        paths |= {f"idx_{part}": path for path in sorted(folder.glob(f"split/*/{stem}.csv.gz"))[:1]}
    arrays = {key: matrix(path) for key, path in paths.items() if path.exists()}
    with content.parsing(folder, "an OGB dataset"):
        return from_arrays(str(folder), arrays)


_GRAPH_FILES: dict[str, Callable[[Path], Parts]] = {
    ".graphml": _graphml,
    ".gml": _gml,
    ".npz": _npz,
    ".mat": _mat,
}
