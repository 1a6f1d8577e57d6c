from typing import Annotated

from typer import Argument, Option

from graphdis.cli import flags
from graphdis.cli.calling import call


def tune(
    model: Annotated[str, Argument(help="A name from `graphdis models`.")],
    data: flags.Data = None,
    trials: Annotated[int | None, Option(help="How many settings to try. Default: 50.")] = None,
    split: flags.Split = None,
    seeds: Annotated[int | None, Option(help="Fresh seeds for the finalists. Default: 5.")] = None,
    seed: flags.Seed = None,
    recipe: flags.Recipe = None,
    sets: flags.Sets = None,
    out: flags.Out = None,
    jobs: flags.Jobs = 1,
    ray: flags.Ray = None,
    force: flags.Force = False,
    device: flags.TrialDevice = None,
    threads: flags.TrialThreads = 1,
    plugins: flags.Plugins = None,
    as_json: flags.Json = False,
    quiet: flags.Quiet = False,
) -> None:
    """Search a model's settings on the validation nodes, and write the best as a recipe."""
    call("tune", locals())
