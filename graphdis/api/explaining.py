"""Explaining a saved run, or its prediction for one node."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from graphdis import files, jobs
from graphdis.analysis.explanation import Explanation
from graphdis.api.arguments import as_device, using_threads
from graphdis.api.saved import Run, as_run

NEIGHBOURS = "neighbours.csv"


def explain(
    run: Run | str | Path,
    *,
    node: object = None,
    seed: int | None = None,
    out: str | Path | None = None,
    force: bool = False,
    device: str = "cpu",
    threads: int | None = None,
    plugins: Sequence[str | Path] = (),
) -> dict[str, Any]:
    """Draw what a run's components and attention do or, given a node's id, list its neighbours.

    Returns what `graphdis explain --json` prints.
    """
    from graphdis.reports import gallery

    run = as_run(run, plugins)
    seed, graph = run.seed(seed), run.split_graph(seed)
    number = None if node is None else graph.node(node)
    figures = [name for stem in gallery.EXPLAINING for name in jobs.figure_names(stem)]
    job, label = jobs.digest(run.manifest.job, seed, number), f"{run.recipe.name}-{graph.name}"
    names = figures if node is None else [NEIGHBOURS]
    with (
        jobs.result_folder("explain", job, names, out, label, force) as folder,
        using_threads(threads),
    ):
        explanation = Explanation(run.model(seed, device), graph, as_device(device))
        if number is None:
            found = _of_run(explanation, run, seed, folder)
        else:
            chances = run.calibration(seed, scores := explanation.output.scores).chances(scores)
            found = {"node": (about := explanation.node(number, chances))}
            rows = about["neighbours"]
            folder.begin()
            header = list(rows[0]) if rows else ["id"]
            files.write_csv(folder.path / NEIGHBOURS, header, (row.values() for row in rows))
        result = run.about([seed]) | found | {"out": str(folder.path.absolute())}
        folder.save(jobs.RESULTS, result)
    return result


def _of_run(
    explanation: Explanation, run: Run, seed: int, folder: jobs.ResultFolder
) -> dict[str, Any]:
    from graphdis.reports import gallery, style

    summary = explanation.summary()
    drawings = list(gallery.explaining(explanation, summary, run.results[seed].history))
    folder.begin()
    for name, draw in drawings:
        with style.saved(folder.path, name) as figure:
            draw(figure)
    return summary | {"figures": [drawing.name for drawing in drawings]}
