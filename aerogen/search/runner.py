"""The automatic loop: ask, evaluate and tell, with a new trial starting as each one ends."""

import os
import re
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, SupportsFloat

from filelock import Timeout

from aerogen.errors import AerogenError, EvaluationError, InputError, SolverError
from aerogen.search.folder import lock
from aerogen.search.obstacles import NoCandidateError
from aerogen.search.study import Search
from aerogen.search.summaries import summarise
from aerogen.search.trial import OUTCOME, Outcome, Trial, outcome_of, settle

Function = Callable[[Trial], Mapping[str, SupportsFloat]]
ALIKE = 5  # failures for one cause, with no success, that stop a run


@contextmanager
def staffed(executor: Executor | None, workers: int | None) -> Iterator[tuple[Executor, int]]:
    """What to run trials on, and how many at once."""
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}.")
    if executor is not None:
        # The Executor interface does not give a size, but the standard pools have one.
        yield executor, workers or getattr(executor, "_max_workers", None) or os.cpu_count() or 1
    elif workers is None or workers == 1:
        yield InPlace(), 1
    else:
        # Unlike the standard pool, this takes lambdas, and scripts with no main guard.
        from joblib.externals.loky import ProcessPoolExecutor

        with ProcessPoolExecutor(workers) as pool:
            try:
                yield pool, workers
            except KeyboardInterrupt:
                pool.shutdown(kill_workers=True)
                raise


def evaluate(function: Function, trial: Trial) -> Outcome:
    """Run in the worker, which publishes its own outcome, so that it outlives a kill of the main process."""
    try:
        outcome = outcome_of(function(trial), trial.needed)
    except SolverError:
        raise
    except AerogenError as error:
        outcome = {"failed": str(error)}
    except Exception as error:
        outcome = {"failed": f"{type(error).__name__}: {error}"}
        (trial.folder / "error.log").write_text(traceback.format_exc(), encoding="utf-8")
    return settle(trial.folder, outcome)


class InPlace(Executor):
    """Runs each call as it is submitted."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*args, **kwargs))
        return future


@dataclass
class Run:
    """One pass of the loop, which takes up any pending trials and goes on to the study's budget."""

    study: Search
    function: Function
    executor: Executor
    workers: int
    say: Callable[[str], None]
    on_end: Callable[[Trial], None]
    running: dict[Future[Outcome], Trial] = field(default_factory=dict, init=False)
    ended: list[Trial] = field(default_factory=list, init=False)
    blocked: bool = field(default=False, init=False)

    def __call__(self) -> None:
        with _alone(self.study):
            summarise(self.study)
            self._retry_if_mended()
            waiting = deque(trial for trial in self.study.trials if trial.status == "pending")
            if waiting:
                self.say(f"Taking up pending trials: {', '.join(str(t.number) for t in waiting)}.")
            try:
                while self._start_next(waiting) or self.running:
                    self._collect(block=False)
            finally:
                for future in self.running:
                    future.cancel()
        if self._hopeless(self.ended):
            last = self.ended[-1]
            raise EvaluationError(
                f"Stopped, because the first {len(self.ended)} trials all failed alike: {last.reason}\n"
                f"See {last.folder}. Once that is mended, run the study again and they are retried."
            )

    def _start_next(self, waiting: deque[Trial]) -> bool:
        """Start a trial if there is one and a worker for it, or else wait for one to end."""
        trial = None
        if len(self.running) < self.workers and not self._hopeless(self.ended):
            trial = waiting.popleft() if waiting else self._ask()
        if trial is None:
            return self._collect(block=True)
        self._submit(trial)
        return True

    def _ask(self) -> Trial | None:
        if self.blocked or len(self.study.trials) >= self.study.settings.search.budget:
            return None
        try:
            return self.study.ask()
        except NoCandidateError as error:
            if not error.nearest:
                raise
            self.blocked = True
            self.say(str(error))
            return None

    def _submit(self, trial: Trial) -> None:
        self.running[self.executor.submit(evaluate, self.function, trial)] = trial

    def _collect(self, *, block: bool) -> bool:
        finished, _ = wait(self.running, timeout=None if block else 0, return_when=FIRST_COMPLETED)
        for future in sorted(finished, key=lambda future: self.running[future].number):
            trial = self.running.pop(future)
            try:
                settle(trial.folder, future.result())
            except BrokenExecutor as error:
                raise AerogenError(
                    f"A worker died while trial {trial.number} was pending ({error}). Run the study again to "
                    "retry it, or tell it as failed."
                ) from error
            summarise(self.study)
            self.ended.append(self.study.trial(trial.number))
            self.on_end(self.ended[-1])
        return bool(finished)

    def _hopeless(self, ended: Sequence[Trial]) -> bool:
        if len(ended) < ALIKE or any(trial.status == "done" for trial in self.study.trials):
            return False
        return len({re.sub(r"\d+", "", trial.reason or "") for trial in ended[:ALIKE]}) == 1

    def _retry_if_mended(self) -> None:
        """After such a stop, try the first trial again and, if it now succeeds, the others."""
        failed = [trial for trial in self.study.trials if trial.status == "failed"]
        if not self._hopeless(failed):
            return
        self._submit(self._reopened(failed[0]))
        self._collect(block=True)
        if self.ended[-1].status == "done":
            for trial in failed[1:]:
                self._reopened(trial)

    def _reopened(self, trial: Trial) -> Trial:
        earlier = len(list(trial.folder.glob("failure-*.json")))
        (trial.folder / OUTCOME).rename(trial.folder / f"failure-{earlier + 1}.json")
        return self.study.trial(trial.number)


@contextmanager
def _alone(study: Search) -> Iterator[None]:
    """A second run would take the first one's pending trials for abandoned."""
    with ExitStack() as stack:
        try:
            stack.enter_context(lock(study.folder, "run", timeout=0))
        except Timeout:
            raise InputError(
                f"Another process is running {study.folder}. Wait for it, or add to it with ask and tell."
            ) from None
        yield
