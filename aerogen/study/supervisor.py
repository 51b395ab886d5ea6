"""The supervisor: a process that runs the user's solver on one trial, and survives a kill of the run.

It enforces the timeout, reads the results and publishes the outcome, so none of that waits for a resumed run.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from tempfile import TemporaryFile

from aerogen.errors import AerogenError
from aerogen.processes import python_running, unwinding_on_sigterm
from aerogen.study.evaluation import Work, require_wanted
from aerogen.study.layout import read_json
from aerogen.study.outcome import OUTCOME, Outcome
from aerogen.study.trial import Trial

POLL_INTERVAL = 0.1  # seconds between checks on whether the run was stopped
MOST_STARTS = 3  # supervisors that may be killed on one trial before the run gives up


def evaluate_detached(work: Work, trial: Trial, wanted: Path) -> Outcome:
    """Calls `work` in a supervisor, which has a session of its own, and waits for the outcome."""
    for _ in range(MOST_STARTS):
        with TemporaryFile(dir=trial.folder) as arguments:
            pickle.dump((work, trial, wanted), arguments)
            arguments.seek(0)
            supervisor = subprocess.Popen(
                python_running(__name__),
                stdin=arguments,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        error, stderr = supervisor.communicate()
        if (trial.folder / OUTCOME).exists():
            return read_json(trial.folder / OUTCOME)
        if error:
            raise pickle.loads(error)
        time.sleep(1)  # whatever ended it may be about to end this process too
        require_wanted(wanted)
    cause = stderr.decode(errors="replace").strip() or f"status {supervisor.returncode}"
    raise AerogenError(
        f"The process that runs trial {trial.number} ended {MOST_STARTS} times with no result: {cause}"
    )


def _supervise(work: Work, trial: Trial, wanted: Path) -> None:
    """Runs in the supervisor. An error goes back to the run, pickled, on standard output."""
    threading.Thread(target=_terminate_when_stopped, args=(wanted,), daemon=True).start()
    try:
        with unwinding_on_sigterm():
            work(trial, wanted)
    except (AerogenError, OSError) as error:
        sys.stdout.buffer.write(pickle.dumps(error))


def _terminate_when_stopped(wanted: Path) -> None:
    while wanted.exists():
        time.sleep(POLL_INTERVAL)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    _supervise(*pickle.load(sys.stdin.buffer))
