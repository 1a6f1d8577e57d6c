"""SGC (Wu et al., ICML 2019): a linear model of smoothed features, Âᴷ X W + b."""

from dataclasses import dataclass

from torch import Tensor

from graphdis.sdk import (
    GradientOptions,
    Graph,
    Linear,
    Output,
    Shape,
    SparseMatrix,
    Supervised,
    option,
)


@dataclass(frozen=True, kw_only=True)
class Options(GradientOptions):
    lr: float = option(0.05, "Adam's learning rate.", gt=0, search=(0.01, 0.5))
    weight_decay: float = option(5e-4, "Adam's L2 penalty.", ge=0, search=(1e-7, 1e-1))
    hops: int = option(2, "Propagation steps, K.", ge=1, le=1000, search=(1, 10))


class Sgc(Supervised[Options]):
    def build(self, opt: Options, shape: Shape) -> None:
        self.linear = Linear(shape.features, shape.classes)

    def forward(self, graph: Graph) -> Output:
        # X W comes first, as Âᴷ X would be dense.
        x = _spread(graph, self.opt.hops, self.linear.product(graph.features))
        return Output(self.linear.biased(x))

    def scores(self, graph: Graph, nodes: Tensor) -> Tensor:
        if isinstance(graph.features, SparseMatrix):
            return super().scores(graph, nodes)
        return self.linear(graph.derived(_spread, self.opt.hops).index_select(0, nodes))


def _spread(graph: Graph, hops: int, x: Tensor | None = None) -> Tensor:
    x = graph.x if x is None else x
    for _ in range(hops):
        x = graph.propagation @ x
    return x
