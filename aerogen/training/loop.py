"""The training loop: epochs of gradient steps, between which the loss's weights may evolve."""

import math
import time
from collections.abc import Callable

import numpy as np
import torch

from aerogen.models.network import Network
from aerogen.shapes.kind import Array
from aerogen.training.checkpoint import Checkpoint
from aerogen.training.corruption import Corruption
from aerogen.training.device import flushing_denormals
from aerogen.training.diagnostics import require_finite
from aerogen.training.distributed import SINGLE_PROCESS, ProcessGroup
from aerogen.training.evolution import Individual, first_individual
from aerogen.training.fitness import held_out_score, paper_fitness, trial_fitness
from aerogen.training.losses import Loss
from aerogen.training.methods import Method, Schedule
from aerogen.training.step import BatchBuffer, IndexedRows, Stepper, unpacked

Epoch = dict[str, float]  # a row of the log
CHECKPOINT_SECONDS = 5.0
_VALIDATION_BATCHES = 4  # of shapes, kept from the gradient steps for the held-out fitness
# A generation of trials costs about 30 steps, and comes after no fewer than 150.
_TRIAL_SHARE = 1 / 25
_GENERATION_STEPS = 150
_FIRST_SHARE = 0.25  # the most of a timed run that is spent on measuring its speed


def fit(
    network: Network,
    arrays: IndexedRows,
    method: Method,
    schedule: Schedule,
    *,
    seed: int,
    fitness: str = "paper",
    corruption: Corruption | None = None,
    checkpoint: Checkpoint | None = None,
    on_epoch: Callable[[list[Epoch]], None] = lambda log: None,
    group: ProcessGroup = SINGLE_PROCESS,
) -> list[Epoch]:
    """Train `network` where it is, and return the log.

    Each epoch seeds itself from `seed` and its number, so a resumed run is the run that was interrupted.
    Every rank of the process group gets the same log. Only rank 0 uses the checkpoint and calls `on_epoch`.
    """
    checkpoint = checkpoint if group.leads else None
    with flushing_denormals():
        run = _Run(network, arrays, method, schedule, seed, fitness == "held-out", corruption, group)
        log = run.resumed(checkpoint)
        saved = time.monotonic()
        while run.done(log) < 1:
            log.append(run.epoch(log))
            with group.failing_together():
                require_finite(log[-1]["loss"], run.stepper.state().values(), len(log))
                if checkpoint and time.monotonic() - saved >= CHECKPOINT_SECONDS:
                    checkpoint.write(run.stepper.state(), log)
                    saved = time.monotonic()
                if group.leads:
                    on_epoch(log)
    return log


