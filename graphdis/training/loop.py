"""The one training loop: step, validate, keep the best, stop."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import torch
from torch import Tensor

from graphdis.data.graph import Graph
from graphdis.errors import DivergedError, InputError
from graphdis.options import Options, option
from graphdis.sdk import Model, Shape, Supervised, task_loss
from graphdis.training import epochs, team
from graphdis.training.checkpoint import Checkpoint, State
from graphdis.training.metrics import accuracy, macro_f1, top_labels

log = logging.getLogger("graphdis")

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
    batch_size: int | None = option(
        None, "Training nodes in a step; 0 is all, and null is all unless the graph is large.", ge=0
    )
    fanout: int = option(10, "Most neighbours drawn for a node in a batch.", ge=1, le=10**6)
    capture: bool = option(False, "On CUDA, replay a whole-graph step as a CUDA graph.")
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
    checkpoint: Checkpoint | None = None,
) -> Fitted:
    """Train a new model on a graph's split, or go on from its checkpoint. No test label is read."""
    with seeded(seed, device):
        model = model_class(model_options, Shape.of(graph)).to(device)
        training = _Training(model, graph, opt, seed, device)
        if state := team.leaders(checkpoint and checkpoint.load()):
            training.resume(state)
            log.info("Seed %d goes on from epoch %d.", seed, len(training.history))
        while not training.ended and training.epoch():
            if checkpoint and checkpoint.due and training.way.optimizers is not None:
                checkpoint.save(training.state())
            on_epoch(training.history[-1])
    if not training.history:
        raise InputError(f"{model_class.__name__}.fit must yield a loss at least once.")
    model.restore(training.best_state)
    return Fitted(model.eval(), training.history, training.best_epoch)


def is_stepped(kind: type[Model[Any]]) -> bool:
    """Whether the runner may take the model's steps itself, as it has no `fit` of its own."""
    return kind.fit is Supervised.fit


class _Training:
    def __init__(
        self, model: Any, graph: Graph, opt: TrainOptions, seed: int, device: torch.device
    ) -> None:
        self.model, self.opt, self.seed, self.device = model, opt, seed, device
        self.seen, val_nodes = graph.for_model(device), graph.val.nonzero().flatten().to(device)
        self.average, self.way = (
            _Average(model, opt.average),
            epochs.OwnFit(model, self.seen, val_nodes),
        )
        if opt.batch_size:
            self.way = epochs.Batched(model, self.seen, val_nodes, opt.batch_size, opt.fanout, seed)
        elif is_stepped(type(model)):
            captured = (
                opt.capture and device.type == "cuda" and model.capturable and not model.opt.balance
            )
            self.way = (epochs.Captured if captured else epochs.Whole)(model, self.seen, val_nodes)
        self.val_labels = graph.y[self.way.val_nodes.cpu()].to(device)
        self.history: list[Epoch] = []
        self.best: tuple[float, ...] = (-math.inf,)
        self.best_epoch, self.best_state = 0, dict[str, Tensor]()

    @property
    def ended(self) -> bool:
        done, opt = len(self.history), self.opt
        return done >= opt.epochs or 0 < opt.patience <= done - self.best_epoch

    def epoch(self) -> bool:
        """Step, validate and keep the best. False if the model has no more steps to take."""
        model, select, true, started = (
            self.model,
            self.opt.select,
            self.val_labels,
            time.perf_counter(),
        )
        model.run_state.epoch = number = len(self.history) + 1
        model.train()
        if (loss := self.way.train()) is None:
            return False
        model.eval()
        with torch.no_grad(), self.average.in_place(number):
            scores = self.way.validate()
            losses = loss, float(task_loss(scores, true))
            _check(losses, self.history, self.seed)
            right = accuracy(predicted := top_labels(scores, true), true)
            macro = macro_f1(predicted, true) if select == "val_f1" else 0
            merit = (0 if select == "val_loss" else right + macro, -losses[1])
            if merit > self.best:
                self.best, self.best_epoch = merit, number
                self.best_state = {key: value.clone() for key, value in model.state_dict().items()}
                model.improved(self.seen)
        seconds = time.perf_counter() - started
        self.history.append(Epoch(number, *losses, right, seconds, dict(model.run_state.readings)))
        return True

    def state(self) -> State:
        values = {"history": list(map(asdict, self.history)), "notes": self.model.run_state.notes}
        groups = {
            "model": self.model.state_dict(),
            "best": self.best_state,
            "luck": {"cpu": torch.get_rng_state()},
        }
        if self.device.type == "cuda":
            groups["luck"]["cuda"] = torch.cuda.get_rng_state(self.device)
        groups["average"] = {str(place): mean for place, mean in enumerate(self.average.means)}
        for number, optimizer in enumerate(self.way.optimizers or ()):
            groups |= {
                f"{number} {place}": own for place, own in optimizer.state_dict()["state"].items()
            }
        return values | {"best": self.best, "best_epoch": self.best_epoch}, groups

    def resume(self, state: State) -> None:
        values, groups = state
        self.history = [Epoch(**epoch) for epoch in values["history"]]
        self.best, self.best_epoch, self.best_state = (
            tuple(values["best"]),
            values["best_epoch"],
            groups["best"],
        )
        self.model.restore(groups["model"])
        self.model.run_state.notes = values["notes"]
        for place, mean in enumerate(self.average.means):
            mean.copy_(groups["average"][str(place)])
        for number, optimizer in enumerate(self.way.optimizers or ()):
            own = {
                int(name.split()[1]): part
                for name, part in groups.items()
                if name.startswith(f"{number} ")
            }
            optimizer.load_state_dict(optimizer.state_dict() | {"state": own})
        torch.set_rng_state(groups["luck"]["cpu"])
        if self.device.type == "cuda" and "cuda" in groups["luck"]:
            torch.cuda.set_rng_state(groups["luck"]["cuda"], self.device)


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
        self.decay = decay
        self.parameters = list(model.parameters()) if decay else []
        self.means = [parameter.detach().clone() for parameter in self.parameters]

    @contextmanager
    def in_place(self, steps: int) -> Iterator[None]:
        """Take in the current parameters, then lend the model the averages."""
        weight = (1 - self.decay) / (1 - self.decay**steps)  # the start counts for nothing
        current: list[Tensor] = [parameter.data for parameter in self.parameters]
        for parameter, mean in zip(self.parameters, self.means, strict=True):
            parameter.data = mean.lerp_(parameter, weight)
        yield
        for parameter, data in zip(self.parameters, current, strict=True):
            parameter.data = data
