"""One optimiser step, with fixed shapes and all its state on the device, for CUDA to replay as a graph."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from aerogen.models.losses import kl_divergence, maximum_mean_discrepancy
from aerogen.models.network import Network

TERMS = ("reconstruction", "kl", "mmd")
_WARM_UP = 0.03  # share of the run over which the learning rate rises


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    learning_rate: float


class Stepper:
    """Runs epochs of Adam on `network`, over `shapes` on the same device."""

    def __init__(self, network: Network, shapes: Tensor, schedule: Schedule, *, graph: bool = True) -> None:
        device = shapes.device
        self.network, self.shapes, self.peak_rate = network, shapes, schedule.learning_rate
        batch = min(schedule.batch, len(shapes))
        self.steps = len(shapes) // batch
        self.total_steps = self.steps * schedule.epochs
        self.batches = torch.zeros(self.steps, batch, dtype=torch.long, device=device)
        self.taken = torch.zeros(1, dtype=torch.long, device=device)
        self.rate = torch.zeros((), device=device)
        self.weights = torch.zeros(len(TERMS), device=device)
        self.sums = torch.zeros(len(TERMS), device=device)
        self.generator = torch.Generator(device)
        self.optimiser = torch.optim.Adam(
            network.parameters(),
            lr=self.rate,
            betas=(0.9, 0.99),
            fused=True,
            capturable=device.type == "cuda",
        )
        start = {name: value.clone() for name, value in network.state_dict().items()}
        self._advance = self._captured() if graph and device.type == "cuda" else self._step
        # One step makes Adam allocate its state, which a checkpoint can then be copied into.
        self._advance()
        for value in self.state().values():
            value.zero_()
        network.load_state_dict(start)

    def epoch(self, weights: Sequence[float], *, seed: int) -> list[float]:
        """One pass over the shapes. Returns the mean of each of `TERMS`."""
        self.generator.manual_seed(seed)
        order = torch.randperm(len(self.shapes), generator=self.generator, device=self.shapes.device)
        self.batches.copy_(order[: self.batches.numel()].view_as(self.batches))
        self.weights.copy_(torch.tensor(weights))
        self.sums.zero_()
        for _ in range(self.steps):
            self._advance()
        return (self.sums / self.steps).tolist()

    def state(self) -> dict[str, Tensor]:
        """The live tensors that a run needs to go on from where it is."""
        state = {"taken": self.taken} | {f"network.{k}": v for k, v in self.network.state_dict().items()}
        for name, parameter in self.network.named_parameters():
            state |= {f"adam.{name}.{k}": v for k, v in self.optimiser.state[parameter].items()}
        return state

    def restore(self, state: Mapping[str, Tensor]) -> None:
        for name, value in self.state().items():
            value.copy_(state[name])

    def _step(self) -> None:
        done = self.taken[0] / self.total_steps
        self.rate.copy_(self.peak_rate * torch.minimum(done / _WARM_UP, 1 - done).clamp(1e-3, 1))
        shapes = self.shapes.index_select(0, self.batches[self.taken % self.steps][0]).float()
        mean, log_variance = self.network.encode(shapes)
        noise, prior = torch.randn(2, *mean.shape, generator=self.generator, device=mean.device)
        latents = mean + noise * torch.exp(log_variance / 2)
        terms = torch.stack(
            [
                self.network.training_error(latents, shapes, self.generator).mean(),
                kl_divergence(mean, log_variance),
                maximum_mean_discrepancy(latents, prior),
            ]
        )
        self.optimiser.zero_grad()
        (terms @ self.weights).backward()
        self.optimiser.step()
        self.sums += terms.detach()
        self.taken += 1

    def _captured(self) -> Callable[[], None]:
        with torch.cuda.device(self.shapes.device):
            # Libraries allocate their workspaces on first use, which must not happen during capture.
            stream = torch.cuda.Stream()
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                for _ in range(3):
                    self._step()
            torch.cuda.current_stream().wait_stream(stream)
            graph = torch.cuda.CUDAGraph()
            graph.register_generator_state(self.generator)
            with torch.cuda.graph(graph, stream=stream):
                self._step()
        return graph.replay
