"""The processes that train one model together under torchrun. Alone, each call does nothing."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import compress
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch import distributed as dist

T = TypeVar("T")


def launched() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1 and "TORCHELASTIC_RUN_ID" in os.environ


@contextmanager
def joined(device: torch.device) -> Iterator[torch.device]:
    """Join the others, if torchrun started several. Yields this process's own device."""
    if not launched():
        yield device
        return
    if device.type == "cuda":
        torch.cuda.set_device(device := torch.device("cuda", int(os.environ["LOCAL_RANK"])))
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device
    finally:
        dist.destroy_process_group()


def size() -> int:
    return dist.get_world_size() if launched() and dist.is_initialized() else 1


def rank() -> int:
    return dist.get_rank() if size() > 1 else 0


def leaders(value: T) -> T:
    """The first process's value."""
    held = [value]
    if size() > 1:
        dist.broadcast_object_list(held)
    return held[0]


def total(tensor: Tensor) -> Tensor:
    if size() > 1:
        dist.all_reduce(tensor)
    return tensor


def mix_gradients(parameters: Iterable[nn.Parameter], share: float) -> None:
    """Make each gradient the sum of every process's, each weighed by its share of the batch."""
    if size() > 1:
        parameters = list(parameters)
        has = total(
            torch.tensor(
                [p.grad is not None for p in parameters], device=parameters[0].device
            ).long()
        )
        for parameter in compress(parameters, has.tolist()):  # another's part may use more of them
            parameter.grad = (
                torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
            )
        grads = [p.grad for p in parameters if p.grad is not None]
        mixed = total(share * torch.cat([grad.flatten() for grad in grads]))
        for grad, part in zip(grads, mixed.split([grad.numel() for grad in grads]), strict=True):
            grad.copy_(part.view_as(grad))
