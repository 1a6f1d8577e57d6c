"""What the benchmarks share. Run them on an idle machine, with the datasets at hand."""

import logging
import os
import subprocess
import sys
import tempfile
import time

import graphdis

logging.getLogger("graphdis").setLevel(logging.ERROR)  # short runs warn that they learnt little


def train(model, data, **kwargs):
    """A run whose folder is gone, so only its results can be read."""
    with tempfile.TemporaryDirectory() as folder:
        return graphdis.train(model, data, out=folder, **kwargs)


def untuned_graphs():
    """Three graphs that no setting was chosen on. The large ones have 100,000 edges."""
    import numpy as np

    from graphdis.data import generated

    people, rng = generated.people(7, 20_000, 2000, [3, 1, 1, 0]), np.random.default_rng(0)
    y, mix = people.groups[0], rng.standard_normal((2000, 128), np.float32)
    return {
        "Small": graphdis.dataset("cora-ml"),
        "Sparse": graphdis.Graph.from_arrays(people.x, people.edges, y, name="sparse"),
        "Dense": graphdis.Graph.from_arrays(people.x @ mix / 6, people.edges, y, name="dense"),
    }


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def whole_process(command, out=None):
    """Seconds and peak MB, on Linux. The peak starts from this process's, so call it early."""
    with tempfile.TemporaryDirectory() as folder:
        place = {None: folder, "FILE": f"{folder}/file"}.get(out, out)
        out = [] if command.split()[0] in ("--help", "eval") else ["--out", place, "--quiet"]
        started = time.perf_counter()
        arguments = [sys.executable, "-m", "graphdis", *command.split(), *out]
        child = subprocess.Popen(arguments, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0, command
        return time.perf_counter() - started, usage.ru_maxrss / 1024


def main(*parts):
    """Run the parts named on the command line, or all."""
    by_name = {part.__name__: part for part in parts}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
