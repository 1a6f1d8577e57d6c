"""Node ids: kept as they are written, and matched by a key."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdis.data.own import lookup
from graphdis.data.own.table import Column, Table, matches, texts

SAMPLE = 1000


def keys(ids: Column) -> Column:
    """Equal for 7 and 7.0, for both ways to store an accent, and for an id that we kept from
    being a formula."""
    if not pc.all(pc.string_is_ascii(ids)).as_py():
        ids = pc.utf8_normalize(ids, "NFC")
    if not any(pc.any(pc.match_substring(ids, mark)).as_py() for mark in ".'"):
        return ids
    return pc.replace_substring_regex(ids, r"^(-?\d+)\.0+$|^'([=+\-@].*)$", r"\1\2")


def order(ids: Column) -> np.ndarray:
    """The one order of these keys, whatever that of the rows: by value if all are digits."""
    digits = matches(ids[:1], r"\d+").all() and matches(ids, r"\d+").all()
    table = pa.table(({"length": pc.binary_length(ids)} if digits else {}) | {"id": ids})
    return np.asarray(pc.sort_indices(table, [(name, "ascending") for name in table.column_names]))


def distinct(spellings: list[Column]) -> Column:
    """Each id once, in its shortest spelling."""
    written = pa.concat_arrays(spellings)
    written = written.filter(pc.not_equal(written, "")).unique()
    if (own := keys(written)).equals(written):
        return written
    table = pa.table({"key": own, "id": written})
    return table.group_by("key").aggregate([("id", "min")])["id_min"].combine_chunks()


class Ends:
    """The ids at both ends of each edge."""

    def __init__(self, table: Table, places: tuple[int, int]) -> None:
        self.table, self.places = table, places
        columns = (table.columns[place] for place in places)
        self._both = pa.chunked_array(
            [part for c in columns for part in (c if table.delimiter else texts(c)).chunks],
            pa.string(),
        )

    def sample(self) -> Column:
        spread = np.linspace(0, len(self._both) - 1, min(len(self._both), SAMPLE)).astype(int)
        return keys(
            texts(pa.array([self._both[int(place)].as_py() for place in spread], pa.string()))
        ).unique()

    def written(self) -> Column:
        return texts(self._both.unique())

    def has(self, node_id: str) -> bool:
        return bool(pc.index(self._both, node_id).as_py() >= 0)

    def numbers(self, known: Column, source: str) -> list[np.ndarray]:
        """Each end's place among these keys, which are those of `source`."""
        found = lookup.places(self._both, known)
        if len(missed := np.flatnonzero(found < 0)):  # only these are worked on as text
            others = keys(texts(self._both.take(missed)))
            found[missed] = lookup.places(others, known)
            if (found[missed] < 0).any():
                self._refuse(found, others.filter(found[missed] < 0), source)
        return np.split(found, 2)

    def _refuse(self, found: np.ndarray, unknown: Column, source: str) -> None:
        row, side = divmod(int((found.reshape(2, -1).T < 0).argmax()), 2)
        problem = "an edge lacks an end. Fill it in, or remove the row."
        if self._both[side * len(self.table) + row].as_py().strip():
            more = f", nor are {count - 1:,} more" if (count := len(unknown.unique())) > 1 else ""
            problem = f"node {{}} is not in {source}{more}. Add it there, or remove its edges."
        self.table.refuse(np.arange(row + 1) == row, self.places[side], problem)
