"""Prints progress bars and messages on standard error."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

T = TypeVar("T")


class Reporter:
    """Prints nothing unless it is `shown`."""

    def __init__(self, *, shown: bool) -> None:
        self.console = Console(stderr=True, quiet=not shown, markup=False, highlight=False, emoji=False)

    def say(self, text: str) -> None:
        self.console.print(text, soft_wrap=True)

    def bar(self) -> Progress:
        columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        return Progress(*columns, console=self.console, transient=True, disable=not self.console.is_terminal)

    def track(self, items: Sequence[T], description: str) -> Iterable[T]:
        with self.bar() as bar:
            yield from bar.track(items, description=description)
