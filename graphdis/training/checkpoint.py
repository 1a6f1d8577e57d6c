"""All that a long run needs to go on from the end of an epoch, in one safetensors file."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from graphdis import files

SECONDS = 20  # of training between two saves

State = tuple[dict[str, Any], dict[str, dict[str, Tensor]]]  # JSON values, and groups of tensors


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self.path, self._saved = path, time.monotonic()

    @property
    def due(self) -> bool:
        return time.monotonic() - self._saved >= SECONDS

    def save(self, state: State) -> None:
        values, groups = state
        tensors = {
            f"{g}/{k}": t.detach().cpu().contiguous().clone()
            for g in groups
            for k, t in groups[g].items()
        }
        with files.writing(self.path.parent), files.atomic(self.path) as draft:
            draft.write_bytes(safetensors.torch.save(tensors, {"values": json.dumps(values)}))
        self._saved = time.monotonic()

    def load(self) -> State | None:
        """None if there is none, or it is damaged: training then starts again, to the same end."""
        with (
            suppress(OSError, safetensors.SafetensorError),
            safetensors.safe_open(self.path, "pt") as file,
        ):
            groups: dict[str, dict[str, Tensor]] = {}
            for key in file.keys():  # noqa: SIM118
                group, _, name = key.partition("/")
                groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
            return json.loads(file.metadata()["values"]), groups
        return None
