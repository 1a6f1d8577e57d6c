"""Macro-disentanglement: the two-headed discriminator and its losses (Eq. 3, 4 and 6)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .options import Options


class Adversary(nn.Module):
    """Tells an aggregated component h (real) from a projected one c (fake), and names its k."""

    def __init__(self, opt: Options) -> None:
        super().__init__()
        self.opt = opt
        hidden = max(opt.component_dim // 2, 8)
        self.trunk = nn.Linear(opt.component_dim, hidden)
        self.heads = nn.Linear(hidden, 1 + opt.components)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """For [..., width] vectors: how real each looks, and a score for each component."""
        both = self.heads(self.trunk(x).relu())
        return both[..., 0], both[..., 1:]

    def losses(self, real: Tensor, fake: Tensor) -> tuple[Tensor, Tensor]:
        """The model's term, lambda (L_adv + eta L_cls), and the discriminator's loss L_D.

        Both inputs are [nodes, components, width].
        """
        opt = self.opt
        source, component = self(torch.stack([real, fake]))
        for_model = for_discriminator = source.new_zeros(())
        if opt.adversarial_loss:
            for_model, for_discriminator = self._objective(*source)
            if opt.objective == "wgan-gp":
                for_discriminator = for_discriminator + opt.gradient_penalty * self.penalty(
                    real, fake
                )
        if opt.component_loss:
            # The named k moves to the front, as torch's softmax is slow along a short last axis.
            named = component.movedim(3, 0).log_softmax(0).diagonal(dim1=0, dim2=3)
            naming = -2 * opt.component_weight * named.mean()
            for_model, for_discriminator = for_model + naming, for_discriminator + naming
        return opt.adversary_weight * for_model, for_discriminator

    def _objective(self, real: Tensor, fake: Tensor) -> tuple[Tensor, Tensor]:
        """What the model and the discriminator each minimise, from the real-or-fake scores."""
        if self.opt.objective == "lsgan":
            return (fake - 1).square().mean() / 2, ((real - 1).square() + fake.square()).mean() / 2
        if self.opt.objective == "vanilla":
            value = (F.logsigmoid(real) + F.logsigmoid(-fake)).mean()
        else:
            value = (real - fake).mean()
        return value, -value

    def penalty(self, real: Tensor, fake: Tensor) -> Tensor:
        """How far the slope is from 1, between real and fake (Gulrajani et al., 2017)."""
        between = torch.lerp(fake, real, torch.rand_like(real[..., :1])).detach().requires_grad_()
        (slope,) = torch.autograd.grad(self(between)[0].sum(), between, create_graph=True)
        return (slope.norm(dim=-1) - 1).square().mean()
