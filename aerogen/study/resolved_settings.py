"""Turns a study's settings into its kind, evaluator, guide, units and goals.

Set-up, an opened study, `analyse`, `interpolate` and `aerogen.problem` all resolve their settings here.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from aerogen import hdf5
from aerogen.console import Reporter
from aerogen.default_limits import DefaultLimit
from aerogen.errors import InputError, unknown
from aerogen.evaluators.evaluator import Evaluator, Fast
from aerogen.evaluators.external.job import SolverContext
from aerogen.evaluators.registry import evaluator_from, guide_from, guide_table
from aerogen.search.expressions import names_in
from aerogen.search.goals import Goals, Values
from aerogen.shapes.kind import Kind, Shape, measures_of
from aerogen.shapes.registry import kind_named
from aerogen.study.layout import KEPT, MODEL
from aerogen.study.manifest import CP_ERROR, Manifest, is_cp_error
from aerogen.study.screening import SOLVER_PREFIX
from aerogen.study.settings import Settings, place

if TYPE_CHECKING:
    from aerogen.space.design_space import DesignSpace

_MOST_MEASURED = 300  # shapes of the data, for a default limit that is taken from them
# Pressures that no closed section has are met best by an open or flared trailing edge, which nobody wants.
_TARGET_LIMITS = (
    DefaultLimit(name="trailing_edge_angle_deg", upper=False, rule="looser", usual=0.0),
    DefaultLimit(name="trailing_edge_gap", upper=True, rule="looser", usual=0.01, share=0.01),
)


@dataclass(frozen=True)
class ResolvedSettings:
    """What a study file's tables stand for. Each part is built when it is first used."""

    settings: Settings
    base_kind: Kind  # of the model or the data, before the study's own settings are applied
    home: Path  # the folder that {study} stands for
    source: str  # names the settings in error messages
    stored_limits: Sequence[DefaultLimit] | None = None  # the default limits of a study that has begun
    baseline: Callable[[], Shape] | None = None  # reads it, for an evaluator that compares designs with it

    @cached_property
    def context(self) -> SolverContext:
        """What a solver needs to know of the rest of the study."""
        with self.located("space"):
            kind = self.base_kind.configured(**self.settings.space.shape)
        with self.located("constraints"):
            measures = kind.with_measures(self.settings.names).units
        needed = [name for name in self.settings.inputs if name not in measures]
        needed = [name for name in needed if not (self.settings.target and is_cp_error(name))]
        formats = self.settings.space.formats or self.base_kind.formats[:1]
        return SolverContext(self.home.resolve(), formats, needed)

    @cached_property
    def evaluator(self) -> Evaluator | None:
        """The study's solver, set to give every output that the goals and the default limits name."""
        with self.located("evaluator"):
            return self._plain_evaluator and self._completed(self._plain_evaluator)

    @cached_property
    def _plain_evaluator(self) -> Evaluator | None:
        table, context = self.settings.evaluator, self.context
        with self.located("evaluator"):
            return None if table is None else evaluator_from(table, context)

    @cached_property
    def guide(self) -> Evaluator | None:
        """The solver that guides the search. A default one that could not help is left out."""
        settings, context = self.settings, self.context
        with self.located("guide"):
            table = guide_table(settings.guide, settings.evaluator)
            guide = None if table is None else guide_from(table, settings.evaluator, context)
            guide = guide and self._completed(guide)
        is_default = "solver" not in (settings.guide or {})
        return None if guide is None or (is_default and not self._can_guide(guide)) else guide

    @cached_property
    def kind(self) -> Kind:
        """The kind with the study's settings, and each measure that a goal or default limit names."""
        return self._plain_kind.with_measures(limit.name for limit in self.default_limits)

    @cached_property
    def _plain_kind(self) -> Kind:
        evaluator = self._plain_evaluator
        with self.located("space"):
            return _configured(self.base_kind, self.settings.space.shape, evaluator, self.settings.names)

    @cached_property
    def units(self) -> dict[str, str]:
        """The unit of every measure, and of every output that the evaluator lists."""
        return (self.evaluator.units if self.evaluator else {}) | self._target_units | self.kind.units

    @property
    def _target_units(self) -> dict[str, str]:
        if (target := self.settings.target) is None:
            return {}
        points = list(target.pressures) or getattr(self.evaluator, "points", [])
        return dict.fromkeys([CP_ERROR, *(f"{CP_ERROR}@{point}" for point in points if len(points) > 1)], "")

    @cached_property
    def default_limits(self) -> Sequence[DefaultLimit]:
        """The kind's and the evaluator's default limits, with any that the study turns off or replaces."""
        if self.stored_limits is not None:
            return self.stored_limits
        evaluator = self._plain_evaluator
        own = evaluator.default_limits if evaluator else ()
        sides = {(limit.name, limit.upper) for limit in own}
        limits = [one for one in self._plain_kind.default_limits if (one.name, one.upper) not in sides]
        limits += own
        if self.settings.target and any(map(is_cp_error, self.settings.objectives)):
            # The target decides the shape, so it need not resemble the baseline or the usual sections.
            limits = [one for one in limits if one.rule != "baseline" and one.when == "always"]
            limits = [one for one in limits if not one.data_share]
            limits += _TARGET_LIMITS[: 1 if "trailing_edge_gap" in self.settings.space.shape else None]
        return [limit if self.settings.space.baseline else limit.settled(None) for limit in limits]

    def settled_limits(self, baseline: Shape | None, space: "DesignSpace") -> list[DefaultLimit]:
        """The default limits, with those on measures as numbers: from the baseline, or else from the data."""
        limits, own = self.default_limits, {} if baseline is None else baseline.measures()
        wanted = baseline is None and any(limit.data_share for limit in limits)
        latents = space.latents[:: len(space.latents) // _MOST_MEASURED + 1]
        rows = [measures_of(shape) for shape in space.decode(latents)] if wanted else []

        def settled(limit: DefaultLimit) -> DefaultLimit:
            values = [row[limit.name] for row in rows if math.isfinite(row.get(limit.name, math.nan))]
            if values and (share := limit.data_share):
                kept = np.quantile(values, share if limit.upper else 1 - share, method="nearest")
                return replace(limit, usual=float(f"{kept:.3g}"))
            value = own.get(limit.name, math.nan)
            return limit.settled(value if math.isfinite(value) else None)

        return [settled(limit) if limit.name in self.kind.units else limit for limit in limits]

    def _completed(self, evaluator: Evaluator) -> Evaluator:
        """Sets an evaluator to give the outputs of every limit that may apply, however the baseline does."""
        settings = self.settings
        defaults = [
            limit.name
            for limit in self.default_limits
            for baseline_complies in {False, settings.space.baseline is not None}
            if limit.applies(
                settings.objectives, settings.search.default_limits, baseline_complies=baseline_complies
            )
        ]
        names = [name for name in settings.names if name.partition("@")[0] not in settings.expressions]
        evaluator = evaluator.with_outputs([*names, *defaults])
        return evaluator if self.baseline is None else evaluator.with_baseline(self.baseline)

    def goals(self, baseline: Shape | None = None, outputs: Values | None = None) -> Goals:
        """Returns the goals, with any limits at the baseline's values taken from `baseline` and `outputs`."""
        units, values = self.units, {**(outputs or {}), **({} if baseline is None else baseline.measures())}
        limits = self.default_limits
        if outputs is not None:
            limits = [limit.settled(values.get(limit.name)) for limit in limits]
        with self.located("outputs"):
            return self.settings.goals(units, limits, values)

    def check_default_limits(self) -> None:
        """Refuses a switch that names no default limit."""
        switches = self.settings.search.default_limits
        names = {name for limit in self.default_limits for name in (limit.name, limit.name.partition("@")[0])}
        for name in switches.keys() - names if isinstance(switches, dict) else ():
            with self.located("search", "default_limits"):
                raise unknown("default limit", name, sorted(names))

    def check_evaluator(self) -> None:
        """Refuses an evaluator that cannot score this kind, and a goal that nothing gives a value for."""
        evaluator, kind = self.evaluator, self.kind
        with self.located("evaluator"):
            if evaluator is not None:
                evaluator.check(kind)
        for section, key, name in self._uses():
            with self.located(section, key):
                if evaluator and name in evaluator.units and name in kind.units:
                    raise InputError(
                        f"{name!r} is both a measure of the shape and one of the solver's outputs. Give "
                        f"the output another name, such as {SOLVER_PREFIX}{name}."
                    )
                if name not in self.units and name.partition("@")[0] not in self.settings.expressions:
                    self._check_unlisted_name(name, place(self.source, section, key))
        self.check_expressions()
        self.check_default_limits()

    def check_expressions(self) -> None:
        texts = self.settings.expressions
        for name in texts.keys() & self.units.keys():
            with self.located("outputs", name):
                raise InputError(f"{name!r} is already a measure or an output. Choose another name.")
        derived = self.goals().derived
        for section, key, name in self._uses():
            if name.partition("@")[0] in texts and name not in derived:
                with self.located(section, key):
                    raise unknown("expression or point", name, derived)

    def _uses(self) -> Iterator[tuple[str, str, str]]:
        """The table and the key of each use of a name, and that name."""
        for section in ("objectives", "constraints"):
            yield from ((section, name, name) for name in getattr(self.settings, section))
        for key, text in self.settings.expressions.items():
            yield from (("outputs", key, name) for name in names_in(text))

    def check_guide(self) -> None:
        if (guide := self.guide) is None:
            return
        needed = [name for name in self.goals().stated_inputs if name not in self.kind.units]
        with self.located("guide"):
            guide.check(self.kind)
            if "study" in (self.settings.guide or {}) and not isinstance(guide, Fast):
                raise InputError("An earlier study and a slow solver cannot both guide a study. Keep one.")
            if not self._can_guide(guide):
                raise InputError(
                    f"It gives none of the outputs needed: {', '.join(needed) or 'the study names none'}. "
                    f"It gives: {', '.join(guide.units)}."
                )

    def _can_guide(self, guide: Evaluator) -> bool:
        goals, measures = self.goals(), self.kind.units
        given = goals.available({*measures, *(guide.units or goals.inputs)})
        return bool(set(given).difference(goals.available(measures), goals.defaulted))

    def located(self, *keys: str) -> AbstractContextManager[None]:
        return located(self.source, *keys)

    def _check_unlisted_name(self, name: str, where: str) -> None:
        """Refuses an unknown name. If the evaluator lists no outputs, it questions only a likely typo."""
        if is_cp_error(name) and self.evaluator and self.evaluator.units and not self.settings.target:
            raise InputError(
                f'{name} needs a [target] table, with pressure = "cp.txt" or section = "e387.dat".'
            )
        if self.evaluator and self.evaluator.units:
            raise unknown("measure or output", name, [*self.units, *self.settings.expressions])
        scripts = self.evaluator.scripts() if self.evaluator else []
        for near in get_close_matches(name, [*self.units, *self.settings.expressions], n=1, cutoff=0.85):
            if scripts and not any(name.encode() in script.read_bytes() for script in scripts):
                raise InputError(
                    f"{name!r} is no measure, and is not in {scripts[0].name}. "
                    f"Did you mean {near!r}? If it is an output, name it in a comment there."
                )
            Reporter(shown=True).say(f"{where}: taken as a solver's output. Did you mean {near!r}?")


@contextmanager
def located(source: str, *keys: str) -> Iterator[None]:
    """Puts the place of a setting before the message of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place(source, *keys)}: {error}") from None


def kind_of_study(manifest: Manifest, folder: Path, base_kind: Kind | None = None) -> Kind:
    """The kind of a stored study. `base_kind` is its model's, if that is loaded: torch is not needed here."""
    if base_kind is None:
        base_kind = kind_named(manifest.kind)
        if base_kind.needs_shared:
            base_kind = _cached_kind_of_model(folder / MODEL, manifest.model)
    evaluator = evaluator_from(manifest.evaluator) if manifest.evaluator else None
    return _configured(
        base_kind.in_study(manifest.fixed, folder / KEPT), manifest.shape, evaluator, manifest.measures
    )


def kind_of_model(path: Path) -> Kind:
    with hdf5.reading(path, *hdf5.MODEL) as file:
        return kind_named(file.attrs["kind"]).with_shared(hdf5.shared_in(file))


@lru_cache(maxsize=2)
def _cached_kind_of_model(path: Path, digest: str | None) -> Kind:
    """Caches a model's kind, since every trial asks for it and a large mesh's connectivity takes seconds."""
    return kind_of_model(path)


def _configured(
    kind: Kind, settings: Mapping[str, Any], evaluator: Evaluator | None, measures: Iterable[str]
) -> Kind:
    implied = evaluator.shape_settings if evaluator else {}
    return kind.configured(**settings, **implied).with_measures(measures)
