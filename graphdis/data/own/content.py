"""A user's file as bytes or text, within the limits."""

import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphdis import memory
from graphdis.errors import InputError

LARGEST_FILE = 50 * 10**9  # bytes, once unpacked
MOST_NODES, MOST_COLUMNS, MOST_CLASSES = 200_000_000, 100_000, 10_000
SMALLER = "Use a part of the graph, or a machine with more memory."


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def parsing(path: Path | str, form: str) -> Iterator[None]:
    """Report a library's failure as the file's."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path} is cut short or damaged ({error}). Save it again.") from error
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"{path} cannot be read as {form}: {cause}") from error


def check_size(path: Path | str, size: int, growth: float) -> None:
    """`growth` is how many times its size a file takes in memory while it is read."""
    if size > LARGEST_FILE:
        raise InputError(f"{path} is over the limit of {LARGEST_FILE // 10**9} GB. {SMALLER}")
    memory.require(size * growth, f"Reading {path}", SMALLER)


def read_bytes(path: Path, growth: float) -> bytes:
    with parsing(path, "a file"):
        check_size(path, path.stat().st_size, growth)
        if path.suffix.lower() != ".gz":
            return path.read_bytes()
        with gzip.open(path) as file:
            parts: list[bytes] = []
            while part := file.read(step := 1 << 26):
                parts.append(part)
                check_size(path, (len(parts) - 1) * step, growth)
            return b"".join(parts)


def read_utf8(path: Path, growth: float) -> bytes:
    """A text file's content in UTF-8, whichever form of Unicode it was saved in."""
    content = read_bytes(path, growth)
    encoding = json.detect_encoding(content)
    if encoding == "utf-8" and content.isascii():  # which spares a large file a copy
        return content
    try:
        return content.decode(encoding).encode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 or UTF-16 text. Save it as 'CSV UTF-8'."
        ) from None
