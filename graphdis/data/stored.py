"""The graph folder's files: graph.json for names, graph.safetensors for arrays."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from graphdis import files

FORMAT = 1
ABOUT, ARRAYS = NAMES = "graph.json", "graph.safetensors"
OPTIONAL = "ids", "feature_names", "origin", "encoding"


def write(folder: Path, about: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    """Write beside a folder's other files. It is a graph folder only once both are whole."""
    with files.atomic(folder / ARRAYS) as draft:
        draft.touch()
        mode = draft.stat().st_mode  # the library would let only the owner read it
        try:
            safetensors.numpy.save_file(
                {k: np.ascontiguousarray(v) for k, v in arrays.items()}, draft
            )
        except safetensors.SafetensorError as error:
            raise OSError(str(error)) from error
        draft.chmod(mode)
    content = {key: value for key, value in about.items() if value or key not in OPTIONAL}
    with files.atomic(folder / ABOUT) as draft:
        files.write_json(
            draft, {"format": FORMAT, **content}, indent=None if "ids" in content else 1
        )


def sparse_features(x: Any) -> dict[str, np.ndarray]:
    """A scipy CSR matrix, as the arrays that stand for it."""
    indexes = {"x_offsets": x.indptr, "x_columns": x.indices, "x_shape": x.shape}
    return {key: np.asarray(value, np.int64) for key, value in indexes.items()} | {
        "x_values": x.data
    }
