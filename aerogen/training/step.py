"""The training step and its batches. It has fixed shapes and reads no value, so a CUDA graph can hold it."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from aerogen.errors import InputError
from aerogen.models.network import Network
from aerogen.shapes.kind import Array
from aerogen.training.distributed import SINGLE_PROCESS, ProcessGroup
from aerogen.training.losses import Loss
from aerogen.training.methods import Schedule, Weights
from aerogen.training.optimiser import CLEARING_STEPS, Optimiser

BLOCK_BYTES = 2**30
_CONTIGUOUS_ROWS = 32  # a block is made of runs of this many rows, which a disk reads quickly


class IndexedRows(Protocol):
    """An array, or one on disk that reads the rows it is asked for."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def nbytes(self) -> int: ...
    def __len__(self) -> int: ...
    def __getitem__(self, rows: Any, /) -> Array: ...


class BatchBuffer:
    """Serves the `rows` of `arrays`, through a buffer that stays in one place for a CUDA graph to read."""

    def __init__(self, arrays: IndexedRows, rows: Array, device: torch.device) -> None:
        self.arrays, self.rows = arrays, rows
        capacity = max(_CONTIGUOUS_ROWS, int(BLOCK_BYTES * len(arrays) / arrays.nbytes))
        self.buffer = torch.as_tensor(arrays[rows[:capacity]]).to(device)

    def __len__(self) -> int:
        return len(self.rows)

    def batches(self, steps: int, batch: int, rng: np.random.Generator) -> Iterator[Tensor]:
        """(some, batch) indices into the buffer, `steps` in all. It may be refilled between yields."""
        while steps:
            for count in self._blocks(rng):
                some = min(steps, count // batch)
                yield torch.from_numpy(rng.permutation(count)[: some * batch].reshape(some, batch))
                steps -= some
                if not steps:
                    return

    def _blocks(self, rng: np.random.Generator) -> Iterator[int]:
        """Loads each block of one pass over the data into the buffer, and yields its number of shapes."""
        if len(self.buffer) == len(self):
            yield len(self)
            return
        runs = rng.permutation(-(-len(self) // _CONTIGUOUS_ROWS))
        indices = (runs[:, None] * _CONTIGUOUS_ROWS + np.arange(_CONTIGUOUS_ROWS)).ravel()
        for block in np.array_split(indices[indices < len(self)], -(-len(self) // len(self.buffer))):
            self.buffer[: len(block)] = torch.as_tensor(self.arrays[self.rows[np.sort(block)]])
            yield len(block)


def unpacked(shapes: Tensor) -> Tensor:
    """Stored shapes as float32. Bytes are pixels, from 0 to 1."""
    return shapes / 255 if shapes.dtype == torch.uint8 else shapes.float()


class Stepper:
    """Takes Adam steps on `network`. Each rank of the process group takes an equal part of every batch."""

    def __init__(
        self,
        network: Network,
        data: BatchBuffer,
        loss: Loss,
        schedule: Schedule,
        *,
        graph: bool = True,
        group: ProcessGroup = SINGLE_PROCESS,
    ) -> None:
        device = network.device
        self.network, self.data, self.loss, self.schedule, self.group = network, data, loss, schedule, group
        # A streamed block holds at least half as many shapes as the buffer.
        self.batch = _divisible_batch(max(1, min(schedule.batch, len(data.buffer) // 2)), group)
        most = len(data.buffer) // self.batch
        self.indices = torch.zeros(most, self.batch // group.size, dtype=torch.long, device=device)
        self.rates = torch.zeros(most, device=device)
        self.cursor = torch.zeros(1, dtype=torch.long, device=device)
        self.weights, self.sums = (torch.zeros(len(loss.terms), device=device) for _ in range(2))
        self.generator = torch.Generator(device)
        betas = (0.9, 0.99 if schedule.decay else 0.999)
        self.optimiser = Optimiser(network, betas=betas, weight_decay=schedule.weight_decay)
        self.terms = group.parallel(_LossModule(network, loss))
        start = {name: value.clone() for name, value in network.state_dict().items()}
        # A graph that holds the all-reduce between ranks needs special settings of NCCL, so none is used.
        captured = graph and device.type == "cuda" and group.size == 1
        self._advance = self._captured() if captured else self.step
        # One step makes Adam allocate its state, which a checkpoint can then be copied into.
        self.cursor.zero_()
        began = time.perf_counter()
        self._advance()
        self.first_step_seconds = group.broadcast(time.perf_counter() - began)
        for value in self.state().values():
            value.zero_()
        network.load_state_dict(start)

    def run(self, steps: int, weights: Weights, progress: tuple[float, float], seed: int) -> dict[str, float]:
        """Take `steps`, from one share of the whole run to another. Returns each term's mean."""
        self.generator.manual_seed(seed + self.group.rank)
        self.weights.copy_(torch.tensor([weights[name] for name in self.loss.terms]))
        self.sums.zero_()
        rates = torch.tensor(self.schedule.rates(np.linspace(*progress, steps, endpoint=False))).float()
        for indices in self.data.batches(steps, self.batch, np.random.default_rng(seed)):
            count = len(indices)
            self.indices[:count] = indices.chunk(self.group.size, dim=1)[self.group.rank]
            self.rates[:count], rates = rates[:count], rates[count:]
            self.cursor.zero_()
            for number in range(count):
                if number % CLEARING_STEPS == 0 and self.cursor.is_cpu:
                    self.optimiser.clear_tiny_moments()
                self._advance()
        return dict(zip(self.loss.terms, (self.group.mean(self.sums) / steps).tolist(), strict=True))

    def state(self) -> dict[str, Tensor]:
        """Returns the weights and the optimiser's state. They are the live tensors, and not copies."""
        parts = {"network": self.network.state_dict(), "adam": self.optimiser.state()}
        return {f"{part}.{name}": value for part in parts for name, value in parts[part].items()}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        for name, value in self.state().items():
            value.copy_(state[name])

    @contextmanager
    def trial(self) -> Iterator[None]:
        """The steps that are taken inside this context are undone at its end."""
        before = {name: value.clone() for name, value in self.state().items()}
        yield
        self.restore(before)

    def step(self) -> None:
        """One eager step, on the batch at the cursor."""
        shapes = unpacked(self.data.buffer.index_select(0, self.indices.index_select(0, self.cursor)[0]))
        self.optimiser.rate.copy_(self.rates.index_select(0, self.cursor)[0])
        terms = self.terms(shapes, self.generator)
        self.optimiser.zero_grad()
        (terms @ self.weights).backward()
        self.optimiser.step()
        self.sums += terms.detach()
        self.cursor += 1

    def _captured(self) -> Callable[[], None]:
        with torch.cuda.device(self.network.device):
            # Libraries allocate their workspaces on first use, which must not happen during capture.
            stream = torch.cuda.Stream()
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                for _ in range(3):
                    self.cursor.zero_()
                    self.step()
            torch.cuda.current_stream().wait_stream(stream)
            graph = torch.cuda.CUDAGraph()
            graph.register_generator_state(self.generator)
            with torch.cuda.graph(graph, stream=stream):
                self.step()
        return graph.replay


class _LossModule(nn.Module):
    """All of a step's use of the network as one `forward`, which DistributedDataParallel needs."""

    def __init__(self, network: Network, loss: Loss) -> None:
        super().__init__()
        self.network, self.loss = network, loss

    def forward(self, shapes: Tensor, generator: torch.Generator) -> Tensor:
        return self.loss(self.network, shapes, generator)


def _divisible_batch(batch: int, group: ProcessGroup) -> int:
    """A batch that the ranks share equally. MMD compares the shapes within a rank, so each needs two."""
    with group.failing_together():
        if group.size > max(1, batch // 2):
            raise InputError(
                f"A batch of {batch} shapes is too small to share between {group.size} ranks. Use fewer "
                f"ranks, or a --batch of {2 * group.size} or more."
            )
    return batch - batch % group.size
