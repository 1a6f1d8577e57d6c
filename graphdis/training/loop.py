"""The one training loop: step, validate, keep the best, stop."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

import torch
from torch import Tensor

from graphdis.data.graph import Graph
from graphdis.errors import DivergedError, InputError
from graphdis.options import Options, option
from graphdis.sdk import Model, Shape, task_loss
from graphdis.training.metrics import accuracy, macro_f1, top_labels

BLOWN_UP = 1000  # a loss this many times the first one has diverged


@dataclass(frozen=True, kw_only=True)
class TrainOptions(Options):
    epochs: int = option(500, "Most epochs.", ge=1)
    patience: int = option(100, "Stop after this many epochs with no gain; 0 never stops.", ge=0)
    select: Literal["val_accuracy", "val_loss", "val_f1"] = option(
        "val_accuracy", "What picks the epoch; val_f1 is macro + micro. The loss breaks ties."
    )
    average: float = option(
        0.0, "Decay of a moving average of the weights, which is validated and kept.", ge=0, lt=1
    )
    seed: int = option(0, "The first seed.", ge=0, le=2**31)
    seeds: int = option(1, "How many seeds, counting up from the first.", ge=1, le=10_000)


@dataclass(frozen=True)
class Epoch:
    number: int
    train_loss: float
    val_loss: float
    val_accuracy: float
    seconds: float
    readings: dict[str, float] = field(default_factory=dict)  # the model's own


@dataclass(frozen=True)
class Fitted:
    model: Model[Any]  # in evaluation mode, with the state of the best epoch
    history: list[Epoch]
    best_epoch: int


def fit(
    model_class: type[Model[Any]],
    model_options: Options,
    graph: Graph,
    opt: TrainOptions,
    seed: int,
    device: torch.device,
    on_epoch: Callable[[Epoch], None] = lambda _: None,
) -> Fitted:
    """Train a new model on a graph's split. No test label is read."""
    seen = graph.for_model(device)
    val_nodes = graph.val.nonzero().flatten().to(device)
    val_labels = graph.y[graph.val].to(device)
    history: list[Epoch] = []
    best: tuple[float, ...] = (-math.inf,)
    best_epoch, best_state = 0, {}
    with seeded(seed, device):
        model = model_class(model_options, Shape.of(graph)).to(device)
        average = _Average(model, opt.average)
        steps = model.fit(seen)
        for number in range(1, opt.epochs + 1):
            started = time.perf_counter()
            model.train()
            if (step := next(steps, None)) is None:
                break
            model.eval()
            with torch.no_grad(), average.in_place():
                scores = model.scores(seen, val_nodes)
                losses = float(step), float(task_loss(scores, val_labels))
                _check(losses, history, seed)
                predicted = top_labels(scores, val_labels)
                right = accuracy(predicted, val_labels)
                macro = macro_f1(predicted, val_labels) if opt.select == "val_f1" else 0
                merit = (0 if opt.select == "val_loss" else right + macro, -losses[1])
                if merit > best:
                    best, best_epoch = merit, number
                    best_state = {key: value.clone() for key, value in model.state_dict().items()}
                    model.improved(seen)
            seconds = time.perf_counter() - started
            history.append(Epoch(number, *losses, right, seconds, dict(model.readings)))
            on_epoch(history[-1])
            if opt.patience and number - best_epoch >= opt.patience:
                break
    if not history:
        raise InputError(f"{model_class.__name__}.fit must yield a loss at least once.")
    model.restore(best_state)
    return Fitted(model.eval(), history, best_epoch)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch, and give the caller's random state back afterwards."""
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        yield


def _check(losses: tuple[float, float], history: list[Epoch], seed: int) -> None:
    first = history[0].train_loss if history else losses[0]
    for kind, loss in zip(("training", "validation"), losses, strict=True):
        if not abs(loss) <= BLOWN_UP * max(abs(first), 1) or math.isinf(loss):
            raise DivergedError(
                f"Training diverged: with seed {seed}, the {kind} loss was {loss:.3g} at epoch "
                f"{len(history) + 1}. Lower model.lr, or scale the features down "
                "(data.normalize_features=true)."
            )


class _Average:
    """An exponential moving average of a model's parameters. A decay of 0 is no average."""

    def __init__(self, model: Model[Any], decay: float) -> None:
        self.decay, self.steps = decay, 0
        self.parameters = list(model.parameters()) if decay else []
        self.means = [parameter.detach().clone() for parameter in self.parameters]

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """Take in the current parameters, then lend the model the averages."""
        self.steps += 1
        weight = (1 - self.decay) / (1 - self.decay**self.steps)  # the start counts for nothing
        current: list[Tensor] = [parameter.data for parameter in self.parameters]
        for parameter, mean in zip(self.parameters, self.means, strict=True):
            parameter.data = mean.lerp_(parameter, weight)
        yield
        for parameter, data in zip(self.parameters, current, strict=True):
            parameter.data = data
