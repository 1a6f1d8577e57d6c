"""Whether a model trains on the whole graph or in batches."""

from typing import Any

from graphdis import memory, registry
from graphdis.data.graph import Graph
from graphdis.errors import InputError
from graphdis.experiments.settings import Settings
from graphdis.sdk import Supervised
from graphdis.training import team
from graphdis.training.loop import TrainOptions, is_stepped

WHOLE_BYTES = 2 * 10**9  # past this, batches are quicker even where the whole graph would fit
USUAL_BATCH = 1024


def whole_bytes(graph: Graph) -> float:
    """About what a step on the whole graph takes, for a model of the usual size."""
    return 6000 * graph.nodes + 500 * graph.edges


def takes_batches(kind: Any) -> bool:
    return is_stepped(kind) and kind.batch_reach is not Supervised.batch_reach


def defaults(model: str, graph: Graph, asked: Settings) -> dict[str, Any]:
    """The settings that a large graph, or a team of processes, brings beneath those `asked`."""
    kind = registry.find(model).load()
    whole = "train.batch_size" in asked and str(asked["train.batch_size"].value) == "0"
    if whole or not takes_batches(kind):
        return {}
    if whole_bytes(graph) > WHOLE_BYTES:
        schedule = {"train.epochs": 30, "train.patience": 3, "train.average": 0}
        return {"train.batch_size": USUAL_BATCH, **schedule, **kind.large_defaults}
    needed = team.launched() or whole_bytes(graph) > memory.available()
    return {"train.batch_size": USUAL_BATCH} if needed else {}


def check(model: str, train: TrainOptions, graph: Graph) -> None:
    kind = registry.find(model).load()
    if train.batch_size and takes_batches(kind):
        return
    if train.batch_size or team.launched():
        able = ", ".join(registry.having(takes_batches))
        raise InputError(
            f"{model} cannot train in batches here. With train.batch_size, these can: {able}."
        )
    if is_stepped(kind) and whole_bytes(graph) > memory.available():
        cure = f"These train in batches: {', '.join(registry.having(takes_batches))}."
        memory.require(whole_bytes(graph), f"{model} on all of {graph.name} at once", cure)
