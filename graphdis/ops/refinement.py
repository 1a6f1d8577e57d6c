"""Diversity-preserving graph refinement (ADGCN, Alg. 2 and Eq. 5), on sparse graphs."""

import math

import torch
from torch import Tensor

from graphdis.ops.aggregation import unit
from graphdis.ops.nearest import nearest_by_component
from graphdis.ops.sampling import diverse_nodes
from graphdis.ops.sparse import SparseMatrix


def core_nodes(given: SparseMatrix, h: Tensor, count: int) -> Tensor:
    """The nodes to refine, for [nodes, components, width] vectors."""
    # Non-negative unit components lie within sqrt(2 K), so this keeps distance / tau under pi / 2.
    tau = 1.001 * math.sqrt(2 * h.shape[1]) / (math.pi / 2)
    return diverse_nodes(given, unit(h).flatten(1), count, tau)


def find_edges(h: Tensor, core: Tensor, count: int) -> SparseMatrix:
    """Ã: for each core node, its nearest nodes in any component, with the largest such cosine."""
    cosines, nearest = nearest_by_component(unit(h), core, count)
    alike = cosines > 0  # a zero component has no nearest nodes
    rows = core[:, None, None].expand_as(nearest)
    return SparseMatrix.from_entries(
        rows[alike], nearest[alike], cosines[alike].clamp_max(1), (len(h), len(h))
    )


def blend(given: SparseMatrix, pairs: Tensor, cosines: Tensor, gamma: float) -> SparseMatrix:
    """Eq. 5 at these [2, entries] pairs, the given weight elsewhere, then the larger direction."""
    rows, columns = pairs
    both = torch.cat([rows, columns]), torch.cat([columns, rows])
    found = SparseMatrix.from_entries(rows, columns, cosines, given.shape)
    old, new = given.at(*both), found.at(*both).view(2, -1)
    directed = torch.where(new.flatten() > 0, torch.lerp(old, new.flatten(), gamma), old)
    weights = directed.view(2, -1).amax(0).repeat(2)
    kept = weights > 0
    return given.with_entries(both[0][kept], both[1][kept], weights[kept])
