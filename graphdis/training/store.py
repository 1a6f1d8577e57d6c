"""The run folder. Nothing in it is pickled, and each part appears whole or not at all."""

import hashlib
import re
from dataclasses import asdict, dataclass, field
from typing import Any

import safetensors.torch
from torch import Tensor

from graphdis import files
from graphdis.data import folder as graph_folder
from graphdis.data.graph import Graph, Split
from graphdis.errors import InputError
from graphdis.jobs import Folder
from graphdis.training.checkpoint import Checkpoint
from graphdis.training.loop import Epoch
from graphdis.training.metrics import ClassScores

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
    by_class: list[ClassScores] = field(default_factory=list)


class RunFolder(Folder):
    manifest_name = MANIFEST

    def held_job(self) -> str:
        return self.manifest().job

    def owns(self, name: str) -> bool:
        return bool(_OURS.fullmatch(name))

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

    def checkpoint(self, job: str, seed: int) -> Checkpoint:
        return Checkpoint(self.path / f".checkpoint-{job[:16]}-{seed}")

    def drop_checkpoints(self) -> None:
        for path in self.path.glob(".checkpoint-*"):
            path.unlink()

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
