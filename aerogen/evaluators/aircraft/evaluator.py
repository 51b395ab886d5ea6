"""The `aircraft` solver, which finds an airframe's trim, drag, stability, masses and mission performance."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from aerogen.default_limits import DefaultLimit
from aerogen.errors import EvaluationError, InputError, ShapeError
from aerogen.evaluators.aircraft import limits, outputs, plots, points
from aerogen.evaluators.aircraft.aerodynamics import Aerodynamics, failing_if_degenerate
from aerogen.evaluators.aircraft.settings import REFERENCES, settings_from
from aerogen.evaluators.aircraft.sizing import SizedAircraft
from aerogen.evaluators.aircraft.strips import Role
from aerogen.evaluators.aircraft.trim import control_role
from aerogen.evaluators.evaluator import Evaluator, Plot
from aerogen.evaluators.named_points import by_point, combined
from aerogen.shapes.aircraft.aircraft import Aircraft
from aerogen.shapes.aircraft.airframe import Airframe
from aerogen.shapes.aircraft.kind import AircraftKind
from aerogen.shapes.aircraft.measures import fuel_volume
from aerogen.shapes.kind import Kind, Shape

_AIRCRAFT_ONLY = "The aircraft evaluator scores aircraft only: use a design space of that kind."


class AircraftEvaluator(Evaluator):
    """Trims, weighs and flies an aircraft. Its keywords are the settings in docs/evaluator.md."""

    revision = 2
    condition_keys = (*(key for key in points.LIMITS if key != "speed"), "points", *REFERENCES)
    alternative_keys = (*points.TARGETS, "payload", "range_km", "points")

    def __init__(self, /, **settings: Any) -> None:
        self.settings = settings_from(settings)
        self._by_airframe = {
            (tailless, real): settings_from(settings, tailless=tailless, real_sections=real)
            for tailless, real in product((False, True), repeat=2)
        }

    @property
    def units(self) -> dict[str, str]:
        return outputs.units(self.settings)

    @property
    def parts(self) -> dict[str, tuple[str, ...]]:
        return outputs.parts(self.settings)

    @property
    def default_limits(self) -> Sequence[DefaultLimit]:
        return limits.default_limits(self.settings)

    @property
    def shape_settings(self) -> dict[str, Any]:
        return {"configuration": self.settings.configuration}

    def warnings(self, outputs: Mapping[str, float]) -> list[str]:
        return limits.warnings(outputs)

    def check(self, kind: Kind) -> None:
        if not isinstance(kind, AircraftKind):
            raise InputError(_AIRCRAFT_ONLY)
        self._check_size(kind.to_scale)

    def __call__(self, shape: Shape) -> dict[str, float]:
        airframe, top_view_only = self._airframe(shape)
        return self.evaluate(airframe, top_view_only=top_view_only)

    def evaluate(self, airframe: Airframe, *, top_view_only: bool = False) -> dict[str, float]:
        """Scores an airframe in metres, with any engines, fin and sections that the settings name."""
        with failing_if_degenerate():
            found = self._outputs(self._aerodynamics(airframe, top_view_only), top_view_only)
        return {name: float(found[name]) for name in self.units}

    def batch(self, shapes: Sequence[Shape]) -> list[dict[str, float] | EvaluationError]:
        """Returns each shape's outputs, or the reason why it has none."""
        found: list[dict[str, float] | EvaluationError] = []
        for shape in shapes:
            try:
                found.append(self(shape))
            except EvaluationError as error:
                found.append(error)
        return found

    def doubt(self, outputs: Mapping[str, float]) -> float:
        """Positive beyond the stall, or with strong shocks, at any point."""
        shocks = 0.1 * (max(by_point(outputs, "cd_wave").values()) / limits.STRONG_SHOCKS - 1)
        return min(max(shocks, -min(by_point(outputs, "stall_margin").values(), default=1)), 1)

    def plots(self, shapes: Sequence[Shape]) -> list[Plot]:
        def design(shape: Shape) -> plots.PlottedAircraft:
            return plots.PlottedAircraft(self._aerodynamics(*self._airframe(shape)))

        designs = [plots.or_reason(design, shape) for shape in shapes]
        to_scale = all(isinstance(shape, Aircraft) and shape.to_scale for shape in shapes)
        return plots.plots(designs, self.settings, to_scale=to_scale)

    def _outputs(self, aerodynamics: Aerodynamics, top_view_only: bool) -> dict[str, float]:
        conditions = self.settings.points
        weights = [point.weight for point in conditions]
        if not self.settings.has_mission:
            return combined({point.name: aerodynamics.outputs_at(point) for point in conditions}, weights)
        aircraft = SizedAircraft(aerodynamics)
        tanks = fuel_volume(aerodynamics.airframe, top_view_only=top_view_only)
        rows = {point.name: aircraft.mission_outputs(n, tanks) for n, point in enumerate(conditions)}
        found = combined(rows, weights) | aircraft.outputs()
        for name in found.keys() & outputs.LEAST_OVER_POINTS:
            found[name] = min(row[name] for row in rows.values())
        return found

    def _aerodynamics(self, airframe: Airframe, top_view_only: bool) -> Aerodynamics:
        settings = self._by_airframe[control_role(airframe) == Role.WING, bool(airframe.wing.sections.size)]
        return Aerodynamics(settings.configuration.fit(airframe, top_view_only=top_view_only), settings)

    def _airframe(self, shape: Shape) -> tuple[Airframe, bool]:
        if not isinstance(shape, Aircraft):
            raise InputError(_AIRCRAFT_ONLY)
        try:
            airframe = shape.airframe
        except ShapeError as error:
            raise EvaluationError(str(error)) from error
        self._check_size(shape.to_scale)
        return airframe, shape.top_view_only

    def _check_size(self, to_scale: bool) -> None:
        """Coefficients at a given Reynolds number are the same at any size."""
        settings = self.settings
        references = any(getattr(settings, name) is not None for name in REFERENCES)
        if not to_scale and (references or not all(point.reynolds for point in settings.points)):
            raise InputError(
                "The aircraft evaluator needs the aircraft's size: set length or span, in metres, under "
                "[space], or the units of its mesh."
            )
