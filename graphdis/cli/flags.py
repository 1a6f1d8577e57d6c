"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Device = Annotated[str, Option(help="cpu, cuda or cuda:N.")]
Threads = Annotated[
    int | None, Option(help="CPU threads. Default: one a core.", show_default=False)
]
Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE", help="A Python file that defines a model. Repeatable."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of a table.")]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress and no notices.")]
