"""Fitting another version of a graph to the one that a model was trained on."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from graphdis.data import arrays
from graphdis.data.graph import UNKNOWN, Graph, Split
from graphdis.errors import InputError
from graphdis.ops.sparse import SparseMatrix

log = logging.getLogger("graphdis")


@dataclass(frozen=True)
class Version:
    """The old nodes keep their numbers, and new ones follow. One that has gone stays, bare."""

    graph: Graph
    places: Tensor  # of the version's own nodes, in its order
    ids: tuple[str, ...]  # as it spells them


def align(version: Graph, trained: Graph) -> Version:
    """Match nodes by id, classes by name, and features by name where both have names."""
    if version is trained:
        return Version(trained, torch.arange(trained.nodes), trained.node_ids)
    if version.node_ids == trained.node_ids or (not version.ids and version.nodes == trained.nodes):
        ids, places = trained.node_ids, torch.arange(trained.nodes)
    else:
        ids, places = _matched(version, trained)
    rows = torch.full((len(ids),), -1).index_copy(0, places, torch.arange(version.nodes))
    adjacency = arrays.adjacency(places[version.edge_index], version.edge_weight, len(ids))
    if trained.structural:
        features: Any = arrays.structural(adjacency, trained.nodes)
    else:
        x = _in_trained_columns(version, trained)
        present = scipy.sparse.eye_array(version.nodes + 1, version.nodes, dtype=np.float32).tocsr()
        features = arrays.features(
            present[rows.numpy()] @ (x.tocsr() if scipy.sparse.issparse(x) else x)
        )
    y = _in_trained_classes(version, trained)[rows]
    y[rows < 0] = UNKNOWN
    nobody = torch.zeros(len(ids), dtype=torch.bool)
    graph = replace(
        trained,
        features=features,
        adjacency=adjacency,
        y=y,
        split=Split(nobody, nobody, nobody),
        name=version.name,
        ids=ids if trained.ids or version.ids else (),
    )
    return Version(graph, places, version.ids or tuple(ids[place] for place in places.tolist()))


def _matched(version: Graph, trained: Graph) -> tuple[tuple[str, ...], Tensor]:
    import pyarrow as pa
    import pyarrow.compute as pc

    from graphdis.data.own.ids import keys

    new, old = (keys(pa.array(graph.node_ids)) for graph in (version, trained))
    places = torch.tensor(np.asarray(pc.index_in(new, old).fill_null(-1))).long()
    fresh = (places < 0).nonzero().flatten()
    places[fresh] = trained.nodes + torch.arange(len(fresh))
    return (*trained.node_ids, *(version.node_ids[node] for node in fresh.tolist())), places


def _in_trained_classes(version: Graph, trained: Graph) -> Tensor:
    """A label that the model never met becomes unknown."""
    numbered = tuple(map(str, range(len(trained.classes))))
    by_place = numbered in (version.classes, trained.classes) and not version.encoding
    if (
        by_place
        and len(version.classes) == len(numbered)
        and version.multilabel == trained.multilabel
    ):
        return version.y
    known = {name: place for place, name in enumerate(trained.classes)}
    if strange := [name for name in version.classes if name not in known]:
        log.warning("The run has no class %r, so it cannot predict that.", strange[0])
    places = torch.tensor([*(known.get(name, UNKNOWN) for name in version.classes), UNKNOWN])
    if not trained.multilabel:
        return torch.full((version.nodes,), UNKNOWN) if version.multilabel else places[version.y]
    has = (
        version.y == 1
        if version.multilabel
        else version.y[:, None] == torch.arange(len(places) - 1)
    )
    y = torch.zeros(version.nodes, len(known) + 1, dtype=torch.int8)
    y[:, places[:-1]] = has.to(y)
    return y[:, :-1].masked_fill(~version.labelled[:, None], UNKNOWN)


def _in_trained_columns(version: Graph, trained: Graph) -> Any:
    given = version.features
    x = given.to_scipy() if isinstance(given, SparseMatrix) else given.numpy()
    if version.structural or not (version.feature_names and trained.feature_names):
        if version.structural or x.shape[1] != trained.features.shape[1]:
            raise InputError(
                f"{version!r} is not a version of {trained!r}. It needs the same features."
            )
        return x
    if (version.feature_names, version.encoding) == (trained.feature_names, trained.encoding):
        return x
    from graphdis.data.own.translation import Layout, translated

    new, old = (Layout.of(graph.feature_names, graph.encoding) for graph in (version, trained))
    return translated(x, new, old, version.name)
