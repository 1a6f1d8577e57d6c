from typing import Annotated

from typer import Argument, Option

import graphdis
from graphdis.cli import flags
from graphdis.cli.terminal import print_json, print_summary, working
from graphdis.reports import summaries


def evaluate(
    run: flags.Run,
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
        described = result.run.describe(result)
    if as_json:
        print_json(described)
    else:
        print_summary(summaries.scores(described))
