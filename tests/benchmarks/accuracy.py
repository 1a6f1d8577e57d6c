"""The figures in docs/results.md: python tests/benchmarks/accuracy.py MODELS DATASETS SEEDS [SPLIT]

MODELS and DATASETS are separated by commas. Runs are kept under runs/accuracy, so a table that was
interrupted goes on. One thread is used, so that several tables can be made at once.
"""

import sys

from common import row

import graphdis

models, datasets, seeds, *split = sys.argv[1:]
for model in models.split(","):
    for data in datasets.split(","):
        out = f"runs/accuracy/{'-'.join([model, data, seeds, *split])}"
        run = graphdis.train(
            model, data, split="".join(split), seeds=int(seeds), threads=1, out=out
        )
        scores = (f"{key} {100 * m.mean:.1f} ± {100 * m.std:.1f}" for key, m in run.metrics.items())
        row(model, data, run.recipe.data.split, *scores)
