"""Typed, frozen options: declared once, then checked, converted and documented from that."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from inspect import get_annotations
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from graphdis.errors import InputError

T = TypeVar("T")

_WORDS = {bool: "true | false", int: "integer", float: "number", str: "text", NoneType: "null"}
_SIGNS = {"gt": "above", "ge": "from", "lt": "to under", "le": "to"}


def option(
    default: T,
    help: str,
    *,
    gt: float | None = None,
    ge: float | None = None,
    lt: float | None = None,
    le: float | None = None,
    search: tuple[Any, ...] | None = None,
) -> T:
    """Declare a field of an `Options` dataclass. `search` is the range worth tuning over."""
    bounds = {k: v for k, v in {"gt": gt, "ge": ge, "lt": lt, "le": le}.items() if v is not None}
    return field(default=default, metadata={"help": help, "bounds": bounds, "search": search})


def _in_words(kind: Any) -> str:
    if get_origin(kind) in (Literal, Union, UnionType):
        return " | ".join(map(_in_words, get_args(kind)))
    return _WORDS.get(kind, str(kind))


@dataclass(frozen=True)
class Spec:
    """All that is declared about one option."""

    type: Any
    default: Any
    help: str = ""
    bounds: Mapping[str, Any] = field(default_factory=dict)
    search: tuple[Any, ...] | None = None

    @property
    def accepts(self) -> str:
        """The allowed values, in words."""
        limits = " ".join(f"{_SIGNS[kind]} {limit:,}" for kind, limit in self.bounds.items())
        return f"{_in_words(self.type)} {limits}".strip()

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)
        bounded: Any = Annotated[self.type, Field(**self.bounds)]
        return TypeAdapter(bounded, config=config)

    def convert(self, key: str, value: Any) -> Any:
        """The value in its declared type. Text converts, so "5e-4" is a number."""
        problem = InputError(f"{key} cannot be {value!r}. It takes: {self.accepts}.")
        if isinstance(value, bool) and self.type in (int, float):
            raise problem
        if NoneType in get_args(self.type) and value in ("null", "none", "None", "~", ""):
            return None
        try:
            return self._adapter.validate_python(value)
        except ValidationError:
            raise problem from None


@dataclass(frozen=True, kw_only=True)
class Options:
    """Subclass this as a frozen, keyword-only dataclass whose fields come from `option`."""

    def __post_init__(self) -> None:
        for name, spec in specs(type(self)).items():
            object.__setattr__(self, name, spec.convert(name, getattr(self, name)))


class Configured:
    """A plugin, whose `Options` is the class in the brackets of `Model[MyOptions]`."""

    Options: ClassVar[type[Options]] = Options

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for base in vars(cls).get("__orig_bases__", ()):
            for argument in get_args(base):
                if isinstance(argument, type) and issubclass(argument, Options):
                    cls.Options = argument


_specs: dict[type, dict[str, Spec]] = {}


def specs(options: type[Options]) -> dict[str, Spec]:
    """A class's options. One that only restates a default keeps its inherited help and bounds."""
    if (known := _specs.get(options)) is not None:
        return known
    declared: dict[str, Mapping[str, Any]] = {}
    for base in reversed(options.__mro__[:-1]):
        if issubclass(base, Options):
            if set(get_annotations(base)) - set(vars(base).get("__dataclass_fields__", ())):
                raise InputError(f"Put @dataclass(frozen=True, kw_only=True) on {base.__name__}.")
            declared |= {f.name: f.metadata for f in fields(base) if f.metadata}
    hints = get_type_hints(options)
    _specs[options] = {
        f.name: Spec(hints[f.name], f.default, **declared.get(f.name, {})) for f in fields(options)
    }
    return _specs[options]
