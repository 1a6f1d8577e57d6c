"""Typed, frozen options: declared once, then checked, converted and documented from that."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache, cached_property
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from pydantic import Field, TypeAdapter, ValidationError

from graphdis.errors import InputError

T = TypeVar("T")

_SIGNS = {"gt": ">", "ge": ">=", "lt": "<", "le": "<="}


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
        if get_origin(self.type) is Literal:
            return " | ".join(map(str, get_args(self.type)))
        names = {bool: "true | false", int: "integer", float: "number", str: "text"}
        limits = ", ".join(f"{_SIGNS[kind]} {limit}" for kind, limit in self.bounds.items())
        return f"{names.get(self.type, self.type)} {limits}".strip()

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        finite: dict[str, Any] = {"allow_inf_nan": False} if self.type is float else {}
        return TypeAdapter(Annotated[self.type, Field(**self.bounds, **finite)])

    def convert(self, key: str, value: Any) -> Any:
        """The value in its declared type. Text converts, so "5e-4" is a number."""
        problem = InputError(f"{key} cannot be {value!r}. It takes: {self.accepts}.")
        if isinstance(value, bool) and self.type in (int, float):
            raise problem
        try:
            return self._adapter.validate_python(str(value) if self.type is str else value)
        except ValidationError:
            raise problem from None


@dataclass(frozen=True, kw_only=True)
class Options:
    """Subclass this as a frozen, keyword-only dataclass whose fields come from `option`."""

    def __post_init__(self) -> None:
        for name, spec in specs(type(self)).items():
            object.__setattr__(self, name, spec.convert(name, getattr(self, name)))


@cache
def specs(options: type[Options]) -> dict[str, Spec]:
    """A class's options. One that only restates a default keeps its inherited help and bounds."""
    declared: dict[str, Mapping[str, Any]] = {}
    for base in reversed(options.__mro__[:-1]):
        if issubclass(base, Options):
            declared |= {f.name: f.metadata for f in fields(base) if f.metadata}
    hints = get_type_hints(options)
    return {
        f.name: Spec(hints[f.name], f.default, **declared.get(f.name, {})) for f in fields(options)
    }
