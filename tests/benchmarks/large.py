"""Large generated graphs: python tests/benchmarks/large.py [importing] [scale] [recall]"""

import json
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from common import main, row, whole_process

CLASSES = 10


def generate(folder, nodes, edges, features=0):
    """String ids and heavy-tailed degrees. 70% of edges stay in a class; a tenth have labels."""
    rng, folder = np.random.default_rng(0), Path(folder)
    y = np.arange(nodes) % CLASSES
    u, v = (nodes * rng.random((2, edges)) ** 2.5).astype(np.int64)
    v = np.where(rng.random(edges) < 0.7, v - y[v] + y[u], v)
    ids = pc.binary_join_element_wise("user-", pa.array(rng.permutation(nodes)).cast("str"), "")
    labels = pa.array(np.char.add("c", y.astype(str)), mask=rng.random(nodes) > 0.1)
    plain = pyarrow.csv.WriteOptions(quoting_style="none")
    for name, table in (
        ("edges", {"source": ids.take(u), "target": ids.take(v)}),
        ("nodes", {"id": ids, "label": labels}),
    ):
        pyarrow.csv.write_csv(pa.table(table), folder / f"{name}.csv", plain)
    if features:
        centres = 0.15 * rng.standard_normal((CLASSES, features), np.float32)
        np.save(
            folder / "features.npy", centres[y] + rng.standard_normal((nodes, features), np.float32)
        )


def importing():
    row("Edges", "Arrow reads, s", "Arrow reads and numbers the ids, s", "`import`, s", "Peak MB")
    for edges in (10**6, 10**7):
        with tempfile.TemporaryDirectory() as folder:
            generate(folder, edges // 10, edges)
            started = time.perf_counter()
            links, nodes = (
                pyarrow.csv.read_csv(f"{folder}/{name}.csv") for name in ("edges", "nodes")
            )
            read = time.perf_counter() - started
            for column in links.columns:
                pc.index_in(column, nodes["id"].combine_chunks())
            numbered = time.perf_counter() - started
            seconds, peak = whole_process(f"import --edges {folder}")
            row(f"{edges:,}", f"{read:.2f}", f"{numbered:.2f}", f"{seconds:.2f}", f"{peak:.0f}")


def scale():
    """Each command on 200,000 nodes and on 2 million, with 10 edges a node and 100 features."""
    row("Nodes", "Command", "Seconds", "Peak MB", "Score")
    for nodes in (200_000, 2_000_000):
        with tempfile.TemporaryDirectory() as at:
            with ProcessPoolExecutor(1) as pool:  # so that this process stays small
                pool.submit(generate, at, nodes, 10 * nodes, 100).result()
            for job, out, score in (
                (f"import --edges {at}", "graph", None),
                (f"train adgcn {at}/graph", "run", "test_accuracy"),
                (f"predict {at}/run", "predictions.csv", None),
                (f"cluster {at}/run", "clusters", "acc"),
                (f"refine {at}/run", "refined", "labelprop_refined"),
            ):
                seconds, peak = whole_process(job, f"{at}/{out}")
                saved = Path(at, out, "seed-0/result.json" if out == "run" else "results.json")
                found = json.loads(saved.read_bytes())["metrics"][score] if score else ""
                found = found["mean"] if isinstance(found, dict) else found
                row(
                    f"{nodes:,}",
                    job.split()[0],
                    f"{seconds:.0f}",
                    f"{peak:.0f}",
                    found and f"{found:.1%}",
                )


def recall():
    """The share of the 10 nearest that the approximate searches find, for 500 nodes."""
    import torch

    import graphdis
    from graphdis.ops import feature_graph, forest
    from graphdis.sdk import unit

    def share(x, found):
        products = (x[:500] @ x.T).fill_diagonal_(-2)
        return (
            (products.gather(1, found[:500]) >= products.topk(10).values[:, -1:] - 1e-6)
            .float()
            .mean()
        )

    row("Graph", "Forest, a component", "Forest, whole representation", "Feature graph")
    with tempfile.TemporaryDirectory() as at:
        generate(at, 200_000, 2_000_000, 100)
        for data in ("pubmed", at):
            run = graphdis.train(
                "adgcn", data, epochs=3 if data == at else 50, out=f"{at}/{len(data)}"
            )
            output, x = run.predict(), run.graph.x[:50_000]
            spaces = unit(output.components[:, 0]), unit(output.embeddings)
            shares = [share(h, forest.nearest_in_forest(h, 10)[1]) for h in spaces]
            shares.append(share(unit(x), feature_graph._approximate(x, 10, "cosine").clamp_min(0)))
            row(
                "generated" if data == at else data,
                *(f"{each:.1%}" for each in torch.stack(shares)),
            )


if __name__ == "__main__":
    main(importing, scale, recall)
