"""Users' files, as people save them and as they go wrong."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import networkx
import numpy as np
import pandas
import pyarrow
import pytest
import scipy.io
import scipy.sparse
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close
from torch_geometric.data import Data

import graphdis
from graphdis import InputError, memory
from graphdis.data.own import lookup
from graphdis.sdk import Flip, flipped

NODES = """id,label,age,income,city
007,cat,31,1234.5,Paris
7,dog,45,99.25,New York
élan,cat,,12000.75,Paris
NA,,22,5.5,Oslo
a b,dog,60,810.25,Oslo
1234567890123456789,cat,18,77.5,Paris
"""
EDGES = """source,target,weight
007,7,1.5
7,élan,2
NA,007,0.25
a b,1234567890123456789,1
"""
IDS = ["007", "1234567890123456789", "7", "NA", "a b", "élan"]


def read(edges=EDGES, nodes=NODES, **columns):
    for name, content in (("edges.csv", edges), ("nodes.csv", nodes)):
        if content is not None:
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return graphdis.read_graph("edges.csv", nodes and "nodes.csv", **columns)


def content(graph):
    return graph.ids, graph.classes, {k: v.tolist() for k, v in graph.tensors().items()}


def pairs(graph):
    return {frozenset(graph.ids[node] for node in edge) for edge in graph.edge_index.T.tolist()}


def test_a_clean_pair_of_files():
    graph = read()
    assert list(graph.ids) == IDS
    assert [graph.label_text(y) for y in graph.y.tolist()] == [
        "cat",
        "cat",
        "dog",
        "",
        "dog",
        "cat",
    ]
    assert graph.adjacency.to_dense()[0].tolist() == [0, 0, 1.5, 0.25, 0, 0]
    names = "age", "age is missing", "city=new york", "city=oslo", "city=paris", "income"
    assert graph.feature_names == names
    assert graph.x[:, 1].tolist() == [0, 0, 0, 0, 0, 1]
    assert graph.x[:, 5].argsort().tolist() == [3, 1, 2, 4, 0, 5]
    assert_close(graph.x[:, 5].std(correction=0), torch.tensor(1.0))


def rows_reversed(text):
    header, *rows = text.splitlines()
    return "\n".join([header, *rows[::-1]])


SAVED = {
    "semicolons": lambda t: t.replace(",", ";").replace(".", ","),
    "tabs": lambda t: t.replace(",", "\t"),
    "bom": lambda t: t.encode("utf-8-sig"),
    "utf-16": lambda t: t.replace(",", "\t").encode("utf-16"),
    "crlf": lambda t: t.replace("\n", "\r\n"),
    "cr": lambda t: t.replace("\n", "\r"),
    "title": lambda t: "Our members, 2026\n\n" + t,
    "padded title": lambda t: "Members" + "," * t.split("\n")[0].count(",") + "\n" + t,
    "comments": lambda t: "# made by hand\nsep=,\n" + t,
    "empty rows": lambda t: "\n" + t.replace("\n", "\n\n") + ",,\n   \n",
    "header's case": lambda t: t.split("\n")[0].upper().replace(",", " , ") + t[t.index("\n") :],
    "quotes": lambda t: "\n".join('"' + row.replace(",", '", "') + '"' for row in t.splitlines()),
    "trailing commas": lambda t: t.replace("\n", ",\n"),
    "order of rows": rows_reversed,
    "order of columns": lambda t: "\n".join(",".join(r.split(",")[::-1]) for r in t.splitlines()),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(saved):
    assert content(read(saved(EDGES), saved(NODES))) == content(read())


def test_a_class_is_one_however_it_is_typed():
    assert content(read(nodes=NODES.replace("007,cat", "007, CAT."))) == content(read())


def test_edges_once_twice_or_repeated_give_one_graph():
    messy = EDGES + "7,007,1.5\n007,7,0.5\nNA,NA,3\nNA,7,0\n7.0,e\u0301lan,2\n"
    assert content(read(messy)) == content(read())


@pytest.mark.parametrize(
    "edges",
    [
        "1 2\n2 3\n3 10\n",
        "# a list\n% of edges\n  1   2\n2 3 \n3\t10",
        "1,2\n2.0,3\n3,10.00\n",
        "from,to\n1,2\n2,3\n3,10\n",
        "caller,callee\n1,2\n2,3\n3,10\n",
        ",a,b\n0,1,2\n1,2,3\n2,3,10\n",
        "day,target,source\nMon,1,2\nTue,2,3\nTue,3,10\n",
    ],
)
def test_edges_alone(edges):
    graph = read(edges, None)
    assert [int(float(each)) for each in graph.ids] == [1, 2, 3, 10]
    assert graph.edge_index[:, ::2].tolist() == [[0, 1, 2], [1, 2, 3]]
    assert graph.structural
    assert graph.x[0].tolist() == pytest.approx([0.5**0.5, 0.5**0.5, 0, 0, np.log(2) / 4])


def test_structural_features_follow_an_attack():
    graph = read("1 2\n2 3\n3 4\n", None)
    assert flipped(graph, [Flip(0, 3, True)]).x.equal(read("1 2\n2 3\n3 4\n4 1", None).x)


def test_no_header_in_either_file():
    graph = read("ann,bob\nbob,cy\n", "ann,1,0,red\nbob,0,1,blue\ncy,1,1,red\n")
    assert (graph.ids, graph.classes, graph.edges) == (("ann", "bob", "cy"), ("blue", "red"), 2)
    assert graph.x.tolist() == [[1, 0], [0, 1], [1, 1]]


@pytest.mark.parametrize(
    ("edges", "nodes", "message"),
    [
        (EDGES + "\n7,zed,1\n", NODES, r"edges.csv, line 7: node 'zed' is not in nodes.csv"),
        (EDGES + "7,,1\n", NODES, r"edges.csv, line 6: an edge lacks an end"),
        (EDGES + "7,NA,-1\n", NODES, r"edges.csv, line 6: '-1' is not a weight"),
        (EDGES + "7,NA,\n", NODES, r"edges.csv, line 6: '' is not a weight"),
        (EDGES + "7,NA,1,2\n", NODES, r"edges.csv, line 6: .* has 4 cells"),
        (EDGES, "Title\n" + NODES + "7.0,cat,1,1,\n", r"nodes.csv, line 9: .* duplicate of line 4"),
        (EDGES, NODES + ",cat,1,1,Oslo\n", r"nodes.csv, line 8: a node has no id"),
        (EDGES, NODES.replace("dog", "cat"), r"nodes.csv, line 2: .* one class"),
        (EDGES, NODES.replace("99.25", "inf"), r"nodes.csv, line 3: 'inf' .* infinite"),
        (EDGES, NODES.replace("99.25", "1e999"), r"nodes.csv, line 3: .* infinite"),
        (EDGES, NODES.replace("99.25", "99x"), r"nodes.csv, line 3: '99x' .* no number"),
        (EDGES, NODES.replace("99.25", '"99,25"'), r"nodes.csv, line 3: .* decimal mark"),
        (EDGES, NODES.replace("city", "Age"), r"second column called"),
        (EDGES, NODES.encode("cp1252"), r"nodes.csv, line 4: this is not UTF-8"),
        (EDGES, NODES + "Total,,176,14227,\n", r"nodes.csv, line 8: .* row of totals"),
        ("source,target\n", NODES, r"edges.csv has a header, and no edges"),
        (EDGES, "id,label\n", r"nodes.csv lists no nodes"),
        ("", NODES, r"edges.csv is empty"),
        ("1\n2\n", None, r"an edge needs two ids"),
        ("ann,bob\ncy,di\n", None, r"line 1: .* could be a header or an edge"),
        ("1;2\n", "id;x\n1;1.234\n2;999\n", r"nodes.csv, line 2: .* decimals or thousands"),
    ],
)
def test_a_wrong_file_gets_its_line_and_cure(edges, nodes, message):
    with pytest.raises(InputError, match=message):
        read(edges, nodes)


def table(count=40, **columns):
    """Nodes in a ring, with these columns as functions of a node's number."""
    frame = pandas.DataFrame(
        {name: [f(i) for i in range(count)] for name, f in ({"id": "n{}".format} | columns).items()}
    )
    ring = "".join(f"n{i},n{(i + 1) % count}\n" for i in range(count))
    return ring, frame.to_csv(index=False)


