"""`demo`: people whose links and words come from four planted factors, one of them the label."""

import numpy as np

from graphdis.data.catalogue import Dataset
from graphdis.data.graph import Graph

PROFESSIONS = ("chef", "engineer", "musician", "nurse", "teacher")
LINKS = {"profession": 2.0, "town": 0.5, "sport": 0.5, "school": 0.5}  # started by each person
WORDS = 8  # that a person uses about each factor
ON_TOPIC = 0.35  # the chance that such a word is one of their own group's


def read(dataset: Dataset) -> Graph:
    rng = np.random.RandomState(0)  # the one numpy stream that is frozen across versions
    nodes, groups = dataset.nodes, len(PROFESSIONS)
    size, vocabulary = nodes // groups, dataset.features // len(LINKS)
    x = np.zeros((nodes, len(LINKS), vocabulary), np.float32)
    member_lists = [rng.permutation(nodes).reshape(groups, size) for _ in LINKS]
    memberships = [members.argsort(axis=None) // size for members in member_lists]
    edges = []
    for factor, links in enumerate(LINKS.values()):
        members, group = member_lists[factor], memberships[factor]
        starts = rng.randint(nodes, size=int(links * nodes))
        edges.append([starts, members[group[starts], rng.randint(size, size=len(starts))]])
        words = rng.randint(vocabulary, size=(nodes, WORDS))
        own = words - words % groups + group[:, None]
        used = np.where(rng.rand(nodes, WORDS) < ON_TOPIC, own, words)
        x[np.arange(nodes)[:, None], factor, used] = 1
    train, val, test = (part.flatten() for part in np.split(member_lists[0], [20, 100], axis=1))
    return Graph.from_arrays(
        x.reshape(nodes, -1),
        np.concatenate(edges, axis=1),
        memberships[0],
        classes=PROFESSIONS,
        train=train,
        val=val,
        test=test,
        split_name="public",
        name=dataset.name,
    )
