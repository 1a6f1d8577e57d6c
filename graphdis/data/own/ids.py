"""Node ids: kept as they are written, and matched by a key."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdis.data.own.table import Column, Table, matches, texts


def keys(ids: Column) -> Column:
    """Equal for 7 and 7.0, for both ways to store an accent, and for an id that we kept from
    being a formula."""
    if not pc.all(pc.string_is_ascii(ids)).as_py():
        ids = pc.utf8_normalize(ids, "NFC")
    return pc.replace_substring_regex(ids, r"^(-?\d+)\.0+$|^'([=+\-@].*)$", r"\1\2")


def order(ids: Column) -> np.ndarray:
    """The one order of these keys, whatever that of the rows: by value if all are digits."""
    by = {"length": pc.binary_length(ids)} if matches(ids, r"\d+").all() else {}
    table = pa.table(by | {"id": ids})
    return np.asarray(pc.sort_indices(table, [(name, "ascending") for name in table.column_names]))


class Ends:
    """The ids at both ends of each edge. Only the distinct ones are worked on as text."""

    def __init__(self, table: Table, places: tuple[int, int]) -> None:
        self.table, self.places = table, places
        with ThreadPoolExecutor(2) as pool:
            coded = list(pool.map(_coded, (table.columns[place] for place in places)))
        self._codes = [codes for _, codes in coded]
        self._keys = [keys(distinct) for distinct, _ in coded]
        self.written = pa.concat_arrays([distinct for distinct, _ in coded])
        self.keys = pa.concat_arrays(self._keys)
        for place, codes, distinct in zip(places, self._codes, self._keys, strict=True):
            if (blank := np.asarray(pc.equal(distinct, ""))).any():
                table.refuse(
                    blank[codes], place, "an edge lacks an end. Fill it in, or remove the row."
                )

    def numbers(self, known: Column, source: str) -> list[np.ndarray]:
        """Each end's place among these keys, which are those of `source`."""
        found = np.asarray(pc.index_in(self.keys, known).fill_null(-1))
        parts = np.split(found, [len(self._keys[0])])
        ends = [part[codes] for part, codes in zip(parts, self._codes, strict=True)]
        if unknown := len(self.keys.filter(found < 0).unique()):
            row = int(((ends[0] < 0) | (ends[1] < 0)).argmax())
            side, more = int(ends[0][row] >= 0), f", nor are {unknown - 1:,} more" * (unknown > 1)
            problem = f"node {{}} is not in {source}{more}. Add it there, or remove its edges."
            self.table.refuse(np.arange(row + 1) == row, self.places[side], problem)
        return ends


def _coded(column: Column) -> tuple[Column, np.ndarray]:
    if not (pa.types.is_string(column.type) or pa.types.is_integer(column.type)):
        column = texts(column)
    coded = column.dictionary_encode(null_encoding="encode").chunks
    if not coded:
        return pa.array([], pa.string()), np.zeros(0, np.int32)
    return texts(coded[-1].dictionary), np.concatenate([part.indices.to_numpy() for part in coded])
