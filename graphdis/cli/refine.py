from graphdis.cli import flags
from graphdis.cli.calling import call


def refine(
    source: flags.Source,
    data: flags.Data = None,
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
    """Add, reweight and remove edges by a model, and save the refined graph."""
    call("refine", locals())
