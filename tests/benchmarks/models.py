"""The other models' speed: models.py [memory] [peers] [defences] [amgcn] [every]"""

import timeit
from functools import partial
from unittest import mock

from common import main, row, train, untuned_graphs, whole_process

import graphdis
from graphdis import registry


def memory():
    row("Command", "Seconds", "Peak MB")
    for data in ("flickr", "pubmed"):
        seconds, peak = whole_process(job := f"train amgcn {data}")
        row(job, f"{seconds:.1f}", f"{peak:.0f}")


def peers():
    """Each cell is the textbook script's time over ours, then the fastest form's."""
    from peers import LAYERS, forms

    from graphdis.data import splits

    graphs = untuned_graphs()
    row("Model", *graphs)
    for name in LAYERS:
        cells = []
        for kind, graph in graphs.items():
            run = train(name, graph, split="0.6", epochs=15)
            ours, split = run.seconds_per_epoch, splits.apply(graph, "0.6", 0)
            theirs = forms(name, split, compiled=kind == "Dense")
            best = min(theirs, key=theirs.get)
            cells.append(f"{theirs['edge list'] / ours:.1f}, {theirs[best] / ours:.1f} ({best})")
        row(f"`{name}`", *cells)


def defences():
    """A whole fit of 50 epochs against DeepRobust's classes, which hold n x n matrices."""
    from graphdis.plugins.attacks import adapter

    graph = graphdis.dataset("cora-ml")
    arrays = adapter.features(graph), graph.adjacency.to_scipy(), adapter.labels(graph)
    parts = adapter.nodes(graph.train), adapter.nodes(graph.val)
    sizes = {"nfeat": arrays[0].shape[1], "nhid": 16, "nclass": len(graph.classes), "device": "cpu"}
    row("Model", "DeepRobust, s", "graphdis, s", "Ratio")
    for name, module, kind, own in (
        ("gcn-jaccard", "gcn_preprocess", "GCNJaccard", {}),
        ("gcn-svd", "gcn_preprocess", "GCNSVD", {}),
        ("rgcn", "r_gcn", "RGCN", {"nnodes": graph.nodes}),
    ):
        with mock.patch.object(adapter, "_PACKAGES", {"defense": ("gcn", "GCN", module)}):
            stock = getattr(adapter._load()[0], kind)(**sizes, **own)
        calls = (
            partial(stock.fit, *arrays, *parts, train_iters=50, verbose=False),
            partial(train, name, graph, epochs=50, settings={"model.hidden": 16}),
        )
        with adapter.hushed():
            theirs, ours = (min(timeit.repeat(call, number=1, repeat=2)) for call in calls)
        row(f"`{name}`", f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.0f}")


def amgcn():
    """Against the authors' formulation, with dense features and n x n losses, at their sizes."""
    import torch
    from peers import seconds_per_epoch
    from torch.nn import functional as F

    from graphdis.sdk import Shape

    graph, kind = graphdis.dataset("citeseer", "amgcn-20"), registry.find("amgcn").load()
    sizes = {"hidden": 768, "embedding": 256, "nearest": 7, "input_dropout": 0}
    sizes |= {"form": "code", "consistency": 1e-3, "disparity": 5e-3}
    model = kind(kind.Options(**sizes), Shape.of(graph))
    from graphdis.plugins.amgcn import channel_matrices

    given, similar = channel_matrices(graph, model.opt)

    def loss(net):
        pairs = (
            (net.topology, given),
            (net.feature, similar),
            (net.common, given),
            (net.common, similar),
        )
        z_t, z_f, z_ct, z_cf = channels = [own(graph.x, matrix)[0] for own, matrix in pairs]
        total = F.cross_entropy(net.attend(*channels).scores[graph.train], graph.y[graph.train])
        if not net.training:
            return total
        r = torch.eye(graph.nodes) - 1 / graph.nodes
        p, q = (F.normalize(z - z.mean(0)) for z in (z_ct, z_cf))
        hsic = sum(
            ((r @ (a @ a.T)) @ (r @ (b @ b.T))).trace() for a, b in ((z_t, z_ct), (z_f, z_cf))
        )
        return total + 1e-3 * (p @ p.T - q @ q.T).square().mean() + 5e-10 * hsic / 2

    row("Threads", "Authors' formulation, ms", "graphdis, ms", "Ratio")
    for threads in (1, 2):
        torch.set_num_threads(threads)
        settings = {f"model.{key}": value for key, value in sizes.items()}
        ours = train("amgcn", graph, epochs=9, settings=settings).seconds_per_epoch
        theirs = seconds_per_epoch(model, loss, 2)
        row(threads, f"{1000 * theirs:.0f}", f"{1000 * ours:.0f}", f"{theirs / ours:.1f}")


def every():
    """Each model at its defaults: ms an epoch, and in brackets any first epoch over a second."""
    graphs = untuned_graphs()
    row("Model", *graphs)
    for name in registry.models():
        train(name, "demo", epochs=1)  # load the kernels
        cells = []
        for graph in graphs.values():
            run = train(name, graph, epochs=5)
            first = run.results[0].history[0].seconds
            cells.append(f"{1000 * run.seconds_per_epoch:.1f}" + f" ({first:.0f} s)" * (first > 1))
        row(f"`{name}`", *cells)


if __name__ == "__main__":
    main(memory, peers, defences, amgcn, every)
