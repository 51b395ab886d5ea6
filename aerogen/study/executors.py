"""The pools of workers that evaluate a run's trials: this process, local processes or the user's executor."""

import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from aerogen.errors import AerogenError
from aerogen.study.evaluation import TRACEBACK, Work
from aerogen.study.outcome import Outcome
from aerogen.study.trial import Trial

IDLE_TIMEOUT = 60  # seconds after which an idle worker process ends, so that none lingers after a kill


class PoolLostError(AerogenError):
    """The pool can evaluate nothing more. That is no design's fault, so its trials stay pending."""

    def __str__(self) -> str:
        return (
            f"{super().__str__()} No result is lost. Run the study again: it resumes the pending trials, and "
            "waits for any solver that is still at work."
        )


class WorkerPool:
    """An executor that evaluates a fixed number of trials at once."""

    def __init__(self, executor: Executor, size: int) -> None:
        self._executor, self._size = executor, size

    def size(self) -> int:
        """Returns the number of trials that can run at once now."""
        return self._size

    def submit(self, work: Work, trial: Trial, wanted: Path) -> Future[Outcome]:
        return self._executor.submit(work, trial, wanted)

    def wait(self, futures: Collection[Future[Outcome]], timeout: float) -> set[Future[Outcome]]:
        """Returns the futures that have finished, after waiting up to `timeout` seconds for the first."""
        return wait(futures, timeout, FIRST_COMPLETED).done

    def result(self, future: Future[Outcome]) -> Outcome:
        try:
            return future.result()
        except (BrokenExecutor, CancelledError) as error:
            raise PoolLostError(f"A worker died, or its scheduler was lost ({error!r}).") from error

    def interrupt(self) -> None:
        """Ends any processes of the pool's own, when the user stops the run."""


@contextmanager
def worker_pool(executor: Executor | None, workers: int | None, *, detached: bool) -> Iterator[WorkerPool]:
    """Yields a pool on the user's executor, or else on this machine.

    A `detached` evaluation has a process of its own already, and needs only a thread to wait for it.
    """
    if executor is not None:
        yield WorkerPool(executor, workers) if workers else _UnknownSizePool(executor, 1)
    elif workers is None or workers == 1:
        yield WorkerPool(_InlineExecutor(), 1)
    elif detached:
        with ThreadPoolExecutor(workers) as threads:
            yield WorkerPool(threads, workers)
    else:
        with _IsolatedProcessPool(workers) as pool:
            yield pool


class _UnknownSizePool(WorkerPool):
    """Finds out an executor's size, which the `Executor` interface does not give.

    If an empty task finishes while every trial is still running, the executor has a worker to spare.
    """

    def wait(self, futures: Collection[Future[Outcome]], timeout: float) -> set[Future[Outcome]]:
        if timeout and len(futures) >= self._size:
            with suppress(BrokenExecutor):  # the trials' own futures report it
                # The argument is new each time, since some executors remember results.
                probe: Future[Any] = self._executor.submit(str, uuid4().hex)
                wait([*futures, probe], return_when=FIRST_COMPLETED)
                if not any(future.done() for future in futures):
                    probe.result()
                    self._size += 1
                    return set()
        return super().wait(futures, timeout)


class _InlineExecutor(Executor):
    """Runs each call in this thread, as it is submitted."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*args, **kwargs))
        return future


class _IsolatedProcessPool(WorkerPool):
    """Gives each worker an executor of one process, so that a crash fails its own trial and no other.

    The executors are loky's because, unlike the standard one, they take lambdas and scripts with no main
    guard.
    """

    def __init__(self, workers: int) -> None:
        super().__init__(ThreadPoolExecutor(workers), workers)
        self._processes: dict[int, Any] = {}  # the executor that each thread waits for
        self._interrupted = False

    def __enter__(self) -> WorkerPool:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown()
        for process in self._processes.values():
            process.shutdown()

    def submit(self, work: Work, trial: Trial, wanted: Path) -> Future[Outcome]:
        return self._executor.submit(self._evaluate, work, trial, wanted)

    def interrupt(self) -> None:
        self._interrupted = True
        for process in list(self._processes.values()):
            process.shutdown(kill_workers=True)

    def _evaluate(self, work: Work, trial: Trial, wanted: Path) -> Outcome:
        from joblib.externals.loky import ProcessPoolExecutor

        thread = threading.get_ident()
        if thread not in self._processes:
            self._processes[thread] = ProcessPoolExecutor(1, timeout=IDLE_TIMEOUT)
        if self._interrupted:
            raise CancelledError
        try:
            outcome: Outcome = self._processes[thread].submit(work, trial, wanted).result()
        except BrokenExecutor as error:
            del self._processes[thread]
            if error.__cause__ is not None:
                raise AerogenError(f"The function cannot be sent to a worker: {error.__cause__}") from error
            (trial.folder / TRACEBACK).write_text(f"{error}\n", encoding="utf-8")  # it has the exit status
            return {"failed": f"its process died (see {TRACEBACK})"}
        return outcome
