"""Reading a table of text. CleverCSV finds its delimiter, and Arrow parses it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from graphdis.data.own import content
from graphdis.data.own.table import Table, shown
from graphdis.errors import InputError

GROWTH = 6
SAMPLE_LINES, SAMPLE_SIZE = 100, 30_000
_COMMENT = re.compile(r"\s*([#%]+(\s|$)|sep=.\s*$)")


def read(path: Path) -> Table:
    text = content.read_utf8(path, GROWTH)
    if b"\0" in text:
        line = text.count(b"\n", 0, text.index(b"\0")) + 1
        raise InputError(f"{path}, line {line}: this is not text. Save the table as CSV.")
    with content.parsing(path, "a table"):
        return _parse(str(path), text)


def _lines(text: bytes) -> Iterator[str]:
    return (match[0].decode() for match in re.finditer(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))


def _records(text: bytes, delimiter: str, skip: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Each row that has any cell, with the lines before it. It is slow: for samples and errors."""
    csv.field_size_limit(2**31 - 1)
    reader, before = csv.reader(islice(_lines(text), skip, None), delimiter=delimiter), 0
    for cells in reader:
        if any(cell.strip() for cell in cells):
            yield skip + before, cells
        before = reader.line_num


def _delimiter(lines: list[str]) -> str:
    lines = [line.strip("\r\n") for line in lines if line.strip() and not _COMMENT.match(line)]
    tabbed = all("\t" in line for line in lines[-3:])  # its cells may hold lists with commas
    sample = "\n".join(lines[: max(3, SAMPLE_SIZE // max(map(len, lines), default=1))])
    dialect = clevercsv.Detector().detect(sample, list("\t" if tabbed else ",;| "))
    return (dialect and dialect.delimiter) or ","


def _unpadded(text: bytes, delimiter: str) -> bytes:
    """Arrow takes every space for a delimiter or for a part of a cell, even before a quote."""
    if delimiter == " ":
        paddings = b"  ", b"\t", b" \n", b" \r", b"\n "
        if any(padding in text for padding in paddings) or b" " in (text[:1], text[-1:]):
            return re.sub(
                rb'(?m)("[^"]*")|^ +| +(?=\r|$)|( ) *', rb"\1\2", text.replace(b"\t", b" ")
            )
    elif b'"' in text and f'{delimiter} "'.encode() in text:
        return re.sub(rf'("[^"]*")|(?<={re.escape(delimiter)}) +(?=")'.encode(), rb"\1", text)
    return text


def _parse(source: str, text: bytes) -> Table:
    lines = list(islice(_lines(text), SAMPLE_LINES))
    text = _unpadded(text, delimiter := _delimiter(lines))
    comments = next(
        (i for i, line in enumerate(lines) if line.strip() and not _COMMENT.match(line)), len(lines)
    )
    sample = list(islice(_records(text, delimiter, comments), SAMPLE_LINES))
    if not sample:
        raise InputError(f"{source} is empty.")
    widths = Counter(len(cells) for _, cells in sample)
    width = max(widths, key=lambda width: (widths[width] * min(width, 2), width))
    if width > content.MOST_COLUMNS:
        raise InputError(
            f"{source} has over {content.MOST_COLUMNS:,} columns. Give features as npz."
        )
    filled = [sum(map(bool, map(str.strip, cells))) for _, cells in sample]
    least = min(2, max(filled))  # a title fills one cell, even when it is padded to the width
    first = next(
        (i for i, (_, cells) in enumerate(sample) if len(cells) == width and filled[i] >= least), 0
    )
    start = sample[first][0]

    def line(row: int) -> str:
        return f"line {next(islice(_records(text, delimiter, start), row, None))[0] + 1}"

    try:
        columns = _cells(text, len("".join(islice(_lines(text), start)).encode()), delimiter, width)
    except pa.ArrowInvalid:
        for before, cells in _records(text, delimiter, start):
            if len(cells) != width:
                raise InputError(
                    f"{source}, line {before + 1}: {shown(delimiter.join(cells))} has {len(cells)} "
                    f"cells, and other rows have {width}. Mend that row, or its quotes."
                ) from None
        raise
    above = [delimiter.join(cells) for _, cells in sample[:first]]
    return Table(source, columns, None, line, delimiter, above)


def _cells(text: bytes, start: int, delimiter: str, width: int) -> list[Any]:
    """Every cell as text, without the rows that have none and the columns that end in nothing."""
    names, ended = list(map(str, range(width))), text if text.endswith(b"\n") else text + b"\n"
    table = pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(ended)[start:]),
        pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 22),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=b'"' in text,
            invalid_row_handler=lambda row: (
                "error" if row.text.strip(f"{delimiter} \t") else "skip"
            ),
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    )
    empty = np.flatnonzero(_blank(table.column(0), b" " in text))
    for column in table.columns[1:]:
        empty = empty[_blank(column.take(empty))] if len(empty) else empty
    if len(empty):
        table = table.take(np.delete(np.arange(len(table)), empty))
    columns = table.columns
    while len(columns) > 1 and _blank(columns[-1][:1]).all() and _blank(columns[-1]).all():
        columns.pop()
    return columns


def _blank(column: Any, padded: bool = True) -> np.ndarray:
    return np.asarray(pc.binary_length(pc.ascii_trim_whitespace(column) if padded else column)) == 0
