"""The options of adgcn and adgcn-r. "Code" is the authors' released code."""

from dataclasses import dataclass
from typing import Literal

from graphdis.sdk import option

from ..disentangled.routed import RoutedOptions


@dataclass(frozen=True, kw_only=True)
class Options(RoutedOptions):
    alpha: float = option(
        0.5, "Starting weight of the intra-component term.", gt=0, lt=1, search=(0.1, 0.9)
    )
    beta: float = option(
        0.5, "Starting weight of the inter-component term.", gt=0, lt=1, search=(0.1, 0.9)
    )

    residual: Literal["previous", "input"] = option(
        "input", "What a round adds to: the previous round (paper) or the layer's input (code)."
    )
    empty_slots: bool = option(True, "Missing neighbours take a share of q (code), or not (paper).")
    normalize_last: bool = option(False, "Scale the last round to length 1 (paper), or not (code).")
    uniform_start: bool = option(False, "Start from uniform p and q (code), or from c (paper).")
    tied: bool = option(False, "Hold beta at 1 - alpha (code), or learn it apart (paper).")

    micro: bool = option(True, "Assign neighbours to components; false uses a GCN's weights.")
    macro: bool = option(True, "Train against the adversary.")
    objective: Literal["vanilla", "lsgan", "wgan-gp"] = option(
        "vanilla", "The adversary's objective."
    )
    adversarial_loss: bool = option(True, "Use the real-or-fake term, L_adv.")
    component_loss: bool = option(True, "Use the which-component term, L_cls.")
    adversary_weight: float = option(0.1, "Weight of both terms, lambda.", ge=0, search=(0.01, 1))
    component_weight: float = option(1.0, "Weight of L_cls beside L_adv, eta.", ge=0)
    adversary_lr: float = option(
        0.002, "The discriminator's learning rate.", gt=0, search=(1e-4, 1e-2)
    )
    adversary_nodes: int = option(
        64, "Nodes shown to the discriminator each epoch.", ge=1, le=10**6
    )
    gradient_penalty: float = option(10.0, "Weight of WGAN-GP's penalty.", ge=0)


@dataclass(frozen=True, kw_only=True)
class RefinementOptions(Options):
    gamma: float = option(
        0.3, "Weight of found edges beside given ones.", ge=0, le=1, search=(0.05, 0.9)
    )
    core_share: float = option(0.05, "Share of the nodes that is refined, m / n.", gt=0, le=1)
    core_limit: int = option(500, "Most nodes refined, which keeps the cost linear.", ge=1)
    nearest: int = option(
        2, "Nearest nodes found in each component.", ge=1, le=1000, search=(1, 10)
    )
    warmup: int = option(20, "Epochs before the first refinement.", ge=0)
    interval: int = option(5, "Fewest epochs between refinements; the paper has 1.", ge=1)
