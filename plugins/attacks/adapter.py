"""The one way in to DeepRobust 0.2.11, and the guards for its faults.

Its packages' initialisers import compiled extras that a plain install lacks. Empty stand-ins take
their place while the modules that we need load, and are gone afterwards.
"""

import io
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import torch

from graphdis.sdk import Flip, Graph, InputError, SparseMatrix

HIDDEN = 16
LEAST_DEGREE = 2  # the degree test's power law starts here

_PACKAGES = {
    "global_attack": ("base_attack", "BaseAttack", "mettack"),
    "targeted_attack": ("base_attack", "BaseAttack", "nettack"),
    "defense": ("gcn", "GCN", "gcn"),
}


def _load() -> list[Any]:
    root = Path(import_module("deeprobust.graph").__path__[0])
    before, found = set(sys.modules), []
    try:
        for package, (home, base, wanted) in _PACKAGES.items():
            name = f"deeprobust.graph.{package}"
            if name not in sys.modules:
                spec = ModuleSpec(name, None, is_package=True)
                spec.submodule_search_locations = [str(root / package)]
                stand_in = sys.modules[name] = module_from_spec(spec)
                setattr(stand_in, base, getattr(import_module(f"{name}.{home}"), base))
            found.append(import_module(f"{name}.{wanted}"))
    finally:
        ours = tuple(f"deeprobust.graph.{package}" for package in _PACKAGES)
        for name in [name for name in sys.modules if name not in before and name.startswith(ours)]:
            del sys.modules[name]
    return found


mettack, nettack, gcn = _load()
mettack.tqdm = partial(mettack.tqdm, disable=True)
StockMetattack: Any = mettack.Metattack
StockNettack: Any = nettack.Nettack


@contextmanager
def hushed() -> Iterator[None]:
    """It prints at every flip, and uses forms that torch, numpy and numba warn of."""
    with redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def features(graph: Graph) -> Any:
    x = graph.features
    return x.to_scipy() if isinstance(x, SparseMatrix) else scipy.sparse.csr_matrix(x.numpy())


def labels(graph: Graph) -> np.ndarray:
    """DeepRobust indexes with every label, so an unknown one becomes class 0. No flip reads it."""
    return graph.y.clamp_min(0).numpy()


def nodes(mask: torch.Tensor) -> np.ndarray:
    return np.flatnonzero(mask.numpy())


def surrogate(graph: Graph, device: torch.device) -> Any:
    """The linear two-layer GCN of DeepRobust's examples, trained as they train it."""
    x = features(graph) if isinstance(graph.features, SparseMatrix) else graph.x.numpy()
    model = gcn.GCN(
        x.shape[1], HIDDEN, len(graph.classes), 0, with_relu=False, with_bias=False, device=device
    )
    model.to(device)
    try:
        with hushed():
            known = labels(graph), nodes(graph.train), nodes(graph.val)
            model.fit(x, graph.adjacency.to_scipy(), *known, patience=30)
    except UnboundLocalError:  # it keeps no weights until the validation loss is under 100
        raise diverged() from None
    return model


def diverged() -> InputError:
    return InputError(
        "The attack's surrogate diverged, as the features are too large for it. Scale them down, "
        "or use --method prbcd."
    )


def degree_ratios(clean: np.ndarray, now: np.ndarray, ends: np.ndarray, change: Any) -> np.ndarray:
    """The degree test's statistic, were ends of these [pairs, 2] degrees to change by 1 or -1.

    This is Nettack's form. Metattack's own has a wrong sign, and crashes.
    """

    def summary(degrees: np.ndarray) -> tuple[Any, Any]:
        counted = degrees[degrees >= LEAST_DEGREE].astype(np.float64)
        return np.log(counted).sum(), np.float64(len(counted))

    def likelihood(logs: Any, count: Any) -> Any:
        alpha = nettack.compute_alpha(count, logs, LEAST_DEGREE)
        return nettack.compute_log_likelihood(count, alpha, logs, LEAST_DEGREE)

    ends = ends.astype(np.float64)
    before = summary(clean)
    after = nettack.update_Sx(*summary(now), ends, ends + np.reshape(change, (-1, 1)), LEAST_DEGREE)
    with np.errstate(all="ignore"):  # no node of degree 2: the ratio is NaN, and nothing passes
        pooled = likelihood(before[0] + after[0], before[1] + after[1])
        return 2 * (likelihood(*before) + likelihood(*after) - pooled)


class DegreeTable:
    """Which flips pass the degree test. That depends only on the ends' degrees and the sign."""

    def __init__(self, clean: torch.Tensor, now: torch.Tensor, cutoff: float) -> None:
        values, self.kinds = now.unique(return_inverse=True)
        ends = torch.cartesian_prod(values, values).cpu().numpy()
        degrees = clean.cpu().numpy(), now.cpu().numpy()
        passed = np.stack([degree_ratios(*degrees, ends, change) < cutoff for change in (1, -1)])
        self.add, self.remove = torch.from_numpy(passed).view(2, len(values), -1).to(now.device)


def stock_meta_flips(
    attacker: Any, graph: Graph, made: Sequence[Flip], cutoff: float | None
) -> Iterator[Flip]:
    """Run the unmodified Metattack a flip at a time, which it allows by accumulating them."""

    def degree_mask(now: torch.Tensor, clean: torch.Tensor, cutoff: float) -> tuple[Any, None]:
        table = DegreeTable(clean.sum(0).to_dense(), now.detach().sum(0), cutoff)
        pairs = table.kinds[:, None], table.kinds
        return torch.where(now > 0, table.remove[pairs], table.add[pairs]), None

    attacker.log_likelihood_constraint = degree_mask
    changes = attacker.adj_changes.data
    for u, v, added, *_ in made:
        changes[u, v] = changes[v, u] = 1 if added else -1
    inputs = features(graph), graph.adjacency.to_scipy(), labels(graph), nodes(graph.train)
    while True:
        before = changes.clone()
        with hushed():
            attacker.attack(*inputs, nodes(~graph.train), 1, cutoff is not None, cutoff)
        if not all(weight.isfinite().all() for weight in attacker.weights):
            raise diverged()
        u, v = (changes != before).nonzero()[0].tolist()
        if u == v or before[u, v]:  # it flips the diagonal, or back, once nothing else is allowed
            return
        yield Flip(u, v, bool(changes[u, v] > 0))
