from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from graphdis.cli import flags
from graphdis.cli.calling import call


def predict(
    run: flags.Run,
    data: Annotated[
        str | None, Argument(help="A newer version of the run's graph. Default: the saved one.")
    ] = None,
    out: flags.OutFile = None,
    embeddings: Annotated[
        Path | None, Option(metavar="FILE", help="Write the embeddings too, as CSV or npy.")
    ] = None,
    seed: flags.OneSeed = None,
    force: flags.Force = False,
    device: flags.Device = "cpu",
    threads: flags.Threads = None,
    plugins: flags.Plugins = None,
    as_json: flags.Json = False,
    quiet: flags.Quiet = False,
) -> None:
    """Write every node's class and probabilities to a CSV file."""
    call("predict", locals())
