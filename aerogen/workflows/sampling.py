"""The `sample` verb: new designs that resemble the data, and that meet any conditions."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from aerogen.console import Reporter
from aerogen.errors import EvaluationError, InputError, unknown
from aerogen.evaluators.evaluator import Evaluation, Evaluator, Fast
from aerogen.files import PathLike
from aerogen.search.goals import Goals
from aerogen.shapes.display import Shapes
from aerogen.shapes.kind import Array, Shape, measures_of
from aerogen.space.conditional_sampling import ConditionalSampler, DataRegion, Sample
from aerogen.space.conditions import Condition, conditions_from
from aerogen.space.design_files import Row, checked_formats, output_columns, write_designs
from aerogen.space.design_space import DesignSpace, load
from aerogen.space.limits import check_samples
from aerogen.tables import write_table

# Without this condition, sampling would favour the shapes that the solver scores wrongly.
_TRUSTED = Condition("the solver's doubt", "<=", 0)


def sample(
    model: DesignSpace | PathLike,
    count: int = 20,
    *,
    where: str | Iterable[str] = (),
    study: PathLike | None = None,
    seed: int = 0,
) -> list[Shape]:
    """Draws varied designs that meet conditions, such as `where=["thickness=0.27", "camber<0.03"]`.

    With a `study` file, the conditions may name its evaluator's outputs. Raises `NoCandidateError`, naming
    the conditions at fault, if no shape like the data meets them. If only a few do, those are returned.
    """
    request = _Request.of(load(model) if isinstance(model, str | os.PathLike) else model, where, study)
    return Shapes(one.shape for one in request.samples(count, seed))


def write_samples(
    space: DesignSpace,
    folder: Path,
    *,
    count: int,
    seed: int,
    formats: Sequence[str],
    where: Sequence[str] = (),
    study: Path | None = None,
) -> list[Row]:
    """Writes new designs, with a sheet of pictures and a table of their latents, measures and outputs."""
    from aerogen.views.sheets import MOST_SHAPES, write_sample_sheet

    suffixes, request = checked_formats(space.kind, folder, formats), _Request.of(space, where, study)
    samples, kind = request.samples(count, seed), request.space.kind
    shapes = [one.shape for one in samples]
    rows = write_designs(kind, shapes, np.array([one.latent for one in samples]), folder, suffixes)
    if request.evaluator is not None:
        for row, one in zip(rows, samples if request.is_scored else request.scored(samples), strict=True):
            outputs = {
                name: value for name, value in one.values.items() if name not in (*kind.units, _TRUSTED.name)
            }
            row |= output_columns(outputs, kind.units)
    write_table(folder / "latents.csv", rows)
    shown = {row["name"]: shape for row, shape in zip(rows, shapes[:MOST_SHAPES], strict=False)}
    write_sample_sheet(shown, folder / "sheet.png", slender=kind.slender)
    return rows


@dataclass(frozen=True)
class _Request:
    """The conditions, with the space and the evaluator that give the values that they name."""

    space: DesignSpace
    conditions: list[Condition]
    evaluator: Evaluator | None
    goals: Goals  # for the study's expressions

    @classmethod
    def of(cls, space: DesignSpace, where: str | Iterable[str], study: PathLike | None) -> "_Request":
        conditions = conditions_from(where)
        names = [condition.name for condition in conditions]
        kind, evaluator, goals = space.kind.with_measures(names), None, Goals((), ())
        if study is None and not kind.to_scale:  # a size that is asked for can simply be given
            sizes = [one for one in conditions if one.sign == "=" and one.name in kind.size_settings]
            kind = kind.configured(**{one.name: one.value for one in sizes[:1]})
        if study is not None:
            from aerogen.study.scoring import Scorer
            from aerogen.study.settings import Limits

            scorer = Scorer.read(Path(study), kind)
            if scorer.evaluator.external:
                raise InputError(
                    f"Sampling scores hundreds of shapes, so it needs a built-in solver, and {study} has "
                    "your own. Make the conditions constraints of that study instead."
                )
            goals = scorer.study.goals()
            names = [used for name in names for used in goals.inputs_of(name)]
            # Outputs that only the study's own limits need may each cost a whole polar.
            asked = scorer.study.settings.model_copy(
                update={"constraints": dict.fromkeys(names, Limits(min=0))}
            )
            evaluator = replace(scorer.study, settings=asked, stored_limits=()).evaluator
            kind = scorer.kind.with_measures(names)
        known = (evaluator.units if evaluator else {}) | kind.units
        for name in [name for name in names if name not in known]:
            hints = ["A solver's outputs need --study."] * (study is None)
            hints += ["Sizes need --length or --span."] * (not kind.to_scale)
            raise InputError(" ".join([str(unknown("measure or output", name, known)), *hints]))
        return cls(replace(space, kind=kind), conditions, evaluator, goals)

    @property
    def is_scored(self) -> bool:
        """Whether any condition needs the evaluator."""
        return any(condition.name not in self.space.kind.units for condition in self.conditions)

    def samples(self, count: int, seed: int) -> list[Sample]:
        space, is_fast = self.space, isinstance(self.evaluator, Fast)
        if not self.conditions:
            return self._measured(space.sample_latents(count, seed=seed))
        check_samples(count)
        rng = np.random.default_rng(seed)
        found = ConditionalSampler(
            DataRegion(space.density, space.latents, rng),
            [*self.conditions, *[_TRUSTED] * (self.is_scored and is_fast)],
            (lambda latents: self.scored(self._measured(latents))) if self.is_scored else self._measured,
            usable=space.kind.is_usable,
            quick=space.kind.quick and (is_fast or not self.is_scored),
            rng=rng,
        ).sample(count)
        if len(found) < count:
            Reporter(shown=True).say(
                f"Only {len(found)} different shapes of {count} were found, since the conditions are at the "
                "edge of the data. Relax them for more."
            )
        return found

    def scored(self, samples: Sequence[Sample]) -> list[Sample]:
        """With the evaluator's outputs among their values, or with no values if it cannot score them."""
        evaluator, shapes = self.evaluator, [one.shape for one in samples]
        assert evaluator is not None
        batch = evaluator.batch(shapes) if isinstance(evaluator, Fast) else [None] * len(shapes)
        found = []
        for one, given in zip(samples, batch, strict=True):
            values = {}
            with suppress(EvaluationError):
                if one.values and not isinstance(given, EvaluationError):
                    outputs = Evaluation.of(given or evaluator(one.shape)).values
                    doubt = {_TRUSTED.name: evaluator.doubt(outputs)} if isinstance(evaluator, Fast) else {}
                    values = self.goals.derive({**outputs, **one.values}) | doubt
            found.append(replace(one, values=values))
        return found

    def _measured(self, latents: Array) -> list[Sample]:
        shapes = self.space.decode(latents)
        return [Sample(z, shape, measures_of(shape)) for z, shape in zip(latents, shapes, strict=True)]