def test_columns_that_identify_a_row_are_no_features():
    graph = read(
        *table(
            label=lambda i: i % 2,
            row=lambda i: i + 1,
            account=lambda i: 81234567 + 7919 * i,
            user_id=lambda i: 13 * i,
            mail=lambda i: f"person{i}@example.org",
            title=lambda i: f"Person {i}",
            views=lambda i: 3**i % 100003,
            team_id=lambda i: i % 2,
        )
    )
    assert graph.feature_names == ("team_id=0", "team_id=1", "views")
    assert "row" in read(*table(row=lambda i: i + 1), keep=["row"]).feature_names


def test_numbers_on_any_scale_give_the_same_features():
    graph = read(
        *table(
            a=lambda i: i % 7 + 0.5,
            b=lambda i: 1e12 * (i % 7) - 3e13,
            c=lambda i: 1e-9 * (i % 7),
            d=lambda i: f"${1000 * (i % 7):,}.50",
            e=lambda i: f"2026-01-0{1 + i % 7}",
        )
    )
    assert_close(graph.x, graph.x[:, :1].expand(-1, 5))


def test_text_and_lists():
    graph = read(
        *table(
            bio=lambda i: f"Likes {'tea' if i % 2 else 'Jazz'}, word{i}",
            tags=lambda i: "3,17,3" if i % 2 else "17",
            vector=lambda i: f"[0.5, {i % 3}]",
            rooms=lambda i: ["1", "2", "3", "4+"][i % 4],
            zip=lambda i: f"0{i % 2}123",
        )
    )
    words = "bio=jazz", "bio=tea", "rooms=1", "rooms=2", "rooms=3", "rooms=4+"
    words += "tags=17", "tags=3", "vector 0", "vector 1"
    assert graph.feature_names == (*words, "zip=00123", "zip=01123")
    assert graph.x[graph.node("n1"), :8].tolist() == [0, 1, 0, 1, 0, 0, 1, 1]


