"""Disentangled, robust learning on graphs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = [
    "Graph",
    "GraphdisError",
    "InputError",
    "Run",
    "attack",
    "dataset",
    "evaluate",
    "load",
    "train",
]

if TYPE_CHECKING:
    from graphdis.api import (
        Graph,
        GraphdisError,
        InputError,
        Run,
        attack,
        dataset,
        evaluate,
        load,
        train,
    )


def __getattr__(name: str) -> Any:
    """Import the API, and with it torch, at first use, so that `graphdis --help` is quick."""
    if name in __all__:
        return getattr(import_module("graphdis.api"), name)
    raise AttributeError(f"module 'graphdis' has no attribute {name!r}")
