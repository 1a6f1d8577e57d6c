"""DisenGCN (Ma et al., ICML 2019) and IPGDN (Liu et al., AAAI 2020), as their code has them.

Their routing is ADGCN's with alpha = 0 and beta = 1, so they run on its kernel.
"""

from dataclasses import dataclass

from torch import Tensor

from graphdis.sdk import Routing, dropout, option

from .routed import Opt, Routed, RoutedOptions


class Disen(Routed[Opt]):
    def rule(self) -> tuple[Tensor, Tensor, Routing]:
        routing = Routing(
            self.opt.iterations, input_residual=True, uniform_start=True, normalize_last=False
        )
        zero = self.projection.weight.new_zeros(())
        return zero, zero + 1, routing


class DisenGcn(Disen[RoutedOptions]):
    pass


@dataclass(frozen=True, kw_only=True)
class IpgdnOptions(RoutedOptions):
    independence: float = option(
        0.15,
        "Weight of HSIC: the authors' lambda times the training nodes squared.",
        ge=0,
        search=(1e-3, 1),
    )


class Ipgdn(Disen[IpgdnOptions]):
    def penalty(self, x: Tensor, h: Tensor) -> Tensor:
        """The sum over k < l of tr(R G_k R G_l), where G_k = H_kᵀ H_k / nodes and R centres."""
        h = dropout(h, self.opt.output_dropout, self.training)
        centred = (h - h.mean(2, keepdim=True)).transpose(0, 1)
        grams = (centred.mT @ centred).flatten(1) / len(h)
        return self.opt.independence * (grams @ grams.T).triu(1).sum()