@pytest.mark.parametrize("several", ["a;b", "b | a", "a, b", "['a', 'b']"])
def test_several_labels_to_a_node(several):
    cells = [several, "['a']", "['b']", ""] if "[" in several else [several, "a", "b", ""]
    graph = read(*table(label=lambda i: cells[i % 4]))
    assert graph.classes == ("a", "b")
    rows = [graph.node(f"n{i}") for i in range(4)]
    assert graph.y[rows].tolist() == [[1, 1], [1, 0], [0, 1], [-1, -1]]


def test_a_comma_in_a_class_name_and_values_that_mean_unknown():
    files = table(label=lambda i: ["Arts, Crafts", "NA", "-1.0", "?"][i % 4])
    assert read(*files).classes == ("-1", "?", "Arts, Crafts", "NA")
    graph = read(*files, unknown=["?", "-1"])
    assert (graph.classes, int(graph.labelled.sum())) == (("Arts, Crafts", "NA"), 20)


@pytest.mark.parametrize(
    "names", [("=cmd|' /C calc'!A0", "a&amp;b;"), ("[b]x[/b]", "[red]"), ("Lee, Ann", "Lee, Bo")]
)
def test_marks_in_class_names_part_nothing(names):
    assert read(*table(label=lambda i: names[i % 2])).classes == names


def test_features_with_no_ids_are_refused():
    read()
    Path("f.csv").write_text("x,y\n" + "".join(f"0.{i},1\n" for i in range(6)))
    with pytest.raises(InputError, match="most ids in column 'x' are of no node"):
        graphdis.read_graph("edges.csv", "nodes.csv", "f.csv")


