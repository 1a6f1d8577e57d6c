"""The Python API. The command line calls nothing else to do its work."""

from graphdis.api.run import Evaluation, Run, evaluate, load
from graphdis.api.training import Progress, train
from graphdis.data.catalogue import load as dataset
from graphdis.data.graph import Graph
from graphdis.errors import GraphdisError, InputError

__all__ = [
    "Evaluation",
    "Graph",
    "GraphdisError",
    "InputError",
    "Progress",
    "Run",
    "dataset",
    "evaluate",
    "load",
    "train",
]
