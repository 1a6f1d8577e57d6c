"""Turning scores into probabilities that come true as often as they say."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor
from torch.nn import functional as F

from graphdis.training.metrics import best_threshold


@dataclass(frozen=True)
class Calibration:
    """Temperature scaling (Guo et al., 2017), or for several labels a node, Platt's scaling.

    Neither changes the order of a node's classes.
    """

    scale: float
    shift: float
    threshold: float | None  # the least score that counts as a label, if multi-label

    @classmethod
    def fitted(cls, scores: Tensor, true: Tensor) -> Self:
        """From the validation nodes. Their labels are smoothed as Platt does, so that a few nodes
        that are all right do not make every prediction certain."""
        scores, multilabel = scores.detach().cpu().double(), true.ndim == 2
        doubt = 1 / (true.numel() + 1)

        def loss(at: np.ndarray) -> tuple[float, np.ndarray]:
            with torch.enable_grad():
                point = torch.tensor(at, requires_grad=True)
                scaled = scores * point[0].exp() + point[1]
                if multilabel:
                    value = F.binary_cross_entropy_with_logits(
                        scaled, true + doubt * (0.5 - true).double()
                    )
                else:
                    value = F.cross_entropy(scaled, true, label_smoothing=doubt)
                return value.item(), torch.autograd.grad(value, point)[0].numpy()

        best = minimize(loss, np.zeros(2), jac=True, bounds=[(-10, 10), (None, None)]).x
        threshold = float(best_threshold(scores, true)) if multilabel else None
        return cls(float(np.exp(best[0])), float(best[1]), threshold)

    def brier(self, scores: Tensor, true: Tensor) -> float:
        """The mean squared distance of a node's probabilities from its label."""
        target = true if true.ndim == 2 else F.one_hot(true, scores.shape[1])
        return float((self.chances(scores) - target).square().sum(1).mean())

    def chances(self, scores: Tensor) -> Tensor:
        scaled = scores.cpu() * self.scale + self.shift
        return scaled.softmax(1) if self.threshold is None else scaled.sigmoid()
