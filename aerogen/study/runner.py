"""The automatic loop: ask, evaluate and tell, with a new trial starting as each one ends."""

import re
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import partial
from itertools import takewhile
from typing import Any

from aerogen.console import Reporter
from aerogen.errors import EvaluationError, InputError, NoCandidateError
from aerogen.evaluators.evaluator import Evaluator
from aerogen.files import last_lines
from aerogen.processes import unwinding_on_sigterm
from aerogen.study import trial_state
from aerogen.study.baseline import baseline_faults
from aerogen.study.dask_executor import DaskPool, connected
from aerogen.study.evaluation import Function, Work, evaluate, log_of, score, score_if_unchanged
from aerogen.study.executors import PoolLostError, WorkerPool, worker_pool
from aerogen.study.lease import HeldError
from aerogen.study.manifest import Manifest
from aerogen.study.outcome import Outcome, settle
from aerogen.study.solver_changes import accept_solver
from aerogen.study.storage import Storage
from aerogen.study.supervisor import evaluate_detached
from aerogen.study.trial import Trial
from aerogen.study.trial_state import WANTED

Ask = Callable[[bool], Trial | None]  # returns a queued trial or, if its argument is true, a new one
LOG_INTERVAL = 10.0  # seconds between the lines that a batch job's output shows in place of a bar
POLL_INTERVAL = 5.0  # seconds between checks for new workers and queued trials
FIRST_FAILURES = 5  # this many failures with one cause stop a study that has had no success
FAILURES_IN_A_ROW = 10  # and this many in a row stop one that has


def run(
    storage: Storage,
    solver: Evaluator | Function,
    *,
    ask: Ask,
    asked_here: Collection[int],
    executor: Executor | None,
    workers: int | None,
    scheduler: Any,
    progress: bool,
) -> None:
    """Runs a study to its budget. `asked_here` are trials that `ask` handed out, which it evaluates too."""
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}.")
    if scheduler is not None and executor is not None:
        raise InputError("Give an executor or a Dask scheduler, not both.")
    detached = isinstance(solver, Evaluator) and solver.external
    work = _work_for(storage, solver)
    reporter = Reporter(shown=progress)
    with unwinding_on_sigterm(), ExitStack() as stack:
        pool: WorkerPool
        if scheduler is None:
            pool = stack.enter_context(worker_pool(executor, workers, detached=detached))
        else:
            pool = DaskPool(stack.enter_context(connected(scheduler)), workers, reporter.say)
        on_end = stack.enter_context(_progress(storage, reporter))
        Runner(storage, ask, asked_here, work, pool, reporter.say, on_end).run()


def run_one(storage: Storage, evaluator: Evaluator, trial: Trial) -> None:
    """Evaluates one pending trial on this machine, and records its outcome."""
    work, wanted = _work_for(storage, evaluator), trial.folder / trial_state.WANTED
    trial_state.claim(trial.folder, by_hand=True)
    wanted.touch()
    with unwinding_on_sigterm():
        try:
            work(trial, wanted)
        except (KeyboardInterrupt, SystemExit):
            trial_state.stop(wanted, [trial.folder])
            raise
    storage.write_summaries()


def _work_for(storage: Storage, solver: Evaluator | Function) -> Work:
    """Returns what a worker calls for each trial, after checking that the solver has not changed."""
    manifest = Manifest.read(storage.folder)
    work = partial(evaluate, target=manifest.target_cp)
    if not isinstance(solver, Evaluator):
        return partial(work, solver)
    # Another process may have changed the evaluator since this one read it.
    manifest.confirm(storage.folder, evaluator=storage.settings.evaluator)
    if not solver.external:
        return partial(work, partial(score, solver))
    accept_solver(storage.folder, replace(manifest, sources=solver.sources()), storage.goals, same=False)
    return partial(evaluate_detached, partial(work, partial(score_if_unchanged, solver)))


