"""Which models exist. Names are known without importing them, so listing needs no torch."""

import hashlib
import inspect
import sys
import traceback
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.metadata import EntryPoint, entry_points
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphdis.errors import InputError, suggest

if TYPE_CHECKING:
    from graphdis.sdk import Model

GROUP = "graphdis.models"


@dataclass(frozen=True)
class Entry:
    name: str
    target: str  # "module:Class", as in an entry point
    summary: str
    origin: str  # "built-in", a package's name or a file's path
    model: type | None = None  # the class itself, where it came as one
    source: bytes | None = None  # the text of the file that it came from

    def load(self) -> "type[Model[Any]]":
        try:
            model = self.model or EntryPoint(self.name, self.target, GROUP).load()
        except (ImportError, AttributeError) as error:
            raise InputError(
                f"Model {self.name!r} of {self.origin} fails to load: {error}"
            ) from error
        if not _is_model(model):
            raise InputError(
                f"{self.target} of {self.origin} is not a model. "
                "Subclass graphdis.sdk.Model or Supervised, and define all its abstract methods."
            )
        return model


_added: dict[str, Entry] = {}


@cache
def _installed() -> list[Entry]:
    built_in = import_module("graphdis.plugins.catalogue").MODELS
    found = [Entry(name, f"graphdis.plugins.{to}", text, "built-in") for name, to, text in built_in]
    for point in entry_points(group=GROUP):
        assert point.dist is not None
        summary = point.dist.metadata.json.get("summary", "")
        found.append(Entry(point.name.lower(), point.value, str(summary), point.dist.name))
    return found


def entries() -> list[Entry]:
    return [*_installed(), *_added.values()]


def models() -> list[str]:
    """The name of every model."""
    return [entry.name for entry in entries()]


def find(name: str) -> Entry:
    matches = [entry for entry in entries() if entry.name == name.lower()]
    if not matches:
        raise InputError(f"There is no model {name!r}. {suggest(name, models())}")
    if len(matches) > 1:
        origins = " and ".join(entry.origin for entry in matches)
        raise InputError(f"Two models are called {name!r}, from {origins}. Rename or remove one.")
    return matches[0]


def add(model: type, *, origin: str | None = None, source: bytes | None = None) -> Entry:
    """Register a class under its own `name` attribute, or else its name in lower case."""
    name = str(vars(model).get("name", model.__name__)).lower()
    target = f"{model.__module__}:{model.__qualname__}"
    summary = inspect.cleandoc(model.__doc__ or "").partition("\n")[0]
    entry = Entry(name, target, summary, origin or model.__module__, model, source)
    for other in entries():
        if other.name == name and other.target != target:
            raise InputError(
                f"{entry.origin} defines {name!r}, and that name is taken ({other.origin}). "
                f'Give class {model.__name__} an attribute such as name = "my-{name}".'
            )
        if other.name == name and other.model is None:
            return other
    _added[name] = entry
    return entry


def add_file(path: Path) -> list[Entry]:
    """Run a Python file that the user named, and register the public models that it defines."""
    if not path.is_file():
        raise InputError(f"There is no plugin file {path}.")
    source = path.read_bytes()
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
    found = [value for value in public if _is_model(value) and value.__module__ == name]
    if not found:
        raise InputError(
            f"{path} defines no model. Subclass graphdis.sdk.Supervised, with build and forward."
        )
    return [add(model, origin=str(path), source=source) for model in found]


def _is_model(value: Any) -> bool:
    return inspect.isclass(value) and hasattr(value, "Options") and not inspect.isabstract(value)
