"""The Python API. The command line calls nothing else to do its work."""

from graphdis.api.attacking import AttackResult, attack
from graphdis.api.run import Evaluation, Run, evaluate, load
from graphdis.api.training import Progress, train
from graphdis.data.catalogue import load as dataset
from graphdis.data.graph import Graph
from graphdis.errors import GraphdisError, InputError

__all__ = [
    "AttackResult",
    "Evaluation",
    "Graph",
    "GraphdisError",
    "InputError",
    "Progress",
    "Run",
    "attack",
    "dataset",
    "evaluate",
    "load",
    "train",
]
