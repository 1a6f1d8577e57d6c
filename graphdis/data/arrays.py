"""Checking and converting the arrays that a graph is built from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from graphdis.errors import InputError
from graphdis.ops.sparse import Pattern, SparseMatrix, symmetric

SPARSE_BELOW = 0.25  # features with a smaller share of non-zero values are kept sparse


def features(x: Any) -> Tensor | SparseMatrix:
    """Equal values give the same result, whether they come dense or sparse."""
    if isinstance(x, Tensor) and x.layout != torch.strided:
        entries = x.detach().cpu().to_sparse_coo().coalesce()
        x = scipy.sparse.coo_array((entries.values().numpy(), entries.indices().numpy()), x.shape)
    sparse = scipy.sparse.issparse(x)
    x = x if sparse else _tensor("x", x, torch.float32)
    if x.ndim != 2 or 0 in x.shape:
        raise InputError(f"x has shape {list(x.shape)}. It must be [nodes, features].")
    if sparse:
        x = scipy.sparse.csr_array(x, dtype=np.float32, copy=True)
        x.check_format()
        x.sum_duplicates()
        x.eliminate_zeros()
        x = _from_scipy(x)
    values = x.values if sparse else x
    if not (values.sum().isfinite() or values.isfinite().all()):
        place = (~values.isfinite()).nonzero()[0, 0]
        node = int(x.rows[place] if sparse else place)
        raise InputError(f"A feature of node {node} is NaN or infinite. Fill it in.")
    if values.count_nonzero() >= SPARSE_BELOW * x.shape[0] * x.shape[1]:
        return x.to_dense().contiguous()
    return x if sparse else SparseMatrix.from_dense(x)


def _from_scipy(x: Any) -> SparseMatrix:
    offsets, columns = (torch.from_numpy(part).long() for part in (x.indptr, x.indices))
    return SparseMatrix(Pattern(offsets, columns, x.shape), torch.from_numpy(x.data))


def adjacency(edge_index: Any, edge_weight: Any, nodes: int) -> SparseMatrix:
    ends = _tensor("edge_index", edge_index, torch.int64)
    if ends.numel() == 0:
        ends = ends.reshape(2, 0)
    if ends.ndim != 2 or len(ends) != 2:
        raise InputError(f"edge_index has shape {list(ends.shape)}. It must be [2, edges].")
    _check_nodes("edge_index", ends, nodes)
    count = ends.shape[1]
    given = torch.ones(count) if edge_weight is None else edge_weight
    weights = _tensor("edge_weight", given, torch.float32)
    if weights.shape != (count,):
        raise InputError(f"edge_weight has shape {list(weights.shape)}, for {count} edges.")
    if not (weights.isfinite() & (weights >= 0)).all():
        raise InputError("Every edge_weight must be finite, and not negative.")
    if (
        (ends[0] < ends[1]).all()
        and ((ends[0] * nodes + ends[1]).diff() > 0).all()
        and weights.all()
    ):
        upper = scipy.sparse.csr_array((weights.numpy(), ends.numpy()), (nodes, nodes))
        return _from_scipy(upper + upper.T)  # as stored graphs are; this needs no sort
    kept = (ends[0] != ends[1]) & (weights > 0)
    return symmetric(ends[0, kept], ends[1, kept], weights[kept], nodes)


def structural(adjacency: SparseMatrix, known: int) -> Tensor | SparseMatrix:
    """Each node's row of A + I among the first `known` nodes, at length 1; then its log degree."""
    rows = adjacency.with_self_loops().to_scipy()[:, :known]
    rows.data = np.ones_like(rows.data) / np.sqrt(np.diff(rows.indptr).repeat(np.diff(rows.indptr)))
    degrees = scipy.sparse.csr_matrix(adjacency.counts.log1p()[:, None].numpy() / 4)
    return features(scipy.sparse.hstack([rows, degrees]))


def labels(y: Any, nodes: int, classes: Sequence[str] | None) -> tuple[Tensor, tuple[str, ...]]:
    """The labels and the names of the classes, which default to their numbers."""
    y = _tensor("y", y, torch.int64)
    if y.ndim not in (1, 2) or len(y) != nodes or not y.numel():
        raise InputError(
            f"y has shape {list(y.shape)}. It must have a row for each of {nodes} nodes."
        )
    if y.numel() > nodes:
        names = tuple(map(str, range(y.shape[1]) if classes is None else classes))
        if len(names) != y.shape[1] or not (((y == 0) | (y == 1)).all(1) | (y == -1).all(1)).all():
            raise InputError(
                "A multi-label y needs a column of 0 and 1 for each class; a row of -1 is no label."
            )
        return y.to(torch.int8).contiguous(), names
    limit = nodes if classes is None else len(classes)
    if len(wrong := y[(y < -1) | (y >= limit)]):
        raise InputError(
            f"y holds {int(wrong[0])}. Number the classes from 0 to {limit - 1}; -1 is no label."
        )
    return y.flatten(), tuple(map(str, range(int(y.max()) + 1) if classes is None else classes))


def names(name: str, given: Sequence[object], count: int) -> tuple[str, ...]:
    """One distinct name for each of `count` things, or none at all."""
    texts = tuple(map(str, given))
    if texts and not len(texts) == len(set(texts)) == count:
        raise InputError(f"{name} must hold {count} distinct names, not {len(set(texts))}.")
    return texts


def mask(name: str, part: Any, nodes: int) -> Tensor:
    """A mask, from a mask or a list of nodes."""
    given = _tensor(name, [] if part is None else part, None)
    if given.dtype in (torch.bool, torch.uint8):  # as torch reads uint8
        if given.shape != (nodes,):
            raise InputError(f"The {name} mask has shape {list(given.shape)}, for {nodes} nodes.")
        return given.bool()
    listed = _tensor(name, given, torch.int64).flatten()
    _check_nodes(name, listed, nodes)
    if len(listed.unique()) < len(listed):
        raise InputError(f"{name} lists a node twice. If it is a mask, make it boolean.")
    return torch.zeros(nodes, dtype=torch.bool).index_fill(0, listed, True)


def _tensor(name: str, value: Any, dtype: torch.dtype | None) -> Tensor:
    """A copy on the CPU, so that later changes to the caller's array cannot reach the graph."""
    try:
        tensor = (
            value.detach().cpu() if isinstance(value, Tensor) else torch.tensor(np.array(value))
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers.") from error
    converted = tensor.to(dtype=dtype, copy=True)
    if dtype == torch.int64 and not (converted == tensor).all():
        raise InputError(f"{name} must hold whole numbers.")
    return converted


def _check_nodes(name: str, listed: Tensor, nodes: int) -> None:
    if len(wrong := listed[(listed < 0) | (listed >= nodes)]):
        raise InputError(f"{name} names node {int(wrong[0])}, but nodes run from 0 to {nodes - 1}.")
