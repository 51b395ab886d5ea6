"""The base class of the aerofoil solvers, which turns their points and sweeps into a study's outputs."""

import pickle
from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import lru_cache
from itertools import zip_longest
from typing import Any, ClassVar, Self, TypeVar

from aerogen.default_limits import DefaultLimit
from aerogen.errors import EvaluationError, InputError
from aerogen.evaluators import named_points
from aerogen.evaluators.aerofoil import off_design, polars, robustness
from aerogen.evaluators.aerofoil.cases import Case, Polar, Result, Solution, Solve, Sweep, in_one_call
from aerogen.evaluators.aerofoil.flap_search import at_best_flaps
from aerogen.evaluators.aerofoil.plots import flow_plots
from aerogen.evaluators.aerofoil.points import KEYS, TARGETS, Point, points_from
from aerogen.evaluators.evaluator import Evaluation, Evaluator, Plot
from aerogen.evaluators.external.job import Job
from aerogen.shapes.aerofoil.kind import AerofoilKind
from aerogen.shapes.aerofoil.section import Section
from aerogen.shapes.kind import Array, Kind, Shape

Aerofoil = TypeVar("Aerofoil", AerofoilKind, Section)

UNITS = {
    "cl": "",
    "cd": "",
    "cm": "",
    "lift_to_drag": "",
    "alpha_deg": "deg",
    "transition_top": "",
    "transition_bottom": "",
    "cp_min": "",
    "critical_mach": "",
}
_ON_REQUEST = polars.UNITS | off_design.UNITS  # each costs sweeps


@dataclass
class SectionAnalysis:
    """One section's results. They are filled in by stages, each of which solves all the sections together."""

    coordinates: Array
    # For each operating point, the solution at the middle of any ranges, and then those at their corners.
    solutions: list[list[Solution]]
    outputs: dict[str, float] = field(default_factory=dict)
    error: EvaluationError | None = None


