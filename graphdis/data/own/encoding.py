"""Turning columns into features. What was fitted is kept, so that new nodes get the same."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse

from graphdis import memory
from graphdis.data.own import content, numbers
from graphdis.data.own.table import Column, Table, is_list, matches, plain, texts

MOST_CATEGORIES, MOST_WORDS = 2000, 20_000
SCALE_ROWS = 100_000  # a scale is fitted on no more
BLOCK_VALUES = 1 << 13  # scaled at once, in the cache
_NAMES_A_ROW = re.compile(
    r"|(.*_)?(id|uuid|guid|key|index|idx|name|email|url)|unnamed.*|row.*|label|no"
)
_WHOLE = r"\d{1,30}(\.0+)?"
_LIST = r"\[?\s*([+-]?[\d.]+([eE][+-]?\d+)?\s*([,; ]\s*|$|\]))*\]?"

Record = dict[str, Any]  # a column's `name` and `kind`, and a number's `scale`


class Scale(NamedTuple):
    """(asinh((x - centre) / width) - mean) / spread. The asinh tames long tails."""

    centre: float
    width: float
    mean: float
    spread: float

    @classmethod
    def fitted(cls, values: np.ndarray) -> "Scale | None":
        """None for a column of 0 and 1. One that is mostly 0 keeps its zeros."""
        known = values[~np.isnan(values)].astype(np.float64)
        if ((known == 0) | (known == 1)).all():
            return None
        if 4 * np.count_nonzero(known) < len(known):
            return cls(0, float(np.median(np.abs(known[known != 0]))), 0, 1)
        some = np.sort(known)
        low, centre, high = some[[len(some) // 4, len(some) // 2, 3 * len(some) // 4]]
        width = 2 * (high - low) or np.abs(known - centre).max() or 1
        tamed = cls(float(centre), float(width), 0, 1).apply(some)
        return cls(float(centre), float(width), float(tamed.mean()), float(tamed.std() or 1))

    def apply(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            ratio = ((values - np.asarray(self.centre, np.float64)) / self.width).clip(-1e30, 1e30)
        return (np.arcsinh(ratio) - self.mean) / self.spread

    def undo(self, values: np.ndarray) -> np.ndarray:
        return (
            np.sinh(values.astype(np.float64) * self.spread + self.mean) * self.width + self.centre
        )


def missing_name(column: str) -> str:
    return f"{column} is missing"


@dataclass
class Features:
    """The features so far. Rows are the nodes, in their final order."""

    nodes: int
    like: Mapping[str, str] | None = None  # the kinds of a trained run's columns, by plain name
    keep: Sequence[str] = ()  # plain names of columns that are features, whatever they look like
    blocks: list[Any] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # a column's name, and why

    def matrix(self) -> Any:
        """Dense, or sparse where under a quarter of the values are non-zero."""
        sparse = [scipy.sparse.issparse(block) for block in self.blocks]
        used = sum(b.nnz if hasattr(b, "nnz") else np.count_nonzero(b != 0) for b in self.blocks)
        memory.require(
            min(24 * int(used), 8 * self.nodes * len(self.names)), "The features", content.SMALLER
        )
        if 4 * used < self.nodes * len(self.names):
            return scipy.sparse.hstack(list(map(_compressed, self.blocks))).tocsr()
        dense = [b.toarray() if s else b for b, s in zip(self.blocks, sparse, strict=True)]
        return dense[0] if len(dense) == 1 else np.hstack(dense)

    def _add(self, record: Record, names: Sequence[str], block: Any) -> None:
        self.records.append(record)
        self.names += names
        self.blocks.append(block.astype(np.float32))

    def add_numbers(self, names: Sequence[str], x: np.ndarray, rows: np.ndarray) -> None:
        """`rows` holds each node's row of x, or -1. A missing number becomes 0, which is typical,
        and gets a feature that says so."""
        scales = [
            Scale.fitted(column) for column in x[rows[rows >= 0][:: len(rows) // SCALE_ROWS + 1]].T
        ]
        scaled = np.array([scale is not None for scale in scales])
        joint = Scale(*np.array([scale or (0, 1, 0, 1) for scale in scales], np.float64).T)
        if (needed := 6 * self.nodes * len(names)) > 10**6:  # asking takes longer than the rest
            memory.require(needed, "The features", content.SMALLER)
        block, lacking = np.empty((self.nodes, len(names)), np.float32), np.zeros(len(names), bool)
        for start in range(0, self.nodes, step := BLOCK_VALUES // len(names) + 1):
            part = x[rows[start : start + step]]
            part = np.where(scaled, joint.apply(part), part) if scaled.any() else part
            block[start : start + step] = np.where(
                rows[start : start + step, None] < 0, np.nan, part
            )
            lacking |= np.isnan(block[start : start + step]).any(0)
        self.records += [
            {"name": n, "kind": "number", "scale": s} for n, s in zip(names, scales, strict=True)
        ]
        self.names += [*names, *(missing_name(name) for name in compress(names, lacking))]
        self.blocks.append(block)
        if lacking.any():
            self.blocks.append(np.isnan(block[:, lacking]).astype(np.float32))
            np.nan_to_num(block, copy=False)

    def add_matrix(self, name: str, x: Any, rows: np.ndarray) -> None:
        """Vectors. Only dense ones may be missing."""
        names = [f"{name} {place}" for place in range(x.shape[1])]
        if not scipy.sparse.issparse(x):
            self.add_numbers(names, x, rows)
            return
        x, scale = scipy.sparse.csr_array(x, dtype=np.float64)[rows], None
        if x.nnz and not 0.01 <= np.abs(x.data).max() <= 10:
            scale = Scale(
                0, float(np.median(np.abs(x.data[x.data != 0])) if x.data.any() else 1), 0, 1
            )
            x.data = scale.apply(x.data)
        self._add({"name": name, "kind": "matrix", "scale": scale}, names, x)

    def add_column(self, table: Table, place: int, rows: np.ndarray) -> None:
        """`rows` holds each node's row in the table, or -1."""
        name, column, kind = table.name(place), table.columns[place], None
        if self.like is not None:
            kind = "vector" if f"{plain(name)}_0" in self.like else self.like.get(plain(name))
            if kind is None:
                return
        elif plain(name) not in self.keep and _identifies(name, column):
            self.left_out[name] = "it only identifies a row"
            return
        values = None
        if kind == "number" or not (kind or _holds_codes(name, column)):
            values = numbers.read(table, place, must=bool(kind))
        if values is not None and np.isnan(values).all() and not kind:
            self.left_out[name] = "it is empty"
        elif values is not None:
            self.add_numbers([name], values[:, None], rows)
        elif kind in (None, "vector") and (vectors := _vectors(table, place)) is not None:
            self.add_matrix(name, vectors, rows)
        else:
            cells = pc.utf8_lower(pc.utf8_normalize(texts(column), "NFKC"))
            cells = cells.take(pa.array(rows, mask=rows < 0)).fill_null("").combine_chunks()
            self._add_text(name, cells, kind or _kind(cells, is_list(column)))

    def _add_text(self, name: str, cells: Column, kind: str) -> None:
        owners, tokens = np.arange(self.nodes), cells
        if kind == "category":
            tokens = pc.replace_substring_regex(cells, r"^(-?\d+)\.0+$", r"\1")
        else:
            parts = pc.split_pattern_regex(
                cells, r"[^\pL\pN\pM_]+" if kind == "words" else r"[\s\[\],;|'\"]+"
            )
            owners, tokens = np.asarray(pc.list_parent_indices(parts)), pc.list_flatten(parts)
        filled = np.asarray(pc.not_equal(tokens, ""))
        coded = tokens.filter(filled).dictionary_encode()
        at = owners[filled], np.asarray(coded.indices)
        has = scipy.sparse.csc_array(
            (np.ones(len(at[0]), bool), at), (self.nodes, len(coded.dictionary))
        )
        counts, alphabet = np.diff(has.indptr), np.asarray(pc.sort_indices(coded.dictionary))
        useful = np.ones(len(counts), bool)
        if self.like is None:
            many = MOST_WORDS if kind == "list" else min(50, max(3, 0.9 * counts.sum()))
            rare = kind == "words" or len(counts) > many  # a value of one node then only names it
            useful = (counts > rare) & ((counts < self.nodes) | (kind == "list"))
            most = MOST_CATEGORIES if kind == "category" else MOST_WORDS
            useful[alphabet[(-counts[alphabet]).argsort(kind="stable")[most:]]] = False
        kept = alphabet[useful[alphabet]]
        if not len(kept) and self.like is None:
            self.left_out[name] = "no value sets some nodes apart from others"
            return
        names = [f"{name}={token}" for token in coded.dictionary.take(kept).to_pylist()]
        self._add({"name": name, "kind": kind}, names, has[:, kept])


