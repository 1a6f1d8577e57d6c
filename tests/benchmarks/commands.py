"""Every command, and its steps beside peers: commands.py [commands] [steps] [sweep]"""

import json
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse
from common import main, row, untuned_graphs, whole_process

import graphdis

SHORT = {"train.epochs": 30}
GRID = {"model": {"name": ["gcn", "sgc"]}, "data": {"name": "graph"}, "train": {"seeds": 2}}


def write_tables(graph, at):
    ids = np.char.add("n", np.arange(graph.nodes).astype(str))
    u, v = graph.edge_index.numpy()
    pd.DataFrame({"source": ids[u], "target": ids[v]})[u < v].to_csv(at / "edges.csv", index=False)
    nodes = pd.DataFrame(graph.x.numpy()).add_prefix("x")
    nodes = pd.concat([pd.DataFrame({"id": ids, "label": graph.y}), nodes], axis=1)
    nodes.to_csv(at / "nodes.csv", index=False, float_format="%.4g")


def jobs(at):
    """Each command's line, and the same call in Python."""
    graph, run, grid, short = at / "graph", at / "train", at / "grid.yaml", "--set train.epochs=30"
    grid.write_text(json.dumps(GRID))
    attack = {"method": "prbcd", "models": "none", "settings": {"attack.steps": 20}}
    return {
        "import": (f"--edges {at}", [at], {}),
        "train": (f"adgcn {graph} {short}", ["adgcn", graph], {"settings": SHORT}),
        **dict.fromkeys(
            ("eval", "predict", "cluster", "refine", "explain", "report"), (run, [run], {})
        ),
        "attack": (f"{graph} --method prbcd --models none --set attack.steps=20", [graph], attack),
        "run": (f"{grid} {short}", [grid], {"settings": SHORT}),
        "tune": (
            f"gcn {graph} --trials 2 --seeds 1 --set tune.seeds=1 {short}",
            ["gcn", graph],
            {"trials": 2, "seeds": 1, "settings": SHORT | {"tune.seeds": 1}},
        ),
    }


def commands():
    """Seconds for a whole process, then for the call in a process that has made it before."""
    graphs, cells = untuned_graphs(), {}
    for place, graph in enumerate(graphs.values()):
        with tempfile.TemporaryDirectory() as folder:
            write_tables(graph, at := Path(folder))
            for name, (line, arguments, options) in jobs(at).items():
                call = getattr(
                    graphdis, {"import": "import_graph", "eval": "evaluate"}.get(name, name)
                )
                for attempt in range(1 if place else 2):
                    out = at / ("graph" if name == "import" else name + "2" * attempt)
                    kept = {} if name == "eval" else {"out": out, "force": True}
                    started = time.perf_counter()
                    call(*arguments, **options, **kept)
                    inside = time.perf_counter() - started
                whole, _ = whole_process(f"{name} {line}", f"{at}/cli-{name}")
                cells.setdefault(name, []).append(f"{whole:.1f}, {inside:.1f}")
    row("Command", *graphs)
    for name, times in cells.items():
        row(f"`{name}`", *times)


def by_pandas(at):
    edges, nodes = (
        pd.read_csv(at / f"{name}.csv", engine="pyarrow") for name in ("edges", "nodes")
    )
    ends = [pd.Index(nodes["id"]).get_indexer(edges[column]) for column in edges]
    a = scipy.sparse.csr_matrix((np.ones(len(edges)), ends), (len(nodes),) * 2)
    x = nodes.iloc[:, 2:].to_numpy(np.float32)
    return a.maximum(a.T), (x - x.mean(0)) / (x.std(0) + 1e-9)


def steps():
    """The peer's time over ours."""
    from sklearn.cluster import KMeans
    from sklearn.neighbors import kneighbors_graph

    from graphdis.analysis import clustering
    from graphdis.sdk import feature_graph, find_edges, unit

    def pairs(graph, at):
        import torch

        run = graphdis.train("adgcn", graph, epochs=30, out=at / "run")
        graph, output = run.split_graph(), run.predict()
        h, x, every = output.components, graph.features, torch.arange(graph.nodes)
        points = x.to_scipy() if hasattr(x, "to_scipy") else x.numpy()
        yield "Reading the tables (pandas)", lambda: by_pandas(at), lambda: graphdis.read_graph(at)
        yield (
            "k-means, 30 starts (scikit-learn)",
            lambda: KMeans(len(graph.classes), n_init=30).fit(output.embeddings),
            lambda: clustering.cluster(output.embeddings, graph, clustering.ClusterOptions(), 0),
        )
        yield (
            "Refinement's search (scikit-learn)",
            lambda: [kneighbors_graph(unit(part).numpy(), 5) for part in h.unbind(1)],
            lambda: find_edges(h, every, 5),
        )
        yield (
            "The feature graph (scikit-learn)",
            lambda: kneighbors_graph(points, 6, metric="cosine"),
            lambda: feature_graph(
                x.with_values(x.values) if x is not graph.x else x + 0, 6, "cosine"
            ),
        )

    graphs, cells = untuned_graphs(), {}
    for graph in graphs.values():
        with tempfile.TemporaryDirectory() as folder:
            write_tables(graph, Path(folder))
            for title, *calls in pairs(graph, Path(folder)):
                theirs, ours = (min(timeit.repeat(call, number=1, repeat=2)) for call in calls)
                cells.setdefault(title, []).append(
                    f"{theirs:.2f} / {ours:.2f} = {theirs / ours:.1f}"
                )
    row("Step", *graphs)
    for title, ratios in cells.items():
        row(title, *ratios)


def sweep():
    """Whole processes, for 120 trials of gcn on Cora at one thread each."""
    grid = {"model": {"name": "gcn"}, "data": {"name": "cora"}}
    grid |= {"train": {"seeds": 120, "epochs": 200, "patience": 0}}
    row("Jobs", "Seconds", "Outside the epochs")
    for jobs in (1, 2):
        with tempfile.TemporaryDirectory() as at:
            Path(at, "grid.yaml").write_text(json.dumps(grid))
            seconds, _ = whole_process(f"run {at}/grid.yaml --jobs {jobs}", f"{at}/out")
            kept = (json.loads(path.read_bytes()) for path in Path(at, "out/trials").glob("*.json"))
            costs = [trial["outcome"]["metrics"][0] for trial in kept]
        inside = sum(cost["ms_per_epoch"] * cost["epochs"] for cost in costs) / 1000 / jobs
        row(jobs, f"{seconds:.1f}", f"{1 - inside / seconds:.0%}")


if __name__ == "__main__":
    main(commands, steps, sweep)
