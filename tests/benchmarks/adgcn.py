"""ADGCN's speed and memory. Run it on an idle machine: python tests/benchmarks/adgcn.py [PART...]

The parts are epoch, refinement and process. Each ratio compares timings that alternate in one run.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from unittest import mock

import graphdis

# Width, layers and rounds of the authors' settings, all with 5 components and 20 neighbours.
SIZES = {"cora": (32, 10, 6), "citeseer": (26, 9, 9), "pubmed": (24, 9, 7)}


def authors_size(data):
    width, layers, rounds = SIZES[data]
    sizes = {"component_dim": width, "layers": layers, "iterations": rounds, "dropout": 0.17}
    return {f"model.{key}": value for key, value in sizes.items()}


def train(model, data, **kwargs):
    with tempfile.TemporaryDirectory() as folder:
        return graphdis.train(model, data, out=folder, **kwargs)


def epoch():
    """One training step, with the adversary, and one validation pass."""
    print("| Graph | Width, layers, rounds | Threads | Plain PyTorch, ms | Kernel, ms | Ratio |")
    for data, size in SIZES.items():
        for threads in (1, 2):
            job = {"settings": authors_size(data), "threads": threads}
            plain, fast = [], []
            for _ in range(3):
                fast.append(train("adgcn", data, epochs=15, **job).seconds_per_epoch)
                with mock.patch("graphdis.ops.jit.serves", return_value=False):
                    plain.append(train("adgcn", data, epochs=3, **job).seconds_per_epoch)
            slow, quick = (1000 * statistics.median(times) for times in (plain, fast))
            print(
                f"| {data} | {str(size)[1:-1]} | {threads} | {slow:.0f} | {quick:.1f} | {slow / quick:.1f} |"
            )


def refinement():
    """The shipped adgcn-r recipes with and without refinement, over the same number of epochs."""
    print("| Graph | Epochs | Without, s | With, s | Added |")
    for data in SIZES:
        totals, epochs = {"adgcn": 0.0, "adgcn-r": 0.0}, []
        train("adgcn-r", data, epochs=2, settings={"model.warmup": 0})  # load the kernels
        for seed in range(5):
            refined = train("adgcn-r", data, seed=seed)
            epochs.append(refined.epochs)
            same = {"model.gamma": 0, "train.patience": 0}
            unrefined = train("adgcn-r", data, seed=seed, epochs=refined.epochs, settings=same)
            for name, run in (("adgcn", unrefined), ("adgcn-r", refined)):
                totals[name] += sum(each.seconds for each in run.results[seed].history) / 5
        before, after = totals.values()
        print(
            f"| {data} | {statistics.mean(epochs):.0f} | {before:.2f} | {after:.2f} | {after / before - 1:.0%} |"
        )


def process():
    """Whole processes, once their kernels are cached. Peak memory is as Linux reports it."""
    print("| Command | Seconds | Peak MB |")
    large = " ".join(f"--set {key}={value}" for key, value in authors_size("pubmed").items())
    jobs = ["train adgcn demo", "train adgcn cora", "train adgcn citeseer", "train adgcn pubmed"]
    for job in ["--help", *jobs, f"train adgcn-r pubmed {large} --set train.epochs=40"]:
        times = []
        for _ in range(3):
            with tempfile.TemporaryDirectory() as folder:
                out = [] if job == "--help" else ["--out", folder, "--quiet"]
                started = time.perf_counter()
                command = [sys.executable, "-m", "graphdis", *job.split(), *out]
                child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
                _, status, usage = os.wait4(child.pid, 0)
                times.append(time.perf_counter() - started)
                assert status == 0, job
        print(f"| graphdis {job} | {statistics.median(times):.2f} | {usage.ru_maxrss / 1024:.0f} |")


if __name__ == "__main__":
    # `process` comes first, as a child's peak memory starts from that of this process.
    for part in sys.argv[1:] or ["process", "epoch", "refinement"]:
        {"epoch": epoch, "refinement": refinement, "process": process}[part]()
