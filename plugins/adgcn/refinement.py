"""ADGCN-R: ADGCN that refines its graph after an epoch that improves validation."""

import math
from dataclasses import replace
from typing import Any, ClassVar

import torch
from torch import Tensor

from graphdis.sdk import Graph, Output, Shape, blend, core_nodes, find_edges

from ..disentangled.routed import Neighbourhoods
from . import options
from .model import Adgcn
from .options import RefinementOptions


class RefiningAdgcn(Adgcn):
    """Keeps Ã rather than the refined graph, so that a changed graph is refined in its turn."""

    Options = RefinementOptions
    opt: RefinementOptions
    large_defaults: ClassVar[dict[str, Any]] = Adgcn.large_defaults | {"model.warmup": 2}
    found_pairs: Tensor
    found_cosines: Tensor

    def build(self, opt: options.Options, shape: Shape) -> None:
        super().build(opt, shape)
        self.register_buffer("found_pairs", torch.zeros(2, 0, dtype=torch.int64))
        self.register_buffer("found_cosines", torch.zeros(0))
        self._refined: tuple[Neighbourhoods, Tensor, Neighbourhoods] | None = None

    def whole_neighbourhoods(self, graph: Graph) -> Neighbourhoods:
        given, last = super().whole_neighbourhoods(graph), self._refined
        if not len(self.found_cosines):
            return given
        if last is None or last[0] is not given or last[1] is not self.found_cosines:
            refined = blend(given.adjacency, self.found_pairs, self.found_cosines, self.opt.gamma)
            last = given, self.found_cosines, Neighbourhoods(refined, self.opt.neighbours)
            self._refined = last
        return last[2]

    def forward(self, graph: Graph) -> Output:
        return replace(super().forward(graph), edges=self.neighbourhoods(graph).adjacency)

    def improved(self, graph: Graph) -> None:
        if self.opt.gamma and self.run_state.epoch >= self.run_state.notes.get(
            "due", self.opt.warmup
        ):
            self.run_state.notes["due"] = self.run_state.epoch + self.opt.interval
            h, _ = self.encode(self.project(graph), graph)
            count = min(math.ceil(self.opt.core_share * len(h)), self.opt.core_limit)
            core = core_nodes(super().whole_neighbourhoods(graph).adjacency, h, count)
            found = find_edges(h, core, self.opt.nearest)
            self.found_pairs = torch.stack([found.rows, found.columns])
            self.found_cosines = found.values
