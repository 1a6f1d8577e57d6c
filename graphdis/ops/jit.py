"""Compiling, caching and threading of the numba kernels."""

import hashlib
import logging
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
import torch
from filelock import FileLock
from numba.core import event
from torch import Tensor

log = logging.getLogger("graphdis")

LARGEST_NODE = 2048  # components x width. Kernels unroll a node, so larger ones compile for long

_compile = partial(numba.njit, error_model="numpy", no_cfunc_wrapper=True)
helper = _compile(no_cpython_wrapper=True)  # for functions that only kernels call
inline = _compile(no_cpython_wrapper=True, forceinline=True)


def serves(x: Tensor) -> bool:
    """Whether the CPU kernels take this tensor."""
    return x.is_cpu and x.dtype == torch.float32


def serves_nodes(x: Tensor) -> bool:
    """Whether those that pack nodes take these [nodes, components, width] vectors."""
    return serves(x) and x.shape[1] * x.shape[2] <= LARGEST_NODE


def threads() -> int:
    """Give the kernels as many threads as torch has, and return that number."""
    wanted = torch.get_num_threads()
    count = min(wanted, numba.config.NUMBA_NUM_THREADS)
    numba.set_num_threads(count)
    if torch.get_num_threads() != wanted:  # starting numba's pool resets OpenMP's thread count
        torch.set_num_threads(wanted)
    return count


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function at first use, say so, and keep the result on disk."""

    def decorate(function: Callable[..., Any]) -> Any:
        # numba notices a change in the function's own file only, and names its cache after it.
        function.__qualname__ += _shared_source()
        dispatcher = _compile(cache=True, **options)(function)
        load_or_compile = dispatcher.compile

        def locked(signature: Any) -> Any:
            # Two processes that save at once can file each other's code under their own signature.
            with (
                FileLock(Path(dispatcher.stats.cache_path, "compile.lock")),
                event.install_listener("numba:compile", _Announcer()),
            ):
                return load_or_compile(signature)

        dispatcher.compile = locked
        return dispatcher

    return decorate


@cache
def _shared_source() -> str:
    sources = (Path(__file__).with_name(name) for name in ("jit.py", "routing.py", "simd.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]


class _Announcer(event.Listener):
    said = False

    def on_start(self, _: Any) -> None:
        if not _Announcer.said:
            _Announcer.said = True
            log.info("Compiling CPU kernels. Later runs of a model of this size reuse them.")

    def on_end(self, _: Any) -> None:
        pass
