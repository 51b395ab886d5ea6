"""Sends a training run's log to the terminal, a callback and TensorBoard, epoch by epoch."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec

from aerogen.console import Reporter
from aerogen.errors import InputError
from aerogen.files import PathLike
from aerogen.training.loop import Epoch

Callback = Callable[[Epoch], None]
_LINE_SECONDS = 10  # a batch job's output has no bar, and shows only these lines
_NOT_PRINTED = ("epoch", "steps", "seconds", "evolution_seconds")


@contextmanager
def monitoring(
    reporter: Reporter, callback: Callback | None, tensorboard: PathLike | None
) -> Iterator[Callable[[list[Epoch], int], None]]:
    printed = -math.inf

    def on_epoch(log: list[Epoch], epochs: int) -> None:
        nonlocal printed
        bar.start()
        bar.update(task, completed=len(log), total=epochs)
        if time.monotonic() - printed > _LINE_SECONDS or len(log) == epochs:
            printed = time.monotonic()
            terms = "  ".join(
                f"{name} {value:.4g}" for name, value in log[-1].items() if name not in _NOT_PRINTED
            )
            reporter.say(f"epoch {len(log)}/{epochs}  {terms}")
        for listener in listeners:
            listener(dict(log[-1]))

    with ExitStack() as stack:
        listeners = [callback] if callback else []
        if tensorboard is not None:
            listeners.append(stack.enter_context(_tensorboard_writer(tensorboard)))
        bar = reporter.bar()
        stack.callback(lambda: bar.stop() if bar.live.is_started else None)
        task = bar.add_task("Training")
        yield on_epoch


@contextmanager
def _tensorboard_writer(folder: PathLike) -> Iterator[Callback]:
    if find_spec("tensorboard") is None:
        raise InputError("Logging to TensorBoard needs its package: pip install tensorboard")
    from torch.utils.tensorboard import SummaryWriter

    def write(row: Epoch) -> None:
        epoch = row.pop("epoch")
        for name, value in row.items():
            writer.add_scalar(name, value, epoch)

    with SummaryWriter(str(folder)) as writer:
        yield write
