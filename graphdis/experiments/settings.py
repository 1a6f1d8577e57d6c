"""Reading settings from a recipe file or from `--set`. Each remembers where it came from."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from graphdis import files
from graphdis.errors import InputError, suggest

FORMAT = 1
SECTIONS = (
    "model",
    "data",
    "train",
    "attack",
    "cluster",
    "refine",
    "reference",
    "experiment",
    "tune",
)
GROUPS = ("variants", "where")  # sections of named groups of settings
LARGEST_FILE = 100_000  # bytes


class Setting(NamedTuple):
    value: Any
    origin: str


Settings = dict[str, Setting]  # by a key such as "model.layers"


def given(values: Mapping[str, Any], origin: str = "") -> Settings:
    return {key: Setting(value, origin) for key, value in values.items()}


@contextmanager
def located(origin: str) -> Iterator[None]:
    """Put a setting's place before any error about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{origin}: {error}" if origin else str(error)) from None


def assignments(texts: list[str]) -> dict[str, Any]:
    """Parse KEY=VALUE texts. A value in square brackets is a list."""
    values: dict[str, Any] = {}
    for text in texts:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals):
            raise InputError(f"--set takes KEY=VALUE, such as model.layers=4, not {text!r}.")
        listed = value.startswith("[") and value.endswith("]")
        values[key] = value[1:-1].replace(",", " ").split() if listed else value
    return values


def read(path: Path) -> Settings:
    """Parse a recipe. Values stay text until their option's type is known: nothing is built."""
    with files.reading(path), path.open("rb") as file:
        content = file.read(LARGEST_FILE + 1)
        if len(content) > LARGEST_FILE:
            raise InputError(f"{path} is over {LARGEST_FILE:,} bytes, too large for a recipe.")
        try:
            root = yaml.compose(content, yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            raise InputError(
                f"{_place(path, error.problem_mark)}: bad YAML, {error.problem}."
            ) from None
        except yaml.reader.ReaderError:
            raise InputError(f"{path} is not text that YAML allows. Save it as UTF-8.") from None
    if root is None:
        raise InputError(f"{path} is empty. A recipe has sections such as model: and train:.")
    settings: Settings = {}
    for section, body, place in _pairs(root, path):
        if section == "format":
            files.check_format(path, _value(body, place), FORMAT)
        elif section in GROUPS:
            for name, group, origin in _pairs(body, path):
                pairs = _pairs(group, path) if group.value else ()
                inner = {key: Setting(_value(node, at), at) for key, node, at in pairs}
                settings[f"{section}.{name}"] = Setting(inner, origin)
        elif section not in SECTIONS:
            raise InputError(
                f"{place}: there is no section {section!r}. {suggest(section, SECTIONS + GROUPS)}"
            )
        elif body.value:
            for key, node, origin in _pairs(body, path):
                settings[f"{section}.{key}"] = Setting(_value(node, origin), origin)
    return settings


def _pairs(node: yaml.Node, path: Path) -> Iterator[tuple[str, yaml.Node, str]]:
    if not isinstance(node, yaml.MappingNode):
        raise InputError(
            f"{_place(path, node.start_mark)}: expected lines of the form 'key: value'."
        )
    seen = set()
    for key_node, value in node.value:
        place = _place(path, key_node.start_mark)
        key = str(_value(key_node, place))
        if key in seen:
            raise InputError(f"{place}: {key!r} is given twice. Remove one.")
        seen.add(key)
        yield key, value, place


def _value(node: yaml.Node, place: str) -> str | list[str]:
    if isinstance(node, yaml.ScalarNode):
        return node.value
    if all(isinstance(item, yaml.ScalarNode) for item in node.value):
        return [item.value for item in node.value]
    raise InputError(f"{place}: expected a plain value. Check the indentation below this line.")


def _place(path: Path, mark: Any) -> str:
    return f"{path}, line {mark.line + 1}"
