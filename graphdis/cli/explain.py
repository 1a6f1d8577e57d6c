from typing import Annotated

from typer import Option

from graphdis.cli import flags
from graphdis.cli.calling import call


def explain(
    run: flags.Run,
    node: Annotated[str | None, Option(metavar="ID", help="Explain this node only.")] = None,
    seed: flags.OneSeed = None,
    out: flags.Out = None,
    force: flags.Force = False,
    device: flags.Device = "cpu",
    threads: flags.Threads = None,
    plugins: flags.Plugins = None,
    as_json: flags.Json = False,
    quiet: flags.Quiet = False,
) -> None:
    """Show what a run's components and attention found, or why one node got its class."""
    call("explain", locals())
