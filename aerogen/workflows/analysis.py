"""One shape's measures, and what a study's evaluator makes of it."""

from dataclasses import dataclass
from pathlib import Path

from aerogen.errors import InputError, ShapeError
from aerogen.files import PathLike
from aerogen.workflows.kinds import kind_of_design


@dataclass(frozen=True)
class Analysis:
    values: dict[str, float]
    units: dict[str, str]


def analyse(
    file: PathLike,
    *,
    study: PathLike | None = None,
    length: float | None = None,
    nose: str | None = None,
    up: str | None = None,
) -> Analysis:
    """The measures of the shape in `file` and, given a study file, its evaluator's outputs.

    `length` is the fuselage's in metres, and defaults to the study's.
    """
    kind, judge = kind_of_design(file).configured(length=length, nose=nose, up=up), None
    if study is not None:
        from aerogen.workflows.judge import Judge

        try:
            judge = Judge.read(Path(study), kind, length=length)
        except InputError as error:
            raise type(error)(f"{study} cannot score the {kind.name} in {file}: {error}") from None
        kind = judge.kind
    shape = kind.read(Path(file))
    try:
        measures = shape.measures()
    except ShapeError as error:
        raise ShapeError(f"{file}: {error}") from None
    if judge is None:
        return Analysis(measures, kind.units)
    return Analysis(measures | judge.evaluator(shape), judge.units)
