"""From tables to a graph's arrays, with an account of what was understood."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdis.data.own import content, ids, labels, lookup, numbers, roles
from graphdis.data.own.edges import merge
from graphdis.data.own.encoding import Features
from graphdis.data.own.table import Column, Matrix, Parts, Table, plain, shown, texts
from graphdis.errors import InputError

_NO_LABEL = {
    "na",
    "n/a",
    "nan",
    "null",
    "none",
    "-",
    "?",
    "-1",
    "unknown",
    "unlabeled",
    "unlabelled",
}
_TOTALS = "total", "totals", "grand_total", "sum"


@dataclass(frozen=True)
class Choices:
    """What the user said of the columns."""

    id: str | None = None
    label: str | None = None
    split_column: str | None = None
    source: str | None = None
    target: str | None = None
    weight: str | None = None
    unknown: Sequence[str] = ()
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    like: Mapping[str, Any] | None = None  # the encoding of the graph that this is a version of

    @property
    def named(self) -> list[str]:
        single = self.id, self.label, self.split_column, self.source, self.target, self.weight
        return [name for name in (*single, *self.ignore, *self.keep) if name]


@dataclass
class Assembled:
    name: str
    ids: list[str] = field(default_factory=list)
    arrays: dict[str, Any] = field(default_factory=dict)  # `Graph.from_arrays`'s; x may be absent
    classes: list[str] = field(default_factory=list)
    feature_names: list[str] = field(default_factory=list)
    encoding: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, Any] = field(default_factory=dict)  # which were the id, the label and so on
    notes: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)


class _Listing(NamedTuple):
    """A table with a row for each node."""

    table: Table
    place: int  # of the ids
    written: Column
    keys: Column
    order: np.ndarray  # of the rows, by key


def assemble(parts: Parts, asked: Choices) -> Assembled:
    return _Assembly(parts, asked).made


class _Assembly:
    def __init__(self, parts: Parts, asked: Choices) -> None:
        self.asked, self.made = asked, Assembled(parts.name)
        self.note = self.made.notes.append
        self.ignored = {plain(name) for name in asked.ignore}
        self.has_nodes = parts.nodes is not None  # or else the edges say which nodes there are
        tables = [self._headed(t) for t in (parts.nodes, parts.features) if isinstance(t, Table)]
        edges = roles.edge_header(parts.edges, tables[0] if tables else None, asked.named)
        self._check(edges, tables)
        ends = ids.Ends(edges, roles.edge_ends(edges, asked.source, asked.target))
        listings = [self._listing(table, ends, table is tables[0]) for table in tables]
        order = self._nodes(ends, listings)
        self._edges(ends, tables[0].source if tables else "")

        kinds = asked.like and {plain(c["name"]): c["kind"] for c in asked.like.get("columns", ())}
        self.features = Features(len(order), kinds, list(map(plain, asked.keep)))
        self.made.arrays["y"] = np.full(len(order), -1)
        for listing in listings:
            first = listing is listings[0]
            rows = order if first and self.has_nodes else lookup.places(self.keys, listing.keys)
            self._columns(listing, rows, first)
        if isinstance(parts.features, Matrix):
            self._matrix(parts.features, order if self.has_nodes else None)
        self._finish()

    def _check(self, edges: Table, tables: list[Table]) -> None:
        asked, every = self.asked, [edges, *tables]
        self.made.files = list(dict.fromkeys(table.source for table in every))
        for table in (table for table in every if table.above):
            self.note(f"{table.source}: passed over {shown(table.above[0])} above the table.")
        for option, names in (("--ignore", asked.ignore), ("--keep", asked.keep)):
            for name in (name for name in names if all(t.find([name]) is None for t in every)):
                (tables or every)[0].need(name, option)
        if not tables and (named := asked.label or asked.id or asked.split_column):
            raise InputError(f"No table of nodes has column {named!r}. Give one with --nodes.")
        if not len(edges) and edges.delimiter:
            raise InputError(f"{edges.source} has a header, and no edges.")

    def _listing(self, table: Table, ends: ids.Ends, first: bool) -> _Listing:
        named = self.asked.id if first or table.find([self.asked.id or "id"]) is not None else None
        place = roles.id_column(table, ends.sample(), named)
        written = texts(table.columns[place]).combine_chunks()
        blank = np.asarray(pc.equal(written, ""))
        table.refuse(blank, place, "a node has no id. Give it one, or remove the row.")
        if plain(last := written[-1].as_py()).strip(":") in _TOTALS and not ends.has(last):
            raise table.error(len(table) - 1, f"{last!r} looks like a row of totals. Remove it.")
        order = ids.order(keys := ids.keys(written))
        in_order = keys.take(order)
        if (again := np.asarray(pc.equal(in_order[1:], in_order[:-1]))).any():
            earlier, row = order[again.argmax() : again.argmax() + 2]
            problem = f"is a duplicate of {table.line(int(earlier))}. Keep one row for each node."
            raise table.error(row, f"id {shown(written[int(row)].as_py())} {problem}")
        return _Listing(table, place, written, keys, order.astype(np.int64))

    def _nodes(self, ends: ids.Ends, listings: list[_Listing]) -> np.ndarray:
        """Settle the ids. Returns each node's place in the list that they came from."""
        if self.has_nodes:
            *_, written, keys, order = listings[0]
        else:
            written = ids.distinct([ends.written(), *(listing.written for listing in listings)])
            order = ids.order(keys := ids.keys(written))
        if not 0 < len(written) <= content.MOST_NODES:
            count = f"{len(written):,} nodes. Give 1 to {content.MOST_NODES:,}."
            raise InputError(f"{ends.table.source} gives {count}")
        self.keys = keys.take(order)
        self.made.ids = (
            (self.keys if keys is written else written.take(order)).to_numpy(False).tolist()
        )
        return order

    def _headed(self, table: Table) -> Table:
        table = roles.node_header(table, self.asked.named)
        if not len(table):
            raise InputError(f"{table.source} lists no nodes.")
        return table

    def _edges(self, ends: ids.Ends, listing: str) -> None:
        self.made.columns["edges"] = [ends.table.name(place) for place in ends.places]
        u, v = ends.numbers(self.keys, listing)
        merged = merge(u, v, self._weights(ends.table, ends.places), len(self.keys))
        self.made.arrays |= merged.arrays
        self.made.notes += merged.notes

    def _weights(self, table: Table, ends: tuple[int, int]) -> np.ndarray | None:
        others = [
            p
            for p in range(len(table.columns))
            if p not in ends and plain(table.name(p)) not in self.ignored
        ]
        if self.asked.weight:
            place: int | None = table.need(self.asked.weight, "--weight")
        elif (
            table.numbered
            and others == [2]
            and numbers.is_number(texts(table.columns[2][:1])).any()
        ):
            place = 2
        else:
            place = next((p for name in roles.WEIGHTS if (p := table.find([name])) in others), None)
        if unused := [table.name(p) for p in others if p != place and table.name(p)]:
            self.note(f"Edge columns not used: {', '.join(unused[:10])}. See --weight.")
        if place is None:
            return None
        weights = numbers.read(table, place, must=True)
        assert weights is not None
        cure = f"Give one of 0 or more, or add --ignore {table.name(place)}."
        table.refuse(~(weights >= 0), place, f"{{}} is not a weight. {cure}")
        self.made.columns["weight"] = table.name(place)
        return weights

    def _columns(self, listing: _Listing, rows: np.ndarray, first: bool) -> None:
        """`rows` holds each node's row, or -1. The first table gives the label and the split."""
        asked, made, table, id_place = self.asked, self.made, listing.table, listing.place
        if not first and 2 * int((rows >= 0).sum()) < min(len(table), len(rows)):
            raise InputError(
                f"{table.source}: most ids in column {table.name(id_place)!r} are of no node. "
                "Give it a column of the nodes' ids."
            )
        if extra := len(table) - int((rows >= 0).sum()):
            self.note(f"{table.source}: {extra:,} rows are of no listed node, and are dropped.")
        if lacking := int((rows < 0).sum()):
            self.note(f"{table.source}: {lacking:,} nodes have no row, and so no values.")
        skipped = {
            table.need(name, "--ignore")
            for name in asked.ignore
            if name.lstrip("-").isdigit() and first
        }
        free = [
            place
            for place in range(len(table.columns))
            if place not in (id_place, *skipped) and plain(table.name(place)) not in self.ignored
        ]
        if first:
            made.columns["id"] = table.name(id_place)
            free = self._split(table, free, rows)
            free = self._labels(table, free, rows, guess=self.has_nodes)
        taken = {
            plain(made.columns.get(role)) for role in ("label", "split") if role in made.columns
        }
        for place in free if table.numbered else sorted(free, key=lambda p: plain(table.name(p))):
            name = table.name(place)
            if not table.numbered and not first and plain(name) in taken:
                continue
            if name and any(
                plain(name) == plain(c["name"])
                for c in self.features.records[-1:] + self.features.records * (not first)
            ):
                raise InputError(f"{table.source} has a second column called {name!r}. Rename one.")
            self.features.add_column(table, place, rows)

    def _labels(self, table: Table, free: list[int], rows: np.ndarray, guess: bool) -> list[int]:
        asked, like = self.asked, self.asked.like
        if asked.label:
            place: int | None = table.need(asked.label, "--label")
            if place not in free:
                raise InputError(f"{asked.label!r} cannot be the label too. Name another column.")
        elif like is not None:
            place = table.find([like["label"]] if like.get("label") else [])
        else:
            kept = [p for p in free if plain(table.name(p)) not in self.features.keep]
            place = roles.label_column(table, kept) if guess else table.find(roles.LABELS)
        if place is None:
            return free
        unknown = like.get("unknown", ()) if like else asked.unknown
        y, classes = labels.read(table, place, unknown)
        if like is None:
            labels.check(table, place, y, classes)
        self.made.arrays["y"] = np.where((rows < 0).reshape(-1, *[1] * (y.ndim - 1)), -1, y[rows])
        self.made.classes, self.made.columns["label"] = classes, table.name(place)
        for name in (name for name in classes if name.lower() in _NO_LABEL):
            self.note(f"{name!r} is taken as a class. If it means no label, add --unknown={name}.")
        return [other for other in free if other != place]

    def _split(self, table: Table, free: list[int], rows: np.ndarray) -> list[int]:
        if self.asked.split_column:
            place: int | None = table.need(self.asked.split_column, "--split-column")
        else:
            named = self.asked.label and table.need(self.asked.label, "--label")
            place = roles.split_column(table, [p for p in free if p != named])
        if place is None:
            return free
        parts = np.where(rows < 0, -1, roles.split(table, place)[rows])
        if not (parts == 1).any():
            train = np.random.RandomState(0).permutation(np.flatnonzero(parts == 0))
            parts[train[: max(1, len(train) // 5)]] = 1
            self.note(
                "The split has no validation nodes, so a fifth of the training nodes are those."
            )
        self.made.arrays |= {
            name: parts == code for code, name in enumerate(("train", "val", "test"))
        }
        self.made.columns["split"] = table.name(place)
        return [other for other in free if other != place]

    def _matrix(self, matrix: Matrix, order: np.ndarray | None) -> None:
        x, nodes = matrix.values, len(self.keys)
        counted = self.keys.equals(pa.array(np.arange(nodes)).cast(pa.string()))
        if x.shape[0] != nodes or (order is None and not counted):
            raise InputError(
                f"{matrix.source} has {x.shape[0]:,} rows of features, for {nodes:,} nodes. It "
                "needs one for each row of the nodes' table or, without that, for ids 0, 1, 2, ..."
            )
        self.features.add_matrix("feature", x, np.arange(nodes) if order is None else order)

    def _finish(self) -> None:
        made, features = self.made, self.features
        made.notes += [
            f"Column {name!r} is no feature: {why}." for name, why in features.left_out.items()
        ]
        if len(set(features.names)) < len(features.names):
            raise InputError("Two columns give a feature the same name. Rename one.")
        made.encoding = {"columns": features.records, "unknown": list(self.asked.unknown)}
        made.encoding |= {
            role: made.columns[role] for role in ("id", "label") if role in made.columns
        }
        if features.names:
            made.arrays["x"], made.feature_names = features.matrix(), features.names
        elif not features.records:
            made.encoding["structural"] = True
            self.note("There are no features, so each node is described by its neighbours.")
        else:
            made.arrays["x"] = np.zeros((len(made.ids), 1), np.float32)
        if not made.classes:
            self.note("There are no labels, so only `cluster` applies. --label names their column.")
