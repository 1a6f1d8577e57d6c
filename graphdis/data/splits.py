"""Choosing the training, validation and test nodes. A draw depends on the graph and the seed."""

from collections.abc import Iterable

import numpy as np
import torch

from graphdis.data.graph import Graph, Split
from graphdis.errors import InputError, suggest

DEFAULT_SHARE = "0.6"
TRAIN_PER_CLASS, VAL_PER_CLASS = 20, 30
_TRAIN, _VAL, _TEST, _UNUSED = range(4)


def has_own(graph: Graph) -> bool:
    return any(part.any() for part in graph.split)


def resolve(graph: Graph, name: str, others: Iterable[str] = ()) -> str:
    """The usual spelling of a split's name. An empty one means the graph's default.

    `others` are further names worth suggesting.
    """
    own = [graph.split_name] if has_own(graph) else []
    if not name:
        return own[0] if own else DEFAULT_SHARE
    if name.lower() in (known := [*own, "random"]):
        return name.lower()
    try:
        share = float(name)
    except ValueError:
        advice = suggest(name, dict.fromkeys([*known, *others]))
        raise InputError(
            f"{graph.name} has no split {name!r}. {advice} "
            "A training share, such as 0.8, works too."
        ) from None
    if not 0 < share < 1:
        raise InputError(f"A training share lies between 0 and 1, such as 0.8, not {name}.")
    return str(share)


def apply(graph: Graph, name: str, seed: int) -> Graph:
    """The graph with the split that a resolved name and a seed stand for."""
    if not graph.labelled.any():
        raise InputError(
            f"{graph.name} has no labels. Name their column with `graphdis import --label`, or "
            "look for groups with `graphdis cluster deepwalk`."
        )
    if has_own(graph) and name == graph.split_name:
        split = graph.split
    else:
        rng = np.random.RandomState(seed)  # the one numpy stream that is frozen across versions
        order = rng.permutation(np.flatnonzero(graph.labelled))
        labels = _strata(graph.y.numpy()[order])
        parts = np.full(graph.nodes, _UNUSED)
        parts[order] = _random(graph, labels) if name == "random" else _share(labels, float(name))
        split = Split(*(torch.from_numpy(parts == part) for part in (_TRAIN, _VAL, _TEST)))
    graph = graph.with_split(split, name)
    for part, mask in graph.split._asdict().items():
        if not mask.any():
            raise InputError(
                f"Split {name} of {graph.name} has no labelled {part} node. "
                f"Label more nodes, or choose another split, such as {DEFAULT_SHARE}."
            )
    if len(graph.y[graph.train].unique(dim=0)) < 2:
        raise InputError(
            f"The training nodes of {graph.name} are all of one class; two are needed."
        )
    return graph


def _strata(y: np.ndarray) -> np.ndarray:
    """The class by which each node is drawn. Of several, that is its rarest."""
    return y if y.ndim == 1 else np.where(y, y.sum(0), np.inf).argmin(1)


def _places(labels: np.ndarray) -> np.ndarray:
    """How many nodes of the same class come before each node."""
    order = labels.argsort(kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(len(labels)) - labels[order].searchsorted(labels[order])
    return places


def _share(labels: np.ndarray, share: float) -> np.ndarray:
    """That share of each class, and at least one node, to train; the rest in halves."""
    sizes = np.bincount(labels)[labels]
    train = np.maximum(1, np.round(share * sizes))
    return np.digitize((_places(labels) - train) / np.maximum(1, (sizes - train) // 2), [0, 1])


def _random(graph: Graph, labels: np.ndarray) -> np.ndarray:
    """The sizes of the graph's own split, or else 20 and 30 of each class and the rest."""
    if graph.multilabel:
        raise InputError(f"{graph.name} is multi-label, so split it by a share, such as 0.8.")
    places = _places(labels)
    if not has_own(graph):
        sizes = np.bincount(labels, minlength=1)
        if len(small := np.flatnonzero((sizes > 0) & (sizes <= TRAIN_PER_CLASS + VAL_PER_CLASS))):
            raise InputError(
                f"Split random needs over {TRAIN_PER_CLASS + VAL_PER_CLASS} nodes a class, and "
                f"{graph.classes[small[0]]!r} has {sizes[small[0]]}. Use a share, such as 0.6."
            )
        return np.digitize(places, [TRAIN_PER_CLASS, TRAIN_PER_CLASS + VAL_PER_CLASS])
    own = graph.with_split(graph.split, graph.split_name)
    quotas = np.bincount(own.y[own.train].numpy(), minlength=len(own.classes))
    held_out = places >= quotas[labels]
    val, test = int(own.val.sum()), int(own.test.sum())
    return np.where(held_out, np.digitize(held_out.cumsum() - 1, [0, val, val + test]), _TRAIN)
