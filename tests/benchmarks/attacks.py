"""The attacks' speed: python tests/benchmarks/attacks.py [memory] [metattack] [nettack]"""

import tempfile
import time

import numpy as np
from common import main, row, whole_process

import graphdis


def attack(data, **options):
    with tempfile.TemporaryDirectory() as folder:
        return graphdis.attack(data, models="none", out=folder, **options)


def seconds_a_flip(data, flips, **options):
    """The median, which leaves out the surrogate's training."""
    times = []
    attack(data, flips=flips, progress=lambda *_: times.append(time.perf_counter()), **options)
    return np.median(np.diff(times[1:]))


def memory():
    row("Command", "Seconds", "Peak MB")
    for job in ("cora-lcc --flips 10", "cora-lcc --rate 0.05", "pubmed --split prognn --flips 10"):
        seconds, peak = whole_process(f"attack {job} --models none")
        row(job, f"{seconds:.1f}", f"{peak:.0f}")


def metattack():
    row("Threads", "Stock, s a flip", "Ours, ms a flip", "Ratio")
    for threads in (1, 2):
        stock = seconds_a_flip("cora-lcc", 2, stock=True, threads=threads)
        ours = seconds_a_flip("cora-lcc", 50, threads=threads)
        row(threads, f"{stock:.2f}", f"{1000 * ours:.1f}", f"{stock / ours:.0f}")
    print(f"Pubmed: {seconds_a_flip('pubmed', 4, split='prognn'):.2f} s a flip")


def nettack():
    row("Stock, s", "Ours, s", "Ratio")
    stock, ours = (
        attack("cora-lcc", method="nettack", stock=each).attack_seconds for each in (True, False)
    )
    row(f"{stock:.1f}", f"{ours:.2f}", f"{stock / ours:.0f}")


if __name__ == "__main__":
    main(memory, metattack, nettack)
