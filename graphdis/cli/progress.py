"""The progress bar of a job that has several stages."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from graphdis.cli.terminal import err, text


@contextmanager
def stages(quiet: bool) -> Iterator[Callable[..., None]]:
    """Yield a function of a stage's name, its steps done, all its steps and any detail."""
    from rich import progress

    if quiet or not err.file.isatty():
        yield lambda *_: None
        return
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(20),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(compact=True),
        progress.TextColumn("left  {task.fields[detail]}"),
    )
    with progress.Progress(*columns, console=err, transient=True, speed_estimate_period=600) as bar:

        def update(stage: str, done: int, total: int, detail: str = "") -> None:
            name = text(stage).plain
            if not bar.tasks or bar.tasks[0].description != name:
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(name, total=total, completed=done, detail=detail)
            bar.update(bar.task_ids[0], completed=done, total=total, detail=detail)

        yield update
