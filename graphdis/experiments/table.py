"""From a grid's cells to trials, and from their outcomes to the rows of its table."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

import torch

from graphdis import registry
from graphdis.data import catalogue
from graphdis.data.graph import Graph
from graphdis.errors import InputError, suggest
from graphdis.experiments import attacking, published, recipe
from graphdis.experiments.grid import Cell, Grid, options_of
from graphdis.experiments.sweep import Sweep
from graphdis.experiments.trials import Outcome, Trial
from graphdis.reports.summaries import CLUSTER, COSTS, MULTILABEL, REFINE, SCORES, budget
from graphdis.training.metrics import summarize

Row = dict[str, Any]


class Planned:
    """A cell with its graph, and every setting decided."""

    def __init__(self, cell: Cell, command: str, graph: Graph, threads: int, device: str) -> None:
        self.cell, self.command, self.graph, self._machine = cell, command, graph, (threads, device)
        self.plan = plan = recipe.for_graph(cell.model, cell.data, graph, cell.chosen, {}, command)
        self.refusal = registry.find(cell.model).load().refusal(graph)
        self.details: dict[str, Any] = {}
        if cell.threat:
            self.arena = attacking.arena_for(
                cell.threat, plan, cell.data, graph, torch.device("cpu")
            )
            self.arena.check([] if self.refusal and not cell.threat.adaptive else [plan])
            self.details = {
                "threat": asdict(cell.threat),
                "surrogate": self.arena.surrogate.as_dict(),
            }
        elif command != "train":
            self.details = asdict(
                recipe.section_options(command, options_of(command), plan, cell.own, {})
            )

    def attacks(self) -> dict[int, Trial]:
        """For each seed, the trial that makes its flips."""
        if self.refusal or not (threat := self.cell.threat) or threat.published:
            return {}
        aim = self.plan if threat.adaptive else self.arena.surrogate
        return {
            seed: Trial.of(
                "flips",
                aim,
                self.graph,
                self.arena.attack_seed(seed),
                *self._machine,
                **self.details,
            )
            for seed in self.plan.seeds
        }

    def trials(self, outcomes: Mapping[str, Outcome]) -> dict[int, Trial]:
        """For each seed, its trial, once any flips are made; or else the trial that makes those."""
        attacks, found = self.attacks(), {}
        for seed in () if self.refusal else self.plan.seeds:
            task, details = self.command, self.details
            if self.cell.threat:
                made = outcomes.get(attacks[seed].key, {}) if attacks else {"flips": []}
                if "flips" not in made:
                    found[seed] = attacks[seed]
                    continue
                task, details = "attacked", details | {"flips": made["flips"]}
            found[seed] = Trial.of(task, self.plan, self.graph, seed, *self._machine, **details)
        return found

    def rows(
        self, trials: Mapping[int, Trial], outcomes: Mapping[str, Outcome], name_split: bool
    ) -> Iterator[Row]:
        cell, plan, threat = self.cell, self.plan, self.cell.threat
        ended = {seed: outcomes.get(trial.key, {}) for seed, trial in trials.items()}
        done = {seed: outcome["metrics"] for seed, outcome in ended.items() if "metrics" in outcome}
        errors = [outcome["error"] for outcome in ended.values() if "error" in outcome]
        status = "failed" if errors else "done" if len(done) == len(ended) else "not run"
        if self.refusal:
            status, errors = "n/a", [f"it cannot serve the graph, because {self.refusal}."]
        data = f"{self.graph.name} {plan.data.split}" if name_split else self.graph.name
        for place, each in enumerate((0, *threat.budgets) if threat else [None]):
            metrics = summarize([scores[place] for scores in done.values()]) if done else {}
            row: Row = {
                "model": cell.model,
                "data": self.graph.name,
                "split": plan.data.split,
                "table": f"{threat.method} on {data}" if threat else "",
                "row": cell.row,
                "column": data if each is None else budget(each),
                "seeds": list(plan.seeds),
                "finished": list(done),
                "status": status,
                "errors": [f"{cell.row} on {data}: {error}" for error in dict.fromkeys(errors)],
                "metrics": {name: asdict(metric) for name, metric in metrics.items()},
                "reference": self._reference(each),
            }
            if threat:
                about = {"method": threat.method, "threat": threat.in_words, "budget": each}
                row |= about | {"targets": bool(threat.targets)}
            yield row

    def _reference(self, each: float | None) -> dict[str, Any] | None:
        plan, threat = self.plan, self.cell.threat
        if threat:
            column = f"{plan.data.name} {threat.method} {each}"
            return (
                threat.published and published.figures(plan.name, plan.model, column, "attack")
            ) or None
        changed = {key[6:] for key in self.cell.chosen if key.startswith("model.")} - {"name"}
        if self.cell.row != plan.name and not changed <= published.conditions(plan.name):
            return None  # the figure is of the model as published, not of this variant
        if self.command == "train":
            return asdict(plan.reference) if plan.reference else None
        return published.for_recipe(plan, self.command)


def plan(grid: Grid, threads: int, device: str) -> list[Planned]:
    @cache
    def load(data: str, split: str) -> Graph:
        return catalogue.load(data, split)

    def graph(cell: Cell) -> Graph:
        dataset = catalogue.named(cell.data)
        return load(
            cell.data, cell.split if dataset and cell.split.lower() in dataset.splits else ""
        )

    return [Planned(cell, grid.opt.command, graph(cell), threads, device) for cell in grid.cells]


def fill(grid: Grid, cells: Sequence[Planned], sweep: Sweep) -> list[Row]:
    """Run what is missing, a graph at a time, so that workers prepare each once."""
    graphs = list(dict.fromkeys(cell.graph for cell in cells))
    by_graph = sorted(cells, key=lambda cell: graphs.index(cell.graph))
    outcomes = sweep.run([(t, cell.graph) for cell in by_graph for t in cell.attacks().values()])
    trials = {cell: cell.trials(outcomes) for cell in cells}
    work = [
        (t, cell.graph) for cell in by_graph for t in trials[cell].values() if t.task != "flips"
    ]
    outcomes |= sweep.run(work)
    splits = {(cell.graph.name, cell.plan.data.split) for cell in cells}
    name_split = len(splits) > len({name for name, _ in splits})
    return [row for cell in cells for row in cell.rows(trials[cell], outcomes, name_split)]


def shown_metrics(grid: Grid, rows: Sequence[Row], multilabel: bool) -> list[str]:
    """The recipe's, or the command's usual ones. Times stay only if asked for, as they vary."""
    usual = {
        "cluster": ["acc", "nmi", "ari"] if not multilabel else ["modularity"],
        "refine": ["labelprop_refined", "labelprop_knn", "labelprop_given"],
    }.get(grid.opt.command, ["test_macro_f1", "test_micro_f1"] if multilabel else ["test_accuracy"])
    metrics = list(grid.opt.metrics) or usual
    for row in rows:
        row["metrics"] = {k: v for k, v in row["metrics"].items() if k in metrics or k not in COSTS}
    return metrics


def compare(rows: Sequence[Row], metric: str, against: str) -> None:
    """Add to each row a paired t-test against one row of its column, over the seeds they share."""
    from scipy.special import stdtr

    columns: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        row |= {"against": None, "p_value": None}
        if metric in row["metrics"] and metric not in COSTS:
            columns.setdefault((row["table"], row["column"]), []).append(row)
    for column in columns.values():
        base = max(
            column, key=lambda r: (r["row"] == against, r["metrics"]["val_accuracy"]["mean"])
        )
        theirs = dict(zip(base["finished"], base["metrics"][metric]["values"], strict=True))
        for row in column:
            own = zip(row["finished"], row["metrics"][metric]["values"], strict=True)
            gaps = [{"gap": value - theirs[seed]} for seed, value in own if seed in theirs]
            row["against"] = base["row"]
            if row is not base and len(gaps) > 1 and (gap := summarize(gaps)["gap"]).std > 1e-12:
                statistic = abs(gap.mean) / gap.std * math.sqrt(len(gaps))
                row["p_value"] = float(2 * stdtr(len(gaps) - 1, -statistic))


def check_metrics(grid: Grid) -> None:
    scores = SCORES | MULTILABEL
    known = {"train": scores | COSTS, "attack": scores, "cluster": CLUSTER, "refine": REFINE}
    for name in (name for name in grid.opt.metrics if name not in known[grid.opt.command]):
        raise InputError(f"There is no metric {name!r}. {suggest(name, known[grid.opt.command])}")
