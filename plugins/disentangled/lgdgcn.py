"""LGD-GCN (Guo et al., TNNLS 2022): DisenGCN, then a nearest-neighbour graph in each component.

Each component is modelled as a Gaussian, as in the paper. The graphs and the two penalties act on
the last layer only, as in the authors' code.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from graphdis.sdk import Graph, InputError, Shape, SparseMatrix, nearest_by_component, option, unit

from .disengcn import Disen
from .routed import RoutedOptions, take

MOST_NODES = 50_000
RIDGE = 1e-3  # added to a covariance, as unit vectors make it singular


@dataclass(frozen=True, kw_only=True)
class Options(RoutedOptions):
    hierarchical: bool = option(False, "Stays false: this model has no hierarchical form.")
    nearest: int = option(
        3, "Nearest nodes in each component's graph.", ge=1, le=100, search=(1, 9)
    )
    update: float = option(
        0.35, "How far the Gaussians move each epoch.", gt=0, le=1, search=(0.1, 0.9)
    )
    space: float = option(
        0.1, "Weight of the Mahalanobis loss, per coordinate.", ge=0, search=(0.01, 1)
    )
    diversity: float = option(0.03, "Weight of the diversity loss.", ge=0, search=(0.01, 0.1))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hierarchical:
            raise InputError("lgdgcn has no hierarchical form. Leave model.hierarchical false.")


def latent_mean(z: Tensor, count: int) -> Tensor:
    """Average each component over its own graph: (A + Aᵀ) / 2 + I, normalised by row."""
    nodes, components, _ = z.shape
    everyone = torch.arange(nodes, device=z.device)
    cosines, found = nearest_by_component(z, everyone, count)
    # Rows and columns are (node, component) pairs.
    pairs = torch.arange(nodes * components, device=z.device).view(nodes, components, 1)
    rows, columns = pairs.expand_as(found), found * components + pairs % components
    size, halves = nodes * components, (cosines > 0).to(z) / 2  # a zero component has no nearest
    near = SparseMatrix.from_entries(
        rows.flatten(), columns.flatten(), halves.flatten(), (size, size)
    )
    back, flat = near.transposed(), z.flatten(0, 1)
    total = (flat + near @ flat + back @ flat) / (1 + near.row_sums() + back.row_sums())[:, None]
    return total.view_as(z)


class LgdGcn(Disen[Options]):
    mean: Tensor
    covariance: Tensor

    @classmethod
    def refusal(cls, graph: Graph) -> str | None:
        if graph.nodes > MOST_NODES:
            return f"it compares all pairs of nodes in every epoch, and so stops at {MOST_NODES:,}"
        return None

    def build(self, opt: Options, shape: Shape) -> None:
        super().build(opt, shape)
        width = opt.component_dim
        self.register_buffer("mean", torch.zeros(opt.components, width))
        self.register_buffer("covariance", torch.eye(width).repeat(opt.components, 1, 1) / width)
        self._routed: list[Tensor] = []

    def route(self, x: Tensor, graph: Graph, layers: int, nodes: Tensor | None) -> Tensor:
        z = unit(super().route(x, graph, layers, None))
        self._routed = [z] * self.training
        return take(latent_mean(z, self.opt.nearest), nodes)

    def penalty(self, x: Tensor, h: Tensor) -> Tensor:
        z = self._routed.pop()
        with torch.no_grad():
            centred = (z - z.mean(0)).transpose(0, 1)
            self.mean.lerp_(z.mean(0), self.opt.update)
            self.covariance.lerp_(centred.mT @ centred / len(z), self.opt.update)
        space, diversity = self.gaussian_losses(z)
        return self.opt.space * space / z.shape[2] + self.opt.diversity * diversity

    def gaussian_losses(self, z: Tensor) -> tuple[Tensor, Tensor]:
        """L_space and L_div of unit components z, [nodes, components, width]."""
        nodes, components, width = z.shape
        ridge = RIDGE * torch.eye(width, device=z.device)
        whiten = torch.linalg.cholesky_ex(self.covariance + ridge).L.inverse()
        offsets = (
            z.flatten(0, 1) @ whiten.flatten(0, 1).T - (whiten @ self.mean[..., None]).flatten()
        )
        distances = (
            offsets.view(nodes, components, components, width).square().sum(3)
        )  # [., k, Gaussian]
        log_densities = whiten.diagonal(dim1=1, dim2=2).log().sum(1) - distances / 2
        f = unit((log_densities - log_densities.amax(2, keepdim=True)).clamp_min(-30).exp())
        gram = f @ f.mT + 1e-4 * torch.eye(components, device=z.device)
        return distances.diagonal(dim1=1, dim2=2).mean(), -gram.logdet().mean()
