"""Reading a table of text. CleverCSV finds its delimiter, and Arrow parses it."""

import csv
import io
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
    text = content.read_text(path, GROWTH)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: this is not text. Save the table as CSV.")
    with content.parsing(path, "a table"):
        return _parse(str(path), text)


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))


def _records(text: str, delimiter: str, skip: int = 0) -> Iterator[tuple[int, list[str]]]:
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


def _parse(source: str, text: str) -> Table:
    lines = list(islice(_lines(text), SAMPLE_LINES))
    delimiter = _delimiter(lines)
    if delimiter == " ":  # any run of spaces parts two cells
        if (
            any(padding in text for padding in ("  ", "\t", " \n", " \r", "\n "))
            or text[0] == " "
            or text[-1] == " "
        ):
            text = re.sub(
                r'(?m)("[^"]*")|^[ \t]+|[ \t]+(?=\r|$)|( )[ \t]*', r"\1\2", text.replace("\t", " ")
            )
    elif f'{delimiter} "' in text:  # Arrow takes a quote after a space for a part of the cell
        text = re.sub(rf'("[^"]*")|(?<={re.escape(delimiter)}) +(?=")', r"\1", text)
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
        columns = _cells(text, sum(map(len, islice(_lines(text), start))), delimiter, width)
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


def _cells(text: str, start: int, delimiter: str, width: int) -> list[Any]:
    """Every cell as text, without the rows that have none and the columns that end in nothing."""
    names, data = list(map(str, range(width))), text.encode()
    data = pa.py_buffer(data)[len(text[:start].encode()) :]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data) if text.endswith("\n") else io.BytesIO(data.to_pybytes() + b"\n"),
        pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 24),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values='"' in text,
            invalid_row_handler=lambda row: (
                "error" if row.text.strip(f"{delimiter} \t") else "skip"
            ),
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    )
    empty = np.flatnonzero(_blank(table.column(0)))
    for column in table.columns[1:]:
        empty = empty[_blank(column.take(empty))] if len(empty) else empty
    if len(empty):
        table = table.take(np.delete(np.arange(len(table)), empty))
    columns = table.columns
    while len(columns) > 1 and _blank(columns[-1][:1]).all() and _blank(columns[-1]).all():
        columns.pop()
    return columns


def _blank(column: Any) -> np.ndarray:
    return np.asarray(pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)))
