"""Evaluates trials on a Dask cluster, whose workers come and go as a batch queue starts and ends jobs."""

import os
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from aerogen.errors import InputError
from aerogen.study import trial_state
from aerogen.study.evaluation import Work
from aerogen.study.executors import PoolLostError, WorkerPool
from aerogen.study.outcome import Outcome, settle
from aerogen.study.trial import Trial

# Seconds to wait while there is no worker. The environment variable replaces all three.
WAIT_VARIABLE = "AEROGEN_WORKER_WAIT"
WAIT_FOR_QUEUE = 48 * 3600  # the cluster has jobs in the queue, or its first worker has yet to start
WAIT_UNKNOWN = 3600  # the workers have gone, and only the scheduler's address is known
WAIT_NONE_REQUESTED = 30  # the cluster has asked for none, which an adaptive one does within seconds
REMINDER_INTERVAL = 1800  # seconds between messages that there is still no worker

ATTEMPTS = ".dask-attempts"  # in a trial's folder: a line for each worker that began it and was lost
MOST_FULL_ATTEMPTS = 3  # by new workers, which had their whole wall time for the trial
MOST_ATTEMPTS = 10  # by any workers, including those that were near their end
NEW_WORKER_AGE = 300  # seconds for which a worker counts as new


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """Yields Dask's client for an address, a scheduler file, a cluster or a client, and None for None."""
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "A scheduler needs Dask. To install it, run: pip install distributed dask-jobqueue"
        ) from None
    if isinstance(scheduler, Client):
        yield scheduler
        return
    is_file = isinstance(scheduler, str | os.PathLike) and Path(scheduler).suffix == ".json"
    if is_file and not Path(scheduler).exists():  # Dask would wait for it for ever
        raise InputError(f"There is no scheduler file {scheduler}.")
    try:
        where = {"scheduler_file": os.fspath(scheduler)} if is_file else {"address": scheduler}
        client = Client(**where, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        yield client


@dataclass
class _Shortage:
    """A period in which trials are waiting and there is no worker. Its times are by the monotonic clock."""

    began: float
    last_request: float  # when the cluster was last seen to have a job in the queue
    next_message: float
    announced_limit: float | None = None


class DaskPool(WorkerPool):
    """Runs one trial for each worker thread, unless `workers` sets the number."""

    def __init__(self, client: Any, workers: int | None, say: Callable[[str], None]) -> None:
        # Without pure=False, a trial that is run again would be given its last result.
        super().__init__(client.get_executor(pure=False), workers or 1)
        self._client, self._workers, self._say = client, workers, say
        self._users_wait = _users_wait()
        self._trials: dict[Future[Outcome], Trial] = {}
        self._had_workers = False
        self._shortage: _Shortage | None = None

    def size(self) -> int:
        return self._workers or max(self._threads(), 1)

    def submit(self, work: Work, trial: Trial, wanted: Path) -> Future[Outcome]:
        future = super().submit(_LimitedAttempts(work), trial, wanted)
        self._trials[future] = trial
        return future

    def wait(self, futures: Collection[Future[Outcome]], timeout: float) -> set[Future[Outcome]]:
        finished = super().wait(futures, timeout)
        for future in finished:
            _forget_attempts(self._trials.pop(future))
        if futures and not finished:
            self._require_workers()
        elif not self._trials:
            self._shortage = None
        return finished

    def result(self, future: Future[Outcome]) -> Outcome:
        from distributed import KilledWorker

        try:
            return super().result(future)
        except KilledWorker:  # Dask raises this once it has tried several workers
            return {"failed": "every worker that was given it died", "abandoned": True}

    def interrupt(self) -> None:
        for trial in self._trials.values():
            _forget_attempts(trial)

    def _threads(self) -> int:
        try:
            threads: int = sum(self._client.nthreads().values())
        except (OSError, RuntimeError, AttributeError) as error:  # the last two come from a closed client
            raise PoolLostError(f"The Dask scheduler was lost ({error}).") from error
        if threads:
            if self._shortage:
                self._say("A Dask worker has started.")
            self._had_workers, self._shortage = True, None
        return threads

    def _require_workers(self) -> None:
        """Says when there is no worker, and raises `PoolLostError` once none is to be expected."""
        if self._threads():
            return
        now, requested = time.monotonic(), self._requested_workers()
        shortage = self._shortage = self._shortage or _Shortage(now, now, now)
        since = shortage.began
        if requested:
            shortage.last_request = now
        if self._users_wait is not None:
            limit = self._users_wait
        elif requested == 0:
            since, limit = shortage.last_request, WAIT_NONE_REQUESTED
        else:
            limit = WAIT_FOR_QUEUE if requested or not self._had_workers else WAIT_UNKNOWN

        state = "Every Dask worker has gone" if self._had_workers else "No Dask worker has started"
        if now - since >= limit:
            raise PoolLostError(
                f"{state}, and the run has waited {_duration(now - shortage.began)} for one. Start "
                "workers, or have `cluster.adapt()` replace those that the queue ends. To wait longer, set "
                f"{WAIT_VARIABLE}, for example to 72h."
            )
        if now >= shortage.next_message or limit != shortage.announced_limit:
            shortage.next_message, shortage.announced_limit = now + REMINDER_INTERVAL, limit
            condition = ", while the cluster has jobs in the queue" if requested else ""
            self._say(f"{state}. Waiting up to {_duration(since + limit - now)} for one{condition}.")

    def _requested_workers(self) -> int | None:
        """Counts the cluster's jobs, whether queued or running. Returns None if that is not known."""
        from distributed import SpecCluster

        cluster = self._client.cluster
        return len(cluster.workers) if isinstance(cluster, SpecCluster) else None


class _LimitedAttempts:
    """Evaluates a trial on a worker, or fails it if too many workers have ended before finishing it.

    Dask's own limit counts only workers that die, and not those that retire at the end of their --lifetime.
    """

    def __init__(self, work: Work) -> None:
        self.work = work

    def __call__(self, trial: Trial, wanted: Path) -> Outcome:
        is_new = time.time() - psutil.Process().create_time() < NEW_WORKER_AGE
        with (trial.folder / ATTEMPTS).open("a+", encoding="utf-8") as file:
            file.seek(0)
            attempts = file.read().split()
            file.write("full\n" if is_new else "partial\n")
        if attempts.count("full") >= MOST_FULL_ATTEMPTS or len(attempts) >= MOST_ATTEMPTS:
            reason = f"its worker ended before it finished, {len(attempts)} times"
            with trial_state.lease_on(trial.folder).taken():  # a solver that outlived its worker may finish
                return settle(trial.folder, {"failed": reason, "abandoned": True})
        return self.work(trial, wanted)


def _forget_attempts(trial: Trial) -> None:
    (trial.folder / ATTEMPTS).unlink(missing_ok=True)


def _users_wait() -> float | None:
    from dask.utils import parse_timedelta

    if not (text := os.environ.get(WAIT_VARIABLE)):
        return None
    try:
        return float(parse_timedelta(text))
    except (ValueError, KeyError, IndexError):
        raise InputError(f"{WAIT_VARIABLE} must be a time such as 90s, 30m or 72h, not {text!r}.") from None


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"
