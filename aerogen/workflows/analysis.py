"""One shape's measures, and what a study's evaluator makes of it."""

from dataclasses import dataclass
from pathlib import Path

from aerogen.errors import InputError, ShapeError
from aerogen.files import PathLike
from aerogen.workflows.kinds import kind_named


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
    kind, evaluator = kind_named("aircraft"), None
    if study is not None:
        from aerogen.search.settings import Settings
        from aerogen.workflows.solvers import evaluator_from

        settings = Settings.read(Path(study))
        if settings.evaluator is None:
            raise InputError(f"{study} has no [evaluator] to analyse {file} with.")
        evaluator = evaluator_from(settings.evaluator)
        kind = kind.configured(**evaluator.shape_settings)
        length = settings.space.length if length is None else length
    kind = kind.configured(length=length, nose=nose, up=up)
    if evaluator is not None:
        evaluator.check(kind)
    shape = kind.read(Path(file))
    try:
        measures = shape.measures()
    except ShapeError as error:
        raise ShapeError(f"{file}: {error}") from None
    if evaluator is None:
        return Analysis(measures, kind.units)
    return Analysis(measures | evaluator(shape), kind.units | evaluator.units)
