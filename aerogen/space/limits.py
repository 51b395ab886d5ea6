"""Limits on the number of samples and frames, which the command line checks before it loads torch."""

from numbers import Integral

from aerogen.errors import InputError

MOST_SAMPLES = 100_000
MOST_STEPS = 10_000


def check_samples(count: int) -> None:
    if not (isinstance(count, Integral) and 1 <= count <= MOST_SAMPLES):
        raise InputError(
            f"The number of samples must be whole, at least 1 and at most {MOST_SAMPLES:,}, not {count!r}."
        )


def check_steps(steps: int) -> None:
    if not (isinstance(steps, Integral) and 2 <= steps <= MOST_STEPS):
        raise InputError(
            f"A path needs a whole number of steps, at least 2 for its ends and at most {MOST_STEPS:,}, "
            f"not {steps!r}."
        )
