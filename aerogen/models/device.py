"""Choosing where to train."""

import torch

from aerogen.errors import InputError


def present_devices() -> list[str]:
    cards = [f"cuda:{index}" for index in range(torch.cuda.device_count() * torch.cuda.is_available())]
    return cards + ["mps"] * torch.backends.mps.is_available() + ["cpu"]


def choose_device(name: str | None = None) -> torch.device:
    """The device of that name, or else the first of CUDA, MPS and the CPU that this machine has."""
    present = present_devices()
    chosen = {None: present[0], "auto": present[0], "cuda": "cuda:0"}.get(name, name or "")
    if chosen not in present:
        raise InputError(f"PyTorch finds no device {name!r} here. Choose from: {', '.join(present)}.")
    return torch.device(chosen)
