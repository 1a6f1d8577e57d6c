"""ADGCN's speed and memory: adgcn.py [process] [epoch] [peak] [refinement]"""

import timeit
from functools import partial
from statistics import mean, median
from unittest import mock

from common import main, row, train, whole_process

# Width, layers and rounds of the authors' settings, all with 5 components and 20 neighbours.
SIZES = {"cora": (32, 10, 6), "citeseer": (26, 9, 9), "pubmed": (24, 9, 7)}
DROPOUT = {"dropout": 0.17, "output_dropout": 0.17}
DROPOUT |= {"input_dropout": 0, "projection_dropout": 0, "node_dropout": 0}


def authors_size(data):
    sizes = dict(zip(("component_dim", "layers", "iterations"), SIZES[data], strict=True))
    return {f"model.{key}": value for key, value in (sizes | DROPOUT).items()}


def process():
    """Whole processes. The median of three leaves out a first run that compiles."""
    row("Command", "Seconds", "Peak MB")
    large = " ".join(f"--set {key}={value}" for key, value in authors_size("pubmed").items())
    jobs = [f"train adgcn {data}" for data in ("demo", *SIZES)]
    jobs += ["train adgcn-plus cora", "train grand cora"]
    for job in ["--help", *jobs, f"train adgcn-r pubmed {large} --set train.epochs=25"]:
        seconds, peak = map(median, zip(*(whole_process(job) for _ in range(3)), strict=True))
        row(job, f"{seconds:.2f}", f"{peak:.0f}")


def epoch():
    """One training step, with the adversary, and one validation pass. The two paths take turns."""
    row("Graph", "Width, layers, rounds", "Threads", "Plain PyTorch, ms", "Kernel, ms", "Ratio")
    for data, size in SIZES.items():
        for threads in (1, 2):
            job = {"settings": authors_size(data), "threads": threads}
            plain, fast = [], []
            for _ in range(1 if data == "pubmed" else 3):
                fast.append(train("adgcn", data, epochs=15, **job).seconds_per_epoch)
                with mock.patch("graphdis.ops.jit.serves_nodes", return_value=False):
                    plain.append(train("adgcn", data, epochs=3, **job).seconds_per_epoch)
            slow, quick = 1000 * median(plain), 1000 * median(fast)
            row(
                data, str(size)[1:-1], threads, f"{slow:.0f}", f"{quick:.1f}", f"{slow / quick:.1f}"
            )


def peak():
    """The forward kernel's arithmetic on one thread, beside that of a large matrix product."""
    import numpy as np
    import torch
    from threadpoolctl import threadpool_limits

    import graphdis
    from graphdis.sdk import Routing, aggregate

    def rate(operations, call):
        return operations / min(timeit.repeat(call, number=1, repeat=7)) / 1e9

    torch.set_num_threads(1)
    square, half = np.ones((2048, 2048), np.float32), torch.tensor(0.5)
    with threadpool_limits(1):
        most = rate(2 * 2048**3, lambda: square @ square)
    row("Graph", "Kernel, GFLOP/s", "Matrix product, GFLOP/s", "Share")
    for data, (width, layers, rounds) in SIZES.items():
        a = graphdis.dataset(data).adjacency
        x = torch.rand(a.shape[0], 5, width)
        # A round takes a dot product and a weighted sum for each edge, and scales each node.
        operations = layers * rounds * 5 * width * (4 * len(a.values) + 3 * len(x))
        ours = rate(
            operations, partial(aggregate, x, a, half, half, Routing(rounds), layers=layers)
        )
        row(data, f"{ours:.0f}", f"{most:.0f}", f"{ours / most:.0%}")


def refinement():
    """The shipped adgcn-r recipes, against the same epochs with gamma = 0. Three seeds."""
    row("Graph", "Epochs", "Without, s", "With, s", "Added")
    for data in SIZES:
        train("adgcn-r", data, epochs=2, settings={"model.warmup": 0})  # load the kernels
        measured = []
        for seed in range(3):
            refined = train("adgcn-r", data, seed=seed)
            off = {"model.gamma": 0, "train.patience": 0}
            plain = train("adgcn-r", data, seed=seed, epochs=refined.epochs, settings=off)
            seconds = [
                sum(e.seconds for e in run.results[seed].history) for run in (plain, refined)
            ]
            measured.append([refined.epochs, *seconds])
        epochs, before, after = map(mean, zip(*measured, strict=True))
        row(data, f"{epochs:.0f}", f"{before:.2f}", f"{after:.2f}", f"{after / before - 1:.0%}")


if __name__ == "__main__":
    main(process, epoch, peak, refinement)
