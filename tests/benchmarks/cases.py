"""AM-GCN's two case studies: python tests/benchmarks/cases.py"""

import tempfile

import torch
from common import row, train

import graphdis

RIVALS = {"amgcn-case1": "mlp", "amgcn-case2": "deepwalk"}


def percent(run):
    accuracy = run.metrics["test_accuracy"]
    return f"{100 * accuracy.mean:.1f} ± {100 * accuracy.std:.1f}"


row("Graph", "amgcn", "gcn", "Rival", "Attention: topology, feature, common")
for case, rival in RIVALS.items():
    with tempfile.TemporaryDirectory() as folder:
        run = graphdis.train("amgcn", case, seeds=5, threads=1, out=folder)
        attention = torch.cat([run.predict(seed=seed).attention for seed in run.seeds]).mean(0)
    gcn, other = (percent(train(name, case, seeds=5, threads=1)) for name in ("gcn", rival))
    shares = ", ".join(f"{share:.2f}" for share in attention)
    row(case, percent(run), gcn, f"{rival} {other}", shares)
