import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from typer.testing import CliRunner

from graphdis import registry
from graphdis.cli import app
from graphdis.data.graph import Graph
from graphdis.sdk import Shape, Task

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Triton reads this once, when it is first imported, and PyG imports it.
os.environ.setdefault("TRITON_INTERPRET", "0" if torch.cuda.is_available() else "1")
if "GRAPHDIS_DATA" in os.environ:  # tests run in folders of their own
    os.environ["GRAPHDIS_DATA"] = str(Path(os.environ["GRAPHDIS_DATA"]).absolute())


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test writes to the checkout or the user's cache, or downloads from another machine."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GRAPHDIS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(registry, "_added", {})
    torch.manual_seed(0)
    with socket.socket() as closed:  # bound but not listening, so it refuses connections
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("GRAPHDIS_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
        yield


@pytest.fixture
def benchmark_files():
    """The folder of a benchmark's files. The test is skipped without them."""

    def find(name):
        folder = Path(os.environ.get("GRAPHDIS_DATA", "absent"), name)
        if not folder.is_dir():
            pytest.skip(f"needs {name} under GRAPHDIS_DATA")
        return folder

    return find


@pytest.fixture(scope="session")
def blocks():
    """Three classes of 40 nodes. Both the features and the edges tell them apart."""
    rng = torch.Generator().manual_seed(0)
    y = torch.arange(120) % 3
    x = torch.rand(120, 60, generator=rng) < 0.03 + 0.25 * (torch.arange(60) % 3 == y[:, None])
    linked = torch.rand(120, 120, generator=rng) < 0.004 + 0.05 * (y == y[:, None])
    linked[0, ::3] = True  # more neighbours than are drawn
    linked[-1] = linked[:, -1] = False
    train, val, test = torch.arange(120).split([30, 30, 60])
    return Graph.from_arrays(
        x, linked.nonzero().T, y, classes=["ant", "bee", "cat"], train=train, val=val, test=test
    )


@pytest.fixture
def build():
    """An untrained model in evaluation mode. Shaken, it has no zero bias to hide a fault."""

    def make(name, graph, shaken=True, **options):
        kind = registry.find(name).load()
        model = kind(kind.Options(**options), Shape.of(graph)).eval()
        for parameter in model.parameters() if shaken else ():
            parameter.data += 0.05 * torch.randn_like(parameter)
        return model

    return make


@pytest.fixture
def full_feature_graph():
    """The feature graph as a dense matrix, from all n x n similarities."""

    def make(x, count, similarity):
        heat = (-torch.cdist(x.double(), x.double()).square() / 2).exp()
        alike = heat if similarity == "heat" else torch.cosine_similarity(x, x[:, None], dim=2)
        best = alike.fill_diagonal_(-1).topk(count)
        a = torch.zeros(len(x), len(x)).scatter(1, best.indices, (best.values > 0).float())
        return torch.maximum(a, a.T)

    return make


@pytest.fixture
def cli():
    """Run a command in this process, and check its exit status."""

    def run(*args, status=0):
        result = CliRunner().invoke(app, [str(arg) for arg in args], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in args and not status else result

    return run


@pytest.fixture
def process():
    """Run a command in a new process."""

    def run(*args, **environment):
        command = [sys.executable, "-m", "graphdis", *map(str, args)]
        return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)

    return run


@pytest.fixture
def attack_task():
    def make(graph, budget=1, targets=(), stock=False):
        seen = graph.with_labels(graph.y.where(~graph.test, -1))
        return Task(seen, graph.y, (budget,), targets, stock, torch.device("cpu"))

    return make
