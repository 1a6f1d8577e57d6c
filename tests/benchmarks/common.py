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


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def whole_process(command, out=None):
    """Seconds and peak MB, on Linux. The peak starts from this process's, so call it early."""
    with tempfile.TemporaryDirectory() as folder:
        place = {None: folder, "FILE": f"{folder}/file"}.get(out, out)
        out = [] if command == "--help" else ["--out", place, "--quiet"]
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
