"""Benchmarks that are published as sparse matrices, in npz and mat files."""

import io
import json
from contextlib import suppress
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse
from scipy.sparse import csgraph, linalg

from graphdis.data import arrays
from graphdis.data.catalogue import Dataset
from graphdis.data.download import Source
from graphdis.data.graph import Graph, Split


def read_npz(dataset: Dataset) -> Graph:
    """The largest component, unweighted, in its original order (Shchur et al., 2018)."""
    assert dataset.source is not None
    stored = np.load(io.BytesIO(dataset.source.read_one()), allow_pickle=False)

    def matrix(name: str) -> Any:
        parts = tuple(stored[f"{name}_{part}"] for part in ("data", "indices", "indptr"))
        return scipy.sparse.csr_array(parts, stored[f"{name}_shape"])

    _, components = csgraph.connected_components(links := matrix("adj"), directed=False)
    kept = np.flatnonzero(components == np.bincount(components).argmax())
    x = matrix("attr")[kept] if "attr_data" in stored else scipy.sparse.eye_array(len(kept))
    classes = None
    with suppress(KeyError, ValueError):  # absent, or pickled
        classes = stored["class_names"].tolist()
    edges = links[kept][:, kept].nonzero()
    return Graph.from_arrays(x, edges, stored["labels"][kept], classes=classes, name=dataset.name)


def read_mat(dataset: Dataset) -> Graph:
    """A multi-label graph. A node's features are its row of the adjacency, A + I, at length 1."""
    assert dataset.source is not None
    stored = scipy.io.loadmat(io.BytesIO(dataset.source.read_one()))
    links = scipy.sparse.coo_array(stored["network"])
    rows = links + scipy.sparse.eye_array(links.shape[0])
    return Graph.from_arrays(
        scipy.sparse.diags_array(1 / linalg.norm(rows, axis=1)) @ rows,
        links.coords,
        stored["group"].toarray(),
        edge_weight=links.data,
        name=dataset.name,
    )


def read_split(source: Source, graph: Graph, _: str) -> Split:
    """Pro-GNN's split (Jin et al., 2020)."""
    lists = json.loads(source.read_one())
    return Split(*(arrays.mask(part, lists[f"idx_{part}"], graph.nodes) for part in Split._fields))
