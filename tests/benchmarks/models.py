"""The other models' speed: python tests/benchmarks/models.py [memory] [textbook] [amgcn] [every]"""

import time
from statistics import median

from common import main, row, train, whole_process

import graphdis
from graphdis import registry


def memory():
    row("Command", "Seconds", "Peak MB")
    for data in ("flickr", "pubmed"):
        seconds, peak = whole_process(job := f"train amgcn {data}")
        row(job, f"{seconds:.1f}", f"{peak:.0f}")


def seconds_per_epoch(network, loss, epochs):
    """A textbook loop: one step of Adam, then one pass to validate."""
    import torch

    optimizer, times = torch.optim.Adam(network.parameters(), 0.01, weight_decay=5e-4), []
    for _ in range(epochs):
        started = time.perf_counter()
        optimizer.zero_grad()
        loss(network.train()).backward()
        optimizer.step()
        with torch.no_grad():
            loss(network.eval())
        times.append(time.perf_counter() - started)
    return median(times)


def textbook():
    """Against PyG's layers at the same sizes, with dropout before each, as its examples have it."""
    import torch
    from torch.nn import ELU, Dropout, Linear, ReLU
    from torch.nn import functional as F
    from torch_geometric import nn

    def network(name, features, classes):
        def on_graph(layer):
            return layer, "x, edges -> x"

        first, activation, last = {
            "gcn": lambda: (
                nn.GCNConv(features, 64, cached=True),
                ReLU(),
                nn.GCNConv(64, classes, cached=True),
            ),
            "gat": lambda: (
                nn.GATConv(features, 8, 8, dropout=0.6),
                ELU(),
                nn.GATConv(64, classes, dropout=0.6),
            ),
            "sage": lambda: (nn.SAGEConv(features, 64), ReLU(), nn.SAGEConv(64, classes)),
            "appnp": lambda: (Linear(features, 64), ReLU(), Linear(64, classes)),
        }[name]()
        if name == "appnp":
            layers = [first, activation, Dropout(), last, on_graph(nn.APPNP(10, 0.1, cached=True))]
        else:
            layers = [on_graph(first), activation, Dropout(), on_graph(last)]
        return nn.Sequential("x, edges", [(Dropout(), "x -> x"), *layers])

    cora = graphdis.dataset("cora")
    nodes = 20_000
    dense = graphdis.Graph.from_arrays(
        torch.randn(nodes, 128),
        torch.randint(nodes, (2, 5 * nodes)),
        torch.randint(10, (nodes,)),
        name="dense",
    )
    row("Graph", "Model", "Threads", "PyG, ms", "graphdis, ms", "Ratio")
    for graph in (cora, dense):
        for name in ("gcn", "gat", "appnp", "sage"):
            for threads in (1, 2):
                torch.set_num_threads(threads)
                ours = train(name, graph, epochs=30).seconds_per_epoch
                theirs = seconds_per_epoch(
                    network(name, graph.x.shape[1], len(graph.classes)),
                    lambda net, g=graph: F.cross_entropy(net(g.x, g.edge_index)[:140], g.y[:140]),
                    15,
                )
                row(
                    graph.name,
                    name,
                    threads,
                    f"{1000 * theirs:.1f}",
                    f"{1000 * ours:.1f}",
                    f"{theirs / ours:.1f}",
                )


def amgcn():
    """Against the authors' formulation, with dense features and n x n losses, at their sizes."""
    import torch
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
    graphs = [graphdis.dataset(name) for name in ("cora", "pubmed", "photo")]
    row("Model", *(graph.name for graph in graphs))
    for name in registry.models():
        train(name, "demo", epochs=1)  # load the kernels
        cells = []
        for graph in graphs:
            run = train(name, graph, epochs=7)
            first = run.results[0].history[0].seconds
            cells.append(f"{1000 * run.seconds_per_epoch:.1f}" + f" ({first:.0f} s)" * (first > 1))
        row(name, *cells)


if __name__ == "__main__":
    main(memory, textbook, amgcn, every)
