"""SGCN (Wu et al., DASFAA 2021): DisenGCN with two-hop semantic paths in its last layer."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from graphdis.sdk import Graph, Shape, SparseMatrix, aggregate, option, unit

from .disengcn import Disen
from .routed import RoutedOptions, given_neighbourhoods, take


@dataclass(frozen=True, kw_only=True)
class Options(RoutedOptions):
    iterations: int = option(3, "Rounds of assignment in a layer, T.", ge=2, le=256, search=(2, 9))
    path_neighbours: int = option(5, "Neighbours that a path may take at each hop.", ge=1, le=1000)
    independence: float = option(1.0, "Weight of the independence loss.", ge=0, search=(0.1, 10))


def semantic_paths(z: Tensor, h: Tensor, near: SparseMatrix) -> Tensor:
    """For u and k, the sum of z[w, l] over paths u -> v -> w whose edges have types k and l.

    An edge's type is the component in which h[u] and z[v] agree most.
    """
    nodes, components, width = z.shape
    u, v, weights = near.rows, near.columns, near.values[:, None]
    types = (take(h, u) * take(z.detach(), v)).sum(2).argmax(1)
    second = z.new_zeros(nodes, width).index_add(
        0, u, weights * take(z.flatten(0, 1), v * components + types)
    )
    both = z.new_zeros(nodes * components, width).index_add(
        0, u * components + types, weights * take(second, v)
    )
    return both.view_as(z)


class Sgcn(Disen[Options]):
    def build(self, opt: Options, shape: Shape) -> None:
        super().build(opt, shape)
        self.query, self.key = (
            nn.Linear(opt.component_dim, opt.component_dim, bias=False) for _ in "qk"
        )

    def route(self, x: Tensor, graph: Graph, layers: int, nodes: Tensor | None) -> Tensor:
        near, slots = self.neighbourhoods(graph).draw(self.training), self.opt.path_neighbours
        if layers > 1:
            x = self.drop(self.rounds(x, near, layers - 1))
        with torch.no_grad():
            alpha, beta, routing = self.rule()  # the h from which the last round assigns edges
            early = routing._replace(iterations=routing.iterations - 1, normalize_last=True)
            h = aggregate(x, near, alpha, beta, early)
        paths = semantic_paths(
            unit(x.relu()), h, graph.derived(given_neighbourhoods, slots).draw(self.training)
        )
        return (
            self.rounds(x, near, 1, nodes) + take(paths, nodes) / slots**2
        )  # absent paths count as 0

    def penalty(self, x: Tensor, h: Tensor) -> Tensor:
        """The mean attention that a node's component pays to another of its components."""
        components, width = x.shape[1:]
        scores = (
            self.key(x) @ self.query(F.layer_norm(x, [width])).mT / width**0.5
        )  # [node, to, from]
        own = scores.transpose(0, 1).softmax(0).diagonal(dim1=0, dim2=2).mean()
        return self.opt.independence * (1 - own) / max(1, components - 1)