class SectionSolver(Evaluator):
    """The base of the aerofoil solvers, each of which gives `solve_all` and `sweep_all`.

    With several points, each output is given as `name@point`, and its weighted mean as `name`.
    """

    condition_keys = (*KEYS, "points")
    alternative_keys = (*TARGETS, "points")
    solver: ClassVar[str]
    point_units: ClassVar[dict[str, str]]
    sweep_note: ClassVar[str]  # how to read its polars
    # A sweep's fine and coarse steps, for outputs and for a report.
    steps_deg: ClassVar[tuple[float, float]]
    plotted_steps_deg: ClassVar[tuple[float, float]]
    title: str  # as a plot names it

    def __init__(self, table: Mapping[str, Any], *, others: Collection[str]) -> None:
        self.conditions = points_from(table, solver=self.solver, others=others)
        self._requested: frozenset[str] = frozenset()
        self._baseline: Array | None = None

    @abstractmethod
    def solve_all(self, cases: Sequence[Case]) -> list[Result]:
        """Each case's solution at its point's own flap angle, or why it has none that can be trusted."""

    @abstractmethod
    def sweep_all(self, sweeps: Sequence[Sweep]) -> list[Polar]: ...

    def trusted_polar(self, sweep: Sweep) -> Polar:
        """Returns a polar to plot, with NaN where the solver is not reliable."""
        return self.sweep_all([sweep])[0]

    def solve_at_best_flaps(self, cases: Sequence[Case]) -> list[Result]:
        return at_best_flaps(self.solve_all, cases)

    def solve_designs(self, solve: Solve, designs: Sequence[Sequence[Case]]) -> list[list[Result]]:
        """Solves each design's cases. A design's results may end at its first failure."""
        return in_one_call(solve, designs)

    @property
    def points(self) -> tuple[str, ...]:
        return tuple(point.name for point in self.conditions) if len(self.conditions) > 1 else ()

    @property
    def units(self) -> dict[str, str]:
        own = self.point_units | (polars.UNITS if self._requested & polars.UNITS.keys() else {})
        if any(point.flap_range for point in self.conditions):
            own["flap_deg"] = "deg"
        each = {f"{name}@{point}": unit for point in self.points for name, unit in own.items()}
        return own | each | {name: unit for name, unit in off_design.UNITS.items() if name in self._requested}

    @property
    def default_limits(self) -> Sequence[DefaultLimit]:
        return off_design.DEFAULT_LIMITS

    def with_outputs(self, names: Collection[str]) -> Self:
        """A near miss counts too, so that the message for a misspelt name can offer the right one."""
        other, plain = copy(self), {name.partition("@")[0] for name in names} - self.point_units.keys()
        near = {match for name in plain for match in get_close_matches(name, _ON_REQUEST, n=1, cutoff=0.85)}
        other._requested = self._requested | near
        return other

    def with_baseline(self, read: Callable[[], Shape]) -> Self:
        other = copy(self)
        if not self._requested.isdisjoint(off_design.AGAINST_BASELINE):
            other._baseline = self.coordinates_of(read())
        return other

    def check(self, kind: Kind) -> None:
        self._aerofoil(kind, AerofoilKind)

    def plots(self, shapes: Sequence[Shape]) -> list[Plot]:
        return flow_plots(self, [self.coordinates_of(shape) for shape in shapes])

    def __call__(self, shape: Shape) -> dict[str, float]:
        return self.analysis(shape).outputs

    def run_trial(self, job: Job) -> Evaluation:
        found = self.analysis(job.shape)
        pressures = {middle.point.name: middle.pressure for middle, *_ in found.solutions}
        return Evaluation(found.outputs, pressure=pressures)

    def analysis(self, shape: Shape) -> SectionAnalysis:
        [found] = self.analysed([shape])
        if isinstance(found, EvaluationError):
            raise found
        return found

    def analysed(self, shapes: Sequence[Shape]) -> list[SectionAnalysis | EvaluationError]:
        """Each shape's solutions and outputs, or the reason why it has none."""
        found = self._solved([self.coordinates_of(shape) for shape in shapes])
        if self._requested & polars.UNITS.keys():
            self._add_polar_figures([one for one in found if not one.error])
        solved = [one for one in found if not one.error]
        for one in solved:
            one.outputs = self._outputs(one.solutions)
        if self._requested & off_design.UNITS.keys():
            self._add_off_design(solved)
        return [one.error or one for one in found]

    def coordinates_of(self, shape: Shape) -> Array:
        return self._aerofoil(shape, Section).coordinates

    def _solved(self, sections: Sequence[Array]) -> list[SectionAnalysis]:
        """Solves the middle of each point's ranges, and then their corners at the same flap angle.

        The flap is not set again, since a pilot does not know where in the ranges the real flow lies.
        """
        found = [SectionAnalysis(section, [[] for _ in self.conditions]) for section in sections]

        def keep(analyses: Sequence[SectionAnalysis], results: Sequence[Sequence[Result]]) -> None:
            places = {point.name: place for place, point in enumerate(self.conditions)}
            for one, own in zip(analyses, results, strict=True):
                for result in own:
                    if isinstance(result, Solution):
                        one.solutions[places[result.point.name]].append(result)
                    else:
                        one.error = one.error or result

        middles = [[Case(section, point) for point in self.conditions] for section in sections]
        keep(found, self.solve_designs(self.solve_at_best_flaps, middles))
        solved = [one for one in found if not one.error]
        corners = [
            [
                robustness.as_built(one.coordinates, corner)
                for [middle] in one.solutions
                for corner in robustness.corners(middle.point)
            ]
            for one in solved
        ]
        keep(solved, self.solve_designs(self.solve_all, corners))
        return found

    def _add_polar_figures(self, analyses: Sequence[SectionAnalysis]) -> None:
        """Points on one polar share its sweep."""
        flows = [list({each.point.polar: None for own in one.solutions for each in own}) for one in analyses]
        sweeps = [
            [polars.whole_sweep(robustness.as_built(one.coordinates, flow), self.steps_deg) for flow in own]
            for one, own in zip(analyses, flows, strict=True)
        ]
        for one, own, swept in zip(analyses, flows, in_one_call(self.sweep_all, sweeps), strict=True):
            figures = dict(zip(own, map(polars.figures, swept), strict=True))
            for solution in (each for solutions in one.solutions for each in solutions):
                if found := figures[solution.point.polar]:
                    margin = found["stall_deg"] - solution.outputs["alpha_deg"]
                    solution.outputs.update(found, stall_margin_deg=margin)
                else:
                    one.error = self._failure(solution.point, "the polar has too few angles with an answer")

    def _add_off_design(self, analyses: Sequence[SectionAnalysis]) -> None:
        baseline = _baseline_polars(pickle.dumps(self)) if self._baseline is not None and analyses else None
        bands = [
            self._bands(one, to_stall=bool(baseline) and "cl_max_loss" in self._requested) for one in analyses
        ]
        sweeps = [
            []
            if baseline and (one.coordinates == self._baseline).all()
            else [
                band.sweep(one.coordinates, self.steps_deg, old)
                for band, old in zip_longest(own, baseline or ())
            ]
            for one, own in zip(analyses, bands, strict=True)
        ]
        for one, own, swept in zip(analyses, bands, in_one_call(self.sweep_all, sweeps), strict=True):
            found = off_design.outputs(own, swept or baseline or [], baseline)
            one.outputs |= {name: value for name, value in found.items() if name in self._requested}

    def _bands(self, analysis: SectionAnalysis, *, to_stall: bool) -> list[off_design.Band]:
        """A point with ranges is swept where they are all at their least, and all at their greatest."""
        chosen = []
        for middle, *corners in analysis.solutions:
            chosen += [corners[0], corners[-1]] if middle.point.ranges else [middle]
        return off_design.bands_of(chosen, to_stall=to_stall)

    def baseline_polars(self) -> list[Polar] | None:
        """Returns the baseline's polar in each band, or None if it fails at a design point."""
        assert self._baseline is not None
        [found] = self._solved([self._baseline])
        if found.error:
            return None
        bands = self._bands(found, to_stall=True)
        return self.sweep_all(
            [band.sweep(self._baseline, self.steps_deg, None, is_baseline=True) for band in bands]
        )

    def _aerofoil(self, given: object, expected: type[Aerofoil]) -> Aerofoil:
        if not isinstance(given, expected):
            raise InputError(
                f"The {self.solver} solver scores aerofoils only: use a design space of that kind."
            )
        return given

    def _outputs(self, solutions: Sequence[Sequence[Solution]]) -> dict[str, float]:
        """Combines the outputs over each point's ranges, and then over the points."""
        rows = [robustness.combined([one.outputs for one in own], own[0].point.robust) for own in solutions]
        if any(point.flap_range for point in self.conditions):
            rows = [
                {**row, "flap_deg": own[0].point.flap_deg} for row, own in zip(rows, solutions, strict=True)
            ]
        named = {point.name: row for point, row in zip(self.conditions, rows, strict=True)}
        return named_points.combined(named, [point.weight for point in self.conditions])

    def _at_each_point(self, name: str) -> list[str]:
        return [f"{name}@{point}" for point in self.points] or [name]

    def _failure(self, point: Point, reason: str) -> EvaluationError:
        place = f"{point.name} ({point.target})" if self.points else point.target
        flow = f" and {replace(point, flap_range=None).flow}" if point.ranges or point.flap_range else ""
        return EvaluationError(f"At {place}{flow}{', with a surface error' * any(point.waves)}, {reason}.")


@lru_cache(maxsize=4)
def _baseline_polars(solver: bytes) -> list[Polar] | None:
    """Cached by the pickled solver, since a worker is sent a new copy of the solver with each trial."""
    return pickle.loads(solver).baseline_polars()
