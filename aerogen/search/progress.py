"""A run's progress, on standard error."""

import time
from typing import Self

from rich import progress
from rich.console import Console

from aerogen.search.results import Results
from aerogen.search.trial import Trial

LOG_INTERVAL = 10.0  # seconds between lines in a log, which cannot show a moving bar


def say(message: str, console: Console | None = None) -> None:
    (console or Console(stderr=True)).print(
        message, markup=False, highlight=False, emoji=False, soft_wrap=True
    )


class Progress:
    def __init__(self, study: Results, *, shown: bool) -> None:
        self._study, self._logged = study, time.monotonic()
        self._console = Console(stderr=True, quiet=not shown)
        self._bar = progress.Progress(
            progress.TextColumn("Trials"),
            progress.BarColumn(bar_width=20),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(elapsed_when_finished=True),
            progress.TextColumn("{task.description}", markup=False),
            console=self._console,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("", total=study.settings.search.budget)

    def __enter__(self) -> Self:
        self._update()
        self._bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._bar.stop()

    def say(self, message: str) -> None:
        say(message, self._console)

    def note(self, trial: Trial) -> None:
        if trial.reason:
            self.say(f"Trial {trial.number} failed: {trial.reason}")
        line = self._update()
        if not self._console.is_interactive and time.monotonic() > self._logged + LOG_INTERVAL:
            self._logged = time.monotonic()
            self.say(line)

    def _update(self) -> str:
        best = self._study.best
        ended = sum(trial.status != "pending" for trial in self._study.trials)
        standing = "none feasible"
        if best:
            goals = self._study.goals
            leading = zip(goals.objectives, goals.costs([t.values for t in best]).min(axis=0), strict=True)
            standing = "best " + ", ".join(f"{goal.name} {goal.sign * cost:.5g}" for goal, cost in leading)
        self._bar.update(self._task, completed=ended, description=standing)
        return f"Trials {ended}/{self._study.settings.search.budget}: {standing}"
