from pathlib import Path
from typing import Annotated

from typer import Argument

from graphdis.cli import flags
from graphdis.cli.calling import call


def report(
    folder: Annotated[Path, Argument(help="What any command saved, or a folder of those.")],
    out: flags.OutFile = None,
    force: flags.Force = False,
    threads: flags.Threads = None,
    plugins: flags.Plugins = None,
    as_json: flags.Json = False,
    quiet: flags.Quiet = False,
) -> None:
    """Write one HTML page with the settings, scores and figures of saved results."""
    call("report", locals())