@dataclass
class Runner:
    """Resumes the trials that an earlier run left pending, and then goes on to the study's budget."""

    storage: Storage
    ask: Ask
    asked_here: Collection[int]
    work: Work
    pool: WorkerPool
    say: Callable[[str], None]
    on_end: Callable[[Trial], None]
    running: dict[Future[Outcome], Trial] = field(default_factory=dict, init=False)
    started: list[Trial] = field(default_factory=list, init=False)
    ended: list[Trial] = field(default_factory=list, init=False)
    most_running: int = field(default=0, init=False)
    no_candidate: bool = field(default=False, init=False)

    def run(self) -> None:
        with _only_run(self.storage), self._stopping_cleanly():
            self.storage.write_summaries()
            self._retry_if_mended()
            waiting = deque(self._interrupted_trials())
            if waiting:
                self.say(f"Resuming pending trials: {_listed(waiting)}.")
            while self._start_next(waiting) or self.running:
                self._collect(timeout=0)
        if self._all_failed(self.ended):
            raise _failure_error(
                f"first {len(self.ended)}", self.ended[-1], "run the study again and they are retried"
            )
        if streak := self._failure_streak():
            numbers = " ".join(str(trial.number) for trial in streak)
            retry = f"run it again, after `aerogen requeue {self.storage.folder} {numbers}` to retry them"
            raise _failure_error(f"last {len(streak)}", streak[-1], retry)
        if (unspent := self.storage.budget - self.storage.spent) > 0 and self.storage.converged:
            self.say(
                f"The search has converged, with {unspent} of its {self.storage.budget} trials unspent. To "
                "spend them, add --keep-going, or keep_going=True in Python."
            )
        if left := self.storage.pending:
            self.say(
                f"Still pending, since `ask` handed them out: {_listed(left)}. Tell their results, or give "
                "them back with `aerogen requeue`."
            )

    def _interrupted_trials(self) -> list[Trial]:
        """Returns the pending trials that an earlier run left, and those in `asked_here`."""
        return [
            trial
            for trial in self.storage.pending
            if not (trial.folder / trial_state.QUEUED).exists()
            and (trial.number in self.asked_here or not (trial.folder / trial_state.ASKED).exists())
        ]

    @contextmanager
    def _stopping_cleanly(self) -> Iterator[None]:
        """Ends every solver on Ctrl-C or SIGTERM. After an error, it lets those that are running finish."""
        wanted = self.storage.folder / WANTED
        wanted.touch()
        try:
            try:
                yield
            except Exception as error:
                if self.running and not isinstance(error, PoolLostError):
                    self.say(
                        f"{error}\nWaiting for trials that are running: {_listed(self.running.values())}."
                    )
                    self._wait_for_running()
                    self.storage.write_summaries()
                raise
        except (KeyboardInterrupt, SystemExit):
            wanted.unlink(missing_ok=True)
            self._halt()
            raise
        finally:
            self._cancel_running()

    def _wait_for_running(self) -> None:
        with suppress(PoolLostError):
            while self.running:
                for future in self.pool.wait(self.running, POLL_INTERVAL):
                    del self.running[future]

    def _cancel_running(self) -> None:
        """Withdraws the trials from the executor, so that no worker starts one after the run has ended."""
        for future in self.running:
            future.cancel()

    def _halt(self) -> None:
        self._cancel_running()
        self.pool.interrupt()
        trial_state.stop(self.storage.folder / WANTED, [trial.folder for trial in self.started])
        self.storage.write_summaries()
        self.say("Stopped. Run the same command to resume.")

    def _start_next(self, waiting: deque[Trial]) -> bool:
        """Starts a trial if there is one and a worker for it, or else waits for one to end."""
        trial, size = None, self.pool.size()
        # Failures tend to be quick, so among many workers the first few to end prove nothing.
        failing = len(self.ended) >= 0.75 * size and self._all_failed(self.ended)
        if len(self.running) < size and not failing and not self._failure_streak():
            trial = waiting.popleft() if waiting else self._ask()
        if trial is None:
            return self._collect(timeout=POLL_INTERVAL)
        self._submit(trial)
        return True

    def _ask(self) -> Trial | None:
        try:
            return self.ask(not self.no_candidate)
        except NoCandidateError as error:
            if not error.nearest:
                raise
            self.no_candidate = True
            self.say(str(error))
            return None

    def _submit(self, trial: Trial) -> None:
        self.started.append(trial)
        self.running[self.pool.submit(self.work, trial, self.storage.folder / WANTED)] = trial
        self.most_running = max(self.most_running, len(self.running))

    def _collect(self, *, timeout: float) -> bool:
        """Records the trials that end within `timeout` seconds, and returns whether there were any."""
        finished = self.pool.wait(self.running, timeout)
        for future in sorted(finished, key=lambda future: self.running[future].number):
            trial = self.running.pop(future)
            settle(trial.folder, self.pool.result(future))
            self.started.remove(trial)
            self.ended.append(self.storage.trial(trial.number))
            self.on_end(self.ended[-1])
        if finished:
            self.storage.write_summaries()
        return bool(finished)

    def _all_failed(self, ended: Sequence[Trial]) -> bool:
        """Returns whether the study has had no success, and the first of these trials failed alike."""
        if len(ended) < min(FIRST_FAILURES, max(self.storage.budget, 3)) or any(
            t.status == "done" for t in ended
        ):
            return False
        if any(entry.status == "done" and not entry.imported for entry in self.storage.entries):
            return False
        return _failed_alike(ended[:FIRST_FAILURES])

    def _failure_streak(self) -> list[Trial]:
        """Returns the latest trials, if so many failed alike that the solver has stopped working.

        A built-in solver leaves no log, and its failures are always the design's.
        """
        failed = takewhile(lambda trial: trial.status == "failed" and log_of(trial), reversed(self.ended))
        latest = list(failed)[::-1]
        enough = len(latest) >= max(FAILURES_IN_A_ROW, self.most_running)
        return latest if enough and _failed_alike(latest[-FAILURES_IN_A_ROW:]) else []

    def _retry_if_mended(self) -> None:
        """If the first trials all failed alike, retries one and, unless it fails as before, the others."""
        failed = [trial for trial in self.storage.trials if trial.status == "failed" and not trial.imported]
        if not self._all_failed(failed):
            return
        trial_state.set_outcome_aside(failed[0].folder)
        self._submit(self.storage.trial(failed[0].number))
        while self.running:
            self._collect(timeout=POLL_INTERVAL)
        if not _failed_alike([failed[0], self.ended[-1]]):
            for trial in failed[1:]:
                trial_state.requeue(trial.folder)
        elif self.storage.spent >= self.storage.budget:
            self.ended[:0] = failed[1:]


