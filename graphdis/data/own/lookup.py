"""Finding millions of short texts in a list.

Arrow's own search waits on memory for one text at a time. This hash table is probed for a block at
once, which is several times as fast. A match is exact: all the bytes are compared.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdis.data.own.table import Column

LONGEST = 64  # bytes; longer texts go to Arrow
BLOCK = 1 << 15
_ODD = np.uint64(0x9E3779B97F4A7C15)
_MASKS = np.array([2 ** (8 * size) - 1 for size in range(9)], np.uint64)


def places(column: Column, known: Column) -> np.ndarray:
    """Each text's place among the distinct `known`, or -1. Neither holds a null or a zero byte."""
    longest = pc.max(pc.binary_length(known)).as_py() or 0
    if len(column) < BLOCK or not 0 < longest < LONGEST:
        return np.asarray(pc.index_in(column, known).fill_null(-1)).copy()
    return Lookup(known, longest).places(column)


class Lookup:
    def __init__(self, known: Column, longest: int) -> None:
        self._count = longest // 8 + 1  # so a longer text differs from each in its last word
        words, self._bits = self._words(known), (4 * len(known)).bit_length()
        self._known = np.concatenate([np.stack(words, 1), np.zeros((1, self._count), np.uint64)])
        self._table = np.full(2**self._bits, -1, np.int32)
        waiting, slots = np.arange(len(known), dtype=np.int32), self._slots(words)
        while len(waiting):
            free = self._table[slots] < 0
            self._table[slots[free]] = waiting[free]
            lost = self._table[slots] != waiting
            waiting, slots = waiting[lost], (slots[lost] + 1) % len(self._table)

    def _words(self, texts: Column) -> list[np.ndarray]:
        """The bytes of each text, eight at a time, with zeros past its end."""
        _, offsets, data = texts.buffers()
        ends = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset).astype(np.intp)
        padded = data[ends[0] : ends[-1]].to_pybytes() + bytes(8 * self._count)
        anywhere = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
        starts, lengths = ends[:-1] - ends[0], np.diff(ends)
        return [
            anywhere[starts + at] & _MASKS.take(lengths - at, mode="clip")
            for at in range(0, 8 * self._count, 8)
        ]

    def _slots(self, words: list[np.ndarray]) -> np.ndarray:
        mixed = np.zeros_like(words[0])
        for word in words:
            mixed = (mixed ^ mixed >> np.uint64(29) ^ word) * _ODD
        return (mixed >> np.uint64(64 - self._bits)).view(np.intp)

    def _find(self, texts: Column, found: np.ndarray) -> None:
        words = self._words(texts)
        rows: slice | np.ndarray = slice(None)
        slots, numbers = self._slots(words), np.arange(len(texts))
        while len(slots):
            found[rows] = tried = self._table.take(slots, mode="wrap")
            theirs, differs = self._known.take(tried, axis=0), np.zeros(len(slots), bool)
            for place, word in enumerate(words):
                differs |= theirs[:, place] != word[rows]
            again = np.flatnonzero(differs & (tried >= 0))
            rows, slots = numbers[rows][again], slots[again] + 1

    def places(self, column: Column) -> np.ndarray:
        found = np.empty(len(column), np.int32)
        parts = [
            c[i : i + BLOCK]
            for c in pa.chunked_array(column).chunks
            for i in range(0, len(c), BLOCK)
        ]
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            list(
                pool.map(self._find, parts, np.split(found, np.cumsum(list(map(len, parts)))[:-1]))
            )
        return found
