"""Which figures a run has, with their captions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from matplotlib.figure import Figure
from torch import Tensor

from graphdis.analysis.explanation import Explanation
from graphdis.analysis.representation import main_class, plane
from graphdis.data.graph import Graph
from graphdis.reports import curves, figures
from graphdis.training.loop import Epoch
from graphdis.training.metrics import top_labels

CAPTIONS = {
    "learning": "Losses and validation accuracy of each seed. A dot is the epoch that was kept.",
    "confusion": "The test nodes, by true and predicted class.",
    "map": "The representation, drawn in two dimensions.",
    "similarity": "How alike nodes are in the input, in the representation and in each component.",
    "components": "Component confusion: the mean cosine between two components, over all pairs of "
    "nodes.",
    "convergence": "How far each round of the first layer's assignment turns a component.",
    "features": "The input features that drive each component.",
    "attention": "The mean attention that each class gives each channel.",
    "attention-training": "The mean attention of the validation nodes, over training.",
    "accuracy": "Accuracy against the attack's budget. A band is one standard deviation.",
}
EXPLAINING = (
    "similarity",
    "components",
    "convergence",
    "features",
    "attention",
    "attention-training",
)


class Drawing(NamedTuple):
    name: str
    draw: Callable[[Figure], None]


def explaining(
    explanation: Explanation, summary: Mapping[str, Any], history: Sequence[Epoch]
) -> Iterator[Drawing]:
    graph, output, names = explanation.graph, explanation.output, summary["components"]
    spaces = {"Input features": graph.features}
    spaces["Representation"] = output.scores if output.embeddings is None else output.embeddings
    for k, name in enumerate(names if output.components is not None else ()):
        assert output.components is not None
        spaces[f"Component {name}" if name.isdigit() else name.title()] = output.components[:, k]
    yield Drawing(
        "similarity", lambda f: figures.similarities(f, spaces, explanation.classes, graph.classes)
    )
    if "confusion" in summary:
        labels = "Component", "Component", "Mean cosine"
        yield _matrix("components", summary["confusion"], (names, names), labels)
    if "convergence" in summary:
        changes = summary["convergence"]
        yield Drawing("convergence", partial(curves.convergence, changes=changes, names=names))
    if summary["features"]:
        yield Drawing("features", partial(figures.drivers, features=summary["features"]))
    if by_name := summary["attention"]:
        values = [list(row.values()) for row in by_name.values()]
        both = list(by_name), list(next(iter(by_name.values())))
        yield _matrix("attention", values, both, ("Class", "Channel", "Mean attention"))
        if history[0].readings:
            draw = partial(curves.readings, history=history, label="Mean attention")
            yield Drawing("attention-training", draw)


def confusion(scores: Tensor, graph: Graph) -> Drawing:
    true, count = graph.y[graph.test], len(graph.classes)
    cells = true * count + top_labels(scores[graph.test], true)
    counts = cells.bincount(minlength=count**2).view(count, count)
    shares = counts / counts.sum(1, keepdim=True).clamp_min(1)
    labels = "True class", "Predicted class", "Share of the true class"
    return _matrix("confusion", shares, (graph.classes, graph.classes), labels, counts.tolist())


def node_map(x: Tensor, graph: Graph, clusters: Tensor | None = None) -> Drawing:
    nodes, places = plane(x)
    colourings: dict[str, tuple[Tensor, Sequence[str]]] = {}
    if clusters is not None:
        colourings["Clusters"] = clusters[nodes], [str(c) for c in range(int(clusters.max()) + 1)]
    if graph.labelled.any():
        colourings["Classes"] = main_class(graph)[nodes], graph.classes
    draw = partial(figures.node_map, places=places, nodes=graph.nodes, colourings=colourings)
    return Drawing("map", draw)


def under_attacks(experiment: Mapping[str, Any]) -> Iterator[Drawing]:
    """An experiment's accuracy curves: a figure for each attack on each graph."""
    groups: dict[str, list[Any]] = {}
    for row in (row for row in experiment["results"] if "threat" in row and row["metrics"]):
        groups.setdefault(row["table"], []).append(row | {"model": row["row"]})
    for rows in groups.values():
        budgets = list(dict.fromkeys(row["budget"] for row in rows))[1:]
        result = rows[0] | {"budgets": budgets, "results": rows}
        yield Drawing("accuracy", partial(curves.under_attack, result=result))


def _matrix(name: str, values: Any, names: Any, labels: Any, numbers: Any = None) -> Drawing:
    values = torch.as_tensor(values).numpy()
    return Drawing(name, lambda figure: figures.matrix(figure, values, names, labels, numbers))
