"""Where trials run: in this process, in local processes, or on a Ray cluster."""

import logging
import os
import signal
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import torch

from graphdis.data import folder
from graphdis.data.graph import Graph
from graphdis.errors import InputError
from graphdis.experiments import trials
from graphdis.experiments.trials import Outcome, Trial, run_trial

log = logging.getLogger("graphdis")

RETRIES = 3  # of a trial whose worker died
_THREAD_LIMITS = "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"


class Executor(Protocol):
    @property
    def slots(self) -> int:
        """How many trials to have under way."""

    def submit(self, trial: Trial, graph: Graph) -> "Future[Outcome]":
        """The future raises only if the worker died."""


@contextmanager
def executor(jobs: int, ray: str | None, threads: int) -> Iterator[Executor]:
    if jobs < 1 or threads < 1:
        raise InputError("--jobs and --threads count from 1.")
    if ray and jobs > 1:
        raise InputError("Give --jobs or --ray, not both.")
    if ray:
        with _ray(ray) as cluster:
            yield cluster
        return
    if jobs > 1:
        import loky

        if jobs > (most := max(1, loky.cpu_count() // threads)):
            log.warning("The cores allow %d jobs of %d threads, so that many run.", most, threads)
            jobs = most
    with _serial() if jobs == 1 else _processes(jobs, threads) as local:
        yield local


class _Serial:
    slots = 1

    def submit(self, trial: Trial, graph: Graph) -> "Future[Outcome]":
        future: Future[Outcome] = Future()
        future.set_result(run_trial(trial, lambda: graph))
        return future


@contextmanager
def _serial() -> Iterator[Executor]:
    before = torch.get_num_threads()
    try:
        yield _Serial()
    finally:
        torch.set_num_threads(before)
        trials.forget()


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C and standard output to the parent, and end if it is killed."""
    import psutil

    def watch() -> None:
        while psutil.pid_exists(parent) and os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    threading.Thread(target=watch, daemon=True).start()


class _Processes:
    """Each worker is a pool of its own, so that a death costs one trial only."""

    def __init__(self, slots: int, threads: int, scratch: Path) -> None:
        self.slots, self._threads, self._scratch = slots, threads, scratch
        self.workers: list[tuple[Any, Future[Outcome]]] = []

    def submit(self, trial: Trial, graph: Graph) -> "Future[Outcome]":
        import loky

        if not (path := self._scratch / graph.fingerprint).exists():
            folder.write(graph, path)
        idle = next((worker for worker in self.workers if worker[1].done()), None)
        if idle:
            self.workers.remove(idle)
        if idle and not idle[1].exception():
            pool = idle[0]
        else:
            limits = dict.fromkeys(_THREAD_LIMITS, str(self._threads))
            pool = loky.ProcessPoolExecutor(
                1, initializer=_start_worker, initargs=(os.getpid(),), env=limits
            )
        future: Future[Outcome] = pool.submit(run_trial, trial, partial(folder.read, path))
        self.workers.append((pool, future))
        return future


@contextmanager
def _processes(jobs: int, threads: int) -> Iterator[Executor]:
    with tempfile.TemporaryDirectory(prefix="graphdis-") as scratch:
        processes = _Processes(jobs, threads, Path(scratch))
        try:
            yield processes
        finally:
            for pool, _ in processes.workers:
                pool.shutdown(kill_workers=True)


def _on_ray(trial: Trial, graph: list[Any]) -> Outcome:
    import ray

    return run_trial(trial, lambda: ray.get(graph[0]))  # in a list, Ray fetches it only if asked


class _Ray:
    """Graphs and plugins travel through Ray, so its machines need share no disk."""

    def __init__(self, ray: Any) -> None:
        self._ray, self._task = ray, ray.remote(max_retries=0, max_calls=0)(_on_ray)
        self._graphs: dict[str, Any] = {}

    @property
    def slots(self) -> int:
        return max(2, 2 * int(self._ray.cluster_resources().get("CPU", 1)))

    @property
    def has_gpus(self) -> bool:
        return bool(self._ray.cluster_resources().get("GPU"))

    def submit(self, trial: Trial, graph: Graph) -> "Future[Outcome]":
        if graph.fingerprint not in self._graphs:
            self._graphs[graph.fingerprint] = self._ray.put(replace(graph))
        needs = {"num_cpus": trial.threads, "num_gpus": int(trial.device != "cpu")}
        cores = max(node["Resources"].get("CPU", 0) for node in self._ray.nodes())
        if 0 < cores < trial.threads:
            raise InputError(
                f"No machine of the cluster has {trial.threads} cores. Lower --threads."
            )
        task = self._task.options(**needs).remote(trial, [self._graphs[graph.fingerprint]])
        return task.future()


@contextmanager
def _ray(address: str) -> Iterator[Executor]:
    try:
        import ray
    except ImportError:
        raise InputError(
            "--ray needs Ray. Install graphdis with its extra: graphdis[ray]."
        ) from None
    if ours := not ray.is_initialized():
        host, _, port = address.removeprefix("ray://").rpartition(":")
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            if address not in ("auto", "local"):  # Ray itself would go on trying for minutes
                socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, ValueError, OverflowError) as error:
            raise InputError(
                f"No Ray cluster answers at {address}. Give its head as HOST:PORT, or auto."
            ) from error
    try:
        yield _Ray(ray)
    finally:
        if ours:
            ray.shutdown()
