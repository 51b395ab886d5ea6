"""Chooses the device to compute on and its arithmetic, and gives advice when its memory runs out."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from aerogen.errors import AerogenError, InputError
from aerogen.training.distributed import SINGLE_PROCESS, ProcessGroup

# Only CUDA's allocator has an exception of its own. Its libraries, MPS and the CPU raise RuntimeError.
_NO_MEMORY = re.compile("out of memory|can't allocate memory|not enough memory|ALLOC(ATION)?_FAILED")


def present_devices() -> list[str]:
    cards = [f"cuda:{index}" for index in range(torch.cuda.device_count() * torch.cuda.is_available())]
    return cards + ["mps"] * torch.backends.mps.is_available() + ["cpu"]


def choose_device(name: str | None = None, group: ProcessGroup = SINGLE_PROCESS) -> torch.device:
    """The device of that name, or else the first of CUDA, MPS and the CPU that this machine has."""
    present = present_devices()
    if group.size > 1:
        return _own_device(name, present, group)
    chosen = {None: present[0], "auto": present[0], "cuda": "cuda:0"}.get(name, name or "")
    if chosen not in present:
        raise InputError(f"PyTorch finds no device {name!r} here. Choose from: {', '.join(present)}.")
    return torch.device(chosen)


def _own_device(name: str | None, present: list[str], group: ProcessGroup) -> torch.device:
    if name not in (None, "auto", "cuda", "cpu"):
        raise InputError(f"Under torchrun each rank takes its own device. Choose cuda or cpu, not {name!r}.")
    if name == "cpu" or (name != "cuda" and "cuda:0" not in present):
        return torch.device("cpu")
    if f"cuda:{group.local_rank}" not in present:
        raise InputError("There are more ranks on this machine than GPUs. Lower torchrun's --nproc-per-node.")
    torch.cuda.set_device(group.local_rank)
    return torch.device("cuda", group.local_rank)


def gains_by_mixed_precision(device: torch.device) -> bool:
    """Whether bfloat16 is known to be faster here. On a GPU, the casts may cost more than they save."""
    known = hasattr(torch.cpu, "get_capabilities")  # which older releases of PyTorch lack
    return device.type == "cpu" and known and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Saturated units give denormal gradients, which many CPUs handle far more slowly than zeros."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@contextmanager
def memory_advice(device: torch.device, remedy: str) -> Iterator[None]:
    """Turns running out of memory into an error that gives `remedy`, a sentence."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if not (isinstance(error, MemoryError | torch.OutOfMemoryError) or _NO_MEMORY.search(str(error))):
            raise
        if isinstance(error, MemoryError) or device.type == "cpu" or "CPUAllocator" in str(error):
            raise AerogenError(f"This machine ran out of memory. {remedy}") from error
        raise AerogenError(f"{device} ran out of memory. {remedy} Or free it, or use the cpu.") from error
