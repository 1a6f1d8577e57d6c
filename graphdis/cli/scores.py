"""The table of scores that `train` and `eval` print."""

from typing import TYPE_CHECKING, Any

from graphdis.cli.terminal import print_table, say

if TYPE_CHECKING:
    from graphdis.api import Run
    from graphdis.data.graph import Graph
    from graphdis.training.metrics import Metric

LABELS = {
    "val_accuracy": "Validation accuracy",
    "test_accuracy": "Test accuracy",
    "test_macro_f1": "Test macro-F1",
}
MULTILABEL = {
    "val_accuracy": "Validation micro-F1, true label count",
    "test_macro_f1": "Test macro-F1, true label count",
    "test_micro_f1": "Test micro-F1, true label count",
    "test_macro_f1_thresholded": "Test macro-F1, thresholded",
    "test_micro_f1_thresholded": "Test micro-F1, thresholded",
}


def describe(
    run: "Run", graph: "Graph", seeds: list[int], metrics: "dict[str, Metric]"
) -> dict[str, Any]:
    """A result, as `--json` prints it."""
    recipe = run.recipe
    published = recipe.reference and graph.fingerprint == run.manifest.fingerprint
    return {
        "model": recipe.name,
        "data": graph.name,
        "split": recipe.data.split,
        "seeds": seeds,
        "metrics": metrics,
        **({"f1_rule": "true label count"} if graph.multilabel else {}),
        "reference": recipe.reference if published else None,
        "out": str(run.path.absolute()),
    }


def which_seeds(seeds: list[int]) -> str:
    return f"{len(seeds)} seeds from {seeds[0]}" if len(seeds) > 1 else f"seed {seeds[0]}"


def percent(metric: "Metric") -> str:
    spread = f" ± {100 * metric.std:.1f}" if len(metric.values) > 1 else ""
    return f"{100 * metric.mean:.1f}{spread}"


def print_scores(result: dict[str, Any]) -> None:
    seeds, reference = result["seeds"], result["reference"]
    several = len(seeds) > 1
    say(
        f"{result['model']} on {result['data']}, {result['split']} split, {which_seeds(seeds)}",
        "bold",
    )
    rows = []
    for key, label in (MULTILABEL if "f1_rule" in result else LABELS).items():
        metric, published = result["metrics"][key], getattr(reference, key, None)
        paper = [] if published is None else [f"{100 * published:.1f}"]
        rows.append([label, percent(metric), *paper])
    columns = [
        "Score, %",
        "Mean ± sd" if several else "Measured",
        *(["Paper"] if reference else []),
    ]
    print_table(columns, rows, numbers=(1, 2))
    if reference and reference.source:
        say(f"Paper: {reference.source}", "dim")
