"""Which row is the header, and which column is what."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdis.data.own import ids, numbers
from graphdis.data.own.table import Column, Table, matches, plain, shown, texts
from graphdis.errors import InputError

SAMPLE_ROWS = 1000
ENDS = {
    "source": ("target", "destination"),
    "src": ("dst", "dest", "tgt"),
    "from": ("to",),
    "source_id": ("target_id",),
    "from_id": ("to_id",),
    "id_1": ("id_2",),
    "id1": ("id2",),
    "node_1": ("node_2",),
    "node1": ("node2",),
    "head": ("tail",),
    "sender": ("receiver", "recipient"),
    "follower": ("followee",),
    "citing": ("cited",),
}
_PAIRS = [(first, second) for first, seconds in ENDS.items() for second in seconds]
WEIGHTS = "weight", "weights", "w", "strength", "value", "count"
IDS = "id", "node_id", "node", "nodeid", "vertex", "name"
LABELS = "label", "labels", "class", "classes", "target", "y"
PARTS = {"train": 0, "training": 0, "test": 2, "testing": 2} | dict.fromkeys(
    ("val", "valid", "validation", "dev"), 1
)
_HEADINGS = {
    *(name for pair in _PAIRS for name in pair),
    *WEIGHTS,
    *IDS,
    *LABELS,
    "feature",
    "split",
}


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", cell))


def _evidence(table: Table, places: Iterable[int], named: Iterable[str]) -> bool | None:
    """Whether the first row's cells, beside those below them, show that it is a header."""
    first, headings, verdict = table.first_row(), _HEADINGS | set(map(plain, named)), None
    for place in places:
        cell, below = first[place], texts(table.columns[place][1 : SAMPLE_ROWS + 1])
        below = below.filter(~matches(below, numbers.MISSING))
        recurs, numeric = cell in below.to_pylist(), numbers.is_number(pa.array([cell]))[0]
        if not (recurs or numeric or matches(pa.array([cell]), numbers.MISSING)[0]):
            if plain(cell) in headings and (len(cell) > 1 or verdict is None):
                return True
            if len(below) and numbers.is_number(below).all():
                return True
        elif cell:
            verdict = False
    return verdict


def _settled(table: Table, has_header: bool) -> Table:
    """A lone id above a table with no header is more likely a broken row than a title."""
    if table.above and not has_header and re.fullmatch(r"\S*\d\S*", table.above[-1]):
        raise InputError(
            f"{table.source} starts with {shown(table.above[-1])}, which is neither a header nor a "
            "whole row. Mend it, or remove it."
        )
    return table.headed(has_header)


def _looks_like_an_id(table: Table, place: int) -> bool:
    below = texts(table.columns[place][1:SAMPLE_ROWS]).to_pylist()
    return _shape(table.first_row()[place]) in set(map(_shape, below))


def edge_header(table: Table, nodes: Table | None, named: Iterable[str]) -> Table:
    if table.names is not None:
        return table
    if len(table.columns) < 2:
        raise table.error(0, "an edge needs two ids, with a comma, a tab or a space between them.")
    first = table.first_row()
    ends, names = pa.array(first[:2]), set(map(plain, first))
    indexed = len(first) > 2 and not first[0] and all(first[1:])  # as pandas writes it
    if indexed or any(set(pair) <= names for pair in _PAIRS):
        return table.headed(True)
    for place in {0, nodes.find(IDS) or 0} if nodes else ():
        if (
            nodes
            and pc.any(pc.is_in(ids.keys(texts(nodes.columns[place])), ids.keys(ends))).as_py()
        ):
            return _settled(table, False)
    if (verdict := _evidence(table, range(min(len(first), 8)), named)) is not None:
        return _settled(table, verdict)
    if not (_looks_like_an_id(table, 0) and _looks_like_an_id(table, 1)):
        return table.headed(len(table) > 1 or nodes is not None)
    recurs = any(pc.any(pc.is_in(column[1:], ends)).as_py() for column in table.columns[:2])
    if recurs or re.search(r"\d", "".join(first[:2])):
        return _settled(table, False)
    if nodes is None:
        raise table.error(
            0,
            f"{shown(table.delimiter.join(first))} could be a header or an edge. "
            f"Start the file with the header source{table.delimiter}target.",
        )
    return table.headed(True)


