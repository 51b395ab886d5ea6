"""Data-parallel training under torchrun: the process group, and how its ranks stay in agreement."""

import atexit
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed, nn

from aerogen.errors import AerogenError, InputError

T = TypeVar("T")


class StoppedTogether(AerogenError):
    """Raised on the other ranks when a run fails. Rank 0 raises the error itself, and tells the user."""


@dataclass(frozen=True)
class ProcessGroup:
    """The ranks of one run. Only rank 0 writes files and prints, and all use its timings and random draws."""

    rank: int = 0
    size: int = 1
    local_rank: int = 0  # among those on this machine

    @classmethod
    def joined(cls) -> "ProcessGroup":
        """Joins the processes that torchrun started. Without torchrun, the group is this process alone."""
        if int(os.environ.get("WORLD_SIZE", 1)) == 1 or "TORCHELASTIC_RUN_ID" not in os.environ:
            return SINGLE_PROCESS
        if not distributed.is_initialized():
            cards = torch.cuda.is_available() and distributed.is_nccl_available()
            distributed.init_process_group("cpu:gloo,cuda:nccl" if cards else "gloo")
            atexit.register(_destroy_process_group)
        return cls(distributed.get_rank(), distributed.get_world_size(), int(os.environ["LOCAL_RANK"]))

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def parallel(self, module: nn.Module) -> nn.Module:
        """`module` with rank 0's weights, and with its gradients averaged over the group."""
        return module if self.size == 1 else nn.parallel.DistributedDataParallel(module)

    def broadcast(self, value: T) -> T:
        """Rank 0's value, on every rank."""
        box = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]

    def all_gather(self, value: T) -> list[T]:
        values: list[Any] = [value] * self.size
        if self.size > 1:
            distributed.all_gather_object(values, value)
        return values

    def mean(self, values: Tensor) -> Tensor:
        total = values.clone()
        if self.size > 1:
            distributed.all_reduce(total)
        return total / self.size

    def require_same(self, settings: dict[str, Any]) -> None:
        by_rank = self.all_gather(settings)
        with self.failing_together():
            for rank, theirs in enumerate(by_rank):
                if differing := [name for name, value in theirs.items() if by_rank[0][name] != value]:
                    raise InputError(
                        f"Rank {rank} has other {' and '.join(differing)} than rank 0. The ranks of a "
                        "torchrun train one model: give each the same command and the same files."
                    )

    @contextmanager
    def failing_together(self) -> Iterator[None]:
        """A failure inside, on any rank, stops them all, and rank 0 reports it.

        Nothing inside may wait for another rank.
        """
        failure = None
        try:
            yield
        except (AerogenError, OSError) as error:
            failure = error
        for rank, error_there in enumerate(self.all_gather(failure)):
            if error_there is None:
                continue
            if not self.leads:
                raise StoppedTogether(str(error_there))
            raise failure or type(error_there)(f"On rank {rank}: {error_there}")


SINGLE_PROCESS = ProcessGroup()


def _destroy_process_group() -> None:
    if distributed.is_initialized():
        distributed.destroy_process_group()
