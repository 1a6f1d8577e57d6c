"""GCNII (Chen et al., ICML 2020): a deep GCN with initial residuals and identity mappings."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import nn

from graphdis.sdk import (
    Graph,
    Linear,
    Output,
    Shape,
    Supervised,
    SupervisedOptions,
    dropout,
    option,
)

from . import pyg


@dataclass(frozen=True, kw_only=True)
class Options(SupervisedOptions):
    dropout: float = 0.6
    layers: int = option(16, "Convolutions.", ge=1, le=256, search=(8, 64))
    initial: float = option(
        0.1, "Weight of the initial residual, alpha.", ge=0, le=1, search=(0.1, 0.5)
    )
    identity: float = option(
        0.5, "Lambda, in beta = ln(lambda / layer + 1).", gt=0, search=(0.3, 1.5)
    )
    convolution_decay: float = option(
        0.01, "The convolutions' L2 penalty.", ge=0, search=(5e-4, 0.1)
    )


class Gcnii(Supervised[Options]):
    defaults: ClassVar[dict[str, Any]] = {"train.epochs": 1500, "train.select": "val_loss"}

    def build(self, opt: Options, shape: Shape) -> None:
        self.first, self.last = (
            Linear(shape.features, opt.hidden),
            Linear(opt.hidden, shape.classes),
        )
        self.convolutions = nn.ModuleList(
            pyg.Gcn2Conv(opt.hidden, opt.initial, opt.identity, layer + 1, normalize=False)
            for layer in range(opt.layers)
        )

    def forward(self, graph: Graph) -> Output:
        rate = self.opt.dropout
        x = start = self.first(dropout(graph.features, rate, self.training)).relu()
        for convolution in self.convolutions:
            x = convolution(dropout(x, rate, self.training), start, graph.propagation).relu_()
        return Output(self.last(dropout(x, rate, self.training)), x)

    def optimizer(self, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        optimizer = super().optimizer([*self.first.parameters(), *self.last.parameters()])
        decay = self.opt.convolution_decay
        optimizer.add_param_group({"params": self.convolutions.parameters(), "weight_decay": decay})
        return optimizer
