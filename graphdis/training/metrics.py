"""Scores, as fractions, and their summary over seeds."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from graphdis.data.graph import Graph


@dataclass(frozen=True)
class Metric:
    mean: float
    std: float  # the sample standard deviation; 0 for one seed
    values: list[float]


def accuracy(predicted: Tensor, true: Tensor) -> float:
    return int((predicted == true).sum()) / len(true)


def macro_f1(predicted: Tensor, true: Tensor) -> float:
    """The mean F1 of the classes that are true of a node or predicted for one."""
    mentions = torch.cat([predicted, true]).bincount()
    hits = true[predicted == true].bincount(minlength=len(mentions))
    return float((2 * hits.double() / mentions)[mentions > 0].mean())


def measure(scores: Tensor, graph: Graph) -> dict[str, float]:
    """The one place that reads test labels."""
    predicted = scores.argmax(1).cpu()
    test = predicted[graph.test], graph.y[graph.test]
    return {
        "val_accuracy": accuracy(predicted[graph.val], graph.y[graph.val]),
        "test_accuracy": accuracy(*test),
        "test_macro_f1": macro_f1(*test),
        "test_micro_f1": accuracy(*test),  # the same thing, with one label a node
    }


def summarize(seeds: Sequence[Mapping[str, float]]) -> dict[str, Metric]:
    columns = {name: [seed[name] for seed in seeds] for name in seeds[0]}
    return {
        name: Metric(statistics.fmean(v), statistics.stdev(v) if len(v) > 1 else 0.0, v)
        for name, v in columns.items()
    }