class _Run:
    """A training run. Its whole state is in its stepper and its log."""

    def __init__(
        self,
        network: Network,
        arrays: IndexedRows,
        method: Method,
        schedule: Schedule,
        seed: int,
        held_out_fitness: bool,
        corruption: Corruption | None,
        group: ProcessGroup,
    ) -> None:
        self.method, self.schedule, self.seed, self.group = method, schedule, seed, group
        rng = np.random.default_rng(seed)
        self.first = first_individual(method.genes, rng)
        count = 0
        if held_out_fitness and method.evolution:
            count = min(_VALIDATION_BATCHES * max(schedule.batch, 64), len(arrays) // 5)
        validation, kept = np.split(rng.permutation(len(arrays)), [count])
        self.validation = unpacked(torch.as_tensor(arrays[np.sort(validation)])).to(network.device)
        data = BatchBuffer(arrays, np.sort(kept), network.device)
        loss = Loss(tuple(method.weights(*self.first.values)), len(data), method.draws, corruption)
        self.stepper = Stepper(network, data, loss, schedule, group=group)

    def resumed(self, checkpoint: Checkpoint | None) -> list[Epoch]:
        """The log so far. Rank 0 broadcasts its checkpoint, so the machines need share no disk."""
        with self.group.failing_together():
            stored = checkpoint.read() if checkpoint and checkpoint.path.exists() else None
        if stored := self.group.broadcast(stored):
            self.stepper.restore(stored[0])
        return stored[1] if stored else []

    def done(self, log: list[Epoch]) -> float:
        """The share of the run that is done. If steps are very slow, the time runs out before the epochs."""
        seconds = self.schedule.seconds or math.inf
        return max(len(log) / self.schedule.epochs, sum(row["seconds"] for row in log) / seconds)

    def epoch(self, log: list[Epoch]) -> Epoch:
        rng = np.random.default_rng([self.seed, len(log)])
        started = time.perf_counter()
        individual, seed = self.group.broadcast(
            (self._individual(log, rng) if log else self.first, rng.integers(2**63))
        )
        evolved = time.perf_counter()
        weights, steps = self.method.weights(*individual.values), self._steps(log)
        progress = (self.done(log), max(self.done(log), (len(log) + 1) / self.schedule.epochs))
        terms = self.stepper.run(steps, weights, progress, int(seed))
        loss = paper_fitness(self.method, terms)(individual.values)
        names = [gene.name for gene in self.method.genes]
        genes = dict(zip(names, individual.values.tolist(), strict=True))
        if self.method.evolution:
            genes |= {f"eta_{name}": eta for name, eta in zip(names, individual.etas.tolist(), strict=True)}
        times = {"seconds": time.perf_counter() - started, "evolution_seconds": evolved - started}
        row = {"epoch": len(log) + 1, "loss": float(loss), **terms, **genes, "steps": steps, **times}
        return self.group.broadcast(row)

    def _steps(self, log: list[Epoch]) -> int:
        """One pass or, in a timed run, this epoch's share of the time that is left."""
        one_pass = len(self.stepper.data) // self.stepper.batch
        if self.schedule.seconds is None:
            return one_pass
        if not log:
            affordable = _FIRST_SHARE * self.schedule.seconds / self.stepper.first_step_seconds
            return int(np.clip(affordable, 1, min(one_pass, 20)))
        spent = sum(row["seconds"] for row in log)
        speed = sum(row["steps"] for row in log[-3:]) / sum(row["seconds"] for row in log[-3:])
        return max(1, round(speed * (self.schedule.seconds - spent) / (self.schedule.epochs - len(log))))

    def _individual(self, log: list[Epoch], rng: np.random.Generator) -> Individual:
        """Returns this epoch's genes, which are ramped, fixed, or the fittest of a new generation."""
        method, last = self.method, log[-1]
        if method.ramp:
            values = self.first.values.copy()
            values[0] = np.interp(
                2 * len(log) / self.schedule.epochs, (0, 1), (values[0], method.genes[0].bounds[1])
            )
            return Individual(values, self.first.etas)
        if method.evolution is None:
            return self.first
        parent = Individual(
            *(np.array([last[prefix + gene.name] for gene in method.genes]) for prefix in ("", "eta_"))
        )
        if len(self.validation) < 2:
            return method.evolution.generation(method.genes, parent, paper_fitness(method, last), rng)
        spacing = -(-_GENERATION_STEPS // int(last["steps"]))
        if len(log) % spacing:
            return parent
        steps = round(_TRIAL_SHARE * spacing * last["steps"])
        trial = self._trial(steps, len(log) / self.schedule.epochs, rng)
        return method.evolution.generation(method.genes, parent, trial_fitness(method, parent, trial), rng)

    def _trial(self, steps: int, done: float, rng: np.random.Generator) -> Callable[[Array], float]:
        """Every trial sees the same batches and noise, so that only its weights set it apart."""
        seed = int(rng.integers(2**63))
        draws = rng.standard_normal((len(self.validation),) * 2, dtype=np.float32)
        noise = torch.tensor(draws).to(self.validation)

        def score(values: Array) -> float:
            with self.stepper.trial():
                self.stepper.run(steps, self.method.weights(*values), (done, done), seed)
                return held_out_score(self.stepper.network, self.validation, noise)

        return score
