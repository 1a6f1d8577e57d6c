"""Each command's result as lines and tables, for the terminal and the HTML page alike.

A summary is made from what `--json` prints, so a saved results.json gives the same one.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

Result = Mapping[str, Any]

SCORES = {
    "val_accuracy": "Validation accuracy",
    "test_accuracy": "Test accuracy",
    "test_macro_f1": "Test macro-F1",
    "test_roc_auc": "Test ROC-AUC",
}
MULTILABEL = {
    "val_accuracy": "Validation micro-F1, true label count",
    "test_macro_f1": "Test macro-F1, true label count",
    "test_micro_f1": "Test micro-F1, true label count",
    "test_macro_f1_thresholded": "Test macro-F1, thresholded",
    "test_micro_f1_thresholded": "Test micro-F1, thresholded",
}
CLUSTER = {
    "acc": "ACC, best matching",
    "nmi": "NMI",
    "ari": "ARI",
    "silhouette": "Silhouette (no labels)",
    "modularity": "Modularity (no labels)",
}
REFINE = {
    "labelprop_given": "Label propagation on the given graph",
    "labelprop_knn": "Label propagation on the kNN graph",
    "labelprop_refined": "Label propagation on the refined graph",
}
COSTS = {
    "ms_per_epoch": "Milliseconds an epoch",
    "epochs": "Epochs",
    "gpu_mb": "Peak GPU memory, MB",
}
MOST_ROWS = 30


@dataclass(frozen=True)
class Line:
    text: str
    style: str = ""  # "bold" for a title, and "dim" for a note


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    words: int = 1  # the columns on the left that hold no numbers


Summary = Iterator[Line | Table]


def percent(metric: Result | float | None) -> str:
    if not isinstance(metric, Mapping):
        return "" if metric is None else f"{100 * metric:.1f}"
    spread = f" ± {100 * metric['std']:.1f}" if len(metric["values"]) > 1 else ""
    return f"{100 * metric['mean']:.1f}{spread}"


def which_seeds(seeds: Sequence[int]) -> str:
    return f"{len(seeds)} seeds from {seeds[0]}" if len(seeds) > 1 else f"seed {seeds[0]}"


def budget(value: float) -> str:
    if not value:
        return "Clean"
    return f"{100 * value:g}%" if isinstance(value, float) else f"{value} flip{'s' * (value > 1)}"


def _title(result: Result) -> Line:
    split = f"{result['split']} split, " if result["split"] else ""
    return Line(
        f"{result['model']} on {result['data']}, {split}{which_seeds(result['seeds'])}", "bold"
    )


def _scores(result: Result, labels: Mapping[str, str]) -> Summary:
    metrics, reference = result["metrics"], result.get("reference") or {}
    keys = [key for key in labels if key in metrics]
    columns = ["Score, %", "Mean ± sd" if len(metrics[keys[0]]["values"]) > 1 else "Measured"]
    rows = [[labels[key], percent(metrics[key]), percent(reference.get(key))] for key in keys]
    published = any(row[2] for row in rows)
    yield Table(columns + ["Paper"] * published, [row[: 2 + published] for row in rows])
    if published and reference["source"]:
        yield Line(f"Paper: {reference['source']}", "dim")


def _cut(table: Table, rest: str) -> Summary:
    yield Table(table.columns, table.rows[:MOST_ROWS], table.words)
    if (more := len(table.rows) - MOST_ROWS) > 0:
        yield Line(f"{more:,} more {rest}.", "dim")


def scores(result: Result) -> Summary:
    yield _title(result)
    yield from _scores(result, MULTILABEL if "f1_rule" in result else SCORES)
    if classes := sorted(result["classes"], key=lambda row: -row["nodes"]):
        keys = "precision", "recall", "f1"
        rows = [
            [c["name"], f"{c['nodes']:,.0f}", *(percent(c[key]) for key in keys)] for c in classes
        ]
        table = Table(["Class", "Test nodes", "Precision", "Recall", "F1"], rows)
        yield from _cut(table, "classes are in --json")
        if any(c["recall"] < 0.2 and 0 < 3 * c["nodes"] < classes[0]["nodes"] for c in classes):
            yield Line(
                "A rare class is mostly missed. --balanced weighs the classes equally.", "dim"
            )


def compare(result: Result) -> Summary:
    yield Line(f"{result['data']}, {result['split']} split, {which_seeds(result['seeds'])}", "bold")
    first = result["results"][0]
    labels = {
        k: v
        for k, v in (MULTILABEL if "f1_rule" in first else SCORES).items()
        if k in first["metrics"]
    }
    scored = {
        row["model"] + " *" * (row["model"] == result["best"]): row["metrics"]
        for row in result["results"]
    }
    scored["majority class"] = result["majority"]
    rows = [[name, *(percent(metrics[key]) for key in labels)] for name, metrics in scored.items()]
    yield Table(["Score, %", *labels.values()], rows)
    yield Line(f"* is best on validation. Its run is the folder {result['best']}.", "dim")


def imported(result: Result) -> Summary:
    sizes = (f"{result[key]:,} {key}" for key in ("nodes", "edges", "features", "classes"))
    yield Line(
        f"{result['data']}: {', '.join(sizes)}; {result['labelled']:,} nodes labelled", "bold"
    )
    roles = [
        [role, name if isinstance(name, str) else ", ".join(name)]
        for role, name in result["columns"].items()
    ]
    for kind, columns in result["feature_columns"].items():
        more = f" and {columns['count'] - 8:,} more" * (columns["count"] > 8)
        roles.append([f"features ({kind})", ", ".join(columns["names"][:8]) + more])
    yield Table(["Read as", "Columns"], roles, words=2)
    if classes := sorted(result["class_sizes"].items(), key=lambda pair: -pair[1]):
        table = Table(["Class", "Nodes"], [[name, f"{size:,}"] for name, size in classes])
        yield from _cut(table, "classes are in --json")
    yield from map(Line, result["notes"])


def predict(result: Result) -> Summary:
    yield _title(result)
    new = f", {result['new_nodes']:,} of them new" * bool(result["new_nodes"])
    yield Line(f"Predictions for {result['nodes']:,} nodes{new}.")
    counts = sorted(result["predicted"].items(), key=lambda pair: -pair[1])
    table = Table(["Class", "Predicted"], [[name, f"{count:,}"] for name, count in counts])
    yield from _cut(table, "classes are in --json")
    if result["embeddings"]:
        yield Line(f"Embeddings are in {result['embeddings']}")


def attack(result: Result) -> Summary:
    form = "" if result["implementation"] == "own" else f" ({result['implementation']})"
    yield Line(f"{result['method']}{form} on {result['data']}, {result['split']} split", "bold")
    yield Line(f"{result['threat'][0].upper()}{result['threat'][1:]}.")
    rows: dict[str, list[str]] = {}
    for row in result["results"]:
        rows.setdefault(row["model"], [row["model"]]).append(
            percent(row["metrics"]["test_accuracy"])
        )
    if rows:
        targets = len(result["targets"])
        scored = f"Accuracy on {targets} targets" if targets else "Test accuracy"
        yield Line(f"{scored}, %, {which_seeds(result['seeds'])}:")
        yield Table(["Model", *map(budget, [0, *result["budgets"]])], list(rows.values()))
    took = "" if form == " (published)" else f" in {result['attack_seconds']:.1f} s"
    yield Line(f"{result['flips']:,} flips{took}.")


def cluster(result: Result) -> Summary:
    yield _title(result)
    part = f"component {result['component']}" if result["component"] else "the whole representation"
    sizes = ", ".join(f"{size:,}" for size in result["sizes"][:MOST_ROWS])
    yield Line(f"{result['clusters']} clusters of {part}, with {sizes} nodes.")
    yield from _scores(result, CLUSTER)
    yield Line(f"Over {result['repeats']} repeats of k-means a seed. {result['scored']}", "dim")


def refine(result: Result) -> Summary:
    yield _title(result)
    both = result["before"], result["after"]
    rows = [
        ["Edges", *(f"{each['edges']:,}" for each in both)],
        ["Homophily, %", *(percent(each["homophily"]) for each in both)],
    ]
    yield Table(["", "Given", "Refined"], rows)
    counts = (f"{result[action]:,} {action}" for action in ("added", "reweighted", "removed"))
    yield Line(f"Edges: {', '.join(counts)}.")
    yield from _scores(result, REFINE)


def explain(result: Result) -> Summary:
    yield _title(result)
    if node := result.get("node"):
        yield from _node(node)
    else:
        yield from findings(result)
        yield Line(f"Figures: {', '.join(result['figures'])}.")


def findings(result: Result) -> Summary:
    if "confusion" in result:
        yield Line(
            f"Between components: mean cosine {result['mean_confusion']:.3f}, "
            f"redundancy (CKA) {result['mean_redundancy']:.3f}."
        )
    if found := result.get("factor_recovery"):
        rows = [
            [CLUSTER[k], percent(found[k]), percent(found[f"chance_{k}"])] for k in ("acc", "nmi")
        ]
        yield Table(["Planted factor of each edge, %", "Components", "Chance"], rows)
    if features := result["features"]:
        rows = [[k, ", ".join(row["feature"] for row in top[:5])] for k, top in features.items()]
        yield Table(["Component", "Driven by"], rows, words=2)
    if attention := result["attention"]:
        rows = [[name, *map(percent, row.values())] for name, row in attention.items()]
        table = Table(["Attention, %", *next(iter(attention.values()))], rows)
        yield from _cut(table, "classes are not shown")


def _node(node: Result) -> Summary:
    label = f" Its label is {node['label']}." if node["label"] else ""
    yield Line(f"Node {node['id']}: {node['prediction']}, at {node['confidence']:.1%}.{label}")
    if node["attention"]:
        yield Line(
            ", ".join(f"{k} {v:.0%}" for k, v in node["attention"].items()) + " of attention."
        )
    if not (neighbours := node["neighbours"]):
        yield Line("It has no neighbours.")
        return
    words = [
        key for key in ("id", "edge", "label", "prediction", "component") if key in neighbours[0]
    ]
    numbers = [key for key in ("share", "cosine", "weight", "trust") if key in neighbours[0]]
    rows = [[*(n[key] for key in words), *(f"{n[key]:.3f}" for key in numbers)] for n in neighbours]
    table = Table(["Neighbour", *map(str.title, [*words[1:], *numbers])], rows, len(words))
    yield from _cut(table, "are in neighbours.csv")


def score_cell(row: Result, metric: str) -> str:
    if metric not in row["metrics"]:
        return row["status"] if row["status"] != "done" else ""
    found, paper = row["metrics"][metric], (row["reference"] or {}).get(metric)
    text = f"{found['mean']:,.1f}" if metric in COSTS else percent(found)
    done, wanted = len(found["values"]), len(row["seeds"])
    short = f" [{done} of {wanted}; rest {row['status']}]" * (done < wanted)
    return text + (f" ({percent(paper)})" if paper else "") + short


def grid(rows: Sequence[Result], cell: Callable[[Result], str]) -> Table:
    names, columns = (list(dict.fromkeys(row[key] for row in rows)) for key in ("row", "column"))
    cells = {(row["row"], row["column"]): cell(row) for row in rows}
    return Table(
        ["", *columns], [[name, *(cells.get((name, c), "") for c in columns)] for name in names]
    )


def _p_value(row: Result) -> str:
    if row["row"] == row["against"]:
        return "-"
    return "" if row["p_value"] is None else f"{row['p_value']:.2g}"


def caption(title: str, metric: str, multilabel: bool) -> str:
    labels = SCORES | CLUSTER | REFINE | (MULTILABEL if multilabel else {})
    label = COSTS.get(metric) or f"{labels.get(metric, metric)}, %"
    return f"{title}: {label}" if title else label


def experiment(result: Result) -> Summary:
    yield Line(result["title"], "bold")
    rows = result["results"]
    if result["dry_run"]:
        work = [
            [r["table"], r["row"], r["column"], len(r["seeds"]), len(r["finished"])] for r in rows
        ]
        yield Table(["Table", "Row", "Column", "Seeds", "Finished"], work, words=3)
        return
    for title in dict.fromkeys(row["table"] for row in rows):
        own = [row for row in rows if row["table"] == title]
        for metric in result["metrics"]:
            yield Line(caption(title, metric, result["multilabel"]))
            yield grid(own, partial(score_cell, metric=metric))
        if any(row["p_value"] is not None for row in own):
            yield Line("p of a paired t-test against the row marked -, on the first score")
            yield grid(own, _p_value)
    counts = sorted({len(row["seeds"]) for row in rows})
    sources = dict.fromkeys(row["reference"]["source"] for row in rows if row["reference"])
    papers = f" In brackets: {'; '.join(sources)}." * bool(sources)
    yield Line(f"Mean ± sd of {' or '.join(map(str, counts))} seeds.{papers}", "dim")
    for error in dict.fromkeys(error for row in rows for error in row["errors"]):
        yield Line(error, "dim")


def tune(result: Result) -> Summary:
    yield Line(f"{result['model']} on {result['data']}, {result['split']} split", "bold")
    counts = (f"{result[key]} {key}" for key in ("trials", "pruned", "failed"))
    yield Line(f"{', '.join(counts)}. The finalists, on {which_seeds(result['seeds'])}:")
    rows = [
        [
            (f"trial {row['trial']}" if row["trial"] else "as it was") + " *" * (not place),
            percent(row["metrics"]["val_accuracy"]),
            f"{row['metrics']['val_brier']['mean']:.4f}",
        ]
        for place, row in enumerate(result["finalists"])
    ]
    yield Table(["Finalist", "Validation accuracy, %", "Brier score"], rows)
    yield Table(["Setting of *", "Value"], list(result["best"].items()))
    yield Line(f"To run it: graphdis run {result['recipe']}")


BY_COMMAND: dict[str, Callable[[Result], Summary]] = {
    "import": imported,
    "compare": compare,
    "predict": predict,
    "run": experiment,
    "tune": tune,
    "attack": attack,
    "cluster": cluster,
    "refine": refine,
    "explain": explain,
}