def node_header(table: Table, named: Iterable[str]) -> Table:
    if table.names is not None:
        return table
    count, first = len(table.columns), table.first_row()
    counting = first[1:] == list(map(str, range(count - 1))) and count > 3  # as pandas writes
    places = sorted({*range(min(count, 50)), count - 1}, key=lambda place: -len(first[place]))
    verdict = _evidence(table, places, named)
    if verdict is None:
        verdict = not (re.search(r"\d", first[0]) and _looks_like_an_id(table, 0))
    return _settled(table, verdict or counting)


def edge_ends(table: Table, source: str | None, target: str | None) -> tuple[int, int]:
    if source and target:
        return table.need(source, "--source"), table.need(target, "--target")
    if source or target:
        raise InputError("Give both --source and --target, or neither.")
    for pair in _PAIRS:
        u, v = (table.find([name]) for name in pair)
        if u is not None and v is not None:
            return u, v
    weight = table.find(WEIGHTS)
    others = [p for p in range(len(table.columns)) if table.name(p) and p != weight]
    if len(others) > 2 and plain(table.name(others[0])) in ("id", "edge_id", "index"):
        others = others[1:]
    if len(others) < 2:
        raise InputError(f"{table.source} needs two columns of ids, such as source and target.")
    return others[0], others[1]


def id_column(table: Table, some: Column, asked: str | None) -> int:
    """The column in which most of these edges' keys are found; of equals, the one called id."""
    if asked:
        return table.need(asked, "--id")
    usual = table.find(IDS) or 0

    def found(place: int) -> int:
        own = ids.keys(texts(table.columns[place]))
        return len(own.filter(pc.is_in(own, some)).unique())

    if found(usual) > len(some) / 2 or not len(some):
        return usual
    counts = {place: found(place) for place in range(min(len(table.columns), 50))}
    best = [p for p in counts if counts[p] == max(counts.values()) > len(some) / 2]
    best = [p for p in best if 2 * len(table.columns[p].unique()) > len(table)]
    if len(best) > 1:
        names = " and ".join(repr(table.name(place)) for place in best[:2])
        raise InputError(f"{table.source}: both {names} could hold the ids. Choose one with --id.")
    return best[0] if best else usual


def label_column(table: Table, free: list[int]) -> int | None:
    """The one called label or the like; or else the only other column, or the last of a file with
    no header, if it could hold classes."""
    if (place := table.find(LABELS)) in free:
        return place
    if not free or not (table.numbered or len(free) == 1):
        return None
    cells = texts(table.columns[free[-1]])
    cells = cells.filter(pc.not_equal(cells, ""))
    count = len(distinct := cells.unique())
    if numbers.is_number(distinct).all():
        return (
            free[-1]
            if 1 < count <= 50
            and matches(distinct, r"-?\d\d?(\.0+)?").all()
            and (table.numbered or count <= 20)
            else None
        )
    return free[-1] if count > 1 and (count < 0.5 * len(cells) or len(cells) < 20) else None


def split_column(table: Table, free: list[int]) -> int | None:
    for place in free[:200] + free[200:][-5:]:
        cells = pc.utf8_lower(texts(table.columns[place][:SAMPLE_ROWS]))
        if (values := set(cells.unique().to_pylist()) - {""}) and values <= set(PARTS):
            return place
    return None


def split(table: Table, place: int) -> np.ndarray:
    """0, 1 and 2 for training, validation and test, and -1 for a blank."""
    cells = pc.utf8_lower(texts(table.columns[place]))
    found = np.asarray(pc.index_in(cells, pa.array([*PARTS, ""])).fill_null(-1))
    table.refuse(found < 0, place, "{} is no part of a split. Use train, val, test or a blank.")
    return np.array([*PARTS.values(), -1])[found]
