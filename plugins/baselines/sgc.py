"""SGC (Wu et al., ICML 2019): a linear model of smoothed features, Âᴷ X W + b."""

from dataclasses import dataclass

from graphdis.sdk import GradientOptions, Graph, Linear, Output, Shape, Supervised, option


@dataclass(frozen=True, kw_only=True)
class Options(GradientOptions):
    lr: float = option(0.05, "Adam's learning rate.", gt=0, search=(0.01, 0.5))
    weight_decay: float = option(5e-4, "Adam's L2 penalty.", ge=0, search=(1e-7, 1e-1))
    hops: int = option(2, "Propagation steps, K.", ge=1, le=1000, search=(1, 10))


class Sgc(Supervised[Options]):
    def build(self, opt: Options, shape: Shape) -> None:
        self.linear = Linear(shape.features, shape.classes)

    def forward(self, graph: Graph) -> Output:
        x = graph.features @ self.linear.weight  # first, as Âᴷ X would be dense
        for _ in range(self.opt.hops):
            x = graph.propagation @ x
        return Output(self.linear.biased(x))
