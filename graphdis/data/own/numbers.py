"""Reading a column as numbers, however people write them."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdis.data.own.table import Column, Table, is_list, matches, texts

MISSING = r"(?i)|na|n/a|nan|null|none|nil|missing|\?|-+|\.|#[a-z/0]+[!?]?"
_POWER = r"([eE][+-]?\d+)?"
_POINT = rf"[+-]?((\d+|[1-9]\d{{0,2}}(,\d{{3}})+)(\.\d*)?|\.\d+){_POWER}"
_COMMA = rf"[+-]?(\d+|[1-9]\d{{0,2}}(\.\d{{3}})+)(,\d+)?{_POWER}"
_INFINITE = r"(?i)[+-]?(inf(inity)?|∞)"
_DATE = r"\d{4}-\d\d-\d\d([T ].*)?"
FEW_VALUES = 12
MOSTLY = 0.7  # a column with this share of numbers is of numbers, and the rest are mistakes


def is_number(cells: Column) -> np.ndarray:
    return matches(_bare(cells), f"{_POINT}|{_COMMA}")


def _bare(cells: Column) -> Column:
    """Without units of money and percent signs, or spaces between the thousands."""
    cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "\N{MINUS SIGN}", "-")
    cells = pc.replace_substring_regex(cells, r"^([+-]?)[$€£¥] ?| ?[%$€£¥]$", r"\1")
    grouped = pc.match_substring_regex(cells, r"^[+-]?\d{1,3}([ ']\d{3})+([.,]\d+)?$")
    return pc.if_else(grouped, pc.replace_substring_regex(cells, "[ ']", ""), cells)


def read(table: Table, place: int, *, must: bool = False) -> np.ndarray | None:
    """A column's numbers, with NaN where one is missing; or None if it holds something else.

    A date is its count of days.
    """
    column, name = table.columns[place], table.name(place)
    if pa.types.is_temporal(column.type):
        column = column.cast(pa.string())
    kind = column.type
    values: np.ndarray | None = None
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        values = np.asarray(column.cast(pa.float64(), safe=False))
    elif must or not is_list(column):
        values = _from_text(table, place, column, must)
    if values is None:
        return None
    problem = f"{{}} in column {name!r} is infinite. Give a number, or leave it blank."
    table.refuse(np.isinf(values), place, problem)
    return values


def _from_text(table: Table, place: int, cells: Column, must: bool) -> np.ndarray | None:
    name = table.name(place)
    if table.delimiter != ";":
        with suppress(pa.ArrowException):  # which most columns of numbers pass
            return np.asarray(cells.cast(pa.float64()))
        cells = texts(cells)
        with suppress(pa.ArrowInvalid):
            return np.asarray(pc.if_else(pc.equal(cells, ""), None, cells).cast(pa.float64()))
    coded = texts(cells).combine_chunks().dictionary_encode()
    distinct, rows = _bare(coded.dictionary), np.asarray(coded.indices)
    missing, infinite = matches(distinct, MISSING), matches(distinct, _INFINITE)
    point, comma = matches(distinct, _POINT), matches(distinct, _COMMA)
    if not missing.all() and (missing | matches(distinct, _DATE)).all():
        days = pc.strptime(pc.utf8_slice_codeunits(distinct, 0, 10), "%Y-%m-%d", "s", True)
        return np.asarray(days.cast(pa.int64()).cast(pa.float64()))[rows] / 86400
    number, count = point | comma, int((~missing).sum())
    if not (number | missing | infinite).all():
        few = 4 * count <= min(len(rows), 4 * FEW_VALUES)  # grades such as 1, 2, 3 and "4+"
        if not must and (few or number.sum() < max(3, MOSTLY * count)):
            return None
        if not must and (~number & matches(distinct, r"\d+(, ?\d+)+")).any():  # lists of ids
            return None
        problem = f"{{}} in column {name!r} is no number. Mend it, or add --ignore {name}."
        table.refuse(~(number | missing | infinite)[rows], place, problem)
    if not must and not missing.all() and not number.any():
        return None
    use_comma = _decimal_comma(table, place, distinct, point, comma, rows)
    for old, new in ((".", ""), (",", ".")) if use_comma else ((",", ""),):
        distinct = pc.replace_substring(distinct, old, new)
    values = np.asarray(pc.if_else(number, distinct, None).cast(pa.float64()))
    return np.where(infinite, np.inf, values)[rows]


def _decimal_comma(
    table: Table, place: int, distinct: Column, point: Any, comma: Any, rows: np.ndarray
) -> bool:
    """Whether 1.234,5 is the column's style, not 1,234.5."""
    name, only_point, only_comma = table.name(place), point & ~comma, comma & ~point
    if only_point.any() and only_comma.any():
        rarer = min(only_point[rows], only_comma[rows], key=np.sum)
        problem = f"{{}} has another decimal mark than the rest of column {name!r}. Use one."
        table.refuse(rarer, place, problem)
    if only_point.any() or only_comma.any():
        return bool(only_comma.any())
    # Each mark has three digits after it. Semicolons go with decimal commas, and commas do not.
    marks = {";": r".*\..*", ",": "$^"}.get(table.delimiter, ".*,.*")
    problem = (
        f"{{}} in column {name!r} could have decimals or thousands. Save it without separators "
        "of thousands, and with a decimal point between commas."
    )
    table.refuse((matches(distinct, marks) & point)[rows], place, problem)
    return table.delimiter == ";"