def _failed_alike(trials: Sequence[Trial]) -> bool:
    """Returns whether the trials' reasons for failing are nearly the same, apart from their numbers."""
    first, *others = (re.sub(r"[-+]?\d[\d.]*", "", trial.reason or "")[:300] for trial in trials)
    return all(SequenceMatcher(None, first, other).ratio() > 0.8 for other in others)


def _failure_error(which: str, last: Trial, then: str) -> EvaluationError:
    log = log_of(last)
    shown = [f"The end of {log}:", *(f"  {line}" for line in last_lines(log, 20))] if log else []
    lines = [f"Stopped, because the {which} trials all failed alike: {last.reason}", *shown]
    return EvaluationError("\n".join([*lines, f"See {last.folder}. Once that is mended, {then}."]))


def _listed(trials: Iterable[Trial]) -> str:
    return ", ".join(str(trial.number) for trial in trials)


@contextmanager
def _only_run(storage: Storage) -> Iterator[None]:
    """Refuses a second run of the folder, which would take the first one's trials for interrupted ones."""
    with ExitStack() as stack:
        try:
            stack.enter_context(trial_state.run_lease(storage.folder).taken(wait=False))
        except HeldError as holder:
            raise InputError(
                f"Another process is running {storage.folder} ({holder}). Wait for it, or add to it with ask "
                "and tell."
            ) from None
        yield


@contextmanager
def _progress(storage: Storage, reporter: Reporter) -> Iterator[Callable[[Trial], None]]:
    """Shows the run's progress, and yields the function to call as each trial ends."""
    last_logged, budget = time.monotonic(), storage.budget
    said: set[str] = set()

    def ended(trial: Trial) -> None:
        nonlocal last_logged
        count = _count_ended(storage)
        bar.update(task, completed=count)
        if trial.origin == "baseline":
            for sentence in baseline_faults(trial, storage.manifest):
                reporter.say(sentence)
        if trial.reason:
            reporter.say(f"Trial {trial.number} failed: {trial.reason}")
        for sentence in [sentence for sentence in storage.unused if sentence not in said]:
            said.add(sentence)
            reporter.say(sentence)
        if time.monotonic() - last_logged > LOG_INTERVAL:
            last_logged = time.monotonic()
            reporter.say(f"trial {count}/{budget}  {_best_so_far(storage)}")

    with reporter.bar() as bar:
        task = bar.add_task("Trials", total=budget, completed=_count_ended(storage))
        yield ended


def _count_ended(storage: Storage) -> int:
    return sum(entry.status != "pending" and not entry.imported for entry in storage.entries)


def _best_so_far(storage: Storage) -> str:
    if not (best := storage.best):
        return "none is feasible yet"
    return "  ".join(
        f"best {goal.name} {min((trial.denoised[goal.name] for trial in best), key=goal.cost):.5g}"
        for goal in storage.goals.objectives
    )
