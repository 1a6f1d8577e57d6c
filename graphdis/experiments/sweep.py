"""Running trials that are kept on disk, so that none runs twice."""

import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from graphdis import files, jobs
from graphdis.data.graph import Graph
from graphdis.errors import InputError
from graphdis.experiments.executors import RETRIES, Executor
from graphdis.experiments.trials import Outcome, Trial

Work = tuple[Trial, Graph]


class Sweep:
    """Several sweeps can share a folder at once: each trial has a lock. A failure is not kept.

    With no executor, it only collects what is finished.
    """

    def __init__(
        self, folder: Path, executor: Executor | None, progress: Callable[[int, int], None]
    ) -> None:
        self._folder, self._executor, self._progress = folder / jobs.TRIALS, executor, progress
        self.ran = 0

    def kept(self, trial: Trial) -> Outcome | None:
        with suppress(InputError, KeyError):  # absent or damaged
            return dict(jobs.read(self._folder / f"{trial.key}.json")["outcome"])
        return None

    def run(self, work: Sequence[Work]) -> dict[str, Outcome]:
        """Each trial's outcome, by its key."""
        distinct = {trial.key: (trial, graph) for trial, graph in work}
        outcomes = {
            key: found for key, (trial, _) in distinct.items() if (found := self.kept(trial))
        }
        if self._executor is None:
            return outcomes
        waiting = deque(item for key, item in distinct.items() if key not in outcomes)
        running: dict[Future[Outcome], tuple[Work, BaseFileLock]] = {}
        deaths: Counter[str] = Counter()
        try:
            while waiting or running:
                self._progress(len(outcomes), len(distinct))
                for _ in range(len(waiting)):
                    if len(running) >= self._executor.slots:
                        break
                    trial, graph = item = waiting.popleft()
                    if (lock := self._lock(trial)) is None:
                        waiting.append(item)
                    elif found := self.kept(trial):
                        outcomes[trial.key] = found
                        lock.release()
                    else:
                        running[self._executor.submit(trial, graph)] = item, lock
                if waiting and not running:
                    time.sleep(0.1)  # for another sweep
                for future in wait(running, 1, FIRST_COMPLETED).done:
                    item, lock = running.pop(future)
                    deaths[key := item[0].key] += future.exception() is not None
                    if not future.exception():
                        outcomes[key] = self._keep(item[0], future.result())
                    elif deaths[key] <= RETRIES:
                        waiting.append(item)
                    else:
                        outcomes[key] = {
                            "error": f"its worker died {deaths[key]} times, as for lack of memory."
                        }
                    lock.release()
        finally:
            for _, lock in running.values():
                lock.release()
        return outcomes

    def _lock(self, trial: Trial) -> BaseFileLock | None:
        with files.writing(self._folder), suppress(Timeout):
            (locks := self._folder / ".locks").mkdir(parents=True, exist_ok=True)
            (lock := FileLock(locks / trial.key, blocking=False)).acquire()
            return lock
        return None

    def _keep(self, trial: Trial, outcome: Outcome) -> Outcome:
        self.ran += 1
        if "error" not in outcome:
            about = {"format": jobs.FORMAT, "task": trial.task, "recipe": trial.recipe}
            with (
                files.writing(self._folder),
                files.atomic(self._folder / f"{trial.key}.json") as draft,
            ):
                files.write_json(draft, about | {"outcome": outcome}, indent=None)
        return outcome
