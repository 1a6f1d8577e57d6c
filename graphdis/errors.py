"""The errors that graphdis reports in one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class GraphdisError(Exception):
    """A failure that graphdis can explain."""

    exit_status = 1


class InputError(GraphdisError, ValueError):
    """Something the user gave is wrong. The message names the place and the cure."""

    exit_status = 2


class DivergedError(GraphdisError):
    """Training blew up."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that points from a word that is not known to those that are."""
    known = list(known)
    if close := get_close_matches(word.lower(), known, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(known)}."
