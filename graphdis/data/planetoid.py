"""Cora, Citeseer and Pubmed as published by Yang, Cohen and Salakhutdinov (ICML 2016)."""

import io
import pickle
import warnings
from typing import Any

import numpy as np
import scipy.sparse

from graphdis.data.catalogue import Dataset
from graphdis.data.graph import UNKNOWN, Graph

VALIDATION_NODES = 500

# The files number their classes. These names are those of the classes of the same size in the
# original collections (Sen et al., 2008).
CLASSES = {
    "cora": [
        "Theory",
        "Reinforcement learning",
        "Genetic algorithms",
        "Neural networks",
        "Probabilistic methods",
        "Case-based",
        "Rule learning",
    ],
    "citeseer": ["AI", "ML", "IR", "DB", "Agents", "HCI"],
}


def read(dataset: Dataset) -> Graph:
    assert dataset.source is not None
    prefix = f"ind.{dataset.name}."
    files = {name.removeprefix(prefix): data for name, data in dataset.source.read().items()}
    test = np.array(files.pop("test.index").split(), dtype=np.int64)
    with warnings.catch_warnings(action="ignore"):  # numpy's, about the pickles' age
        part = {
            key: _Unpickler(io.BytesIO(data), encoding="latin1").load()
            for key, data in files.items()
        }

    # The files hold the test nodes' rows last. Citeseer has no row at all for 15 nodes.
    owners = np.concatenate([np.arange(len(part["ally"])), test])
    rows = scipy.sparse.vstack([part["allx"], part["tx"]]).tocoo()
    shape = (len(part["graph"]), rows.shape[1])
    y = np.full(shape[0], UNKNOWN)
    y[owners] = np.vstack([part["ally"], part["ty"]]).argmax(1)
    labelled = len(part["y"])
    return Graph.from_arrays(
        scipy.sparse.coo_array((rows.data, (owners[rows.row], rows.col)), shape),
        np.array([(u, v) for u, near in part["graph"].items() for v in near]).T,
        y,
        classes=CLASSES.get(dataset.name),
        train=np.arange(labelled),
        val=labelled + np.arange(VALIDATION_NODES),
        test=test,
        split_name="public",
        name=dataset.name,
    )


class _Unpickler(pickle.Unpickler):
    """Finds the sparse matrix class, which the files name by a module that scipy has retired."""

    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(module.replace("scipy.sparse.csr", "scipy.sparse"), name)
