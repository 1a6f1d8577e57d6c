from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import graphdis
from graphdis.cli import flags
from graphdis.cli.progress import stages
from graphdis.cli.terminal import print_json, print_summary, say, working
from graphdis.reports import summaries

if TYPE_CHECKING:
    from graphdis.api.training import Progress


def train(
    model: Annotated[
        str, Argument(help="A name from `graphdis models`; or several, as gcn,adgcn, to compare.")
    ],
    data: flags.Data = None,
    split: flags.Split = None,
    seeds: flags.Seeds = None,
    seed: flags.Seed = None,
    balanced: Annotated[
        bool, Option("--balanced", help="Weigh the classes equally, and pick the epoch by F1.")
    ] = False,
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
    """Train a model on a graph, score it and save the run."""
    with working(quiet), stages(quiet) as show:
        from graphdis.experiments.settings import assignments

        def progress(now: "Progress") -> None:
            seeds, most, epoch = now.recipe.seeds, now.recipe.train.epochs, now.epoch
            done = seeds.index(now.seed) * most + epoch.number
            losses = f"loss {epoch.train_loss:.3f}  validation {epoch.val_accuracy:.1%}"
            show(now.recipe.name, done, len(seeds) * most, f"epoch {epoch.number}  {losses}")

        trained = (graphdis.compare if "," in model else graphdis.train)(
            model,
            data,
            split=split,
            seed=seed,
            seeds=seeds,
            balanced=balanced,
            recipe=recipe,
            settings=assignments(sets or []),
            out=out,
            force=force,
            device=device,
            threads=threads,
            plugins=plugins or (),
            progress=progress,
        )
        if isinstance(trained, dict):
            result, summary, took = trained, summaries.compare, ""
        else:
            timing = {"seconds_per_epoch": trained.seconds_per_epoch, "epochs": trained.epochs}
            result, summary = trained.describe() | timing, summaries.scores
            took = f"{trained.epochs} epochs at {1000 * trained.seconds_per_epoch:.1f} ms. "
    if as_json:
        print_json(result)
        return
    print_summary(summary(result))
    say(f"{took}Saved in {result['out']}")
