"""Graphs, splits and datasets."""

import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close
from torch_geometric.data import Data
from torch_geometric.io import read_planetoid_data

import graphdis
from graphdis import Graph, InputError
from graphdis.data import folder, splits
from graphdis.data.catalogue import DATASETS

TRIANGLE = {"x": np.eye(3), "edge_index": [[0, 1], [1, 2]], "y": [0, 1, -1]}


def labelled(sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return Graph.from_arrays(np.ones((len(y) + 2, 1)), [], [*y, -1, -1])


@pytest.mark.parametrize("name", DATASETS)
def test_a_dataset_has_the_listed_sizes(name, benchmark_files):
    listed = DATASETS[name]
    if listed.source:
        benchmark_files(listed.source.folder)
        if not listed.source.is_local():
            pytest.skip(f"needs {name} under GRAPHDIS_DATA")
    graph = graphdis.dataset(name.upper())
    sizes = graph.nodes, graph.edges, graph.features.shape[1], len(graph.classes)
    assert sizes == (listed.nodes, listed.edges, listed.features, listed.classes)
    assert all(part.any() for part in splits.apply(graph, listed.split, 0).split)


@pytest.mark.parametrize(
    ("name", "split", "sizes"),
    [
        ("cora", "public", [140, 500, 1000]),
        ("citeseer", "random", [120, 500, 1000]),
        ("citeseer", "amgcn-40", [240, 500, 1000]),
        ("acm", "amgcn-60", [180, 500, 1000]),
        ("pubmed", "prognn", [1971, 1972, 15774]),
        ("cora-lcc", "", [247, 249, 1988]),
        ("polblogs", "", [121, 123, 978]),
        ("photo", "", [160, 240, 7087]),
    ],
)
def test_a_benchmarks_split_has_the_published_sizes(name, split, sizes, benchmark_files):
    benchmark_files(DATASETS[name].source.folder)
    run = graphdis.train("labelprop", name, split=split)
    parts = torch.stack(run.split_graph().split)
    assert parts.sum(1).tolist() == sizes
    assert parts.sum(0).max() == 1


def test_corafull_is_read_like_the_other_zips(monkeypatch):
    Path("data/amgcn").mkdir(parents=True)
    tables = {
        "coraml.feature": "0 1\n1 0\n" * 4,
        "coraml.label": "0\n1\n" * 4,
        "coraml.edge": "0 1\n2 5\n",
    }
    for labels in (20, 40, 60):
        tables |= {f"train{labels}.txt": "0\n1\n", f"test{labels}.txt": "2\n3\n"}
    with zipfile.ZipFile("data/amgcn/coraml.zip", "w") as archive:
        for name, text in tables.items():
            archive.writestr(f"coraml/{name}", text)
    monkeypatch.setenv("GRAPHDIS_DATA", "data")
    blob = subprocess.check_output(["git", "hash-object", "data/amgcn/coraml.zip"], text=True)
    monkeypatch.setitem(
        DATASETS["corafull"].source.checksums, "coraml.zip", [f"git:{blob.strip()}"]
    )
    graph = graphdis.dataset("corafull")
    assert (graph.nodes, graph.edges, graph.val.tolist()) == (8, 2, [False] * 4 + [True] * 4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["cora", "citeseer", "pubmed"])
def test_planetoid_reads_as_in_pyg(name, benchmark_files):
    theirs = Graph.from_pyg(read_planetoid_data(str(benchmark_files(name)), name))
    ours = graphdis.dataset(name)
    assert int((ours.y < 0).sum()) == (15 if name == "citeseer" else 0)  # PyG calls them class 0
    assert_close(ours.with_labels(ours.y.clamp_min(0)).tensors(), theirs.tensors(), rtol=0, atol=0)


def test_the_graph_matters_on_demo():
    gcn, mlp = (graphdis.train(m, epochs=60).metrics["test_accuracy"].mean for m in ("gcn", "mlp"))
    assert 0.3 < mlp < gcn - 0.15
    assert gcn < 0.92


def test_order_direction_repeats_and_loops_do_not_change_a_graph():
    messy = TRIANGLE | {"edge_index": [[2, 1, 1, 0, 1], [1, 0, 0, 0, 2]], "x": scipy.sparse.eye(3)}
    assert Graph.from_arrays(**messy).fingerprint == Graph.from_arrays(**TRIANGLE).fingerprint


def test_a_graph_does_not_share_the_callers_arrays():
    x = torch.ones(3, 2)
    graph = Graph.from_arrays(**TRIANGLE | {"x": x})
    x += 1
    assert graph.x.sum() == 6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": [[0], [np.nan], [1]]}, "node 1 is NaN"),
        ({"x": scipy.sparse.diags([1, 1, np.inf])}, "node 2 is NaN or infinite"),
        ({"x": [1, 2, 3]}, r"\[nodes, features\]"),
        ({"x": "words"}, "x must be an array"),
        ({"edge_index": [[0], [3]]}, "names node 3"),
        ({"edge_index": [[0], [-1]]}, "names node -1"),
        ({"edge_index": [[0.5], [1]]}, "whole numbers"),
        ({"edge_index": [[0, 1], [1, 2], [0, 2]]}, r"\[2, edges\]"),
        ({"edge_weight": [1, -1]}, "not negative"),
        ({"edge_weight": [1]}, "for 2 edges"),
        ({"y": [0, 1]}, "3 nodes"),
        ({"y": [[0, 1], [1, 1], [1, -1]]}, "multi-label"),
        ({"y": ["a", "b", "c"]}, "numbers"),
        ({"y": [0, 1, 2], "classes": ["a", "b"]}, "y holds 2"),
        ({"train": [0, 1], "val": [1]}, "share nodes"),
        ({"train": [1, 1, 0]}, "make it boolean"),
        ({"test": [True]}, "test mask"),
    ],
)
def test_bad_arrays_are_named(change, message):
    with pytest.raises(InputError, match=message):
        Graph.from_arrays(**TRIANGLE | change)


