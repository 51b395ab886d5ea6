"""PyTorch's fused AdamW, with its state named for checkpoints and its overhead cut on a CPU."""

import torch
from torch import Tensor, nn

from aerogen.models.network import Network

CLEARING_STEPS = 200  # between calls of `clear_tiny_moments`
_TINY = 1e-22  # its root is far below Adam's epsilon, and it takes over 200 steps to decay to 1e-35
_SMALL = 2**15  # values in a parameter
_ALIGNMENT = 16  # values, which is 64 bytes


class Optimiser:
    """The learning rate is the tensor `rate`, so that it can change inside a CUDA graph.

    On a CPU, AdamW spends longer on a small parameter's bookkeeping than on its arithmetic. There the small
    parameters, and their gradients, become views of one flat parameter, which AdamW updates in their place.
    """

    def __init__(self, network: Network, *, betas: tuple[float, float], weight_decay: float) -> None:
        device, named = network.device, dict(network.named_parameters())
        self.small = {name: each for name, each in named.items() if each.is_cpu and each.numel() <= _SMALL}
        self.separate = {name: each for name, each in named.items() if name not in self.small}
        self.flat = [self._flattened()] if self.small else []
        self.rate = torch.zeros((), device=device)
        self.adamw = torch.optim.AdamW(
            [*self.separate.values(), *self.flat],
            lr=self.rate,
            betas=betas,
            weight_decay=weight_decay,
            fused=True,
            capturable=device.type == "cuda",
        )

    def zero_grad(self) -> None:
        for parameter in self.separate.values():
            parameter.grad = None
        for flat in self.flat:
            assert flat.grad is not None
            flat.grad.zero_()

    def step(self) -> None:
        self.adamw.step()

    def state(self) -> dict[str, Tensor]:
        """The live moments and step count of each parameter. They exist once a step has been taken."""
        state = {
            f"{name}.{part}": value
            for name, parameter in self.separate.items()
            for part, value in self.adamw.state[parameter].items()
        }
        for flat in self.flat:
            for part, value in self.adamw.state[flat].items():
                views = self._views(value) if value.ndim else dict.fromkeys(self.small, value)
                state |= {f"{name}.{part}": view for name, view in views.items()}
        return state

    def clear_tiny_moments(self) -> None:
        """Keeps the moments from decaying into denormal numbers, if it is called every `CLEARING_STEPS`.

        Many CPUs handle those far more slowly, and `torch.set_flush_denormal` acts on one thread only.
        """
        for state in self.adamw.state.values():
            for moment in (state["exp_avg"], state["exp_avg_sq"]):
                moment.copy_(nn.functional.hardshrink(moment, _TINY))

    def _flattened(self) -> nn.Parameter:
        flat = nn.Parameter(torch.zeros(sum(self._lengths())))
        flat.grad = torch.zeros_like(flat)
        values, gradients = self._views(flat.detach()), self._views(flat.grad)
        for name, parameter in self.small.items():
            parameter.data, parameter.grad = values[name].copy_(parameter.detach()), gradients[name]
        return flat

    def _views(self, flat: Tensor) -> dict[str, Tensor]:
        parts = zip(self.small.items(), flat.split(self._lengths()), strict=True)
        return {name: part[: each.numel()].view_as(each) for (name, each), part in parts}

    def _lengths(self) -> list[int]:
        """Padded so that each view is aligned as a tensor of its own is, since that affects rounding."""
        return [-(-each.numel() // _ALIGNMENT) * _ALIGNMENT for each in self.small.values()]
