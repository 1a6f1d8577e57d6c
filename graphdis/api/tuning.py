"""Tuning a model's settings on a graph, into a recipe."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from graphdis import files, registry
from graphdis import jobs as folders
from graphdis.api.arguments import Stages, as_data, as_settings, trial_device
from graphdis.api.training import check_trainable
from graphdis.data import catalogue
from graphdis.experiments import executors, search
from graphdis.experiments import recipe as recipes
from graphdis.experiments.recipe import Recipe, Reference
from graphdis.experiments.sweep import Sweep
from graphdis.experiments.trials import Outcome, Trial
from graphdis.training.metrics import summarize

RECIPE, TABLE = "recipe.yaml", "trials.csv"


def tune(
    model: str | type,
    data: Any = None,
    *,
    trials: int | None = None,
    split: str | float | None = None,
    seed: int | None = None,
    seeds: int | None = None,
    recipe: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    jobs: int = 1,
    ray: str | None = None,
    force: bool = False,
    device: str | None = None,
    threads: int = 1,
    plugins: Sequence[str | Path] = (),
    progress: Stages = lambda *_: None,
) -> dict[str, Any]:
    """Search the ranges that a model declares, but for the keys in `settings`, which stay fixed.

    `seeds` is how many fresh seeds check the finalists. Pointed at its own `out`, a search goes on,
    to more trials if asked. Returns what `graphdis tune --json` prints.
    """
    registry.add_files(plugins)
    counts = {
        f"tune.{k}": v for k, v in (("trials", trials), ("final_seeds", seeds)) if v is not None
    }
    layers = as_settings(recipe, {**(settings or {}), **counts}, split=split, seed=seed)
    own, from_file, overrides = recipes.take_section("tune", *layers)
    opt = recipes.build({"tune": search.TuneOptions}, own, "tune", None)["tune"]
    entry = registry.resolve(model)
    (plan,), graph = recipes.resolve([entry.name], as_data(data), from_file, overrides)
    check_trainable(plan, graph)
    space = search.ranges(plan, overrides)
    job = folders.digest(plan.decisive(graph), entry.code, list(space), opt.batch, opt.seeds)
    names, label = [RECIPE, TABLE, folders.TRIALS], f"{plan.name}-{graph.name}"
    with (
        executors.executor(jobs, ray, threads) as executor,
        folders.result_folder("tune", job, names, out, label, force) as folder,
        folder.resumable(),
    ):
        where, sweep = trial_device(device, executor), Sweep(folder.path, executor, lambda *_: None)

        def score(wanted: Sequence[tuple[Recipe, int]]) -> list[Outcome]:
            work = [
                Trial.of("validate", each, graph, seed, threads, where) for each, seed in wanted
            ]
            outcomes = sweep.run([(trial, graph) for trial in work])
            return [outcomes[trial.key] for trial in work]

        folder.begin()
        tried = search.search(plan, space, opt, score, lambda n: progress("trials", n, opt.trials))
        progress("finalists", 0, 1)
        finalists = search.finals(plan, tried, opt, score)
        _write(folder.path, finalists[0], tried)
        states = Counter(candidate.state.name for candidate in tried)
        result = {
            "model": plan.name,
            "data": graph.name,
            "split": plan.data.split,
            "trials": len(tried),
            "pruned": states["PRUNED"],
            "failed": states["FAIL"],
            "ran": sweep.ran,
            "seeds": search.final_seeds(plan, opt),
            "finalists": [
                {
                    "trial": c.number,
                    "metrics": {k: asdict(m) for k, m in summarize(c.scores).items()},
                }
                for c in finalists
            ],
            "best": {f"model.{key}": value for key, value in finalists[0].values.items()},
            "recipe": str((folder.path / RECIPE).absolute()),
            "out": str(folder.path.absolute()),
        }
        folder.save(folders.RESULTS, result)
    return result


def _write(folder: Path, best: search.Candidate, tried: Sequence[search.Candidate]) -> None:
    assert best.plan is not None
    data = best.plan.data
    if data.name and not catalogue.named(data.name):
        data = replace(data, name=str(Path(data.name).absolute()))
    text = replace(best.plan, data=data, reference=Reference()).as_yaml()
    with files.writing(folder), files.atomic(folder / RECIPE) as draft:
        draft.write_text(f"# Chosen by graphdis tune, on the validation nodes.\n{text}", "utf-8")
    header = ["trial", "state", "seeds", "merit", *best.values, "error"]
    rows = (
        [
            c.number,
            c.state.name.lower(),
            len(c.scores),
            c.merit if c.scores else "",
            *c.values.values(),
            c.error,
        ]
        for c in tried
    )
    files.write_csv(folder / TABLE, header, rows)