@pytest.mark.parametrize("density", [0, 0.1, 1])
def test_a_graph_folder_holds_the_whole_graph(blocks, tmp_path, density):
    x = torch.randn(120, 7) * (torch.rand(120, 7) < density)
    weights = torch.rand(2 * blocks.edges)
    graph = Graph.from_arrays(
        x,
        blocks.edge_index,
        blocks.y,
        edge_weight=weights,
        classes=["é", "[b]", "=1"],
        **blocks.split._asdict(),
    )
    folder.write(graph, tmp_path / "graph")
    again = graphdis.dataset(tmp_path / "graph")
    assert (again.fingerprint, again.classes) == (graph.fingerprint, graph.classes)
    assert_close(again.x, x)
    assert_close(again.with_normalized_features().x, torch.nn.functional.normalize(x, p=1))


def test_a_pyg_graph_with_no_split_trains(blocks):
    run = graphdis.train("gcn", Data(blocks.x, blocks.edge_index, y=blocks.y), epochs=30)
    assert run.recipe.data.split == "0.6"
    assert run.metrics["test_accuracy"].mean > 0.8


@given(
    st.lists(st.integers(1, 60), min_size=1, max_size=5),
    st.sampled_from([0.05, 0.5, 0.8]),
    st.integers(0, 99),
)
def test_a_share_is_stratified_and_covers_the_labelled_nodes(sizes, share, seed):
    graph = splits.apply(labelled([40, *sizes]), str(share), seed)
    assert torch.stack(graph.split).sum(0).equal((graph.y >= 0).long())
    for label, size in enumerate([40, *sizes]):
        train, val, test = (int((graph.y[part] == label).sum()) for part in graph.split)
        assert train == max(1, round(share * size))
        assert abs(val - test) <= 1


def test_a_random_split_has_the_sizes_of_the_graphs_own_and_follows_the_seed(blocks):
    first, again, other = (splits.apply(blocks, "random", seed) for seed in (3, 3, 4))
    assert first.y[first.train].bincount().tolist() == [10, 10, 10]
    assert [int(part.sum()) for part in first.split] == [30, 30, 60]
    assert first.fingerprint == again.fingerprint != other.fingerprint


def test_without_its_own_a_random_split_takes_20_and_30_a_class():
    graph = splits.apply(labelled([60, 80]), "random", 0)
    counts = [graph.y[part].bincount().tolist() for part in graph.split]
    assert counts == [[20, 20], [30, 30], [10, 30]]


@pytest.mark.parametrize(
    ("sizes", "split", "message"),
    [
        ([60, 9], "random", "'1' has 9"),
        ([1, 1], "0.5", "no labelled val node"),
        ([30], "0.5", "one class"),
        ([30, 30], "80", "between 0 and 1"),
        ([30, 30], "nan", "between 0 and 1"),
        ([30, 30], "public", "no split 'public'"),
    ],
)
def test_an_impossible_split_is_refused(sizes, split, message):
    with pytest.raises(InputError, match=message):
        graphdis.train("mlp", labelled(sizes), split=split)
