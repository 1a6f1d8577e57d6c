"""The HTML page of a run, of any other command's output, or of a folder of those."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from graphdis import files, jobs, registry
from graphdis.analysis.explanation import Explanation
from graphdis.analysis.representation import homophily
from graphdis.api.arguments import using_threads
from graphdis.api.saved import Run, load
from graphdis.errors import InputError
from graphdis.reports import summaries
from graphdis.reports.summaries import Line, Table, percent
from graphdis.training import store

if TYPE_CHECKING:
    from graphdis.reports.page import Block, Section

FULLY_DRAWN, MOST_RESULTS = 2, 500  # with more runs than the first, each shows only its curves


def report(
    folder: str | Path,
    *,
    out: str | Path | None = None,
    force: bool = False,
    threads: int | None = None,
    plugins: Sequence[str | Path] = (),
) -> dict[str, Any]:
    """Write one self-contained page. Returns what `graphdis report --json` prints."""
    registry.add_files(plugins)
    root = Path(folder)
    found = list(_results(root))
    if not found:
        raise InputError(f"{root} holds no finished result. Give a folder that graphdis saved.")
    if len(found) > MOST_RESULTS:
        raise InputError(f"{root} holds over {MOST_RESULTS} results. Report on fewer at once.")
    title = root.resolve().name
    with jobs.result_file(out, "report", title, ".html", force) as target, using_threads(threads):
        sections = sections_of(root, found)
        write_page(target.draft, title, sections)
    return {"sections": [section.title for section in sections], "out": str(target.path.absolute())}


def write_page(path: Path, title: str, sections: Sequence["Section"]) -> None:
    from graphdis.reports import page

    path.write_text(page.render(title, sections), encoding="utf-8", errors="backslashreplace")


def _results(root: Path) -> Iterator[Path]:
    for name, folders, present in os.walk(root):
        folders[:] = sorted(each for each in folders if not each.startswith("."))
        if store.MANIFEST in present and any(each.startswith("seed-") for each in folders):
            yield Path(name, store.MANIFEST)
        if jobs.JOB in present or jobs.TRIALS in folders:
            yield from (Path(name, each) for each in sorted(present) if each.endswith(jobs.RESULTS))


def sections_of(root: Path, found: Sequence[Path]) -> list["Section"]:
    from graphdis.reports.page import Section

    runs = {path: load(path.parent) for path in found if path.name == store.MANIFEST}
    sections = []
    if len(runs) > 1:
        rows = [
            [path.parent.relative_to(root), *_overview(run.describe())]
            for path, run in runs.items()
        ]
        columns = ["Run", "Model", "Data", "Split", "Seeds", "Validation, %", "Test, %"]
        sections.append(Section("Runs", [Table(columns, rows, words=4)]))
    for path in found:
        place = "" if path.parent == root else f": {path.parent.relative_to(root)}"
        if path in runs:
            blocks = list(_of_run(runs[path], len(runs) <= FULLY_DRAWN))
            sections.append(Section(f"Training{place}", blocks))
        else:
            with files.reading(path):
                result = jobs.read(path)
                blocks = list(_of_result(path.parent, result))
                sections.append(Section(f"{result['command'].title()}{place}", blocks))
    return sections


def _overview(result: Mapping[str, Any]) -> list[object]:
    scores = (percent(result["metrics"][key]) for key in ("val_accuracy", "test_accuracy"))
    return [result["model"], result["data"], result["split"], len(result["seeds"]), *scores]


def _folded(title: str, values: Mapping[str, Any]) -> "Block":
    from graphdis.reports.page import Folded

    return Folded(title, Table(["Name", "Value"], list(values.items()), words=2))


def _of_result(folder: Path, result: Mapping[str, Any]) -> Iterator["Block"]:
    from graphdis.reports.page import Picture

    yield from summaries.BY_COMMAND[result["command"]](result)
    if result["command"] == "run":
        yield from experiment_blocks(result)
        return
    job = jobs.read(folder / jobs.JOB)
    yield _folded("Settings and versions", result.get("options", {}) | job["versions"])
    for path in sorted(folder.glob("*.png")):
        if path.name in job["files"] and not path.is_symlink():
            yield Picture(path.stem, path.read_bytes())


def experiment_blocks(result: Mapping[str, Any]) -> Iterator["Block"]:
    """What an experiment's page has beyond its tables."""
    from graphdis.reports import gallery
    from graphdis.reports.page import Picture

    yield _folded("Settings and versions", result["options"] | result["versions"])
    yield from map(Picture.of, gallery.under_attacks(result))


def _of_run(run: Run, fully: bool) -> Iterator["Block"]:
    from graphdis.analysis.clustering import representation
    from graphdis.reports import curves, gallery
    from graphdis.reports.page import Picture

    yield from summaries.scores(run.describe())
    graph, seed = run.split_graph(), run.best_seed
    sizes = {"Nodes": graph.nodes, "Edges": graph.edges, "Features": graph.features.shape[1]}
    sizes |= {"Classes": len(graph.classes)}
    sizes |= {
        name: int(part.sum())
        for name, part in zip(("Training", "Validation", "Test"), graph.split, strict=True)
    }
    cells = [*(f"{size:,}" for size in sizes.values()), percent(homophily(graph))]
    yield Table([*sizes, "Homophily, %"], [cells], words=0)
    chosen = {f"{s}.{k}": v for s, part in run.recipe.as_dict().items() for k, v in part.items()}
    yield _folded("Settings and versions", chosen | asdict(run.manifest)["versions"])
    histories = {each: result.history for each, result in run.results.items()}
    kept = {each: result.best_epoch for each, result in run.results.items()}
    yield Picture.of(gallery.Drawing("learning", lambda f: curves.learning(f, histories, kept)))
    if not fully:
        return
    yield Line(f"The rest is of seed {seed}, the best on validation.", "dim")
    explanation = Explanation(run.model(), graph, torch.device("cpu"))
    summary = explanation.summary()
    yield from summaries.findings(summary)
    if not graph.multilabel:
        yield Picture.of(gallery.confusion(explanation.output.scores, graph))
    yield Picture.of(gallery.node_map(representation(explanation.output, None), graph))
    yield from map(Picture.of, gallery.explaining(explanation, summary, histories[seed]))
