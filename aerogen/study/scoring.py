"""Scores shapes with a study file's evaluator and goals, outside a study."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from aerogen.datasets.loading import is_built_in, kind_for
from aerogen.errors import EvaluationError, InputError
from aerogen.evaluators.evaluator import Evaluation, Evaluator
from aerogen.files import PathLike
from aerogen.search.goals import Goals
from aerogen.shapes.kind import Kind, Shape
from aerogen.shapes.registry import kind_named, kind_of_design
from aerogen.study.baseline import read_baseline
from aerogen.study.manifest import home_of
from aerogen.study.resolved_settings import ResolvedSettings, kind_of_model
from aerogen.study.screening import SOLVER_PREFIX, clash_reason, clashes_in
from aerogen.study.settings import Settings
from aerogen.study.target import Target, TargetSource


@dataclass(frozen=True)
class Scorer:
    kind: Kind  # with the study's settings, and those that its evaluator implies
    evaluator: Evaluator
    units: dict[str, str]
    study: ResolvedSettings  # with the file settings of its baseline

    @classmethod
    def read(cls, study: Path, kind: Kind, *, like: Shape | None = None) -> Self:
        """Reads a study file. The first of `kind`, the study, `like` and the baseline with a size sets it."""
        settings = Settings.read(study)
        scale = {name: kind.setting(name) for name in kind.size_settings if kind.to_scale}

        def changed(keys: dict[str, Any]) -> ResolvedSettings:
            own = settings.model_copy(update={"space": settings.space.model_copy(update=keys)})
            resolved = ResolvedSettings(own, kind, home_of(study), str(study))
            if own.space.baseline is None or not _baseline_file(resolved).exists():
                return resolved
            return replace(resolved, baseline=partial(_baseline, resolved))

        # The study's file settings describe its baseline's file, and not the files that are scored here.
        resolved = changed(scale | dict.fromkeys(kind.file_settings))
        if not resolved.kind.to_scale and like is not None:
            kind = kind.scaled_like(like)
        if not (stated := changed(scale)).kind.to_scale and stated.baseline:
            kind = kind.scaled_like(stated.baseline())
        resolved = replace(resolved, base_kind=kind)
        if resolved.evaluator is None:
            raise InputError(f"{study} has no [evaluator] to score a shape with.")
        resolved.check_evaluator()
        units = resolved.kind.units | dict.fromkeys(resolved.context.needed, "") | resolved.units
        units |= dict.fromkeys(resolved.goals().derived, "")
        return cls(resolved.kind, resolved.evaluator, units, changed(scale))

    @cached_property
    def goals(self) -> Goals:
        """The goals that a shape is judged by. The baseline is measured and evaluated if a limit needs it."""
        study = self.study
        if study.settings.space.baseline is None:
            # A limit at a quantile of the data only steers a search. Many real shapes are beyond it.
            limits = [limit for limit in study.default_limits if not limit.data_share]
            return replace(study, stored_limits=limits).goals()
        if not self._stated_goals.awaited:
            return self._stated_goals
        baseline = _baseline(study)
        goals = study.goals(baseline)
        try:
            return study.goals(baseline, self.outputs(baseline)) if goals.awaited else goals
        except EvaluationError:  # default limits do without the baseline's values, as they do in a study
            if (goals := study.goals(baseline, {})).awaited:
                raise
            return goals

    @cached_property
    def _stated_goals(self) -> Goals:
        return self.study.goals()

    def outputs(self, shape: Shape) -> dict[str, float]:
        """The solver's outputs and the study's expressions.

        As in a study, an output that clashes with a measure is renamed, or refused if a goal names it.
        """
        outputs, goals = dict(self._evaluation(shape).values), self._stated_goals
        measures = shape.measures() if goals.expressions or outputs.keys() & self.kind.units.keys() else {}
        clashes = clashes_in(outputs, measures)
        for name in clashes.keys() & goals.stated_inputs:
            raise InputError(f"Nothing can be scored: {clash_reason(name, clashes[name], measures[name])}.")
        renamed = {SOLVER_PREFIX + name: value for name, value in clashes.items()}
        if reason := goals.undefined(outputs | measures):
            raise EvaluationError(reason)
        values = goals.derive(outputs | measures)
        return renamed | {name: value for name, value in values.items() if name not in measures}

    def _evaluation(self, shape: Shape) -> Evaluation:
        if self.study.settings.target is None:
            return Evaluation.of(self.evaluator(shape))
        target = self._target
        with TemporaryDirectory(prefix="aerogen-") as folder:
            return target.scored(TargetSource(self.study).evaluation(shape, Path(folder)), [Path(folder)])

    @cached_property
    def _target(self) -> Target:
        with TemporaryDirectory(prefix="aerogen-") as folder:
            return TargetSource(self.study).target(Path(folder))


def _baseline_file(study: ResolvedSettings) -> Path:
    return Path(study.source).parent / Path(str(study.settings.space.baseline)).expanduser()


def _baseline(study: ResolvedSettings) -> Shape:
    with study.located("space", "baseline"):
        return read_baseline(study.kind, _baseline_file(study))


def kind_to_analyse(file: PathLike, kind: str | None, study: PathLike | None) -> Kind:
    """The kind that is named, or else the study file's if that reads such files, or else the file's own."""
    if kind is not None:
        return kind_named(kind)
    found = None if study is None else _kind_of_study_file(Path(study))
    return found if found and Path(file).suffix.lower() in found.suffixes else kind_of_design(file)


def file_settings_of(file: Path, study: Path, kind: Kind) -> dict[str, Any]:
    """The axes and the unit that a study file gives, if `file` is the baseline that they describe."""
    space = Settings.read(study).space
    baseline = study.parent / Path(space.baseline or "").expanduser()
    is_baseline = baseline.is_file() and file.is_file() and baseline.samefile(file)
    return {name: space.shape[name] for name in kind.file_settings if is_baseline and name in space.shape}


def _kind_of_study_file(study: Path) -> Kind | None:
    """Returns the study's kind, or None if its model or data are not there, as an evaluator needs neither."""
    space = Settings.read(study).space
    if space.kind is not None:
        return kind_named(space.kind)
    name = space.model or str(space.data)
    path = study.parent / Path(name).expanduser()
    if is_built_in(name) or not path.is_file():
        return None
    return kind_of_model(path) if space.model else kind_for(path)
