"""The common models as PyG's examples write them, at graphdis's default sizes."""

import time
import warnings
from functools import partial
from statistics import median

import torch
from torch.nn import ELU, BatchNorm1d, Dropout, Linear, ReLU
from torch.nn import functional as F
from torch_geometric import nn, utils

warnings.filterwarnings("ignore", "Sparse")


class Gcnii(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.ModuleList(
            nn.GCN2Conv(64, 0.1, 0.5, layer + 1, cached=True) for layer in range(16)
        )

    def forward(self, x, edges):
        start = x
        for layer in self.layers:
            x = layer(F.dropout(x, 0.6, self.training), start, edges).relu()
        return x


def _mlp(f, c):
    return [Dropout(), Linear(f, 64), ReLU(), Dropout(), Linear(64, c)]


def _two(first, last, between=None):
    return [Dropout(), first, *(between or [ReLU()]), Dropout(), last]


LAYERS = {
    "mlp": _mlp,
    "gcn": lambda f, c: _two(nn.GCNConv(f, 64, cached=True), nn.GCNConv(64, c, cached=True)),
    "gat": lambda f, c: _two(
        nn.GATConv(f, 8, 8, dropout=0.6), nn.GATConv(64, c, dropout=0.6), [ELU()]
    ),
    "sage": lambda f, c: _two(nn.SAGEConv(f, 64), nn.SAGEConv(64, c)),
    "appnp": lambda f, c: [*_mlp(f, c), nn.APPNP(10, 0.1, cached=True)],
    "sgc": lambda f, c: [nn.SGConv(f, c, 2, cached=True)],
    "chebnet": lambda f, c: _two(nn.ChebConv(f, 64, 2), nn.ChebConv(64, c, 2)),
    "arma": lambda f, c: _two(
        nn.ARMAConv(f, 16, 2, dropout=0.75), nn.ARMAConv(16, c, 2, dropout=0.75, act=None)
    ),
    "mixhop": lambda f, c: [
        *_two(nn.MixHopConv(f, 20), nn.MixHopConv(60, c), [BatchNorm1d(60), ReLU()]),
        Linear(3 * c, c),
    ],
    "gcnii": lambda f, c: [Dropout(), Linear(f, 64), ReLU(), Gcnii(), Dropout(), Linear(64, c)],
}
EDGE_LIST_ONLY = "mlp", "gat", "chebnet", "arma"  # no sparse product serves them


class Network(torch.nn.ModuleList):
    def forward(self, x, edges):
        for layer in self:
            x = layer(x, edges) if isinstance(layer, nn.MessagePassing | Gcnii) else layer(x)
        return x


def seconds_per_epoch(network, loss, epochs):
    """A textbook loop: one step of Adam, then one pass to validate. The first epoch is left out."""
    optimizer, times = torch.optim.Adam(network.parameters(), 0.01, weight_decay=5e-4), []
    for _ in range(epochs + 1):
        started = time.perf_counter()
        optimizer.zero_grad()
        loss(network.train()).backward()
        optimizer.step()
        with torch.no_grad():
            loss(network.eval())
        times.append(time.perf_counter() - started)
        if sum(times[1:]) > 2:
            break
    return median(times[1:])


def forms(name, graph, compiled):
    """Seconds an epoch over an edge list, over a sparse matrix, and under torch.compile."""
    x, parts = graph.x, {True: graph.train_nodes, False: graph.val.nonzero().flatten()}

    def loss(net, edges):
        return F.cross_entropy(net(x, edges)[parts[net.training]], graph.y[parts[net.training]])

    inputs = {"edge list": graph.edge_index}
    if name not in EDGE_LIST_ONLY:
        inputs["sparse"] = utils.to_torch_csr_tensor(graph.edge_index, size=graph.nodes)
    if compiled:
        inputs["compiled"] = graph.edge_index
    seconds = {}
    for form, edges in inputs.items():
        network = Network(LAYERS[name](x.shape[1], len(graph.classes)))
        if form == "compiled":
            torch.compiler.reset()
            network(x, edges)  # fill the caches, or it would compile twice
            network.compile()
        seconds[form] = seconds_per_epoch(network, partial(loss, edges=edges), 9)
    return seconds
