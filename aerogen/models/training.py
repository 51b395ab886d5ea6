"""The one training loop: epochs of gradient steps, with a generation of the loss's weights after each."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from aerogen.errors import AerogenError
from aerogen.models.checkpoint import Checkpoint
from aerogen.models.evolution import Genes, loss_weights
from aerogen.models.methods import Method
from aerogen.models.network import Network
from aerogen.models.step import TERMS, Schedule, Stepper

Epoch = dict[str, float]  # a row of the log
CHECKPOINT_SECONDS = 5.0
_GENES = ("alpha", "lambda", "eta_alpha", "eta_lambda")


def fit(
    network: Network,
    shapes: Tensor,
    method: Method,
    schedule: Schedule,
    *,
    seed: int,
    checkpoint: Checkpoint | None = None,
    on_epoch: Callable[[list[Epoch]], None] = lambda log: None,
) -> list[Epoch]:
    """Train `network` on `shapes`, which share its device, and return the log.

    Each epoch seeds itself from `seed` and its number, so a resumed run is the run that was interrupted.
    """
    with _flushing_denormals():
        stepper = Stepper(network, shapes, schedule)
        log: list[Epoch] = []
        if checkpoint and checkpoint.path.exists():
            state, log = checkpoint.read()
            stepper.restore(state)
        saved = time.monotonic()
        for epoch in range(len(log), schedule.epochs):
            log.append(_epoch(stepper, method, log, np.random.default_rng([seed, epoch])))
            if checkpoint and time.monotonic() - saved >= CHECKPOINT_SECONDS:
                checkpoint.write(stepper.state(), log)
                saved = time.monotonic()
            on_epoch(log)
    return log


def _epoch(stepper: Stepper, method: Method, log: list[Epoch], rng: np.random.Generator) -> Epoch:
    if log:
        genes = _next_genes(method, log[-1], rng)
    else:
        genes = Genes(rng.uniform(*method.alpha), rng.uniform(*method.lambda_))
    weights = loss_weights(genes.alpha, genes.lambda_)
    terms = stepper.epoch(weights, seed=int(rng.integers(2**63)))
    loss = float(np.dot(terms, weights))
    if not np.isfinite(loss):
        raise AerogenError(
            f"Training diverged in epoch {len(log) + 1}, and no model was saved. Try another seed."
        )
    values = (len(log) + 1, loss, *terms, genes.alpha, genes.lambda_, genes.eta_alpha, genes.eta_lambda)
    return dict(zip(("epoch", "loss", *TERMS, *_GENES), values, strict=True))


def _next_genes(method: Method, last: Epoch, rng: np.random.Generator) -> Genes:
    """The paper's fitness: the loss that the last epoch's terms would give under a candidate's weights."""
    terms = [last[name] for name in TERMS]
    parent = Genes(*(last[name] for name in _GENES))
    return method.evolution.generation(
        parent, lambda values: float(np.dot(terms, loss_weights(*values))), rng
    )


@contextmanager
def _flushing_denormals() -> Iterator[None]:
    """Adam's moments decay into denormal numbers, which a CPU handles many times more slowly."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
