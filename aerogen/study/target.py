"""A study's target pressure distribution, the error of a run against it, and that error's residuals.

The pressures are held at fixed stations, by the name of their operating point, or under "" for the only one.
"""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from aerogen.errors import EvaluationError, InputError, SolverError, unknown
from aerogen.evaluators.aerofoil.pressures import on_stations
from aerogen.evaluators.aerofoil.solver import SectionSolver
from aerogen.evaluators.evaluator import Evaluation
from aerogen.evaluators.external.job import StandaloneJob
from aerogen.shapes.aerofoil import potential_flow
from aerogen.shapes.aerofoil.kind import AerofoilKind
from aerogen.shapes.aerofoil.section import raised_nose
from aerogen.shapes.kind import Array, Shape
from aerogen.study.gradient_files import located_file
from aerogen.study.manifest import CP_ERROR, Pressures

if TYPE_CHECKING:
    from aerogen.study.resolved_settings import ResolvedSettings
    from aerogen.study.settings import TargetTable

_LEAST_SHARED = 0.6  # of the target's stations, which a run must cover. NeuralFoil covers 0.84
_OTHER_LIFT = 0.1  # a target whose lift is further than this from a fixed one cannot be met
_NOSE_HEIGHT = 2e-3  # chords: the deviation among the files of the UIUC database


@dataclass(frozen=True)
class Target:
    cp: Mapping[str, Array]  # (s,) for each point, with NaN where nothing is asked

    @classmethod
    def of(cls, stored: Pressures) -> Self:
        return cls({point: np.array(values, dtype=float) for point, values in stored.items()})

    @property
    def stored(self) -> Pressures:
        return _stored(self.cp)

    def scored(self, evaluation: Evaluation, folders: Sequence[Path]) -> Evaluation:
        """Adds the errors to an evaluation's values, and puts its pressures in their stored form.

        Raises `InputError` if they cannot be read or compared.
        """
        found = _pressures(evaluation.pressure, list(self.cp), folders)
        for point, cp in found.items():
            if np.isfinite(cp + self.cp[point]).sum() < _LEAST_SHARED * np.isfinite(self.cp[point]).sum():
                raise InputError("The solver's pressures cover too little of the section to be compared.")
        residuals = self.residuals(stored := _stored(found))
        known = np.isfinite(residuals)
        errors = {
            name: float(np.sqrt(np.average(residuals[known] ** 2, weights=weights[known])))
            for name, weights in self.parts.items()
        }
        return replace(evaluation, values={**evaluation.values, **errors}, pressure=stored)

    def residuals(self, pressure: Pressures | None) -> Array:
        """Returns a run's (q,) pressures less the target's, point after point, NaN where either has none."""
        given = Target.of(pressure or {}).cp
        return np.concatenate([given.get(point, np.nan) - cp for point, cp in self.cp.items()])

    @cached_property
    def parts(self) -> dict[str, Array]:
        """For each output, the (q,) weights of its residuals: the share of the chord that each stands for."""
        points = np.repeat(list(self.cp), len(potential_flow.ROOTS))
        weights = np.tile(potential_flow.WIDTHS, len(self.cp))
        each = {f"{CP_ERROR}@{point}": weights * (points == point) for point in self.cp if len(self.cp) > 1}
        return {CP_ERROR: weights} | each


