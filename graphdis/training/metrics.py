"""Scores, as fractions, and their summary over seeds."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from graphdis.data.graph import Graph

ClassScores = dict[str, Any]


@dataclass(frozen=True)
class Metric:
    mean: float
    std: float  # the sample standard deviation; 0 for one seed
    values: list[float]


def top_labels(scores: Tensor, true: Tensor) -> Tensor:
    """Each node's best class or, if multi-label, as many of its best as it truly has.

    That is the literature's rule. It reads the true count, so it scores but cannot predict.
    """
    if true.ndim == 1:
        return scores.argmax(1)
    order = scores.argsort(dim=1, descending=True, stable=True)
    wanted = torch.arange(true.shape[1], device=true.device) < true.sum(1, keepdim=True)
    return torch.zeros_like(true).scatter(1, order, wanted.to(true))


def _counts(predicted: Tensor, true: Tensor) -> tuple[Tensor, Tensor]:
    """For each class: right predictions, and predictions plus true labels."""
    if true.ndim == 2:
        return (predicted * true).sum(0), predicted.sum(0) + true.sum(0)
    mentions = torch.cat([predicted, true]).bincount()
    return true[predicted == true].bincount(minlength=len(mentions)), mentions


def accuracy(predicted: Tensor, true: Tensor) -> float:
    """Micro-F1. After `top_labels`, that is the share of the true labels that were found."""
    hits, mentions = _counts(predicted, true)
    return 2 * int(hits.sum()) / max(1, int(mentions.sum()))


def macro_f1(predicted: Tensor, true: Tensor) -> float:
    """The mean F1 of the classes that are true of a node, or (single-label) predicted for one."""
    hits, mentions = _counts(predicted, true)
    counted = mentions > 0 if true.ndim == 1 else true.sum(0) > 0
    return float((2 * hits.double() / mentions)[counted].mean().nan_to_num())


def roc_auc(scores: Tensor, positive: Tensor) -> float:
    """The chance that a positive scores above a negative, with ties as a half; 0.5 if one kind is
    absent."""
    negatives, positives = scores[~positive].sort().values, scores[positive]
    below = sum(torch.searchsorted(negatives, positives, side=s).sum() for s in ("left", "right"))
    return int(below) / pairs if (pairs := 2 * len(negatives) * len(positives)) else 0.5


def best_threshold(scores: Tensor, true: Tensor) -> Tensor:
    """The least score to count as a label, for the best Micro-F1 on these nodes."""
    ranked, order = scores.flatten().sort(descending=True)
    f1 = true.flatten()[order].cumsum(0) / (torch.arange(1, len(order) + 1) + true.sum())
    return ranked[f1.argmax()]


def measure(scores: Tensor, graph: Graph) -> dict[str, float]:
    """Test labels are read here and in `by_class`, once training is over."""
    scores = scores.cpu()
    val, test = ((scores[part], graph.y[part]) for part in (graph.val, graph.test))
    predicted, true = top_labels(*test), test[1]
    metrics = {
        "val_accuracy": accuracy(top_labels(*val), val[1]),
        "test_accuracy": accuracy(predicted, true),
        "test_macro_f1": macro_f1(predicted, true),
        "test_micro_f1": accuracy(predicted, true),
    }
    if len(graph.classes) == 2 and not graph.multilabel:
        metrics["test_roc_auc"] = roc_auc(test[0][:, 1] - test[0][:, 0], true == 1)
    if graph.multilabel:
        predicted = (test[0] >= best_threshold(*val)).to(true)
        metrics["test_macro_f1_thresholded"] = macro_f1(predicted, true)
        metrics["test_micro_f1_thresholded"] = accuracy(predicted, true)
    return metrics


def by_class(scores: Tensor, graph: Graph) -> list[ClassScores]:
    """Each class's test nodes, precision, recall and F1."""
    true = graph.y[graph.test]
    predicted = top_labels(scores.cpu()[graph.test], true)

    def counted(labels: Tensor) -> list[int]:
        return (
            labels.sum(0) if true.ndim == 2 else labels.bincount(minlength=len(graph.classes))
        ).tolist()

    right = predicted * true if true.ndim == 2 else true[predicted == true]
    counts = zip(graph.classes, counted(right), counted(predicted), counted(true), strict=True)
    return [
        {
            "name": name,
            "nodes": nodes,
            "precision": hits / max(1, named),
            "recall": hits / max(1, nodes),
            "f1": 2 * hits / max(1, named + nodes),
        }
        for name, hits, named, nodes in counts
    ]


def mean_by_class(seeds: Sequence[Sequence[ClassScores]]) -> list[ClassScores]:
    return [
        {
            key: value if key == "name" else statistics.fmean(row[key] for row in rows)
            for key, value in rows[0].items()
        }
        for rows in zip(*seeds, strict=False)
    ]


def majority(graph: Graph) -> dict[str, float]:
    """The scores of always naming the training nodes' commonest classes."""
    train = graph.y[graph.train]
    counts = train.sum(0) if graph.multilabel else train.bincount(minlength=len(graph.classes))
    return measure(counts.float().expand(graph.nodes, -1), graph)


def chance(true: Tensor) -> float:
    """The accuracy of always naming the commonest classes."""
    counts = true.sum(0) if true.ndim == 2 else true.bincount()
    return accuracy(top_labels(counts.expand(len(true), -1), true), true)


def summarize(seeds: Sequence[Mapping[str, float]]) -> dict[str, Metric]:
    columns = {name: [seed[name] for seed in seeds] for name in seeds[0]}
    return {
        name: Metric(statistics.fmean(v), statistics.stdev(v) if len(v) > 1 else 0.0, v)
        for name, v in columns.items()
    }
