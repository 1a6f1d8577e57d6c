"""Generated graphs. They draw from RandomState, the numpy stream that is frozen across versions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from graphdis.data.catalogue import Dataset
from graphdis.data.graph import Graph

PROFESSIONS = ("chef", "engineer", "musician", "nurse", "teacher")
LINKS = {"profession": 2.0, "town": 0.5, "sport": 0.5, "school": 0.5}  # started by each person
WORDS = 8  # that a person uses about each factor
ON_TOPIC = 0.35  # the chance that such a word is one of their own group's


class People(NamedTuple):
    x: np.ndarray
    edges: np.ndarray  # [2, edges], with repeats
    factors: np.ndarray  # the factor that made each edge
    groups: np.ndarray  # [factors, nodes]: each person's group in each factor
    classmates: np.ndarray  # the members of each profession, a row each


def people(seed: int, nodes: int, features: int, links: Sequence[float]) -> People:
    """People whose links and words come from planted factors. Each starts `links` of a factor."""
    rng, groups = np.random.RandomState(seed), len(PROFESSIONS)
    size, vocabulary = nodes // groups, features // len(links)
    x = np.zeros((nodes, len(links), vocabulary), np.float32)
    member_lists = [rng.permutation(nodes).reshape(groups, size) for _ in links]
    memberships = np.stack([members.argsort(axis=None) // size for members in member_lists])
    edges = []
    for factor, each in enumerate(links):
        members, group = member_lists[factor], memberships[factor]
        starts = rng.randint(nodes, size=int(each * nodes))
        edges.append([starts, members[group[starts], rng.randint(size, size=len(starts))]])
        words = rng.randint(vocabulary, size=(nodes, WORDS))
        own = words - words % groups + group[:, None]
        used = np.where(rng.rand(nodes, WORDS) < ON_TOPIC, own, words)
        x[np.arange(nodes)[:, None], factor, used] = 1
    factors = np.repeat(range(len(links)), [len(starts) for starts, _ in edges])
    ends = np.concatenate(edges, axis=1)
    return People(x.reshape(nodes, -1), ends, factors, memberships, member_lists[0])


def demo_people(dataset: Dataset) -> People:
    return people(0, dataset.nodes, dataset.features, list(LINKS.values()))


def demo(dataset: Dataset) -> Graph:
    """Four planted factors, of which the first is the label."""
    made = demo_people(dataset)
    split = _split(made.classmates, dataset)
    return Graph.from_arrays(made.x, made.edges, made.groups[0], classes=PROFESSIONS, **split)


def feature_case(dataset: Dataset) -> Graph:
    """AM-GCN's case 1: each class has its own features, and the edges are noise."""
    return _case(dataset, between=0.03, means=dataset.classes)


def topology_case(dataset: Dataset) -> Graph:
    """AM-GCN's case 2: each class is a community, and the features are noise."""
    return _case(dataset, between=0.0015, means=1)


def _case(dataset: Dataset, between: float, means: int) -> Graph:
    rng, nodes = np.random.RandomState(0), dataset.nodes
    members = rng.permutation(nodes).reshape(dataset.classes, -1)
    y = members.argsort(axis=None) // members.shape[1]
    centres = rng.uniform(-1, 1.5, (means, dataset.features))
    linked = np.triu(rng.rand(nodes, nodes) < np.where(y == y[:, None], 0.03, between))
    x = centres[y % means] + rng.randn(nodes, dataset.features)
    return Graph.from_arrays(x, linked.nonzero(), y, **_split(members, dataset))


def _split(members: np.ndarray, dataset: Dataset) -> dict[str, Any]:
    """Of each class's row of members, 20 train, 80 validate and the rest test."""
    train, val, test = (part.flatten() for part in np.split(members, [20, 100], axis=1))
    return {"train": train, "val": val, "test": test, "split_name": "public", "name": dataset.name}
