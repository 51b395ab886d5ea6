"""Training shapes on the device: all of them if they fit, or else one block of them at a time."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from aerogen.shapes.kind import Array

BLOCK_BYTES = 2**30
_RUN = 32  # a block is made of runs of this many rows, which a disk reads quickly


class Rows(Protocol):
    """An array, or one on disk that reads the rows it is asked for."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def nbytes(self) -> int: ...
    def __len__(self) -> int: ...
    def __getitem__(self, rows: Any, /) -> Array: ...


class Feed:
    """Serves the `rows` of `arrays`, through a buffer that stays in one place for a CUDA graph to read."""

    def __init__(self, arrays: Rows, rows: Array, device: torch.device) -> None:
        self.arrays, self.rows = arrays, rows
        capacity = max(_RUN, int(BLOCK_BYTES * len(arrays) / arrays.nbytes))
        self.buffer = torch.as_tensor(arrays[rows[:capacity]]).to(device)

    def __len__(self) -> int:
        return len(self.rows)

    def batches(self, steps: int, batch: int, rng: np.random.Generator) -> Iterator[Tensor]:
        """(some, batch) places in the buffer, `steps` in all. The buffer may be refilled between yields."""
        while steps:
            for count in self._blocks(rng):
                some = min(steps, count // batch)
                yield torch.from_numpy(rng.permutation(count)[: some * batch].reshape(some, batch))
                steps -= some
                if not steps:
                    return

    def _blocks(self, rng: np.random.Generator) -> Iterator[int]:
        """One pass. Yields how many shapes the buffer holds."""
        if len(self.buffer) == len(self):
            yield len(self)
            return
        runs = rng.permutation(-(-len(self) // _RUN))
        places = (runs[:, None] * _RUN + np.arange(_RUN)).ravel()
        for block in np.array_split(places[places < len(self)], -(-len(self) // len(self.buffer))):
            self.buffer[: len(block)] = torch.as_tensor(self.arrays[self.rows[np.sort(block)]])
            yield len(block)


def unpacked(shapes: Tensor) -> Tensor:
    """Stored shapes as float32. Bytes are pixels, from 0 to 1."""
    return shapes / 255 if shapes.dtype == torch.uint8 else shapes.float()
