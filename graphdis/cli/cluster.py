from typing import Annotated

from typer import Option

from graphdis.cli import flags
from graphdis.cli.calling import call


def cluster(
    source: flags.Source,
    data: flags.Data = None,
    clusters: Annotated[
        int | None, Option(help="How many. Default: the classes' count, or the best by modularity.")
    ] = None,
    component: Annotated[
        int | None, Option(help="Cluster this component only, counting from 1.")
    ] = None,
    split: flags.Split = None,
    seeds: flags.Seeds = None,
    seed: flags.Seed = None,
    recipe: flags.Recipe = None,
    sets: flags.Sets = None,
    out: flags.Out = None,
    force: flags.Force = False,
    device: flags.Device = "cpu",
    threads: flags.Threads = None,
    plugins: flags.Plugins = None,
    as_json: flags.Json = False,
    quiet: flags.Quiet = False,
) -> None:
    """Cluster the nodes by a model's representation."""
    call("cluster", locals())
