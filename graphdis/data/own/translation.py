"""The features of a graph's new version, in the columns and scales of the one trained on."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from graphdis.data.own.encoding import Scale, missing_name
from graphdis.data.own.table import plain
from graphdis.errors import InputError


class Layout(NamedTuple):
    places: dict[str, int]  # of the features, by name
    columns: dict[str, Mapping[str, Any]]  # how each was encoded, by name

    @classmethod
    def of(cls, names: Sequence[str], encoding: Mapping[str, Any]) -> "Layout":
        columns = {plain(column["name"]): column for column in encoding.get("columns", ())}
        return cls({_key(name): place for place, name in enumerate(names)}, columns)


def _key(feature: str) -> str:
    column, equals, value = feature.partition("=")
    return plain(column) + equals + value


def translated(x: Any, new: Layout, old: Layout, name: str) -> Any:
    """A category or word that only the new version has is dropped."""
    _check(new, old, name)
    sources = np.array([new.places.get(key, -1) for key in old.places])
    sparse = scipy.sparse.issparse(x)
    x = scipy.sparse.csc_array(x) if sparse else x
    result = (x[:, sources] * (sources >= 0)).astype(np.float32)
    fresh = {}
    for key, column in old.columns.items():
        scales = [layout.columns.get(key, column).get("scale") for layout in (new, old)]
        if list(scales[0] or ()) == list(scales[1] or ()):
            continue
        if column["kind"] == "matrix":
            result = result.tocoo() if sparse else result
            first = old.places[f"{key}_0"]  # a matrix comes last
            own = result.col >= first if sparse else np.s_[:, first:]
            values = result.data if sparse else result
            values[own] = _rescaled(values[own], *scales)
        else:
            missing = _column(x, new.places.get(_key(missing_name(key))))
            fresh[old.places[key]] = _rescaled(_column(x, new.places[key]), *scales) * (1 - missing)
    if not fresh:
        return result
    spread = scipy.sparse.eye_array(len(sources), format="csr", dtype=np.float32)[list(fresh)]
    values = np.stack(list(fresh.values()), 1).astype(np.float32)
    return (
        result * (spread.sum(0) == 0)
        + (scipy.sparse.csr_array(values) if sparse else values) @ spread
    )


def _check(new: Layout, old: Layout, name: str) -> None:
    if not (new.columns and old.columns):
        for key in (key for key in old.places if key not in new.places):
            raise InputError(f"{name} lacks the feature {key!r}, which the run was trained with.")
        return
    for key, column in old.columns.items():
        if new.columns.get(key, {}).get("kind") != column["kind"]:
            raise InputError(
                f"{name} has no {column['kind']} column {column['name']!r}, which the run was "
                "trained with. Add it or, if it is there, give the tables' own folder."
            )


def _column(x: Any, place: int | None) -> np.ndarray:
    if place is None:
        return np.zeros(x.shape[0], np.float32)
    return x[:, [place]].toarray()[:, 0] if scipy.sparse.issparse(x) else x[:, place]


def _rescaled(values: np.ndarray, new: Any, old: Any) -> np.ndarray:
    values = Scale(*new).undo(values) if new else values
    return Scale(*old).apply(values) if old else values
