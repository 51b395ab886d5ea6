"""Runs a solver once, with no shell, and ends all of its processes when it stops or times out."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from aerogen.errors import EvaluationError, SolverError
from aerogen.evaluators.external.job import FINISHED, LOG
from aerogen.files import last_lines
from aerogen.processes import kill_group

# This is in the environment of every process that a solver starts, even one outside its process group.
TRIAL_VARIABLE = "AEROGEN_TRIAL"
STOP_STUDY = 78  # EX_CONFIG: the status by which a solver stops the study, and fails no trial
GRACE = 3.0  # seconds for a solver to give back its licence before it is killed
_ENDED_FROM_OUTSIDE = {code for number in (1, 2, 9, 15) for code in (-number, 128 + number)}


def run(command: Sequence[str], folder: Path, *, timeout: float | None, stdin: bytes = b"") -> None:
    """Runs a command in `folder`. Raises `EvaluationError` unless it ends in time, with status 0."""
    late, process, status = threading.Event(), None, None

    def expire() -> None:
        late.set()
        _end(process, folder, gently=True)

    alarm = threading.Timer(timeout or threading.TIMEOUT_MAX, expire)
    alarm.daemon = True
    try:
        process = _start(command, folder, stdin)
        alarm.start()
        if (status := process.wait()) == 0 and not late.is_set():
            with suppress(OSError):  # on a full disk its results can still be read now
                (folder / FINISHED).touch()
    finally:
        alarm.cancel()
        if alarm.is_alive():
            alarm.join()  # or it could go on to end the next attempt
        _end(process, folder, gently=status != 0 or late.is_set())
    if late.is_set():
        raise EvaluationError(f"the solver ran past its timeout of {timeout:g} s")
    if status:
        raise _failure(status, folder)


def _start(command: Sequence[str], folder: Path, stdin: bytes) -> subprocess.Popen[bytes]:
    environment = os.environ | {TRIAL_VARIABLE: str(folder), "PWD": str(folder), "PYTHONUNBUFFERED": "1"}
    with (folder / LOG).open("wb") as log, tempfile.TemporaryFile(dir=folder) as source:
        source.write(stdin)
        source.seek(0)
        try:
            return subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=source,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        except OSError as error:
            raise SolverError(f"The solver, {command[0]}, could not be started: {error.strerror}.") from None


def _end(process: subprocess.Popen[bytes] | None, folder: Path, *, gently: bool) -> None:
    if gently:
        stop_solvers(folder)
    if process is not None:
        kill_group(process.pid)


def stop_solvers(folder: Path) -> None:
    """Ends whatever a solver in this folder still has running on this machine."""
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in (found := _solver_processes(folder)):
            with suppress(psutil.Error):
                end(process)
        deadline = time.monotonic() + GRACE
        while found and time.monotonic() < deadline:
            time.sleep(0.02)
            found = _solver_processes(folder)


def _solver_processes(folder: Path) -> list[psutil.Process]:
    own = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
    return [
        process
        for process in psutil.process_iter(["environ"])
        if (process.info["environ"] or {}).get(TRIAL_VARIABLE) == str(folder) and process.pid not in own
    ]


def _failure(status: int, folder: Path) -> Exception:
    if status in _ENDED_FROM_OUTSIDE:
        time.sleep(1)  # a queue that ends a job signals us next, and that is no fault of the design
    last_line = "".join(f": {line.strip()[:200]}" for line in last_lines(folder / LOG, 1))
    if status == STOP_STUDY:
        return SolverError(f"The solver stopped the study{last_line}\nSee {folder / LOG}.")
    ending = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"ended with status {status}"
    return EvaluationError(f"the solver {ending}{last_line}")
