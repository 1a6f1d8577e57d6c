from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Argument

import graphdis
from graphdis.cli import flags
from graphdis.cli.scores import describe, print_scores
from graphdis.cli.terminal import err, print_json, say, working

if TYPE_CHECKING:
    from graphdis.api import Progress


def train(
    model: Annotated[str, Argument(help="A name from `graphdis models`.")],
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
    """Train a model on a graph, score it and save the run."""
    with working(quiet), _progress_bar(shown=not quiet) as progress:
        from graphdis.experiments.settings import assignments

        run = graphdis.train(
            model,
            data,
            split=split,
            seed=seed,
            seeds=seeds,
            recipe=recipe,
            settings=assignments(sets or []),
            out=out,
            force=force,
            device=device,
            threads=threads,
            plugins=plugins or (),
            progress=progress,
        )
        described = describe(run, run.graph, run.seeds, run.metrics)
    if as_json:
        print_json(described | {"seconds_per_epoch": run.seconds_per_epoch, "epochs": run.epochs})
        return
    print_scores(described)
    say(f"{run.epochs} epochs at {1000 * run.seconds_per_epoch:.1f} ms. Saved in {run.path}")


@contextmanager
def _progress_bar(shown: bool) -> Iterator[Callable[["Progress"], None]]:
    from rich import progress

    if not (shown and err.file.isatty()):
        yield lambda _: None
        return
    label, detail = (progress.TextColumn(f"{{task.fields[{key}]}}") for key in ("label", "detail"))
    columns = label, progress.BarColumn(20), detail, progress.TimeElapsedColumn()
    with progress.Progress(*columns, console=err, transient=True, refresh_per_second=5) as bar:
        task = bar.add_task("", total=None, label="starting", detail="")

        def update(now: "Progress") -> None:
            seeds, most, epoch = now.recipe.seeds, now.recipe.train.epochs, now.epoch
            bar.update(
                task,
                total=len(seeds) * most,
                completed=seeds.index(now.seed) * most + epoch.number,
                label=f"seed {seeds.index(now.seed) + 1}/{len(seeds)}",
                detail=f"epoch {epoch.number}  loss {epoch.train_loss:.3f}  "
                f"validation {epoch.val_accuracy:.1%}",
            )

        yield update
