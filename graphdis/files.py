"""Reading and writing the files of stored graphs and runs."""

import csv
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

from graphdis.errors import InputError

_FORMULA = re.compile(r"(?![+-]\d*\.?\d+([eE][+-]?\d+)?\Z)(\s*[=+\-@]|[\t\r])")


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or a flat folder to. It becomes `target` whole, or not at all.

    The caller holds a lock on the parent folder.
    """
    draft = target.with_name(f".{target.name}.partial")
    remove(draft)
    try:
        yield draft
        for path in draft.iterdir() if draft.is_dir() else [draft]:
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        draft.replace(target)
    finally:
        remove(draft)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_json(path: Path, content: dict[str, Any], indent: int | None = 1) -> None:
    path.write_text(json.dumps(content, indent=indent, default=asdict) + "\n", encoding="utf-8")


def inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with writing(path), atomic(path) as draft, draft.open("w", -1, "utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            map(inert, row) for row in chain([header], rows)
        )


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report any failure to make sense of a stored file as damage to that file."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except Exception as error:
        raise InputError(
            f"{path} is damaged ({type(error).__name__}: {error}). Restore it, or make it again."
        ) from error


def check_format(path: Path, found: object, current: int) -> None:
    if str(found) != str(current):
        raise InputError(
            f"{path} has format {found}, and this graphdis reads format {current}. "
            "If a later version wrote it, upgrade graphdis."
        )


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to {path}: {error.strerror or error}. Mend that, or use another --out."
        ) from error
