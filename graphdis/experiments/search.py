"""Searching a model's declared ranges with Optuna, on validation scores only.

Trials go in batches of a fixed size, and the sampler is seeded, so the search does not depend on
the executor. Going on after a stop is then a replay of trials that are kept.
"""

import statistics
import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import TrialState

from graphdis.errors import GraphdisError, InputError
from graphdis.experiments.recipe import Recipe
from graphdis.experiments.trials import Outcome
from graphdis.options import Options, Spec, option, specs

SEARCH_SEEDS, FINAL_SEEDS = (
    1000,
    2000,
)  # past the recipe's first seed, and so clear of those it runs

Score = Callable[[Sequence[tuple[Recipe, int]]], list[Outcome]]


@dataclass(frozen=True, kw_only=True)
class TuneOptions(Options):
    trials: int = option(50, "Settings tried, beside the present ones.", ge=1, le=100_000)
    seeds: int = option(3, "Seeds of a trial that is not pruned.", ge=1, le=100)
    batch: int = option(4, "Trials proposed at once. No more workers than this are busy.", ge=1)
    finalists: int = option(3, "Best trials that are checked on fresh seeds.", ge=1, le=100)
    final_seeds: int = option(5, "How many of those.", ge=1, le=100)


@dataclass
class Candidate:
    number: int  # 0 for the recipe as it was
    values: dict[str, Any]
    plan: Recipe | None  # None if the values do not go together
    scores: list[dict[str, float]] = field(default_factory=list)
    state: TrialState = TrialState.RUNNING
    error: str = ""

    @property
    def merit(self) -> float:
        """Accuracy on a few hundred nodes is too coarse alone, so the Brier score joins it."""
        return statistics.fmean(s["val_accuracy"] - s["val_brier"] for s in self.scores)

    def hear(self, outcome: Outcome) -> None:
        if "error" in outcome:
            self.state, self.error = TrialState.FAIL, outcome["error"]
        else:
            self.scores += outcome["metrics"]


def ranges(plan: Recipe, fixed: Collection[str]) -> dict[str, BaseDistribution]:
    declared = specs(type(plan.model)).items()
    found = {
        k: _distribution(spec) for k, spec in declared if spec.search and f"model.{k}" not in fixed
    }
    if not found:
        raise InputError(f"{plan.name} has no setting left with a range to search.")
    return found


def _distribution(spec: Spec) -> BaseDistribution:
    assert spec.search
    if len(spec.search) != 2 or any(isinstance(end, bool | str | None) for end in spec.search):
        return CategoricalDistribution(spec.search)
    low, high = spec.search
    if spec.type is int:  # widths go in eights, which any usual count of heads divides
        return IntDistribution(low, high, step=8 if low and low % 8 == high % 8 == 0 else 1)
    return FloatDistribution(low, high, log=0 < 10 * low <= high)


def search(
    plan: Recipe,
    space: dict[str, BaseDistribution],
    opt: TuneOptions,
    score: Score,
    progress: Callable[[int], None],
) -> list[Candidate]:
    """Each trial runs a seed at a time, and is pruned once it falls below the median."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # that these options are experimental
        sampler = optuna.samplers.TPESampler(
            n_startup_trials=8, multivariate=True, constant_liar=True, seed=plan.train.seed
        )
    study = optuna.create_study(
        direction="maximize", sampler=sampler, pruner=optuna.pruners.MedianPruner(4)
    )
    tried: list[Candidate] = []
    while len(tried) < opt.trials:
        progress(len(tried))
        asked = [study.ask(space) for _ in range(min(opt.batch, opt.trials - len(tried)))]
        batch = [(trial, _candidate(plan, trial.number + 1, trial.params)) for trial in asked]
        for step in range(opt.seeds):
            alive = [(t, c, c.plan) for t, c in batch if c.plan and c.state == TrialState.RUNNING]
            seed = plan.train.seed + SEARCH_SEEDS + step
            for (trial, candidate, _), outcome in zip(
                alive, score([(p, seed) for *_, p in alive]), strict=True
            ):
                candidate.hear(outcome)
                if candidate.state == TrialState.RUNNING and step < opt.seeds - 1:
                    trial.report(candidate.merit, step)
                    candidate.state = TrialState.PRUNED if trial.should_prune() else candidate.state
        for trial, candidate in batch:
            if candidate.state == TrialState.RUNNING:
                candidate.state = TrialState.COMPLETE
            study.tell(
                trial,
                candidate.merit if candidate.state == TrialState.COMPLETE else None,
                candidate.state,
            )
            tried.append(candidate)
    return tried


def _candidate(plan: Recipe, number: int, drawn: dict[str, Any]) -> Candidate:
    values = {k: float(f"{v:.3g}") if isinstance(v, float) else v for k, v in drawn.items()}
    try:
        return Candidate(number, values, replace(plan, model=replace(plan.model, **values)))
    except InputError as error:
        return Candidate(number, values, None, state=TrialState.FAIL, error=str(error))


def finals(
    plan: Recipe, tried: Sequence[Candidate], opt: TuneOptions, score: Score
) -> list[Candidate]:
    """The best trials and the recipe as it was, on fresh seeds, with the best first."""
    complete = sorted((c for c in tried if c.state == TrialState.COMPLETE), key=lambda c: -c.merit)
    present = {key: getattr(plan.model, key) for key in tried[0].values}
    finalists = [Candidate(0, present, plan)]
    finalists += [Candidate(c.number, c.values, c.plan) for c in complete[: opt.finalists]]
    work = [(c, c.plan, seed) for c in finalists if c.plan for seed in final_seeds(plan, opt)]
    for (candidate, *_), outcome in zip(work, score([each[1:] for each in work]), strict=True):
        candidate.hear(outcome)
    if not (passed := [c for c in finalists if c.state != TrialState.FAIL]):
        raise GraphdisError(f"Every trial failed. The first: {finalists[0].error}")
    return sorted(passed, key=lambda candidate: -candidate.merit)


def final_seeds(plan: Recipe, opt: TuneOptions) -> list[int]:
    return [plan.train.seed + FINAL_SEEDS + step for step in range(opt.final_seeds)]
