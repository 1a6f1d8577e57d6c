"""Disentangled, robust learning on graphs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

_HOMES = {
    "Graph": "data.graph",
    "GraphdisError": "errors",
    "InputError": "errors",
    "Run": "api.saved",
    "attack": "api.attacking",
    "cluster": "api.clustering",
    "compare": "api.training",
    "dataset": "api.arguments",
    "evaluate": "api.saved",
    "explain": "api.explaining",
    "import_graph": "api.importing",
    "load": "api.saved",
    "predict": "api.predicting",
    "read_graph": "api.arguments",
    "refine": "api.refining",
    "report": "api.reporting",
    "run": "api.running",
    "tune": "api.tuning",
    "train": "api.training",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from graphdis.api.arguments import dataset, read_graph
    from graphdis.api.attacking import attack
    from graphdis.api.clustering import cluster
    from graphdis.api.explaining import explain
    from graphdis.api.importing import import_graph
    from graphdis.api.predicting import predict
    from graphdis.api.refining import refine
    from graphdis.api.reporting import report
    from graphdis.api.running import run
    from graphdis.api.saved import Run, evaluate, load
    from graphdis.api.training import compare, train
    from graphdis.api.tuning import tune
    from graphdis.data.graph import Graph
    from graphdis.errors import GraphdisError, InputError


def __getattr__(name: str) -> Any:
    """Import each part of the API at its first use, so that a command loads only what it needs."""
    if name in _HOMES:
        return getattr(import_module(f"graphdis.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'graphdis' has no attribute {name!r}")
