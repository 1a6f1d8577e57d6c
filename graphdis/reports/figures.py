"""The figures of a representation: its map, its similarities and its components."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from torch import Tensor

from graphdis.analysis.representation import sample
from graphdis.ops.sparse import SparseMatrix
from graphdis.reports.style import COLOURS, shortened
from graphdis.sdk import unit

COMPARED_NODES = 500
MOST_PANELS, MOST_NAMES, MOST_NUMBERED = 12, 20, 12


def _panels(figure: Figure, count: int, across: int, width: float, height: float) -> list[Axes]:
    """Size the figure for panels of this size, in rows of about equal length."""
    rows = math.ceil(count / across)
    columns = math.ceil(count / rows)
    figure.set_size_inches(width * columns + 0.8, height * rows + 0.5)
    return [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def node_map(
    figure: Figure,
    places: np.ndarray,
    nodes: int,
    colourings: Mapping[str, tuple[Tensor, Sequence[str]]],
) -> None:
    """A panel for each colouring: the mapped nodes' groups, or -1, and the groups' names."""
    panels = _panels(figure, len(colourings), 2, 4.0, 3.0)
    for axes, (title, (groups, names)) in zip(panels, colourings.items(), strict=True):
        colours: Any = COLOURS if len(names) < len(COLOURS) else matplotlib.color_sequences["tab20"]
        axes.plot(*places[groups.numpy() < 0].T, ".", ms=3, color="0.85")
        marks = [
            axes.plot(*places[groups.numpy() == g].T, ".", ms=3, c=colours[g % len(colours)])[0]
            for g in range(len(names))
        ]
        if len(names) <= MOST_NAMES:
            side: Any = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "handletextpad": 0}
            axes.legend(marks, map(shortened, names), markerscale=3, fontsize=7.5, **side)
        axes.set_title(title)
        axes.set_axis_off()
    shown = "all" if len(places) == nodes else f"a sample of {len(places):,} of"
    figure.supxlabel(f"t-SNE of {shown} {nodes:,} nodes", fontsize=8)


def matrix(
    figure: Figure,
    values: Any,
    names: tuple[Sequence[str], Sequence[str]],
    labels: tuple[str, str, str],
    numbers: Any = None,
) -> None:
    """A heat map. `names` and `labels` are of the rows and the columns; the last label is the
    colours'. `numbers` are written in the cells, in place of the values."""
    values, rows, columns = np.asarray(values), *(list(map(shortened, part)) for part in names)
    margin = 0.065 * max(map(len, rows))
    width, height = (float(np.clip(0.42 * len(part), 1.6, 6)) for part in (columns, rows))
    slanted = max(map(len, columns)) > 4
    figure.set_size_inches(
        width + margin + 1.4, height + 0.7 + 0.045 * slanted * max(map(len, columns))
    )
    axes, most = figure.subplots(), max(float(values.max()), 1e-9)
    image = axes.imshow(values, cmap="Blues", vmin=min(0, values.min()), vmax=most, aspect="auto")
    if max(values.shape) <= 2 * MOST_NAMES:
        slant: Any = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
        axes.set_xticks(range(len(columns)), columns, **slant)
        axes.set_yticks(range(len(rows)), rows)
    if max(values.shape) <= MOST_NUMBERED:
        for (row, column), value in np.ndenumerate(values):
            text = f"{value:.2f}" if numbers is None else str(numbers[row][column])
            colour = "white" if value > 0.6 * most else "black"
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=7.5)
    axes.set(ylabel=labels[0], xlabel=labels[1])
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    figure.colorbar(image, label=labels[2], aspect=25)


def similarities(
    figure: Figure,
    spaces: Mapping[str, Tensor | SparseMatrix],
    classes: Tensor,
    names: Sequence[str],
) -> None:
    """For each space, the cosines between some labelled nodes, in the order of their classes."""
    labelled = (classes >= 0).nonzero().flatten()
    nodes = sample(labelled, COMPARED_NODES)
    ordered, order = classes[nodes].sort(stable=True)
    present, counts = ordered.unique(return_counts=True)
    middles, shown = counts.cumsum(0) - counts / 2, list(spaces.items())[:MOST_PANELS]
    panels = _panels(figure, len(shown), 4, 2.1, 2.2)
    for axes, (title, x) in zip(panels, shown, strict=True):
        rows = unit(x[nodes[order]] if isinstance(x, Tensor) else x.take(nodes[order]).to_dense())
        cosines = rows @ rows.T
        low, high = cosines.flatten().quantile(torch.tensor([0.01, 0.99])).tolist()
        image = axes.imshow(cosines.numpy(), cmap="Blues", vmin=low, vmax=max(high, low + 1e-3))
        axes.set(title=title, xticks=[], yticks=[])
        axes.spines[:].set_visible(False)
        bar = figure.colorbar(image, cax=axes.inset_axes((0, -0.07, 1, 0.04)), location="bottom")
        bar.ax.tick_params(labelsize=7)
        if axes.get_subplotspec().is_first_col() and len(present) <= MOST_NAMES:  # type: ignore[union-attr]
            roomy = counts > len(nodes) / 25
            axes.set_yticks(middles[roomy], [shortened(names[c]) for c in present[roomy]], size=7)
            axes.tick_params(length=0)
    some = "all" if len(nodes) == len(labelled) else f"a sample of {len(nodes):,} of"
    cut = f"; the first {MOST_PANELS} spaces" * (len(spaces) > MOST_PANELS)
    figure.supxlabel(
        f"Cosines between {some} {len(labelled):,} labelled nodes, by class{cut}", size=8
    )


def drivers(figure: Figure, features: Mapping[str, Sequence[Mapping[str, Any]]]) -> None:
    shown = list(features.items())[:MOST_PANELS]
    for axes, (name, rows) in zip(_panels(figure, len(shown), 3, 2.6, 1.9), shown, strict=True):
        axes.barh(range(len(rows)), [100 * row["share"] for row in rows])
        axes.set_yticks(range(len(rows)), [shortened(row["feature"]) for row in rows], size=7.5)
        axes.set(
            title=f"Component {name}" if name.isdigit() else name, ylim=(len(rows) - 0.4, -0.6)
        )
        axes.tick_params("y", length=0)
    figure.supxlabel("Share of all the features' influence on the component, %", size=9)
