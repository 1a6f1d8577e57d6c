"""Any input gives a graph or a clear error."""

import json
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from test_import import EDGES, IDS, NODES, pairs, read

import graphdis
from graphdis import InputError

FUZZ = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
PIECES = [
    *',;\t "\n\n\r.-[]|#\0é',
    "1",
    "7",
    "007",
    "1e9",
    "nan",
    "inf",
    "id",
    "label",
    "train",
    "1,5",
]
NOISE = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


def mutated(text):
    edits = st.lists(st.tuples(st.integers(0, len(text)), st.integers(0, 6), NOISE), max_size=2)

    def apply(edits, text=text):
        for at, cut, noise in edits:
            text = text[:at] + noise[:4] + text[at + cut :]
        return text

    return edits.map(apply)


@FUZZ
@given(mutated(EDGES) | NOISE, mutated(NODES) | NOISE | st.none() | st.binary(max_size=20))
def test_any_tables_give_a_graph_or_a_clear_error(edges, nodes):
    with suppress(InputError):
        graph = read(edges, nodes or None)
        assert graph.x.isfinite().all()
        assert len(graph.ids) == graph.nodes


JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(PIECES),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from([*IDS, "id"]), inner, max_size=3)
    ),
    max_leaves=8,
)
ARRAYS = st.sampled_from(
    [
        np.eye(3),
        np.arange(3),
        np.array([[0, 1], [1, 2]]),
        np.array(2),
        np.zeros((0, 2)),
        np.array(["a"] * 3),
        np.array([[-1, np.inf]]),
    ]
)


@FUZZ
@given(
    JSON,
    st.dictionaries(
        st.sampled_from(["adj", "edges", "x", "y", "train_mask", "idx_val", "class_names"]), ARRAYS
    ),
)
def test_any_json_or_arrays_give_a_graph_or_a_clear_error(features, arrays):
    Path("edges.csv").write_text(EDGES, "utf-8")
    Path("f.json").write_text(json.dumps(features))
    np.savez("graph.npz", **arrays)
    for parts in (["edges.csv", None, "f.json"], ["graph.npz"]):
        with suppress(InputError):
            assert graphdis.read_graph(*parts).x.isfinite().all()


@FUZZ
@given(
    st.lists(
        st.text(st.characters(exclude_categories=["C", "Z", "M"]) | st.just(" "), min_size=1)
        .map(str.strip)
        .filter(bool),
        min_size=2,
        max_size=5,
    )
)
def test_any_ids_are_kept_exactly(ids):
    ids = [f"{each}{i}x" for i, each in enumerate(ids)]
    edges = pandas.DataFrame({"source": ids[1:], "target": ids[:-1]}).to_csv(index=False)
    graph = read(edges, pandas.DataFrame({"id": ids, "x": 1}).to_csv(index=False))
    assert pairs(graph) == set(map(frozenset, pairwise(ids)))
