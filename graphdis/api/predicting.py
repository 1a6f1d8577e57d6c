"""Every node's class and probabilities, from a saved run."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from graphdis import jobs
from graphdis.api.arguments import using_threads
from graphdis.api.saved import Run, as_run
from graphdis.data import columns
from graphdis.data.graph import Graph
from graphdis.errors import InputError
from graphdis.training.calibration import Calibration


def predict(
    run: Run | str | Path,
    data: Any = None,
    *,
    out: str | Path | None = None,
    embeddings: str | Path | None = None,
    seed: int | None = None,
    force: bool = False,
    device: str = "cpu",
    threads: int | None = None,
    plugins: Sequence[str | Path] = (),
) -> dict[str, Any]:
    """Write a CSV file for the run's graph, or for a newer version that may have new nodes.

    Returns what `graphdis predict --json` prints.
    """
    run = as_run(run, plugins)
    seed, label = run.seed(seed), f"{run.recipe.name}-{run.graph.name}"
    if out and embeddings and Path(out).resolve() == Path(embeddings).resolve():
        raise InputError("--out and --embeddings name the same file. Give two.")
    with ExitStack() as stack, using_threads(threads):
        target = stack.enter_context(jobs.result_file(out, "predict", label, ".csv", force))
        version = run.version(data)
        output = run.output(version, seed, device)
        if embeddings and output.embeddings is None:
            raise InputError(f"{run.recipe.name} has no embeddings. Leave out --embeddings.")
        calibration = run.calibration(seed, output.scores if data is None else None)
        ids = "id", columns.Coded(version.ids, np.arange(len(version.ids)))
        table, counts = _columns(output.scores.cpu(), calibration, run.graph)
        columns.write(target.draft, [ids, *table])
        target.check()
        if embeddings and output.embeddings is not None:
            with jobs.result_file(embeddings, "embeddings", label, ".csv", force) as second:
                _write_vectors(second, ids, output.embeddings.cpu().numpy())
    return run.about([seed]) | {
        "data": version.graph.name,
        "nodes": len(version.ids),
        "new_nodes": version.graph.nodes - run.graph.nodes,
        "predicted": dict(zip(run.graph.classes, counts, strict=True)),
        "embeddings": embeddings and str(Path(embeddings).absolute()),
        "out": str(target.path.absolute()),
    }


def _columns(scores: Tensor, calibration: Calibration, graph: Graph) -> tuple[list[Any], list[int]]:
    chances = calibration.chances(scores)
    if calibration.threshold is None:
        best = scores.argmax(1)
        names, confidence = graph.classes, chances.gather(1, best[:, None])[:, 0]
        counts = best.bincount(minlength=len(names))
    else:
        chosen = (scores >= calibration.threshold).scatter(1, scores.argmax(1, keepdim=True), True)
        sets, best = chosen.unique(dim=0, return_inverse=True)
        names = tuple(graph.label_text(row) for row in sets.long().tolist())
        confidence, counts = (chances * chosen).sum(1) / chosen.sum(1), chosen.sum(0)
    reserved = {"id", "prediction", "confidence"} & {name.lower() for name in graph.classes}
    headings = [f"p({name})" if reserved else name for name in graph.classes]
    table = [("prediction", columns.Coded(names, best.numpy())), ("confidence", confidence.numpy())]
    return [*table, *zip(headings, chances.T.contiguous().numpy(), strict=True)], counts.tolist()


def _write_vectors(target: jobs.Target, ids: Any, vectors: np.ndarray) -> None:
    if target.path.suffix.lower() == ".npy":
        with target.draft.open("wb") as file:
            np.save(file, vectors)
    else:
        columns.write(target.draft, [ids, *((f"e{i}", v) for i, v in enumerate(vectors.T))])
