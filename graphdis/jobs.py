"""Output folders. One job holds a folder at a time, and no result is overwritten unasked."""

import filecmp
import hashlib
import json
import logging
import platform
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from filelock import FileLock, Timeout

import graphdis
from graphdis import files
from graphdis.errors import InputError

log = logging.getLogger("graphdis")

FORMAT = 1
JOB, RESULTS = "job.json", "results.json"
TRIALS = "trials"  # the folder of an experiment's or a search's finished trials


def library_versions() -> dict[str, str]:
    found = {name: version(name) for name in ("torch", "numba", "numpy", "scipy")}
    return {"graphdis": graphdis.__version__, **found, "python": platform.python_version()}


def digest(*decisive: Any) -> str:
    """A name for a job, from all that decides its result and the version of graphdis."""
    content = json.dumps([*decisive, graphdis.__version__], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()


def new_folder(label: str) -> Path:
    """Make a folder under runs/ that no other job has."""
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


def figure_names(stem: str) -> list[str]:
    return [f"{stem}.png", f"{stem}.pdf"]


class Folder(ABC):
    """A folder whose manifest names the job that wrote to it."""

    manifest_name: ClassVar[str]

    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def held_job(self) -> str:
        """The digest in the manifest."""

    @abstractmethod
    def owns(self, name: str) -> bool:
        """Whether the job writes a file or folder of this name."""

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
            self.admit(job, force)
            yield
        finally:
            with suppress(OSError):
                (self.path / ".lock").unlink()
            lock.release()
            if made:
                with suppress(OSError):
                    self.path.rmdir()

    def names(self) -> list[str]:
        return sorted(p.name for p in self.path.iterdir() if not p.name.startswith("."))

    def admit(self, job: str, force: bool) -> None:
        present = self.names()
        if self.manifest_name not in present:
            self.refuse_clashes(present)
            if present and not force:
                raise InputError(
                    f"{self.path} is not empty. Choose another --out, or add --force to save the "
                    "run beside what is there."
                )
        elif not force and self.held_job() != job:
            raise InputError(
                f"{self.path} holds a different run (other settings, seeds, data or code). "
                "Choose another --out, or add --force to replace it."
            )

    def refuse_clashes(self, foreign: list[str]) -> None:
        if clashes := [name for name in foreign if self.owns(name)]:
            raise InputError(
                f"A run would overwrite {self.path / clashes[0]}. Choose another --out."
            )

    def clear(self) -> None:
        """Remove the job's own files, the manifest last, and nothing else."""
        for name in sorted(self.names(), key=lambda name: name == self.manifest_name):
            if self.owns(name):
                files.remove(self.path / name)


class ResultFolder(Folder):
    """The output of any command but `train`: job.json, results.json once done, and its own files.

    Open one with `result_folder`, and call `begin` before the first write.
    """

    manifest_name = JOB

    def __init__(self, path: Path, command: str, job: str, names: Collection[str]) -> None:
        super().__init__(path)
        self.command, self.job, self._names = command, job, {JOB, RESULTS, *names}
        self._earlier: set[str] = set()  # the files of the job that was here before
        self.resumed = False  # whether what the folder holds is this job's

    def held_job(self) -> str:
        return str(read(self.path / JOB)["job"])

    def owns(self, name: str) -> bool:
        return name in self._names or name in self._earlier

    def admit(self, job: str, force: bool) -> None:
        super().admit(job, force)
        if (path := self.path / JOB).exists():
            with files.reading(path):
                self._earlier = set(read(path)["files"])
            self.refuse_clashes([name for name in self.names() if name not in self._earlier])
            self.resumed = not force

    def begin(self) -> None:
        """Replace what an earlier job left. Call it late, so that a failure costs no result."""
        if self.resumed:
            return
        about = {"job": self.job, "files": sorted(self._names), "versions": library_versions()}
        with files.writing(self.path):
            self.clear()
        self.save(JOB, about)
        self.resumed = True

    @contextmanager
    def resumable(self) -> Iterator[None]:
        """On Ctrl-C, say how to go on."""
        try:
            yield
        except KeyboardInterrupt:
            if self.resumed:
                log.warning("To go on, repeat the command with --out %s and no --force.", self.path)
            raise

    def save(self, name: str, content: dict[str, Any]) -> None:
        with files.writing(self.path), files.atomic(self.path / name) as draft:
            files.write_json(draft, {"format": FORMAT, "command": self.command, **content})


class Journal:
    """The steps that a job has finished, a line each, so that it can go on after any of them."""

    NAME = "progress.jsonl"

    def __init__(self, folder: ResultFolder) -> None:
        self._folder, self._path = folder, folder.path / self.NAME
        self._steps: dict[str, list[Any]] = {}
        if folder.resumed and self._path.exists():
            with files.reading(self._path), self._path.open("rb+") as file:
                whole = [line for line in file if line.endswith(b"\n")]  # a kill can cut the last
                file.truncate(sum(map(len, whole)))
                for key, step in map(json.loads, whole):
                    self._steps.setdefault(key, []).append(step)

    def __bool__(self) -> bool:
        return bool(self._steps)

    def steps(self, key: str) -> list[Any]:
        return list(self._steps.get(key, ()))

    def add(self, key: str, step: Any) -> None:
        self._folder.begin()
        with files.writing(self._path), self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps([key, step]) + "\n")
        self._steps.setdefault(key, []).append(step)


def read(path: Path) -> dict[str, Any]:
    """A file that `ResultFolder.save` wrote."""
    with files.reading(path):
        content: dict[str, Any] = files.read_json(path)
        files.check_format(path, content["format"], FORMAT)
        return content


@contextmanager
def result_folder(
    command: str, job: str, names: Collection[str], out: str | Path | None, label: str, force: bool
) -> Iterator[ResultFolder]:
    """Hold `out`, or a new folder under runs/, for a job that writes these names in it."""
    path = Path(out) if out else new_folder(f"{command}-{label}")
    folder = ResultFolder(path, command, job, names)
    with folder.claimed(job, force, made=not out):
        yield folder


class Target(NamedTuple):
    path: Path
    draft: Path
    force: bool

    def check(self) -> None:
        """Refuse to replace a file that holds something else than the draft."""
        if not self.force and self.path.exists() and not filecmp.cmp(self.draft, self.path, False):
            raise InputError(
                f"{self.path} exists. Choose another file, or add --force to replace it."
            )


@contextmanager
def result_file(
    out: str | Path | None, command: str, label: str, suffix: str, force: bool
) -> Iterator[Target]:
    """Write to `draft`. It becomes the file `out` at the end, unless that holds something else."""
    path = Path(out) if out else new_folder(f"{command}-{label}") / f"{command}{suffix}"
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file, such as {path / command}{suffix}.")
    try:
        with files.writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with files.atomic(path) as draft:
                yield (target := Target(path, draft, force))
                target.check()
    finally:
        if not out:
            with suppress(OSError):
                path.parent.rmdir()