def _compressed(block: Any) -> Any:
    if scipy.sparse.issparse(block) or block.shape[1] > 1:
        return scipy.sparse.csc_array(block)
    rows = np.flatnonzero(block != 0)  # scipy takes several times as long over one column
    return scipy.sparse.csc_array((block[rows, 0], rows, [0, len(rows)]), block.shape)


def _identifies(name: str, column: Column) -> bool:
    """Nearly every value is new, and the name or the values are those of an id."""
    if is_list(column):
        return False
    named = bool(_NAMES_A_ROW.fullmatch(plain(name)))
    if not named and (
        len(column[:200].unique()) < 0.9 * len(column[:200])
        or not matches(texts(column[:200]), f"{_WHOLE}|").all()
    ):
        return False
    cells = texts(column[:SCALE_ROWS])
    cells = cells.filter(pc.not_equal(cells, ""))
    distinct = len(cells.unique())
    if named:
        return distinct >= 0.9 * len(cells) > 0
    if distinct < max(10, len(cells)) or not matches(cells, _WHOLE).all():
        return False
    whole = [int(cell.partition(".")[0]) for cell in cells.to_pylist()]
    low, high = min(whole), max(whole)
    counting = high - low < 1.1 * len(column) or len(set(np.diff(sorted(whole)))) == 1
    return counting or low >= 10**10 or len(str(low)) == len(str(high)) >= 6


