"""Line charts, of budgets, epochs and rounds."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from graphdis.reports.style import COLOURS
from graphdis.training.loop import Epoch


def under_attack(figure: Figure, result: Mapping[str, Any]) -> None:
    """From what `graphdis attack --json` prints. A band is one standard deviation."""
    axes, budgets = figure.subplots(), [0, *result["budgets"]]
    rates = isinstance(budgets[-1], float)
    x = np.array(budgets) * (100 if rates else 1)
    models = dict.fromkeys(row["model"] for row in result["results"])
    for model, marker in zip(models, cycle("os^Dv<>"), strict=False):
        scores = [r["metrics"]["test_accuracy"] for r in result["results"] if r["model"] == model]
        mean, spread = (100 * np.array([s[key] for s in scores]) for key in ("mean", "std"))
        (line,) = axes.plot(x, mean, marker=marker, markersize=4, label=model)
        axes.fill_between(x, mean - spread, mean + spread, color=line.get_color(), alpha=0.15, lw=0)
    counted = "Flips for each target" if result["targets"] else "Flips"
    axes.set(
        xlabel="Edges flipped, %" if rates else counted,
        ylabel=f"{'Target' if result['targets'] else 'Test'} accuracy, %",
        xticks=x,
        title=f"{result['method']} on {result['data']}\n{result['threat']}",
    )
    axes.title.set_fontsize(8.5)
    figure.legend(loc="outside right center")


def learning(
    figure: Figure, histories: Mapping[int, Sequence[Epoch]], best: Mapping[int, int]
) -> None:
    """Each seed's losses and validation accuracy, with a dot at the epoch that was kept."""
    figure.set_size_inches(7.4, 2.8)
    losses, accuracy = figure.subplots(1, 2)
    faint = {"alpha": max(0.25, len(histories) ** -0.5), "linewidth": 1}
    for seed, history in histories.items():
        epochs, kept = [e.number for e in history], history[best[seed] - 1]
        lines = losses.plot(epochs, [e.train_loss for e in history], "C0", **faint)
        lines += losses.plot(epochs, [e.val_loss for e in history], "C1", **faint)
        accuracy.plot(epochs, [100 * e.val_accuracy for e in history], "C1", **faint)
        accuracy.plot(kept.number, 100 * kept.val_accuracy, "ko", markersize=3, zorder=3)
    losses.legend(lines, ["training", "validation"])
    losses.set(xlabel="Epoch", ylabel="Loss")
    accuracy.set(xlabel="Epoch", ylabel="Validation accuracy, %")


def convergence(figure: Figure, changes: Sequence[Sequence[float]], names: Sequence[str]) -> None:
    """`changes` is [rounds, components]."""
    axes = figure.subplots()
    axes.plot(range(1, len(changes) + 1), changes, marker="o", markersize=3, label=list(names))
    axes.set(xlabel="Round of assignment, t", ylabel="Change in the round, b(t)")
    axes.set_yscale("log" if np.min(changes) > 0 else "linear")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if len(names) <= len(COLOURS):
        figure.legend(title="Component", loc="outside right center")


def readings(figure: Figure, history: Sequence[Epoch], label: str) -> None:
    axes = figure.subplots()
    for name in history[0].readings:
        axes.plot([e.number for e in history], [e.readings[name] for e in history], label=name)
    axes.set(xlabel="Epoch", ylabel=label)
    figure.legend(loc="outside right center")