@dataclass(frozen=True)
class TargetSource:
    """The [target] table of a study's settings, with the files that it names."""

    study: "ResolvedSettings"

    def checked_digest(self) -> str:
        """Returns a hash of the target. It refuses one that cannot be used, before any time is spent."""
        if not isinstance(self.study.kind, AerofoilKind):
            with self.study.located("target"):
                raise InputError(
                    f"Only aerofoils take a target, and these shapes are {self.study.kind.name}."
                )
        content = self.listed.stored if self.listed else np.round(self._section, 7).tolist()
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]

    @cached_property
    def listed(self) -> Target | None:
        """The pressures that the table gives, or None for a section, on which the evaluator must be run."""
        with self.study.located("target", "pressure"):
            found = {point: self._read(point, given) for point, given in self._table.pressures.items()}
        return Target(found) if found else None

    def target(self, folder: Path) -> Target:
        """Returns the target. If the table gives a section, that is evaluated in `folder`."""
        if self.listed:
            return self.listed
        section = self._section
        with self.study.located("target", "section"):
            try:
                given = self.evaluation(section, folder).pressure
                points = list(given) if isinstance(given, Mapping) and len(given) > 1 else [""]
                return Target(_pressures(given, points, [folder]))
            except EvaluationError as error:
                raise InputError(f"The evaluator failed on this section: {error}") from None

    def with_incidence(self, modes: Array) -> Array:
        """Adds a mode that raises the nose to a study's (k, ...) modes, unless the solver finds the angle.

        The design space has every nose on the axis, and a target at a fixed angle may be that of one off it.
        """
        evaluator = self.study.evaluator
        if isinstance(evaluator, SectionSolver) and all(
            point.cl is not None for point in evaluator.conditions
        ):
            return modes
        return np.array([*modes, raised_nose(_NOSE_HEIGHT)])

    def evaluation(self, shape: Shape, folder: Path) -> Evaluation:
        """Runs the evaluator as it would be run on a trial, and so gets its pressures too."""
        assert self.study.evaluator is not None
        folder.mkdir(exist_ok=True)
        job = StandaloneJob.written(shape, folder.resolve(), self.study.context.formats)
        return Evaluation.of(self.study.evaluator.run_trial(job))

    @property
    def _table(self) -> "TargetTable":
        assert self.study.settings.target is not None
        return self.study.settings.target

    @cached_property
    def _section(self) -> Shape:
        """The target section, which keeps its own trailing edge whatever gap the study gives its designs."""
        with self.study.located("target", "section"):
            if self.study.evaluator is None:
                raise InputError("With no [evaluator] to run on it, give its pressures instead.")
            return AerofoilKind().read(self._path(str(self._table.section)))

    def _read(self, name: str, given: Any) -> Array:
        """Reads one point's pressures, and refuses any that a built-in solver could not give there."""
        given, evaluator = self._path(given) if isinstance(given, str) else given, self.study.evaluator
        if not isinstance(evaluator, SectionSolver):
            return on_stations(given, lifting=True)
        points = {point.name: point for point in evaluator.conditions}
        if name not in points and (name or len(points) > 1):
            example = f'Name the point that each file is for, as in {{ {next(iter(points))} = "cp.txt" }}.'
            raise unknown("point", name, points) if name else InputError(example)
        point = points[name] if name else evaluator.conditions[0]
        cp = on_stations(given, lifting=(point.cl or point.alpha_deg or 0) > 0)
        lift, is_whole = float(potential_flow.lift(cp)), np.isfinite(cp).mean() > 0.8
        if point.cl is not None and is_whole and abs(lift - point.cl) > _OTHER_LIFT * max(abs(point.cl), 1):
            raise InputError(
                f"Its lift coefficient is about {lift:.2f}, and the evaluator fixes cl at {point.cl:g}. Set "
                "cl to the target's, or fix alpha_deg instead."
            )
        return cp

    def _path(self, name: str) -> Path:
        return self.study.home / Path(name).expanduser()


def _pressures(given: Any, points: Sequence[str], folders: Sequence[Path]) -> dict[str, Array]:
    """A solver's pressures for these points. Files are looked for in `folders`."""
    given = given if isinstance(given, Mapping) else {"": given}
    if len(given) == len(points) == 1 and "" in (*given, *points):
        given = dict(zip(points, given.values(), strict=True))
    found = {}
    for point in points:
        if (each := given.get(point)) is None:
            form = f'{{"{point}": "cp.txt", ...}}' if point else '"cp.txt"'
            raise SolverError(
                f'The study has a target, so the solver must also give "pressure": {form}, with a file or a '
                "list of x and Cp."
            )
        found[point] = on_stations(
            located_file(each, folders) if isinstance(each, str | os.PathLike) else each
        )
    return found


def _stored(cp: Mapping[str, Array]) -> Pressures:
    return {
        point: [None if np.isnan(value) else value for value in values.round(6).tolist()]
        for point, values in cp.items()
    }
