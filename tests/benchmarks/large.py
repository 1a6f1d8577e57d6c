"""Large generated graphs: python tests/benchmarks/large.py [importing] [scale]"""

import tempfile
import time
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


if __name__ == "__main__":
    main(importing)
