"""Running a recipe: a whole table of trials."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from graphdis import files, registry
from graphdis import jobs as folders
from graphdis.api.arguments import Stages, as_settings, trial_device
from graphdis.errors import InputError
from graphdis.experiments import executors, published, table
from graphdis.experiments import grid as grids
from graphdis.experiments import recipe as recipes
from graphdis.experiments.sweep import Sweep
from graphdis.reports import formats, summaries

log = logging.getLogger("graphdis")

SUFFIXES = ".md", ".tex", ".csv", ".html", f".{folders.RESULTS}"


def run(
    recipe: str | Path,
    *,
    seed: int | None = None,
    seeds: int | None = None,
    settings: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    jobs: int = 1,
    ray: str | None = None,
    dry_run: bool = False,
    collect: bool = False,
    force: bool = False,
    device: str | None = None,
    threads: int = 1,
    plugins: Sequence[str | Path] = (),
    progress: Stages = lambda *_: None,
) -> dict[str, Any]:
    """Run the trials of a recipe, a file or a shipped one's name, that `out` does not hold yet.

    `collect` runs none, and makes the tables from those that are finished. Returns what
    `graphdis run --json` prints.
    """
    registry.add_files(plugins)
    path = Path(recipe) if Path(recipe).is_file() else published.recipe_named(str(recipe))
    from_file, overrides = as_settings(path, settings, seed=seed, seeds=seeds)
    grid = grids.expand(path, from_file, overrides)
    table.check_metrics(grid)
    if collect and not out:
        raise InputError("--collect needs the --out that holds the trials.")
    result = {"title": grid.opt.title or grid.name, "dry_run": dry_run, "out": None}
    if dry_run and not (out and Path(out, folders.TRIALS).exists()):
        return result | {"results": list(map(_unstarted, grid.cells))}
    idle = dry_run or collect
    with nullcontext() if idle else executors.executor(jobs, ray, threads) as executor:
        cells = table.plan(grid, threads, trial_device(device, executor))
        folder = Path(out) if out else folders.new_folder(f"run-{grid.name}")
        sweep = Sweep(folder, executor, lambda done, total: progress("trials", done, total))
        try:
            rows = table.fill(grid, cells, sweep)
        except KeyboardInterrupt:
            log.warning("To go on, repeat the command with --out %s", folder)
            raise
    multilabel = all(cell.graph.multilabel for cell in cells)
    metrics = table.shown_metrics(grid, rows, multilabel)
    table.compare(rows, metrics[0], grid.opt.against)
    asked = {
        key: value
        for key, (value, _) in (from_file | overrides).items()
        if not isinstance(value, dict)
    }
    result |= {
        "results": rows,
        "metrics": metrics,
        "multilabel": multilabel,
        "ran": sweep.ran,
        "failed": sum(row["status"] == "failed" for row in rows),
        "options": {key: str(value) for key, value in asked.items()} | {"threads": threads},
        "versions": folders.library_versions(),
    }
    if dry_run:
        return result
    places = [[cell.cell.row, cell.plan.decisive(cell.graph), cell.details] for cell in cells]
    return _save(result, folder, grid.name, folders.digest(places, metrics, threads), force)


def _unstarted(cell: grids.Cell) -> dict[str, Any]:
    """A cell as far as it is known without loading its graph."""
    seeds = recipes.checked(cell.model, cell.chosen, {}).seeds
    return {
        "model": cell.model,
        "data": cell.data,
        "table": cell.threat.method if cell.threat else "",
        "row": cell.row,
        "column": f"{cell.data} {cell.split}".strip(),
        "seeds": list(seeds),
        "finished": [],
    }


def _save(result: dict[str, Any], folder: Path, name: str, job: str, force: bool) -> dict[str, Any]:
    """Write the tables under the recipe's name or, if another table has that, a longer one."""
    from graphdis.api.reporting import experiment_blocks, write_page
    from graphdis.reports.page import Section

    summary = list(summaries.experiment(result))
    page = [Section("Results", [*summary[1:], *experiment_blocks(result)])]
    with files.writing(folder):
        (folder / folders.TRIALS).mkdir(parents=True, exist_ok=True)
        with FileLock(folder / folders.TRIALS / ".tables"):
            free = force or not any((folder / f"{name}{end}").exists() for end in SUFFIXES)
            with suppress(InputError, KeyError):
                free = free or folders.read(folder / f"{name}{SUFFIXES[-1]}")["job"] == job
            md, tex, csv, html, json = (
                folder / f"{name if free else f'{name}-{job[:8]}'}{end}" for end in SUFFIXES
            )
            result = result | {
                "out": str(folder.absolute()),
                "files": [p.name for p in (md, tex, csv, html)],
            }
            with files.atomic(json) as draft:
                files.write_json(
                    draft, {"format": folders.FORMAT, "command": "run", "job": job, **result}
                )
            for path, text in ((md, formats.markdown(summary)), (tex, formats.latex(summary))):
                with files.atomic(path) as draft:
                    draft.write_text(text, encoding="utf-8")
            files.write_csv(csv, formats.CSV_HEADER, formats.csv_rows(result))
            with files.atomic(html) as draft:
                write_page(draft, result["title"], page)
    return result
