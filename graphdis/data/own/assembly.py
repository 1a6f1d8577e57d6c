"""From tables to a graph's arrays, with an account of what was understood."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse

from graphdis.data.own import content, ids, labels, numbers, roles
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
_PLAIN_WEIGHTS = 0.1, 10  # weights whose median is outside this range are divided by it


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


def assemble(parts: Parts, asked: Choices) -> Assembled:
    return _Assembly(parts, asked).made


class _Assembly:
    def __init__(self, parts: Parts, asked: Choices) -> None:
        self.asked, self.made = asked, Assembled(parts.name)
        self.note = self.made.notes.append
        self.ignored = {plain(name) for name in asked.ignore}
        listings = [self._headed(t) for t in (parts.nodes, parts.features) if isinstance(t, Table)]
        edges = roles.edge_header(parts.edges, _possible_ids(listings), asked.named)
        self.made.files = list(dict.fromkeys(table.source for table in (edges, *listings)))
        for table in (table for table in (edges, *listings) if table.above):
            self.note(f"{table.source}: passed over {shown(table.above[0])} above the table.")
        for option, names in (("--ignore", asked.ignore), ("--keep", asked.keep)):
            for name in names:
                if all(table.find([name]) is None for table in (edges, *listings)):
                    (listings or [edges])[0].need(name, option)
        ends = ids.Ends(edges, roles.edge_ends(edges, asked.source, asked.target))
        places = [
            roles.id_column(
                table,
                ends.keys,
                asked.id if not i or table.find([asked.id or "id"]) is not None else None,
            )
            for i, table in enumerate(listings)
        ]
        listed = [_listed_ids(table, place) for table, place in zip(listings, places, strict=True)]
        written = listed[0] if parts.nodes is not None else _all_ids(ends, listed)
        if not 0 < len(written) <= content.MOST_NODES:
            raise InputError(
                f"{edges.source} gives {len(written):,} nodes. Give 1 to {content.MOST_NODES:,}."
            )
        keys = ids.keys(written)
        order = ids.order(keys)
        self.keys, self.made.ids = keys.take(order), written.take(order).to_pylist()
        self._edges(ends, listings[0].source if listings else "")

        kinds = asked.like and {plain(c["name"]): c["kind"] for c in asked.like.get("columns", ())}
        self.features = Features(len(order), kinds, list(map(plain, asked.keep)))
        self.made.arrays["y"] = np.full(len(order), -1)
        for number, table in enumerate(listings):
            self._columns(
                table, places[number], listed[number], first=not number, own=parts.nodes is not None
            )
        if not listings and (named := asked.label or asked.id or asked.split_column):
            raise InputError(f"No table of nodes has column {named!r}. Give one with --nodes.")
        if isinstance(parts.features, Matrix):
            self._matrix(parts.features, order if parts.nodes is not None else None)
        self._finish()

    def _headed(self, table: Table) -> Table:
        table = roles.node_header(table, self.asked.named)
        if not len(table):
            raise InputError(f"{table.source} lists no nodes.")
        return table

    def _edges(self, ends: ids.Ends, listing: str) -> None:
        table, nodes, (u, v) = ends.table, len(self.keys), ends.numbers(self.keys, listing)
        self.made.columns["edges"] = [table.name(place) for place in ends.places]
        weights = self._weights(table, ends.places)
        loops = u == v
        kept = ~loops if weights is None else ~loops & (weights > 0)
        pairs = (np.minimum(u, v).astype(np.int64) << 32 | np.maximum(u, v)) << 1 | (u > v)
        if weights is None:
            pairs = np.sort(pairs[kept])
        else:
            order = pairs[kept].argsort()
            pairs, weights = pairs[kept][order], weights[kept][order]
        first = np.diff(pairs >> 1, prepend=-1) > 0
        mirrored = int((np.diff(pairs) > 0).sum() + bool(len(pairs)) - first.sum())
        pairs = pairs[first] >> 1
        if weights is None or not len(pairs):
            weights = np.ones(len(pairs), np.float32)
        else:
            weights = np.maximum.reduceat(weights, np.flatnonzero(first))
            if not _PLAIN_WEIGHTS[0] <= (median := float(np.median(weights))) <= _PLAIN_WEIGHTS[1]:
                weights = weights / median
                self.note(f"Weights are divided by their median, {median:g}.")
            weights = weights.clip(1e-20, 1e12).astype(np.float32)
        self.made.arrays |= {
            "edge_index": np.stack([pairs >> 32, pairs & 0xFFFFFFFF]),
            "edge_weight": weights,
        }
        if mirrored < len(pairs):
            self.note("Direction is dropped: an edge joins its two nodes both ways.")
        linked = np.zeros(nodes, bool)
        linked[self.made.arrays["edge_index"]] = True
        counts = {
            "repeated or reversed edges are merged, with the largest weight": int(kept.sum())
            - len(pairs),
            "self-loops are dropped": int(loops.sum()),
            "edges of weight 0 are dropped": int((~kept & ~loops).sum()),
            "nodes have no edge": int((~linked).sum()),
        }
        self.made.notes += [f"{count:,} {what}." for what, count in counts.items() if count]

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

    def _columns(self, table: Table, id_place: int, listed: Column, first: bool, own: bool) -> None:
        """The label and the split come from the first table. `own` is whether it is the nodes'."""
        asked, made, keys = self.asked, self.made, ids.keys(listed)
        rows = np.asarray(pc.index_in(self.keys, keys).fill_null(-1))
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
            free = self._labels(table, free, rows, guess=own)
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
        if len({name.casefold() for name in classes}) < len(classes):
            self.note("Some classes differ only in letter case, and are kept apart.")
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
        x = scipy.sparse.csr_array(x) if scipy.sparse.issparse(x) else x
        in_order = order is None or (np.diff(order) == 1).all()
        self.features.add_matrix("feature", x if in_order else x[order])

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


def _possible_ids(listings: list[Table]) -> Column | None:
    if not listings:
        return None
    table = listings[0]
    places = {0, table.find(roles.IDS) or 0}
    return pa.concat_arrays([ids.keys(texts(table.columns[p])).combine_chunks() for p in places])


def _listed_ids(table: Table, place: int) -> Column:
    written = texts(table.columns[place]).combine_chunks()
    table.refuse(
        np.asarray(pc.equal(written, "")),
        place,
        "a node has no id. Give it one, or remove the row.",
    )
    codes = np.asarray(ids.keys(written).dictionary_encode().indices)
    if (again := codes != np.arange(len(codes))).any():
        earlier = table.line(int(codes[again.argmax()]))
        table.refuse(
            again, place, f"id {{}} is a duplicate of {earlier}. Keep one row for each node."
        )
    return written


def _all_ids(ends: ids.Ends, listed: list[Column]) -> Column:
    """Each id once, in its shortest spelling."""
    written = pa.concat_arrays([ends.written, *listed])
    table = pa.table({"key": pa.concat_arrays([ends.keys, *map(ids.keys, listed)]), "id": written})
    return table.group_by("key").aggregate([("id", "min")])["id_min"].combine_chunks()