def test_a_split_column():
    files = table(
        label=lambda i: i % 2, fold=lambda i: ["Train", "train", "test", "", "dev"][i % 5]
    )
    graph = read(*files)
    assert [int(part.sum()) for part in graph.split] == [16, 8, 8]
    assert graph.structural
    without_val = read(files[0], files[1].replace("dev", "train"))
    assert [int(part.sum()) for part in without_val.split] == [20, 4, 8]
    with pytest.raises(InputError, match="line 4: 'tset' is no part"):
        read(files[0], files[1].replace("test", "tset"), split_column="fold")


def test_tiny_classes_do_not_break_the_split():
    graph = read(*table(label=lambda i: "abb"[i] if i < 3 else "cd"[i % 2]))
    assert graphdis.train("gcn", graph, epochs=3).split_graph().train[graph.node("n0")]


def test_the_id_column_is_the_one_that_the_edges_use():
    graph = read("a,b\nb,a", "id,key,label\n1,a,x\n2,b,y\n")
    assert graph.ids == ("a", "b")
    with pytest.raises(InputError, match=r"no column 'lable' for --label. Did you mean 'label'"):
        read(label="lable")


@pytest.fixture
def frames():
    read()
    keep = {"dtype": {"id": str, "source": str, "target": str}, "keep_default_na": False}
    return [pandas.read_csv(f"{name}.csv", na_values=[""], **keep) for name in ("edges", "nodes")]


def test_frames_parquet_and_gzip(frames):
    clean = content(read())
    assert content(graphdis.read_graph(*frames)) == clean
    assert content(graphdis.read_graph(frames[0], frames[1].set_index("id"))) == clean
    Path("graph").mkdir()
    frames[1].to_parquet("graph/nodes.parquet")
    Path("graph/edges.tsv.gz").write_bytes(gzip.compress(EDGES.replace(",", "\t").encode()))
    assert content(graphdis.dataset("graph")) == clean


@pytest.mark.parametrize("form", ["graphml", "graphml.gz", "gml", "object"])
def test_networkx_and_its_files(frames, form):
    graph = networkx.from_pandas_edgelist(frames[0], edge_attr="weight")
    for row in frames[1].rename(columns={"label": "kind"}).to_dict("records"):
        graph.add_node(row.pop("id"), **{k: v for k, v in row.items() if v == v})
    if form != "object":
        (networkx.write_gml if form == "gml" else networkx.write_graphml)(graph, f"graph.{form}")
        graph = f"graph.{form}"
    assert content(graphdis.read_graph(graph, label="kind")) == content(read())


def test_json_feature_lists():
    read()
    Path("f.json").write_text(json.dumps({"7": [12, 3, 3], "007": [3], "NA": [], "gone": [5]}))
    graph = graphdis.read_graph(
        "edges.csv", "nodes.csv", "f.json", ignore=["age", "city", "income"]
    )
    assert graph.feature_names == ("feature=12", "feature=3")
    assert graph.x[:4].tolist() == [[0, 1], [0, 0], [1, 1], [0, 0]]


@pytest.mark.parametrize("layout", ["gnn-benchmark", "platonov", "mat", "pyg", "ogb", "parts"])
def test_the_benchmarks_layouts(blocks, layout):
    a, x, y = blocks.adjacency.to_scipy(), blocks.features.to_scipy(), blocks.y.numpy()
    masks = {part: mask.numpy() for part, mask in blocks.split._asdict().items()}
    source, edges = ["graph.npz"], blocks.edge_index.T.numpy()
    if layout == "gnn-benchmark":
        keys = "data", "indices", "indptr", "shape"
        arrays = {f"{n}_{k}": getattr(m, k) for n, m in (("adj", a), ("attr", x)) for k in keys}
        np.savez("graph.npz", **arrays, labels=y, idx_to_node=np.array({"pickled": 1}))
    elif layout == "platonov":
        several = {f"{part}_masks": np.stack([mask, ~mask]) for part, mask in masks.items()}
        np.savez("graph.npz", edges=edges, node_features=x.toarray(), node_labels=y, **several)
    elif layout == "mat":
        scipy.io.savemat("graph.mat", {"Network": a, "Attributes": x, "group": np.eye(3)[y]})
        source = ["graph.mat"]
    elif layout == "pyg":
        source = [Data(blocks.x, blocks.edge_index, y=blocks.y)]
    elif layout == "parts":
        source = [a, {"id": np.arange(120), "label": y}, x]
    else:
        files = {"raw/edge": edges, "raw/node-feat": x.toarray(), "raw/node-label": y}
        stems = {"train": "train", "val": "valid", "test": "test"}
        files |= {f"split/time/{stems[part]}": mask.nonzero()[0] for part, mask in masks.items()}
        for name, values in files.items():
            Path("ogb", name).parent.mkdir(parents=True, exist_ok=True)
            np.savetxt(f"ogb/{name}.csv.gz", values, "%d", ",")
        source = ["ogb"]
    graph = graphdis.read_graph(*source)
    assert graph.edge_index.equal(blocks.edge_index)
    assert graph.x.equal(blocks.x)
    assert graph.y.equal(blocks.y)
    assert graph.val.equal(blocks.val) == (layout in ("platonov", "ogb"))


