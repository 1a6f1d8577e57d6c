"""An experiment's tables as Markdown, LaTeX and CSV. Users' text stays text in each."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from graphdis.reports.summaries import Line, Table

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
} | {sign: f"\\{sign}" for sign in "&%$#_{}"}
_PLACE = "table", "row", "column", "model", "data", "split"
CSV_HEADER = *_PLACE, "metric", "mean", "std", "seeds", "published", "p_value", "status"


def _one_line(cell: object) -> str:
    return " ".join(str(cell).split())


def markdown(summary: Iterable[Line | Table]) -> str:
    def text(cell: object) -> str:
        return re.sub(r"[\\`*\[\]<>|&#~]|(?<!\w)_|_(?!\w)", r"\\\g<0>", _one_line(cell))

    blocks = []
    for part in summary:
        if isinstance(part, Line):
            blocks.append("## " * (part.style == "bold") + text(part.text))
        else:
            rule = ["---" if i < part.words else "---:" for i in range(len(part.columns))]
            rows = [map(text, part.columns), rule, *(map(text, row) for row in part.rows)]
            blocks.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    return "\n\n".join(blocks) + "\n"


def latex(summary: Iterable[Line | Table]) -> str:
    """For \\input in a document that loads booktabs. A table's caption is the line above it."""

    def text(cell: object) -> str:
        return _one_line(cell).translate(str.maketrans(_LATEX))

    lines, caption = [], ""
    for part in summary:
        if isinstance(part, Line):
            caption = text(part.text)
            lines.append(f"% {caption}")
            continue
        header, *rows = (" & ".join(map(text, row)) + r" \\" for row in (part.columns, *part.rows))
        sides = "l" * part.words + "r" * (len(part.columns) - part.words)
        lines[-1:] = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}"]
        lines += [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", header, r"\midrule", *rows]
        lines += [r"\bottomrule", r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def csv_rows(result: Mapping[str, Any]) -> Iterator[list[object]]:
    """A row for each cell and metric, with scores as fractions."""
    for row in result["results"]:
        for name in row["metrics"] or result["metrics"]:
            metric = row["metrics"].get(name, {})
            yield [
                *(row[key] for key in _PLACE),
                name,
                metric.get("mean"),
                metric.get("std"),
                len(row["finished"]),
                (row["reference"] or {}).get(name),
                row["p_value"] if name == result["metrics"][0] else None,
                row["status"],
            ]
