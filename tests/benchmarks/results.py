"""Rewrite the tables in docs/ from finished trials: python tests/benchmarks/results.py OUT

A table stands between `<!-- run: ARGUMENTS -->` and `<!-- end -->`. Its trials come from
`graphdis run ARGUMENTS --out OUT`; this script runs none, and leaves a table as it is unless OUT
holds all its trials.
"""

import json
import re
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path

from graphdis.reports import formats, summaries

BLOCK = re.compile(r"(<!-- run: (.*?) -->\n).*?(<!-- end -->)", re.S)


def cell(row, metric, first):
    differs = metric == first and row["p_value"] is not None and row["p_value"] < 0.05
    return summaries.score_cell(row, metric) + " †" * differs


def summary(result):
    rows = result["results"]
    for title in dict.fromkeys(row["table"] for row in rows):
        for metric in result["metrics"]:
            yield summaries.Line(summaries.caption(title, metric, result["multilabel"]))
            shown = partial(cell, metric=metric, first=result["metrics"][0])
            yield summaries.grid([row for row in rows if row["table"] == title], shown)
    seeds = " or ".join(map(str, sorted({len(row["seeds"]) for row in rows})))
    bases = {row["against"] for row in rows if row["p_value"] is not None}
    notes = [f"{seeds} seeds."]
    notes += [f"† differs from {bases.pop() if len(bases) == 1 else 'the best'}."] if bases else []
    yield summaries.Line(" ".join(notes))


def table(match):
    command = [sys.executable, "-m", "graphdis", "run", *shlex.split(match[2]), "--collect"]
    result = json.loads(subprocess.check_output([*command, "--out", sys.argv[1], "--json"]))
    if any(row["status"] == "not run" for row in result["results"]):
        print(f"Left as it is: {match[2]}")
        return match[0]
    return f"{match[1]}`graphdis run {match[2]}`\n\n{formats.markdown(summary(result))}{match[3]}"


if __name__ == "__main__":
    for page in (Path(__file__).parents[2] / "docs").glob("*.md"):
        page.write_text(BLOCK.sub(table, page.read_text("utf-8")), "utf-8")
