"""Writing tables that have a row for each node or edge."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from graphdis import files


class Coded(NamedTuple):
    """A column of text, as places in a list of names."""

    names: Sequence[str]
    codes: np.ndarray


def write(path: Path, columns: Sequence[tuple[str, Coded | np.ndarray]]) -> None:
    """A CSV file in which no text is a formula. The caller makes the write atomic."""
    texts = {
        id(column.names): pa.array([files.inert(name) for name in column.names], pa.string())
        for _, column in columns
        if isinstance(column, Coded)
    }
    arrays = [
        pa.DictionaryArray.from_arrays(c.codes, texts[id(c.names)]) if isinstance(c, Coded) else c
        for _, c in columns
    ]
    table = pa.table(arrays, names=[files.inert(name) for name, _ in columns])
    pyarrow.csv.write_csv(table, path)
