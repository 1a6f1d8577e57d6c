"""The whole GPU check and benchmark: python tests/benchmarks/gpu.py"""

import subprocess
import sys
from pathlib import Path
from unittest import mock

import torch
from adgcn import SIZES, authors_size
from common import main, row, train

from graphdis.ops import aggregation


def check():
    tests = Path(__file__).parents[1]
    files = [tests / "test_gpu.py", tests / "test_contract.py"]
    subprocess.run([sys.executable, "-m", "pytest", "-m", "slow or not slow", *files], check=True)


def epoch(data, settings, capture=False):
    """Milliseconds and peak MB."""
    torch.cuda.reset_peak_memory_stats()
    chosen = settings | {"train.capture": capture, "train.patience": 0}
    run = train("adgcn", data, epochs=30, device="cuda", settings=chosen)
    return 1000 * run.seconds_per_epoch, torch.cuda.max_memory_allocated() / 1e6


def speed():
    print(torch.cuda.get_device_name())
    row("Graph", "Plain PyTorch, ms", "Kernel, ms", "Kernel, captured, ms", "Ratio", "Peak MB")
    for data in SIZES:
        settings = authors_size(data)
        with mock.patch.object(aggregation, "checked_layer", return_value=aggregation._layer):
            plain, _ = epoch(data, settings)
        (kernel, peak), (captured, _) = epoch(data, settings), epoch(data, settings, capture=True)
        times = (f"{each:.1f}" for each in (plain, kernel, captured, plain / min(kernel, captured)))
        row(data, *times, f"{peak:.0f}")


if __name__ == "__main__":
    if not torch.cuda.is_available():
        sys.exit("torch sees no CUDA device.")
    main(check, speed)
