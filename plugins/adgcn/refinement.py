"""ADGCN-R: diversity-preserving graph refinement (Alg. 2 and Eq. 5), on sparse graphs."""

import math
from collections.abc import Iterator
from dataclasses import replace

import torch
from torch import Tensor

from graphdis.sdk import (
    Graph,
    Output,
    Shape,
    SparseMatrix,
    diverse_nodes,
    nearest_by_component,
    unit,
)

from ..disentangled.routed import Neighbourhoods
from . import options
from .model import Adgcn
from .options import RefinementOptions


def find_edges(given: SparseMatrix, h: Tensor, opt: RefinementOptions) -> SparseMatrix:
    """Ã: for each core node, its nearest nodes in any component, with the largest such cosine."""
    h = unit(h)
    # Non-negative unit components lie within sqrt(2 K), so this keeps distance / tau under pi / 2.
    tau = 1.001 * math.sqrt(2 * h.shape[1]) / (math.pi / 2)
    count = min(math.ceil(opt.core_share * len(h)), opt.core_limit)
    core = diverse_nodes(given, h.flatten(1), count, tau)
    cosines, nearest = nearest_by_component(h, core, opt.nearest)
    alike = cosines > 0  # a zero component has no nearest nodes
    rows = core[:, None, None].expand_as(nearest)
    return SparseMatrix.from_entries(
        rows[alike], nearest[alike], cosines[alike].clamp_max(1), given.shape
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


class RefiningAdgcn(Adgcn):
    """Keeps Ã rather than the refined graph, so that a changed graph is refined in its turn."""

    Options = RefinementOptions
    opt: RefinementOptions
    found_pairs: Tensor
    found_cosines: Tensor

    def build(self, opt: options.Options, shape: Shape) -> None:
        super().build(opt, shape)
        self.register_buffer("found_pairs", torch.zeros(2, 0, dtype=torch.int64))
        self.register_buffer("found_cosines", torch.zeros(0))
        self._epochs, self._due = 0, self.opt.warmup
        self._refined: tuple[Neighbourhoods, Tensor, Neighbourhoods] | None = None

    def neighbourhoods(self, graph: Graph) -> Neighbourhoods:
        given, last = super().neighbourhoods(graph), self._refined
        if not len(self.found_cosines):
            return given
        if last is None or last[0] is not given or last[1] is not self.found_cosines:
            refined = blend(given.adjacency, self.found_pairs, self.found_cosines, self.opt.gamma)
            last = given, self.found_cosines, Neighbourhoods(refined, self.opt.neighbours)
            self._refined = last
        return last[2]

    def forward(self, graph: Graph) -> Output:
        return replace(super().forward(graph), edges=self.neighbourhoods(graph).adjacency)

    def fit(self, graph: Graph) -> Iterator[float]:
        for self._epochs, loss in enumerate(super().fit(graph), 1):
            yield loss

    def improved(self, graph: Graph) -> None:
        if self.opt.gamma and self._epochs >= self._due:
            self._due = self._epochs + self.opt.interval
            h, _ = self.encode(self.project(graph), graph)
            found = find_edges(super().neighbourhoods(graph).adjacency, h, self.opt)
            self.found_pairs = torch.stack([found.rows, found.columns])
            self.found_cosines = found.values
