"""One optimiser step, with fixed shapes and all its state on the device, for CUDA to replay as a graph."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from aerogen.models.feed import Feed, unpacked
from aerogen.models.methods import Weights
from aerogen.models.network import Network
from aerogen.models.objective import Objective

_WARM_UP = 0.03  # share of the run over which the learning rate rises


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    learning_rate: float
    decay: bool = True  # the rate rises and then falls to zero; without it, this is Adam at its defaults
    weight_decay: float = 0.0
    seconds: float | None = None  # size the epochs so that the run takes about this long


class Stepper:
    """Takes Adam steps on `network`."""

    def __init__(
        self, network: Network, feed: Feed, objective: Objective, schedule: Schedule, *, graph: bool = True
    ) -> None:
        device = network.device
        self.network, self.feed, self.objective, self.schedule = network, feed, objective, schedule
        # A streamed block holds at least half as many shapes as the buffer.
        self.batch = max(1, min(schedule.batch, len(feed.buffer) // 2))
        self.places = torch.zeros(len(feed.buffer) // self.batch, self.batch, dtype=torch.long, device=device)
        self.cursor = torch.zeros(1, dtype=torch.long, device=device)
        self.done, self.increment, self.rate = (torch.zeros((), device=device) for _ in range(3))
        self.weights, self.sums = (torch.zeros(len(objective.terms), device=device) for _ in range(2))
        self.generator = torch.Generator(device)
        self.optimiser = torch.optim.AdamW(
            network.parameters(),
            lr=self.rate,
            betas=(0.9, 0.99 if schedule.decay else 0.999),
            weight_decay=schedule.weight_decay,
            fused=True,
            capturable=device.type == "cuda",
        )
        start = {name: value.clone() for name, value in network.state_dict().items()}
        self._advance = self._captured() if graph and device.type == "cuda" else self._step
        # One step makes Adam allocate its state, which a checkpoint can then be copied into.
        self.cursor.zero_()
        began = time.perf_counter()
        self._advance()
        self.first_step_seconds = time.perf_counter() - began
        for value in self.state().values():
            value.zero_()
        network.load_state_dict(start)

    def run(self, steps: int, weights: Weights, progress: tuple[float, float], seed: int) -> dict[str, float]:
        """Take `steps`, from one share of the whole run to another. Returns each term's mean."""
        self.generator.manual_seed(seed)
        self.weights.copy_(torch.tensor([weights[name] for name in self.objective.terms]))
        self.done.fill_(progress[0])
        self.increment.fill_((progress[1] - progress[0]) / steps)
        self.sums.zero_()
        for places in self.feed.batches(steps, self.batch, np.random.default_rng(seed)):
            self.places[: len(places)] = places
            self.cursor.zero_()
            for _ in range(len(places)):
                self._advance()
        return dict(zip(self.objective.terms, (self.sums / steps).tolist(), strict=True))

    def state(self) -> dict[str, Tensor]:
        """The live tensors that a run needs to go on from where it is."""
        state = {f"network.{name}": value for name, value in self.network.state_dict().items()}
        for name, parameter in self.network.named_parameters():
            state |= {f"adam.{name}.{part}": value for part, value in self.optimiser.state[parameter].items()}
        return state

    def restore(self, state: Mapping[str, Tensor]) -> None:
        for name, value in self.state().items():
            value.copy_(state[name])

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Steps taken inside are undone."""
        before = {name: value.clone() for name, value in self.state().items()}
        yield
        self.restore(before)

    def _step(self) -> None:
        share = torch.minimum(self.done / _WARM_UP, 1 - self.done).clamp(1e-3, 1)
        self.rate.copy_(self.schedule.learning_rate * share ** float(self.schedule.decay))
        shapes = unpacked(self.feed.buffer.index_select(0, self.places[self.cursor][0]))
        terms = self.objective(self.network, shapes, self.generator)
        self.optimiser.zero_grad()
        (terms @ self.weights).backward()
        self.optimiser.step()
        self.sums += terms.detach()
        self.done += self.increment
        self.cursor += 1

    def _captured(self) -> Callable[[], None]:
        with torch.cuda.device(self.network.device):
            # Libraries allocate their workspaces on first use, which must not happen during capture.
            stream = torch.cuda.Stream()
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                for _ in range(3):
                    self.cursor.zero_()
                    self._step()
            torch.cuda.current_stream().wait_stream(stream)
            graph = torch.cuda.CUDAGraph()
            graph.register_generator_state(self.generator)
            with torch.cuda.graph(graph, stream=stream):
                self._step()
        return graph.replay
