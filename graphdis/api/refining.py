"""Refining a graph by a trained model."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphdis import files, jobs
from graphdis.analysis.representation import homophily
from graphdis.api.arguments import Stages, as_device, using_threads
from graphdis.api.saved import Run
from graphdis.api.source import Source
from graphdis.data import columns, stored
from graphdis.data import folder as graph_folder
from graphdis.data.graph import Graph
from graphdis.experiments import published
from graphdis.training.metrics import Metric, summarize

if TYPE_CHECKING:
    from graphdis.analysis.refinement import Changes

TABLE = "changes.csv"
ACTIONS = "kept", "reweighted", "added", "removed"


@dataclass(frozen=True)
class RefineResult:
    model: str
    data: str
    split: str
    seeds: list[int]
    options: dict[str, Any]
    before: dict[str, Any]  # `edges` and `homophily`
    after: dict[str, Any]
    added: int
    reweighted: int
    removed: int
    metrics: dict[str, Metric]
    reference: dict[str, Any] | None
    out: str


def refine(
    source: str | Path | type | Run,
    data: Any = None,
    *,
    split: str | float | None = None,
    seed: int | None = None,
    seeds: int | None = None,
    recipe: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    force: bool = False,
    device: str = "cpu",
    threads: int | None = None,
    plugins: Sequence[str | Path] = (),
    progress: Stages = lambda *_: None,
) -> RefineResult:
    """Refine the graph of a saved run, or by a model that is trained on `data`.

    `out` becomes the refined graph's folder. It carries the split that the model was trained on.
    """
    from graphdis.analysis.refinement import Refinement, RefineOptions

    where, short = as_device(device), {"split": split, "seed": seed, "seeds": seeds}
    given = Source("refine", source, data, recipe, settings, plugins, **short)
    opt, plan = given.options(RefineOptions), given.plan
    given.check_apart(out)
    names = [TABLE, *stored.NAMES, *given.names]
    job = jobs.result_folder("refine", given.digest(asdict(opt)), names, out, given.label, force)
    with job as folder, using_threads(threads):
        run, scores = given.run(folder, where, progress), []
        best = run.best_seed if len(given.seeds) > 1 else given.seeds[0]
        for done, each in enumerate(given.seeds):
            progress("refining", done, len(given.seeds))
            graph = run.split_graph(each)
            refinement = Refinement(run.model(each, device), graph.for_model(where), opt)
            scores.append(refinement.scores(graph))
            if each == best:
                kept = given.graph.with_split(graph.split, graph.split_name), refinement
        graph, refinement = kept
        origin = {"dataset": plan.data.name} | dict(graph.origin) | {"refined_by": plan.name}
        refined = replace(
            graph, adjacency=refinement.adjacency, name=f"{graph.name}-refined", origin=origin
        )
        folder.begin()
        counts = _write_table(folder.path / TABLE, graph, refinement.changes())
        with files.writing(folder.path):
            graph_folder.write_into(refined, folder.path)
        before, after = ({"edges": g.edges, "homophily": homophily(g)} for g in (graph, refined))
        result = RefineResult(
            model=plan.name,
            data=graph.name,
            split=plan.data.split,
            seeds=given.seeds,
            options=asdict(opt),
            before=before,
            after=after,
            **{action: counts[action] for action in ACTIONS[1:]},
            metrics=summarize(scores),
            reference=published.for_recipe(plan, "refine"),
            out=str(folder.path.absolute()),
        )
        folder.save(jobs.RESULTS, asdict(result))
    return result


def _write_table(path: Path, graph: Graph, changes: "Changes") -> dict[str, int]:
    before, after = changes.before, changes.after
    actions = (before != after).long() + (before == 0) + 2 * (after == 0)
    table = {
        "source": columns.Coded(graph.node_ids, changes.ends[0].numpy()),
        "target": columns.Coded(graph.node_ids, changes.ends[1].numpy()),
        "action": columns.Coded(ACTIONS, actions.numpy()),
        "score": changes.scores.numpy(),
        "component": changes.components.numpy() + 1,
        "old_weight": before.numpy(),
        "weight": after.numpy(),
    }
    with files.writing(path), files.atomic(path) as draft:
        columns.write(draft, list(table.items()))
    return dict(zip(ACTIONS, actions.bincount(minlength=4).tolist(), strict=True))
