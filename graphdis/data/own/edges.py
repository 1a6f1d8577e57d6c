"""From the rows of an edge table to distinct undirected pairs."""

from typing import NamedTuple

import numpy as np

_PLAIN_WEIGHTS = 0.1, 10  # weights whose median is outside this range are divided by it


class Merged(NamedTuple):
    arrays: dict[str, np.ndarray]  # `edge_index`, and `edge_weight` if there are weights
    notes: list[str]


def merge(u: np.ndarray, v: np.ndarray, weights: np.ndarray | None, nodes: int) -> Merged:
    """A repeated pair keeps its largest weight."""
    loops, rows = int(np.count_nonzero(u == v)), len(u)
    halves = np.empty((rows, 2), "<i4")  # read as one number, a row sorts by its lower end
    np.minimum(u, v, out=halves[:, 1])
    np.maximum(u, v, out=halves[:, 0])
    pairs = halves.view("<i8")[:, 0]
    if weights is None:
        pairs.sort()
        kept = halves[:, 0] != halves[:, 1]
    else:
        order = np.lexsort((-weights, pairs))
        pairs[:], weights = pairs[order], weights[order]
        kept = (halves[:, 0] != halves[:, 1]) & (weights > 0)
    real = int(np.count_nonzero(kept))
    kept[1:] &= pairs[1:] != pairs[:-1]
    ends = np.empty((2, np.count_nonzero(kept)), np.int32)
    linked = np.zeros(nodes, bool)
    for side in (0, 1):
        ends[side] = halves[:, 1 - side][kept]
        linked[ends[side]] = True
    counts = {
        "repeated or reversed edges are merged, with the largest weight": real - ends.shape[1],
        "self-loops are dropped": loops,
        "edges of weight 0 are dropped": rows - loops - real,
        "nodes have no edge": nodes - int(linked.sum()),
    }
    notes = ["Direction is dropped: an edge joins its two nodes both ways."]
    notes += [f"{count:,} {what}." for what, count in counts.items() if count]
    if weights is None or not real:
        return Merged({"edge_index": ends}, notes)
    weights = weights[kept]
    if not _PLAIN_WEIGHTS[0] <= (median := float(np.median(weights))) <= _PLAIN_WEIGHTS[1]:
        weights = weights / median
        notes.append(f"Weights are divided by their median, {median:g}.")
    return Merged(
        {"edge_index": ends, "edge_weight": weights.clip(1e-20, 1e12).astype(np.float32)}, notes
    )
