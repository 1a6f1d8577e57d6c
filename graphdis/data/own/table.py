"""A table of cells that remembers where each row came from."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse

from graphdis.data.own import content
from graphdis.errors import InputError, suggest

Column = Any  # a pyarrow array, chunked or not
SHOWN = 40  # characters of a cell in a message


def plain(name: object) -> str:
    """A column's name without its letter case, its padding and the style of its spaces."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", str(name)).strip().casefold())


def shown(cell: object) -> str:
    text = str(cell)
    return repr(text if len(text) <= SHOWN else text[:SHOWN] + "…")


def texts(column: Column) -> Column:
    """Trimmed text, empty where a cell is missing. A list's items have semicolons between them."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if is_list(column):
        column = pc.binary_join(column.cast(pa.list_(pa.string())), ";")
    elif pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
        whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**63))
        integers = pc.if_else(whole, column, 0).cast(pa.int64(), safe=False).cast(pa.string())
        column = pc.if_else(whole, integers, column.cast(pa.string()))
    return pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null(""))


def is_list(column: Column) -> bool:
    return hasattr(column.type, "value_field")


def matches(column: Column, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(column, f"^(?:{pattern})$"))


def arrow(values: Any) -> Column:
    """A column from Python's or numpy's values. Those of mixed types become text."""
    try:
        made = values if isinstance(values, pa.Array) else pa.array(values, from_pandas=True)
        return pa.chunked_array(made if isinstance(made, pa.ChunkedArray) else [made])
    except (pa.ArrowException, OverflowError):
        return pa.chunked_array(
            [[None if v is None or v != v else str(v) for v in values]], pa.string()
        )


@dataclass(frozen=True)
class Table:
    source: str  # the file, or what to call the table in a message
    columns: Sequence[Column]
    names: Sequence[str] | None  # None until it is known whether the first row is a header
    line: Callable[[int], str] = lambda row: f"row {row + 1}"
    delimiter: str = ""
    above: Sequence[str] = field(default_factory=tuple)  # the lines before the table
    numbered: bool = False  # it has no header, so its columns are called 1, 2 and so on

    @classmethod
    def of(cls, source: str, columns: Mapping[Any, Any], **rest: Any) -> Self:
        return cls(source, [arrow(c) for c in columns.values()], list(map(str, columns)), **rest)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def first_row(self) -> list[str]:
        return [texts(column[:1])[0].as_py() for column in self.columns]

    def headed(self, has_header: bool) -> Self:
        if not has_header:
            return replace(
                self, names=[str(i + 1) for i in range(len(self.columns))], numbered=True
            )
        columns, line = [column[1:] for column in self.columns], self.line
        return replace(self, columns=columns, names=self.first_row(), line=lambda r: line(r + 1))

    def name(self, place: int) -> str:
        assert self.names is not None
        return self.names[place]

    def find(self, wanted: Iterable[str]) -> int | None:
        """The first of these columns that the table has."""
        names = list(map(plain, self.names or ()))
        for name in (name for name in map(plain, wanted) if name in names):
            if names.count(name) > 1:
                raise InputError(f"{self.source} has two columns called {name!r}. Rename one.")
            return names.index(name)
        return None

    def need(self, name: str, option: str) -> int:
        """A column that the user named, or numbered from 1, or from -1 for the last."""
        if (place := self.find([name])) is not None:
            return place
        if re.fullmatch(r"-?[1-9][0-9]{0,8}", name) and abs(int(name)) <= len(self.columns):
            return int(name) - 1 if int(name) > 0 else len(self.columns) + int(name)
        if self.numbered:
            advice = f"It has no header, so give a number from 1 to {len(self.columns)}."
        else:
            advice = suggest(name, (self.names or ())[:SHOWN])
        raise InputError(f"{self.source} has no column {name!r} for {option}. {advice}")

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.source}, {self.line(int(row))}: {problem}")

    def refuse(self, wrong: np.ndarray, place: int, problem: str) -> None:
        """Raise for the first row of this mask. `problem` has {} for the cell."""
        if wrong.any():
            cell = shown(self.columns[place][int(wrong.argmax())].as_py() or "")
            raise self.error(int(wrong.argmax()), problem.replace("{}", cell, 1))


@dataclass(frozen=True)
class Matrix:
    """Features with no ids: a row for each row of the node table, or for the nodes 0, 1, ..."""

    source: str
    values: Any

    def __post_init__(self) -> None:
        x = self.values
        if (
            x.ndim != 2
            or not x.shape[1]
            or x.dtype.kind not in "biuf"
            or x.shape[1] > 100 * content.MOST_COLUMNS
        ):
            raise InputError(f"{self.source} must hold a matrix of numbers, a row for each node.")
        entries = scipy.sparse.coo_array(x) if scipy.sparse.issparse(x) else None
        wrong = np.isinf(x).any(1) if entries is None else ~np.isfinite(entries.data)
        if wrong.any():
            row = wrong.argmax() if entries is None else entries.row[wrong.argmax()]
            raise InputError(f"{self.source}, row {row + 1}: a feature is infinite. Give a number.")


@dataclass(frozen=True)
class Parts:
    edges: Table
    nodes: Table | None = None
    features: Table | Matrix | None = None
    name: str = "graph"
