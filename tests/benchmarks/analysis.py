"""What the analyses cost and find: analysis.py [speed] [factors] [distrust]"""

import csv
import tempfile
from pathlib import Path

import numpy as np
from common import main, row, whole_process

import graphdis

MODELS = {
    "`adgcn`": ("adgcn", {}),
    "`adgcn`, no adversary": ("adgcn", {"model.macro": False}),
    "`disengcn`": ("disengcn", {}),
}


def speed():
    row("Command", "Seconds", "Peak MB")
    with tempfile.TemporaryDirectory() as run:
        for job in ("train adgcn pubmed", "cluster", "refine", "explain", "report", "predict"):
            out = run if " " in job else "FILE" if job in ("report", "predict") else None
            seconds, peak = whole_process(job if " " in job else f"{job} {run}", out)
            row(job, f"{seconds:.1f}", f"{peak:.0f}")


def _graphs(labels, seeds):
    """Four factors make equally many edges. The labels are the first's groups, or all four's."""
    import torch

    from graphdis.data import generated

    for seed in range(seeds):
        people = generated.people(100 + seed, 1500, 400, [1.5] * 4)
        groups = torch.from_numpy(people.groups)
        y = torch.nn.functional.one_hot(groups.T).flatten(1) if labels == "all" else groups[0]
        yield people, graphdis.Graph.from_arrays(people.x, people.edges, y), seed


def factors():
    import torch

    from graphdis.analysis import factors as planted
    from graphdis.analysis import representation

    row("Labels", "Model", "Edge ACC, %", "Chance, %", "Edge NMI, %", "Mean C", "Mean CKA")
    for labels in ("one factor", "all", "cora"):
        for title, (model, settings) in MODELS.items():
            scores = []
            cases = (
                [(None, "cora", seed) for seed in range(5)]
                if labels == "cora"
                else _graphs(labels, 5)
            )
            for people, graph, seed in cases:
                with tempfile.TemporaryDirectory() as folder, torch.no_grad():
                    with torch.enable_grad():
                        own = {"train.epochs": 200, "model.layers": 2} if people else {}
                        run = graphdis.train(
                            model, graph, seed=seed, settings=settings | own, out=folder
                        )
                    h = run.predict().components
                    found = (
                        planted.recovery(run.model().link_assignment(run.split_graph()), people)
                        if people
                        else {}
                    )
                between = (
                    measure(h) for measure in (representation.confusion, representation.redundancy)
                )
                edges = [100 * found.get(key, np.nan) for key in ("acc", "chance_acc", "nmi")]
                scores.append([*edges, *map(representation.off_diagonal, between)])
            spreads = zip(
                np.mean(scores, 0), np.std(scores, 0, ddof=1), (1, 1, 1, 3, 3), strict=True
            )
            row(labels, title, *("" if m != m else f"{m:.{d}f} ± {s:.{d}f}" for m, s, d in spreads))


def distrust():
    """ROC-AUC of `refine adgcn-plus`'s ranking, for the published metattack's added edges."""
    from sklearn.metrics import roc_auc_score

    def rows(folder, name):
        with Path(folder, name).open() as file:
            return {(r["source"], r["target"]): r for r in csv.DictReader(file)}

    rates = 0.05, 0.15, 0.25
    row("Graph", *(f"{rate:.0%}" for rate in rates))
    for data in ("cora-lcc", "citeseer-lcc", "polblogs"):
        with tempfile.TemporaryDirectory() as at:
            areas = []
            for rate in rates:
                out, refined = f"{at}/{rate}", f"{at}/refined-{rate}"
                graphdis.attack(data, published=True, rate=rate, models="none", out=out)
                graphdis.refine("adgcn-plus", f"{out}/graph-{rate}", out=refined)
                added, changes = rows(out, "flips.csv"), rows(refined, "changes.csv")
                given = {pair: r for pair, r in changes.items() if float(r["old_weight"])}
                trust = [float(r["score"]) for r in given.values()]
                areas.append(roc_auc_score([pair not in added for pair in given], trust))
        row(f"`{data}`", *(f"{area:.3f}" for area in areas))


if __name__ == "__main__":
    main(speed, factors, distrust)
