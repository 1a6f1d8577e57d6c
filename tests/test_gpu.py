"""The Triton kernels against the plain definition: on CUDA, or else in Triton's interpreter."""

import os
import subprocess
import sys

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from test_aggregation import FORMS, assert_kernel_agrees, random_graph
from torch.testing import assert_close

import graphdis
from graphdis.ops import aggregation
from graphdis.sdk import Routing, unit

CUDA = torch.cuda.is_available()
DEVICE = torch.device("cuda" if CUDA else "cpu")
kernels = pytest.importorskip("graphdis.ops.aggregation_triton", reason="needs triton")
needs_cuda = pytest.mark.skipif(not CUDA, reason="needs a CUDA device")


def by_triton(x, graph, alpha, beta, routing, layers=1):
    h = x.to(DEVICE)
    for _ in range(layers):
        h = kernels.layer(unit(h.relu()), graph.to(DEVICE), alpha, beta, routing)
    return h.cpu()


@pytest.mark.parametrize("routing", FORMS, ids=lambda form: "-".join(map(str, form)))
def test_every_form(routing):
    x = torch.randn(5, 3, 5) * (torch.rand(5, 3, 1) > 0.2)
    assert_kernel_agrees(x, random_graph(5, 0.6), routing._replace(iterations=2), fast=by_triton)


@pytest.mark.slow
@settings(max_examples=10)
@given(
    seed=st.integers(0, 1000),
    nodes=st.integers(1, 20),
    density=st.sampled_from([0, 0.3, 1]),
    size=st.sampled_from([(1, 1), (5, 16), (5, 26), (17, 2)]),
    form=st.sampled_from(FORMS),
    layers=st.integers(1, 2),
)
def test_any_graph(seed, nodes, density, size, form, layers):
    torch.manual_seed(seed)
    x = torch.randn(nodes, *size) * (torch.rand(nodes, size[0], 1) > 0.2)
    assert_kernel_agrees(x, random_graph(nodes, density), form, fast=by_triton, layers=layers)


def test_the_kernel_is_used_only_once_it_passes_its_check(monkeypatch, caplog):
    check, right = aggregation.checked_layer.__wrapped__, kernels.layer
    assert check(DEVICE, 2, 3, Routing(1)) is right
    monkeypatch.setattr(kernels, "layer", lambda *args: 1.01 * aggregation._layer(*args))
    assert check(DEVICE, 2, 3, Routing(1)) is aggregation._layer
    assert "failed its check" in caplog.text


@pytest.mark.slow
def test_the_kernels_compile_for_an_h100():
    script = """
import triton
from triton.backends.compiler import GPUTarget
from graphdis.ops import aggregation_triton as k
from graphdis.ops.routing import Routing
for kernel, own in ((k._forward, {"TAPE": 0}), (k._forward, {"TAPE": 1}), (k._backward, {})):
    constants = k.constants_for(5, 26, Routing(3, True, True, 20, False)) | own
    types = {"offsets": "*i64", "columns": "*i64", "slots": "i32"}
    types = dict.fromkeys(kernel.arg_names, "*fp32") | types | dict.fromkeys(constants, "constexpr")
    source = triton.compiler.ASTSource(kernel, types, constants)
    assert triton.compile(source, GPUTarget("cuda", 90, 32)).asm["cubin"]
"""
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": "cache"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@needs_cuda
@pytest.mark.parametrize("model", ["adgcn", "adgcn-r", "gcn", "gat", "sage"])
@pytest.mark.parametrize("way", [{"train.capture": True}, {"train.batch_size": 8}])
def test_captured_steps_and_batches_learn(model, way, blocks):
    run = graphdis.train(model, blocks, epochs=40, device="cuda", settings=way)
    assert run.metrics["test_accuracy"].mean > 0.8


@needs_cuda
def test_metattacks_gradient_is_the_cpus(blocks):
    from graphdis.plugins.attacks.meta_gradient import Objective, Schedule

    weights, tiles = (torch.randn(60, 16) / 4, torch.randn(16, 3) / 2), []
    for device in (DEVICE, torch.device("cpu")):
        x, labels = blocks.x.to(device), torch.eye(3)[blocks.y].to(device)
        objective = Objective(
            x, x.T, blocks.train_nodes.to(device), labels, labels.sum(1), Schedule(20, 0.1, 0.9)
        )
        gradient = objective.gradient(blocks.adjacency.to(device), *(w.to(device) for w in weights))
        tiles.append(next(gradient.tiles())[2].cpu())
    assert_close(*tiles, rtol=1e-3, atol=1e-3)
