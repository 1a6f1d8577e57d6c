"""The graphs and splits of AM-GCN (Wang et al., KDD 2020): zip files of text tables."""

import io
from itertools import islice
from typing import IO
from zipfile import ZipFile

import numpy as np
import scipy.sparse

from graphdis.data import arrays
from graphdis.data.catalogue import Dataset
from graphdis.data.download import Source
from graphdis.data.graph import Graph, Split

VALIDATION_NODES = 500
ROWS_AT_ONCE = 256  # the feature tables are dense, and mostly zeros


def read(dataset: Dataset) -> Graph:
    assert dataset.source is not None
    archive = ZipFile(io.BytesIO(dataset.source.read_one()))
    lines, blocks = io.TextIOWrapper(_member(archive, ".feature"), "ascii"), []
    while block := list(islice(lines, ROWS_AT_ONCE)):
        blocks.append(scipy.sparse.csr_array(np.loadtxt(block, np.float32, ndmin=2)))
    edges, y = (np.loadtxt(_member(archive, ending)) for ending in (".edge", ".label"))
    return Graph.from_arrays(scipy.sparse.vstack(blocks), edges.T, y, name=dataset.name)


def read_split(source: Source, graph: Graph, name: str) -> Split:
    """The authors' training and test nodes.

    They have no validation set. Ours is a fixed draw from the nodes that none of their splits use.
    """
    archive = ZipFile(io.BytesIO(source.read_one()))
    lists = {
        (part, f"amgcn-{labels}"): np.loadtxt(_member(archive, f"/{part}{labels}.txt"))
        for part in ("train", "test")
        for labels in (20, 40, 60)
    }
    free = np.setdiff1d(np.flatnonzero(graph.labelled), np.concatenate([*lists.values()]))
    lists["val", name] = np.random.RandomState(0).permutation(free)[:VALIDATION_NODES]
    return Split(*(arrays.mask(part, lists[part, name], graph.nodes) for part in Split._fields))


def _member(archive: ZipFile, ending: str) -> IO[bytes]:
    return archive.open(
        min((name for name in archive.namelist() if name.endswith(ending)), key=len)
    )
