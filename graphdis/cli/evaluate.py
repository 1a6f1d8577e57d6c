from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import graphdis
from graphdis.cli import flags
from graphdis.cli.scores import describe, print_scores
from graphdis.cli.terminal import print_json, working


def evaluate(
    run: Annotated[Path, Argument(help="A folder that `graphdis train` saved.")],
    data: Annotated[
        str | None, Argument(help="Another version of the run's graph. Default: the saved one.")
    ] = None,
    seed: Annotated[int | None, Option(help="Score this seed only.")] = None,
    device: flags.Device = "cpu",
    threads: flags.Threads = None,
    plugins: flags.Plugins = None,
    as_json: flags.Json = False,
    quiet: flags.Quiet = False,
) -> None:
    """Score a saved run again, on its graph or on another version of it."""
    with working(quiet):
        result = graphdis.evaluate(
            run, data, seed=seed, device=device, threads=threads, plugins=plugins or ()
        )
        described = describe(result.run, result.graph, result.seeds, result.metrics)
    (print_json if as_json else print_scores)(described)
