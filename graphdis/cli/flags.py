"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Device = Annotated[str, Option(help="cpu, cuda or cuda:N.")]
Threads = Annotated[
    int | None, Option(help="CPU threads. Default: one a core.", show_default=False)
]
Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE", help="A Python file that defines a plugin. Repeatable."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of a table.")]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress and no notices.")]
Data = Annotated[
    str | None,
    Argument(
        help="A name from `graphdis datasets`, a graph folder or a graph file. Default: demo."
    ),
]
Split = Annotated[
    str | None,
    Option(
        metavar="NAME", help="public, random, prognn, amgcn-20, -40 or -60, or a share such as 0.8."
    ),
]
Seeds = Annotated[int | None, Option(help="How many seeds to train. Default: 1.")]
Seed = Annotated[int | None, Option(help="The first seed. Default: 0.")]
Recipe = Annotated[Path | None, Option(metavar="FILE", help="A YAML file of settings.")]
Sets = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="One setting, such as model.layers=4. Repeatable."),
]
Out = Annotated[
    Path | None, Option(metavar="DIR", help="Where to save. Default: a new folder under runs/.")
]
Force = Annotated[bool, Option("--force", help="Replace the result that --out holds.")]
OutFile = Annotated[
    Path | None, Option(metavar="FILE", help="Where to save. Default: a new folder under runs/.")
]
Run = Annotated[Path, Argument(help="A folder that `graphdis train` saved.")]
Source = Annotated[
    str, Argument(metavar="MODEL|RUN", help="A saved run, or a model to train on DATA first.")
]
OneSeed = Annotated[int | None, Option(help="Use this seed. Default: the best on validation.")]
Jobs = Annotated[int, Option(help="Trials at once, each in a process of its own.")]
Ray = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run the trials on this Ray cluster, or on `auto`.")
]
TrialThreads = Annotated[int, Option(help="CPU threads for each trial.")]
TrialDevice = Annotated[
    str | None, Option(help="cpu or cuda. Default: cuda on a Ray cluster with GPUs, else cpu.")
]
