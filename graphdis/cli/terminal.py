"""Results go to standard output; notices, progress and errors to standard error."""

import json
import logging
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict
from typing import Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from graphdis.errors import GraphdisError
from graphdis.reports import summaries

out, err = Console(), Console(stderr=True)


def text(value: object, style: str = "") -> Text:
    """Text that shows as it is written: no markup, and control characters spelt out."""
    return Text(re.sub(r"[\0-\t\v-\x1f\x7f-\x9f]", lambda m: repr(m[0])[1:-1], str(value)), style)


def say(line: object, style: str = "", console: Console = out) -> None:
    console.print(text(line, style), soft_wrap=True)


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, default=asdict))


def print_table(
    columns: list[str], rows: Iterable[Iterable[object]], numbers: Iterable[int] = ()
) -> None:
    """`numbers` are the places of the columns to align on the right."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for place, name in enumerate(columns):
        side: Any = "right" if place in numbers else "left"
        table.add_column(text(name), justify=side, no_wrap=place == 0, overflow="fold")
    for row in rows:
        table.add_row(*map(text, row))
    out.print(table)


def print_summary(summary: summaries.Summary) -> None:
    for part in summary:
        if isinstance(part, summaries.Line):
            say(part.text, part.style)
            continue
        for places in _fitting(part):
            header, *rows = ([row[i] for i in places] for row in (part.columns, *part.rows))
            print_table(list(map(str, header)), rows, range(part.words, len(places)))


def _fitting(table: summaries.Table) -> Iterator[list[int]]:
    """A wide table's columns in groups, so that no number is broken over two lines."""
    columns = zip(table.columns, *table.rows, strict=True)
    widths = [2 + max(text(cell).cell_len for cell in column) for column in columns]
    places = words = list(range(table.words))
    room = max(out.width // 2, out.width - sum(widths[: table.words]))
    for place in range(table.words, len(widths)):
        if places != words and sum(widths[places[table.words] : place + 1]) > room:
            yield places
            places = words
        places = [*places, place]
    yield places


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), "yellow" if record.levelno >= logging.WARNING else "dim", err)


@contextmanager
def working(quiet: bool = False) -> Iterator[None]:
    """Show notices, keep plugins' prints off standard output, and end a failure in one message."""
    log, handler = logging.getLogger("graphdis"), _Notices()
    log.addHandler(handler)
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    try:
        with redirect_stdout(sys.stderr):
            yield
    except GraphdisError as error:
        say(f"Error: {error}", "red", err)
        raise typer.Exit(error.exit_status) from None
    except KeyboardInterrupt:
        say("Interrupted.", console=err)
        raise typer.Exit(130) from None
    finally:
        log.removeHandler(handler)
