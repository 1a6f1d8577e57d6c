"""All that a plugin may import from graphdis."""

from graphdis.data.graph import Graph
from graphdis.errors import InputError
from graphdis.memory import require as require_memory
from graphdis.ops.aggregation import Assignment, aggregate, assignment, unit
from graphdis.ops.feature_graph import Similarity, feature_graph, pair_products
from graphdis.ops.nearest import nearest_by_component
from graphdis.ops.refinement import blend, core_nodes, find_edges
from graphdis.ops.routing import Routing
from graphdis.ops.sampling import NeighbourSampler, diverse_nodes, neighbour_sampler
from graphdis.ops.sparse import Pattern, SparseMatrix, symmetric
from graphdis.ops.walks import random_walks, skip_gram, window_pairs
from graphdis.options import Options, option
from graphdis.sdk.attack import Attack, Flip, Task, flipped
from graphdis.sdk.layers import Features, Linear, drop_nodes, dropout
from graphdis.sdk.model import (
    GradientOptions,
    Model,
    Output,
    Reach,
    Shape,
    Supervised,
    SupervisedOptions,
    Unsupervised,
    task_loss,
)

__all__ = [
    "Assignment",
    "Attack",
    "Features",
    "Flip",
    "GradientOptions",
    "Graph",
    "InputError",
    "Linear",
    "Model",
    "NeighbourSampler",
    "Options",
    "Output",
    "Pattern",
    "Reach",
    "Routing",
    "Shape",
    "Similarity",
    "SparseMatrix",
    "Supervised",
    "SupervisedOptions",
    "Task",
    "Unsupervised",
    "aggregate",
    "assignment",
    "blend",
    "core_nodes",
    "diverse_nodes",
    "drop_nodes",
    "dropout",
    "feature_graph",
    "find_edges",
    "flipped",
    "nearest_by_component",
    "neighbour_sampler",
    "option",
    "pair_products",
    "random_walks",
    "require_memory",
    "skip_gram",
    "symmetric",
    "task_loss",
    "unit",
    "window_pairs",
]
