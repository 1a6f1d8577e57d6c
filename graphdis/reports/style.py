"""How every figure looks and is saved. Nothing here touches matplotlib's global settings."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from cycler import cycler
from matplotlib.figure import Figure

from graphdis import files, jobs

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
DPI = 200

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "text.parse_math": False,  # a user's "$" is a dollar sign
}


def shortened(name: str) -> str:
    shown = "".join(letter if letter.isprintable() else " " for letter in name)
    return shown if len(shown) <= 24 else shown[:23] + "…"


@contextmanager
def styled() -> Iterator[Figure]:
    """A figure. Draw it and save it inside the block."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield Figure((4.8, 3.2), layout="constrained")


@contextmanager
def saved(folder: Path, stem: str) -> Iterator[Figure]:
    """A figure that is saved, as PNG and PDF, at the end of the block."""
    with styled() as figure:
        yield figure
        for name in jobs.figure_names(stem):
            with files.writing(folder), files.atomic(folder / name) as draft:
                figure.savefig(draft, format=name.rpartition(".")[2], dpi=DPI)
            figure.set_layout_engine("none")  # the first has laid it out
