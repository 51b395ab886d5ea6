"""Records who is responsible for each pending trial, by marker files that each change with one rename.

A trial with neither marker belongs to the automatic loop, and the next run resumes it.
"""

import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Literal

from aerogen.evaluators.external.job import FINISHED
from aerogen.study.layout import read_json, write_json
from aerogen.study.lease import Lease
from aerogen.study.outcome import OUTCOME, Outcome, settle
from aerogen.study.trial import RECORD

ASKED, QUEUED = ".asked", ".queued"  # handed out by `ask`; waiting for the next `ask` or run
WANTED = ".wanted"  # solvers run only while this file exists. A kill leaves it, and Ctrl-C removes it.
STOPPING = 10.0  # seconds to wait for solvers to end
State = Literal["running", "queued", "asked", "interrupted"]


def lease_on(trial: Path) -> Lease:
    """Returns the lease that is held while aerogen evaluates the trial."""
    return Lease(trial / ".lease")


def run_lease(study: Path) -> Lease:
    return Lease(study / ".run")


def stop(wanted: Path, trials: Iterable[Path]) -> None:
    """Tells the solvers that watch `wanted` to end, and waits a while for them."""
    wanted.unlink(missing_ok=True)
    deadline = time.monotonic() + STOPPING
    for trial in trials:
        while lease_on(trial).held and time.monotonic() < deadline:
            time.sleep(0.02)


def state_of(trial: Path) -> State:
    if lease_on(trial).held:
        return "running"
    return "queued" if (trial / QUEUED).exists() else "asked" if (trial / ASKED).exists() else "interrupted"


def hours_pending(trial: Path) -> float:
    """Returns the hours since the trial was made, or was last queued or handed out."""
    times = []
    for name in (RECORD, ASKED, QUEUED):
        with suppress(FileNotFoundError):
            times.append((trial / name).stat().st_mtime)
    return (time.time() - max(times)) / 3600


def is_stale(trial: Path, hours: float) -> bool:
    """Whether nothing is known to be evaluating it, and it has waited this long."""
    return state_of(trial) in ("asked", "interrupted") and hours_pending(trial) >= hours


def claim(trial: Path, *, by_hand: bool) -> bool:
    """Takes a queued trial, and returns whether it did. Of several processes, only one succeeds."""
    try:
        if by_hand:
            (trial / QUEUED).replace(trial / ASKED)
            (trial / ASKED).touch()
        else:
            (trial / QUEUED).unlink()
    except FileNotFoundError:
        return False
    return True


def requeue(trial: Path) -> None:
    """Queues a trial again. The marker is written first, so that a kill leaves it unchanged or queued."""
    (trial / QUEUED).touch()
    (trial / ASKED).unlink(missing_ok=True)
    set_outcome_aside(trial)


def set_outcome_aside(trial: Path) -> None:
    if (trial / OUTCOME).exists():
        (trial / FINISHED).unlink(missing_ok=True)
        names = (trial / f"failure-{number}.json" for number in count(1))
        (trial / OUTCOME).rename(next(name for name in names if not name.exists()))


def outcomes_set_aside(trial: Path) -> list[Outcome]:
    return [read_json(path) for path in trial.glob("failure-*.json")]


def conclude(trial: Path, outcome: Outcome) -> Outcome:
    """Publishes an outcome, and returns the one that stands: the first, unless that was an abandonment."""
    standing = settle(trial, outcome)
    if not standing.get("abandoned") or outcome.get("abandoned"):
        return standing
    with Lease(trial / ".late", lapses=True).taken():
        if settle(trial, outcome).get("abandoned"):
            write_json(trial / OUTCOME, outcome)
        return settle(trial, outcome)
