"""The run folder. Nothing in it is pickled, and each part appears whole or not at all."""

import hashlib
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import Any

import safetensors.torch
from filelock import FileLock, Timeout
from torch import Tensor

from graphdis import files
from graphdis.data import folder as graph_folder
from graphdis.data.graph import Graph, Split
from graphdis.errors import InputError
from graphdis.training.loop import Epoch

FORMAT = 1
MANIFEST, RECIPE, GRAPH, PLUGIN = "run.json", "recipe.yaml", "graph", "plugin.py"
_OURS = re.compile(r"run\.json|recipe\.yaml|graph|plugin\.py|seed-\d+")


@dataclass(frozen=True)
class Manifest:
    job: str  # a digest of all that decides the result
    model: str
    seeds: list[int]
    fingerprint: str  # of the graph
    plugin: bool  # whether the model came from a file, of which the folder holds a copy
    versions: dict[str, str]


@dataclass(frozen=True)
class SeedResult:
    seed: int
    metrics: dict[str, float]
    best_epoch: int
    device: str
    threads: int
    history: list[Epoch]


def library_versions() -> dict[str, str]:
    names = ("graphdis", "torch", "numba", "numpy", "scipy")
    found = {name: str(import_module(name).__version__) for name in names}
    return found | {"python": platform.python_version()}


def new_folder(label: str) -> Path:
    """Make a folder under runs/ that no other run has."""
    stem = re.sub(r"[^\w.-]+", "_", label)[:80] + datetime.now().strftime("-%Y%m%d-%H%M%S")
    with files.writing(Path("runs")):
        Path("runs").mkdir(exist_ok=True)
        path, number = Path("runs", stem), 1
        while True:
            with suppress(FileExistsError):
                path.mkdir()
                return path
            number += 1
            path = path.with_name(f"{stem}-{number}")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def manifest(self) -> Manifest:
        if not (path := self.path / MANIFEST).is_file():
            raise InputError(
                f"{self.path} is not a saved run: it has no {MANIFEST}. "
                "Give the folder that `graphdis train` named."
            )
        with files.reading(path):
            content = files.read_json(path)
            files.check_format(path, content.pop("format"), FORMAT)
            return Manifest(**content | {"seeds": [int(seed) for seed in content["seeds"]]})

    def graph(self) -> Graph:
        graph = graph_folder.read(self.path / GRAPH)
        if graph.fingerprint != self.manifest().fingerprint:
            raise InputError(
                f"{self.path / GRAPH} is damaged, or not the graph that was trained on."
            )
        return graph

    def has(self, seed: int) -> bool:
        return (self.path / f"seed-{seed}").is_dir()

    def result(self, seed: int) -> SeedResult:
        with files.reading(path := self.path / f"seed-{seed}" / "result.json"):
            content = files.read_json(path)
            del content["sha256"]
            return SeedResult(**content | {"history": [Epoch(**e) for e in content["history"]]})

    def weights(self, seed: int) -> dict[str, Tensor]:
        return self._tensors(seed, "weights.safetensors")

    def split(self, seed: int) -> Split:
        return Split(**self._tensors(seed, "split.safetensors"))

    def _tensors(self, seed: int, name: str) -> dict[str, Tensor]:
        with files.reading(path := self.path / f"seed-{seed}" / "result.json"):
            expected = files.read_json(path)["sha256"][name]
        with files.reading(path := path.with_name(name)):
            if hashlib.sha256(content := path.read_bytes()).hexdigest() != expected:
                raise ValueError("wrong checksum")
            return safetensors.torch.load(content)

    @contextmanager
    def claimed(self, job: str, force: bool, made: bool) -> Iterator[None]:
        """Hold the folder for one job. If it was `made` for it and stays empty, it goes again."""
        made = made or not self.path.exists()
        lock = FileLock(self.path / ".lock", blocking=False)
        with files.writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except Timeout:
                raise InputError(
                    f"Another run is writing to {self.path}. Choose another --out."
                ) from None
        try:
            self._admit(job, force)
            yield
        finally:
            with suppress(OSError):
                (self.path / ".lock").unlink()
            lock.release()
            if made:
                with suppress(OSError):
                    self.path.rmdir()

    def _admit(self, job: str, force: bool) -> None:
        present = sorted(p.name for p in self.path.iterdir() if not p.name.startswith("."))
        if MANIFEST in present:
            if not force and self.manifest().job != job:
                raise InputError(
                    f"{self.path} holds a different run (other settings, seeds, data or code). "
                    "Choose another --out, or add --force to replace it."
                )
        elif clashes := [name for name in present if _OURS.fullmatch(name)]:
            raise InputError(
                f"A run would overwrite {self.path / clashes[0]}. Choose another --out."
            )
        elif present and not force:
            raise InputError(
                f"{self.path} is not empty. Choose another --out, or add --force to save the run "
                "beside what is there."
            )

    def clear(self) -> None:
        """Remove a run's own files, the manifest last, and nothing else."""
        for path in sorted(self.path.iterdir(), key=lambda path: path.name == MANIFEST):
            if _OURS.fullmatch(path.name):
                files.remove(path)

    def describe(self, manifest: Manifest, recipe: str, graph: Graph, plugin: bytes | None) -> None:
        """Write whichever of the parts that all seeds share are missing."""
        if not (self.path / MANIFEST).exists():
            with files.atomic(self.path / MANIFEST) as draft:
                files.write_json(draft, {"format": FORMAT, **asdict(manifest)})
        for name, content in ((RECIPE, recipe.encode()), (PLUGIN, plugin)):
            if content is not None and not (self.path / name).exists():
                with files.atomic(self.path / name) as draft:
                    draft.write_bytes(content)
        if not (self.path / GRAPH).exists():
            graph_folder.write(graph, self.path / GRAPH)

    def add(self, result: SeedResult, weights: dict[str, Any], split: Split) -> None:
        with files.atomic(self.path / f"seed-{result.seed}") as draft:
            draft.mkdir()
            checksums = {}
            for name, tensors in (("weights", weights), ("split", split._asdict())):
                apart = {key: value.cpu().contiguous().clone() for key, value in tensors.items()}
                content = safetensors.torch.save(apart)  # which refuses tensors that share memory
                (draft / f"{name}.safetensors").write_bytes(content)
                checksums[f"{name}.safetensors"] = hashlib.sha256(content).hexdigest()
            files.write_json(draft / "result.json", {"sha256": checksums, **asdict(result)})
