"""Clustering the nodes by a model's representation."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from graphdis import files, jobs, registry
from graphdis.api.arguments import Stages, as_device, using_threads
from graphdis.api.saved import Run
from graphdis.api.source import Source
from graphdis.data.graph import Graph
from graphdis.errors import InputError
from graphdis.experiments import published
from graphdis.experiments.recipe import check_served
from graphdis.sdk import Output, Shape, Unsupervised
from graphdis.training.loop import seeded
from graphdis.training.metrics import Metric, summarize

TABLE, MAP = "clusters.csv", "map"


@dataclass(frozen=True)
class ClusterResult:
    model: str
    data: str
    split: str  # empty if the graph has no labels
    seeds: list[int]
    clusters: int
    sizes: list[int]
    component: int | None
    repeats: int
    scored: str  # which nodes, in words
    metrics: dict[str, Metric]
    reference: dict[str, Any] | None
    out: str


def cluster(
    source: str | Path | type | Run,
    data: Any = None,
    *,
    clusters: int | None = None,
    component: int | None = None,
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
) -> ClusterResult:
    """Run k-means on the representation of a saved run, or of a model that is trained on `data`."""
    from graphdis.analysis import clustering
    from graphdis.reports import gallery, style

    where, short = as_device(device), {"split": split, "seed": seed, "seeds": seeds}
    given = Source("cluster", source, data, recipe, settings, plugins, **short)
    opt = given.options(clustering.ClusterOptions, clusters=clusters, component=component)
    plan, unlabelled = given.plan, not given.graph.labelled.any()
    if (opt.clusters or 2) > given.graph.nodes:
        raise InputError(f"{given.graph.nodes} nodes cannot make {opt.clusters or 2} clusters.")
    given.check_apart(out)
    names = [TABLE, *jobs.figure_names(MAP), *given.names]
    job = jobs.result_folder("cluster", given.digest(asdict(opt)), names, out, given.label, force)
    with job as folder, using_threads(threads):
        run = None if unlabelled else given.run(folder, where, progress)
        best = run.best_seed if run and len(given.seeds) > 1 else given.seeds[0]
        scores = []
        for done, each in enumerate(given.seeds):
            progress("clustering", done, len(given.seeds))
            graph = run.split_graph(each) if run else given.graph
            output = run.predict(seed=each, device=device) if run else _embedded(given, each)
            x = clustering.representation(output, opt.component).cpu()
            found = clustering.cluster(x, graph, opt, each)
            scores += found.scores
            if each == best:
                kept = x, graph, found.clusters
        x, graph, members = kept
        folder.begin()
        _write_table(folder.path / TABLE, graph, members)
        with style.saved(folder.path, MAP) as figure:
            gallery.node_map(x, graph, members).draw(figure)
        whole = "Modularity is of the whole graph, and the silhouette of up to 1,000 nodes."
        tested = f"ACC, NMI and ARI are of the {int(graph.test.sum()):,} test nodes. "
        usual = opt.component is None and opt.clusters in (None, len(graph.classes))
        result = ClusterResult(
            model=plan.name,
            data=graph.name,
            split="" if unlabelled else plan.data.split,
            seeds=given.seeds,
            clusters=int(members.max()) + 1,
            sizes=members.bincount().tolist(),
            component=opt.component,
            repeats=opt.repeats,
            scored=tested * clustering.has_classes(graph) + whole,
            metrics=summarize(scores),
            reference=published.for_recipe(plan, "cluster") if usual else None,
            out=str(folder.path.absolute()),
        )
        folder.save(jobs.RESULTS, asdict(result))
    return result


def _embedded(given: Source, seed: int) -> Output:
    plan, graph = given.plan, given.graph
    kind = registry.find(plan.name).load()
    if not issubclass(kind, Unsupervised):
        able = registry.having(lambda other: issubclass(other, Unsupervised))
        raise InputError(
            f"{plan.name} learns from labels, and {graph.name} has none. "
            f"These need none: {', '.join(able)}."
        )
    check_served(plan.name, graph)
    with seeded(seed, torch.device("cpu")):
        vectors = kind(plan.model, Shape.of(graph)).embed(plan.data.prepare(graph))
    return Output(vectors[:, :0], vectors)


def _write_table(path: Path, graph: Graph, members: Tensor) -> None:
    files.write_csv(path, ["id", "cluster"], zip(graph.node_ids, members.tolist(), strict=True))
