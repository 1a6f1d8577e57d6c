"""Importing a user's graph into a graph folder. It imports no torch, which would take longer."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

from graphdis import files, jobs
from graphdis.data import stored
from graphdis.data.own import assembly, sources

MOST_NAMED = 50  # columns of one kind that a result names


def import_graph(
    edges: Any,
    nodes: Any = None,
    features: Any = None,
    *,
    id: str | None = None,
    label: str | None = None,
    unknown: Sequence[str] = (),
    split_column: str | None = None,
    source: str | None = None,
    target: str | None = None,
    weight: str | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    out: str | Path | None = None,
    force: bool = False,
) -> dict[str, Any]:
    """Check a graph's tables, and save them as a graph folder.

    Each of the three is a file or a data frame, and `edges` may be a whole graph. Returns what
    `graphdis import --json` prints.
    """
    asked = assembly.Choices(id, label, split_column, source, target, weight, unknown, ignore, keep)
    made = assembly.assemble(sources.parts(edges, nodes, features), asked)
    arrays = dict(made.arrays)
    if scipy.sparse.issparse(arrays.get("x")):
        arrays |= stored.sparse_features(arrays.pop("x"))
    about: dict[str, Any] = {
        "name": made.name,
        "classes": made.classes,
        "split": "given",
        "ids": made.ids,
    }
    about |= {"feature_names": made.feature_names, "encoding": made.encoding}
    digest = hashlib.sha256()
    for key in sorted(arrays):
        arrays[key] = np.ascontiguousarray(arrays[key])
        digest.update(arrays[key].data)
    digest.update("\0".join(made.ids).encode())
    job = jobs.digest(about | {"ids": None}, digest.hexdigest())
    with jobs.result_folder("import", job, stored.NAMES, out, made.name, force) as folder:
        folder.begin()
        with files.writing(folder.path):
            origin = {"files": [Path(name).name for name in made.files]}
            stored.write(folder.path, about | {"origin": origin}, arrays)
        result = _understood(made) | {"out": str(folder.path.absolute())}
        folder.save(jobs.RESULTS, result)
    return result


def _understood(made: assembly.Assembled) -> dict[str, Any]:
    y, records = made.arrays["y"], made.encoding["columns"]
    sizes = (y == 1).sum(0) if y.ndim == 2 else np.bincount(y[y >= 0], minlength=len(made.classes))
    kinds = Counter(record["kind"] for record in records)
    return {
        "data": made.name,
        "nodes": len(y),
        "edges": made.arrays["edge_index"].shape[1],
        "features": len(made.feature_names) or len(y) + 1,
        "classes": len(made.classes),
        "labelled": int((y.reshape(len(y), -1)[:, 0] >= 0).sum()),
        "multilabel": y.ndim == 2,
        "class_sizes": dict(zip(made.classes, sizes.tolist(), strict=True)),
        "columns": made.columns,
        "feature_columns": {
            kind: {
                "count": count,
                "names": [r["name"] for r in records if r["kind"] == kind][:MOST_NAMED],
            }
            for kind, count in kinds.items()
        },
        "notes": made.notes,
    }
