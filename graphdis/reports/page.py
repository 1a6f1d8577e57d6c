"""One HTML page that needs no network: its figures are inside it, and it has no script."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import jinja2

import graphdis
from graphdis.reports import style
from graphdis.reports.gallery import CAPTIONS, Drawing
from graphdis.reports.summaries import Line, Table


@dataclass(frozen=True)
class Picture:
    name: str
    png: bytes

    @classmethod
    def of(cls, drawing: Drawing) -> "Picture":
        with style.styled() as figure, io.BytesIO() as file:
            drawing.draw(figure)
            figure.savefig(file, format="png", dpi=style.DPI)
            return cls(drawing.name, file.getvalue())

    @property
    def caption(self) -> str:
        return CAPTIONS.get(self.name, self.name)

    @property
    def address(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.png).decode()

    @property
    def width(self) -> int:
        """In CSS pixels, so that the figures' text has one size. A PNG holds its width here."""
        return int.from_bytes(self.png[16:20]) * 120 // style.DPI


@dataclass(frozen=True)
class Folded:
    title: str
    table: Table


Block = Line | Table | Picture | Folded


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def render(title: str, sections: Iterable[Section]) -> str:
    loader = jinja2.PackageLoader("graphdis.reports", ".")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    template = environment.get_template("page.html")
    return template.render(title=title, sections=list(sections), version=graphdis.__version__)
