"""Label propagation (Zhu and Ghahramani, 2002), and by normalised Laplacian (Zhou et al., 2004).

Neither learns a weight: each spreads the training labels of whatever graph it is given.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from graphdis.sdk import Graph, Model, Options, Output, Shape, option, task_loss

from . import pyg

FLOOR = 1e-30  # what a class that never arrives gets, so that its logarithm is finite


@dataclass(frozen=True, kw_only=True)
class StepOptions(Options):
    steps: int = option(50, "Propagation steps.", ge=1, le=100_000, search=(5, 100))


@dataclass(frozen=True, kw_only=True)
class LaplacianOptions(StepOptions):
    spread: float = option(
        0.95, "Share that comes from the neighbours.", gt=0, lt=1, search=(0.5, 0.99)
    )


class LabelProp(Model[StepOptions]):
    reads_edges = "whole"

    @classmethod
    def refusal(cls, graph: Graph) -> str | None:
        return None if graph.edges else "it spreads labels along edges, and there are none"

    def build(self, opt: StepOptions, shape: Shape) -> None:
        pass

    def propagate(self, known: Tensor, graph: Graph) -> Tensor:
        """Y <- D⁻¹ A Y, with the training rows set back each time."""
        return pyg.LabelPropagation(self.opt.steps, 1)(
            known,
            graph.adjacency.row_normalized(),
            post_step=lambda y: known.where(graph.train[:, None], y),
        )

    def forward(self, graph: Graph) -> Output:
        classes = torch.arange(len(graph.classes), device=graph.y.device)
        known = graph.y == 1 if graph.multilabel else graph.y[:, None] == classes
        y = self.propagate(known.float(), graph) + FLOOR
        shares = y / y.sum(1, keepdim=True)
        return Output(shares.logit(1e-7) if graph.multilabel else shares.log())

    def fit(self, graph: Graph) -> Iterator[float]:
        yield task_loss(self(graph).scores[graph.train], graph.y[graph.train]).item()


class LaplacianLabelProp(LabelProp):
    Options = LaplacianOptions
    opt: LaplacianOptions

    def propagate(self, known: Tensor, graph: Graph) -> Tensor:
        """Y <- a D^(-1/2) A D^(-1/2) Y + (1 - a) Y⁰."""
        return pyg.LabelPropagation(self.opt.steps, self.opt.spread)(
            known, graph.adjacency.degree_normalized(), post_step=lambda y: y
        )
