"""How well components recover which planted factor made each edge."""

from pkgutil import resolve_name

import torch

from graphdis.analysis.clustering import agreement
from graphdis.data import catalogue
from graphdis.data.generated import People
from graphdis.data.graph import Graph
from graphdis.sdk import Assignment


def planted(graph: Graph) -> People | None:
    """What made the graph, if it is a generated dataset with factors."""
    dataset = catalogue.named(graph.name)
    if not (dataset and dataset.planted and dataset.load().fingerprint == graph.fingerprint):
        return None
    return resolve_name(f"graphdis.data.{dataset.planted}")(dataset)


def recovery(assignment: Assignment, people: People) -> dict[str, float]:
    """Each edge goes to the component with the largest share, over its two directions.

    `chance_` scores are of the same components, dealt to the edges at random.
    """
    u, v = torch.from_numpy(people.edges)
    found = (assignment.shares(u, v) + assignment.shares(v, u)).argmax(1)[u != v]
    true = torch.from_numpy(people.factors)[u != v]
    dealt = found[torch.randperm(len(found), generator=torch.Generator().manual_seed(0))]
    return agreement(true, found) | {f"chance_{k}": v for k, v in agreement(true, dealt).items()}
