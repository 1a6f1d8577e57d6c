from typing import Annotated

from typer import Argument, Exit, Option

from graphdis.cli import flags
from graphdis.cli.calling import call


def run(
    recipe: Annotated[str, Argument(help="A YAML file, or a name from `graphdis recipes`.")],
    seeds: Annotated[int | None, Option(help="How many seeds. Default: the recipe's.")] = None,
    seed: flags.Seed = None,
    sets: flags.Sets = None,
    out: flags.Out = None,
    jobs: flags.Jobs = 1,
    ray: flags.Ray = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List the work, and do none.")] = False,
    collect: Annotated[
        bool, Option("--collect", help="Run nothing, and make the tables from finished trials.")
    ] = False,
    force: Annotated[bool, Option("--force", help="Replace tables of the same name.")] = False,
    device: flags.TrialDevice = None,
    threads: flags.TrialThreads = 1,
    plugins: flags.Plugins = None,
    as_json: flags.Json = False,
    quiet: flags.Quiet = False,
) -> None:
    """Run a recipe's grid of models, graphs, settings and seeds, and write its table."""
    if call("run", locals()).get("failed"):
        raise Exit(1)
