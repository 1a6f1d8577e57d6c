"""All that a plugin may import from graphdis."""

from graphdis.data.graph import Graph
from graphdis.errors import InputError
from graphdis.ops.aggregation import aggregate, unit
from graphdis.ops.nearest import nearest_by_component
from graphdis.ops.routing import Routing
from graphdis.ops.sampling import NeighbourSampler, diverse_nodes
from graphdis.ops.sparse import SparseMatrix, gcn_normalized, symmetric
from graphdis.options import Options, option
from graphdis.sdk.layers import Linear, dropout
from graphdis.sdk.model import (
    GradientOptions,
    Model,
    Output,
    Shape,
    Supervised,
    SupervisedOptions,
)

__all__ = [
    "GradientOptions",
    "Graph",
    "InputError",
    "Linear",
    "Model",
    "NeighbourSampler",
    "Options",
    "Output",
    "Routing",
    "Shape",
    "SparseMatrix",
    "Supervised",
    "SupervisedOptions",
    "aggregate",
    "diverse_nodes",
    "dropout",
    "gcn_normalized",
    "nearest_by_component",
    "option",
    "symmetric",
    "unit",
]