def _holds_codes(name: str, column: Column) -> bool:
    """Digits that name something and measure nothing, as in team_id or a postcode like 01234."""
    padded = pa.types.is_string(column.type) and matches(column[:1000], r"\s*0\d+\s*").any()
    return bool(padded) or plain(name).endswith("_id")


def _vectors(table: Table, place: int) -> np.ndarray | None:
    """The column as a matrix, if every cell is a list of equally many numbers and they are not
    the ids of features, which are whole and distinct."""
    column = table.columns[place].combine_chunks()
    if not is_list(column):
        cells = texts(column)
        if not matches(cells[:20], _LIST).all():
            return None
        cells = pc.utf8_trim(cells, "[] ")
        column = pc.split_pattern_regex(
            pc.if_else(pc.equal(cells, ""), None, cells), r"\s*[,; ]\s*"
        )
    lengths = np.asarray(pc.list_value_length(column).fill_null(0))
    width = int(lengths.max())
    if width < 2 or not np.isin(lengths, (0, width)).all():
        return None
    try:
        flat = np.asarray(pc.list_flatten(column).cast(pa.float64())).reshape(-1, width)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None
    if (
        (flat == np.abs(flat).round()).all()
        and np.diff(np.sort(flat), axis=1).all()
        and flat.max() >= width
    ):
        return None
    vectors = np.full((len(column), width), np.nan)
    vectors[lengths > 0] = flat
    table.refuse(np.isinf(vectors).any(1), place, "{} holds an infinite value. Give a number.")
    return vectors


def _kind(cells: Column, listed: bool) -> str:
    distinct = cells.unique()
    if listed or (
        matches(distinct, r"\[?\d+([,; ] ?\d+)*\]?|(\[\])?").all()
        and matches(distinct, r".*\d[,; ].*").any()
    ):
        return "list"
    if matches(distinct, r"[^\s;|]+([;|] ?[^\s;|]+)+").mean() > 0.2:
        return "list"
    several = matches(distinct, r"(?s).*\S\s+\S.*").mean() > 0.5
    return "words" if several and len(distinct) > max(20, len(cells) / 10) else "category"
