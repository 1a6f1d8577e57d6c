"""Reading a column as classes: one to a node, or several."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdis import memory
from graphdis.data.own import content, ids
from graphdis.data.own.table import Column, Table, matches, texts
from graphdis.errors import InputError


def _parts(cells: Column) -> Column:
    """Each distinct cell's labels. A mark parts labels only if the parts recur in other cells, so a
    class's name may hold one. Commas are common in names, and need more of that."""
    if matches(cells, r"(\[[^\[\]]*\])?").all() and matches(cells, r""".*[,'"].*""").any():
        return pc.split_pattern(pc.replace_substring_regex(cells, r"""[\[\]'"]""", ""), ",")
    for marks, repeats in (("[;|]", 1), ("[;|,]", 1.4)):
        parts = pc.split_pattern_regex(cells, marks)
        names = pc.utf8_trim_whitespace(pc.list_flatten(parts))
        uses = set(zip(pc.list_parent_indices(parts).to_pylist(), names.to_pylist(), strict=True))
        used = [name for _, name in uses if name]
        if len(names) > len(cells) and len(used) > repeats * len(set(used)):
            return parts
    return pc.split_pattern(cells, "\0")


def _one_spelling(names: Column, counts: np.ndarray) -> Column:
    """Cat, CAT and "cat." are one class, spelt as most nodes have it. Single letters stay apart."""

    def key(name: str) -> str:
        word = unicodedata.normalize("NFKC", name).removesuffix(".")
        return word.casefold() if len(word) > 2 else name

    totals: Counter[str] = Counter()
    for name, count in zip(names.to_pylist(), counts.tolist(), strict=True):
        totals[name] += count
    usual = {key(name): name for name in sorted(totals, key=lambda name: (totals[name], name))}
    return pa.array([usual[key(name)] for name in names.to_pylist()], pa.string())


def read(table: Table, place: int, unknown: Iterable[str]) -> tuple[np.ndarray, list[str]]:
    """Each row's label, as `Graph.y` holds it, and the classes' names in their order."""
    coded = texts(table.columns[place]).combine_chunks().dictionary_encode()
    cells, rows = coded.dictionary, np.asarray(coded.indices)
    blank = ids.keys(pa.array(["", *(str(value).strip() for value in unknown)]))
    parts = _parts(pc.if_else(pc.is_in(ids.keys(cells), blank), "", cells))
    names = ids.keys(pc.utf8_trim_whitespace(pc.list_flatten(parts)))
    known = ~np.asarray(pc.is_in(names, blank))
    names, owners = names.filter(known), np.asarray(pc.list_parent_indices(parts))[known]
    if len(classes := names.unique()) > content.MOST_CLASSES:
        raise InputError(
            f"{table.source}: column {table.name(place)!r} has {len(classes):,} values, and the "
            f"limit is {content.MOST_CLASSES:,} classes. Name the labels' column with --label."
        )
    names = _one_spelling(names, np.bincount(rows, minlength=len(cells))[owners])
    classes = names.unique().take(ids.order(names.unique()))
    numbers = np.asarray(pc.index_in(names, classes))
    if len(np.unique(owners)) == len(owners):
        y = np.full(len(cells), -1)
        y[owners] = numbers
    else:
        memory.require(3 * len(rows) * len(classes), f"Labelling {table.source}", content.SMALLER)
        y = np.full((len(cells), len(classes)), -1, np.int8)
        y[owners] = 0
        y[owners, numbers] = 1
    return y[rows], classes.to_pylist()


def check(table: Table, place: int, y: np.ndarray, classes: list[str]) -> None:
    """Refuse labels that no model could learn."""
    column, count = f"column {table.name(place)!r}", int((y.reshape(len(y), -1)[:, 0] >= 0).sum())
    if len(classes) == 1:
        first = int((y.reshape(len(y), -1)[:, 0] >= 0).argmax())
        raise table.error(
            first,
            f"every label in {column} is {classes[0]!r}, and one class is too few. "
            "Label nodes of a second class, or name another column with --label.",
        )
    if y.ndim == 1 and len(classes) > max(50, count / 2):
        raise InputError(
            f"{table.source}: {column} has {len(classes):,} values for {count:,} nodes, so they "
            "are not classes. Group them, or name another column with --label."
        )