def test_input_that_cannot_fit_is_refused_with_an_estimate(monkeypatch):
    np.savez("huge.npz", edges=np.array([[0, 10**12]]))
    with pytest.raises(InputError, match="the limit is 200,000,000"):
        graphdis.dataset("huge.npz")
    monkeypatch.setattr(memory, "available", lambda: 100)
    with pytest.raises(InputError, match=r"Reading edges.csv needs about .* GB"):
        read()


def test_the_command_says_what_it_understood(cli):
    clean = read(EDGES + "NA,NA,1\n7,007,1\n")
    command = "import", "--edges", "edges.csv", "--nodes", "nodes.csv", "--out", "graph"
    result, text = cli(*command, "--json"), cli(*command).stdout
    counts = [result[key] for key in ("nodes", "edges", "features", "classes", "labelled")]
    assert counts == [6, 4, 6, 2, 5]
    assert all(
        words in text for words in ("1 self-loops", "1 repeated", "Direction", "age, income")
    )
    assert content(graphdis.dataset("graph")) == content(clean)
    assert "different run" in cli(*command, "--ignore", "age", status=2).stderr
    assert graphdis.dataset("graph").feature_names == clean.feature_names


@given(
    st.lists(st.text("ab é", min_size=1, max_size=20), min_size=1, unique=True), st.integers(0, 9)
)
def test_the_quick_lookup_is_arrows(words, seed):
    asked = np.random.RandomState(seed).choice([*words, "", *(f"{w}a" for w in words)], 300)
    column, known = pyarrow.chunked_array([asked[:7], asked[7:]])[3:], pyarrow.array(words)
    found = lookup.Lookup(known, max(len(word.encode()) for word in words)).places(column)
    assert found.tolist() == [words.index(w) if w in words else -1 for w in asked[3:]]


def test_importing_needs_no_torch():
    read()
    code = "import graphdis, sys; graphdis.import_graph('edges.csv'); exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("files", "options", "sizes"),
    [
        (
            "twitch_ptbr PTBR_edges.csv PTBR_target.csv PTBR.json",
            {"label": "mature"},
            (1912, 31299, 1453, 2),
        ),
        ("cora_linqs cora.cites cora.content", {}, (2708, 5278, 1433, 7)),
        ("texas out1_graph_edges.txt out1_node_feature_label.txt", {}, (183, 279, 1703, 5)),
        ("actor out1_graph_edges.txt out1_node_feature_label.txt", {}, (7600, 26659, 932, 5)),
        ("polbooks polbooks.gml", {}, (105, 441, 106, 3)),
        ("twitter_mentions mention.graphml.gz", {"unknown": ["-"]}, (7175, 11663, 7176, 2)),
    ],
)
def test_real_files(benchmark_files, files, options, sizes):
    folder, *names = files.split()
    graph = graphdis.read_graph(*(benchmark_files(f"user/{folder}") / n for n in names), **options)
    assert (graph.nodes, graph.edges, graph.features.shape[1], len(graph.classes)) == sizes
