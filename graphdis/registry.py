"""Which models and attacks exist. Listing them imports none, and so no torch."""

import hashlib
import inspect
import sys
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.metadata import EntryPoint, entry_points
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from typing import Any, Literal

from graphdis.errors import InputError, suggest

Kind = Literal["model", "attack"]
_MARKS: dict[Kind, str] = {"model": "fit", "attack": "flips"}  # a method that only that kind has
_BASES = {"model": "Model or Supervised", "attack": "Attack"}


@dataclass(frozen=True)
class Entry:
    kind: Kind
    name: str
    target: str  # "module:Class", as in an entry point
    summary: str
    origin: str  # "built-in", a package's name or a file's path
    given: type | None = None  # the class itself, where it came as one
    source: bytes | None = None  # the text of the file that it came from

    @property
    def code(self) -> str:
        """A digest of the plugin's file, if it came from one."""
        return hashlib.sha256(self.source).hexdigest() if self.source else self.target

    def load(self) -> Any:
        """The plugin's class."""
        try:
            found = self.given or EntryPoint(self.name, self.target, self.kind).load()
        except (ImportError, AttributeError) as error:
            raise InputError(
                f"{self.kind.title()} {self.name!r} of {self.origin} fails to load: {error}"
            ) from error
        if _kind(found) != self.kind:
            raise InputError(
                f"{self.target} of {self.origin} is no {self.kind}. Subclass "
                f"graphdis.sdk.{_BASES[self.kind]}, and define all its abstract methods."
            )
        return found


_added: dict[tuple[Kind, str], Entry] = {}


@cache
def _installed(kind: Kind) -> list[Entry]:
    built_in = getattr(import_module("graphdis.plugins.catalogue"), f"{kind.upper()}S")
    found = [
        Entry(kind, name, f"graphdis.plugins.{to}", text, "built-in") for name, to, text in built_in
    ]
    for point in entry_points(group=f"graphdis.{kind}s"):
        assert point.dist is not None
        summary = point.dist.metadata.json.get("summary", "")
        found.append(Entry(kind, point.name.lower(), point.value, str(summary), point.dist.name))
    return found


def entries(kind: Kind = "model") -> list[Entry]:
    return [*_installed(kind), *(entry for entry in _added.values() if entry.kind == kind)]


def models() -> list[str]:
    """The name of every model."""
    return [entry.name for entry in entries()]


def having(trait: Callable[[Any], object], kind: Kind = "model") -> list[str]:
    """The names of the plugins whose class has a trait. This imports them all."""
    names = []
    for entry in entries(kind):
        with suppress(InputError):  # a broken plugin has none
            if trait(entry.load()):
                names.append(entry.name)
    return names


def find(name: str, kind: Kind = "model") -> Entry:
    matches = [entry for entry in entries(kind) if entry.name == name.lower()]
    if not matches:
        known = (entry.name for entry in entries(kind))
        raise InputError(f"There is no {kind} {name!r}. {suggest(name, known)}")
    if len(matches) > 1:
        origins = " and ".join(entry.origin for entry in matches)
        raise InputError(f"Two {kind}s are called {name!r}, from {origins}. Rename or remove one.")
    return matches[0]


def add(
    given: type, kind: Kind = "model", *, origin: str | None = None, source: bytes | None = None
) -> Entry:
    """Register a class under its own `name` attribute, or else its name in lower case."""
    name = str(vars(given).get("name", given.__name__)).lower()
    target = f"{given.__module__}:{given.__qualname__}"
    summary = inspect.cleandoc(given.__doc__ or "").partition("\n")[0]
    entry = Entry(kind, name, target, summary, origin or given.__module__, given, source)
    for other in entries(kind):
        if other.name == name and other.target != target:
            raise InputError(
                f"{entry.origin} defines {name!r}, and that name is taken ({other.origin}). "
                f'Give class {given.__name__} an attribute such as name = "my-{name}".'
            )
        if other.name == name and other.given is None:
            return other
    _added[kind, name] = entry
    return entry


def resolve(plugin: str | type, kind: Kind = "model") -> Entry:
    """The entry of a plugin that is given by name or as a class."""
    return find(plugin, kind) if isinstance(plugin, str) else add(plugin, kind)


def add_file(path: Path) -> list[Entry]:
    """Run a Python file that the user named, and register the public plugins that it defines."""
    if not path.is_file():
        raise InputError(f"There is no plugin file {path}.")
    return add_source(path, path.read_bytes())


def add_source(path: Path, source: bytes) -> list[Entry]:
    """The same for a file's text, which is how a worker on another machine gets it."""
    name = "graphdis_plugin_" + hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]
    spec = spec_from_loader(name, SourceFileLoader(name, str(path)))
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    try:
        exec(compile(source, str(path), "exec"), vars(module))
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"{place}: {type(error).__name__}: {error}") from error
    public = [value for key, value in vars(module).items() if not key.startswith("_")]
    found = [(v, kind) for v in public if (kind := _kind(v)) and v.__module__ == name]
    if not found:
        raise InputError(
            f"{path} defines no model or attack. Subclass graphdis.sdk.Supervised, with build and "
            "forward, or graphdis.sdk.Attack, with flips."
        )
    return [add(given, kind, origin=str(path), source=source) for given, kind in found]


def add_files(paths: Iterable[str | Path]) -> None:
    for path in paths:
        add_file(Path(path))


def _kind(value: Any) -> Kind | None:
    if not (inspect.isclass(value) and hasattr(value, "Options")) or inspect.isabstract(value):
        return None
    return next((kind for kind, mark in _MARKS.items() if hasattr(value, mark)), None)
