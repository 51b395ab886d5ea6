"""The `aircraft` solver of a study."""

from typing import Any, TypeVar

from aerogen.errors import EvaluationError, InputError, ShapeError
from aerogen.evaluators.aircraft.settings import settings_from
from aerogen.shapes.aircraft.airframe import Airframe
from aerogen.shapes.aircraft.kind import AircraftKind
from aerogen.shapes.aircraft.outline import Outline
from aerogen.shapes.kind import Kind, Shape

Scaled = TypeVar("Scaled", AircraftKind, Outline)

UNITS = {
    "lift_to_drag": "",
    "fuel_mass": "kg",
    "wing_mass": "kg",
    "takeoff_mass": "kg",
    "approach_speed": "m/s",
    "fuel_volume_margin": "",
    "buffet_load_factor": "",
    "balance_margin": "",
    "cl": "",
    "cd": "",
    "cd_friction": "",
    "cd_form": "",
    "cd_induced": "",
    "cd_wave": "",
    "span_efficiency": "",
    "trim_load": "",
    "cl_max": "",
    "neutral_point": "m",
    "centre_of_gravity": "m",
    "trip_fuel_mass": "kg",
    "empty_mass": "kg",
    "tail_mass": "kg",
    "fuselage_mass": "kg",
    "engine_mass": "kg",
    "equipment_mass": "kg",
    "ballast_mass": "kg",
}


class AircraftEvaluator:
    """Trims, weighs and flies an aircraft. Its keywords are the settings in docs/evaluator.md."""

    def __init__(self, /, **settings: Any) -> None:
        self.settings = settings_from(settings)
        self._tailless = settings_from(settings, tailless=True)

    @property
    def units(self) -> dict[str, str]:
        return dict(UNITS)

    @property
    def shape_settings(self) -> dict[str, Any]:
        return {"outfit": self.settings.outfit}

    def check(self, kind: Kind) -> None:
        _to_scale(kind, AircraftKind)

    def __call__(self, shape: Shape) -> dict[str, float]:
        outline = _to_scale(shape, Outline)
        try:
            airframe = outline.airframe
        except ShapeError as error:
            raise EvaluationError(str(error)) from error
        return self.evaluate(airframe)

    def evaluate(self, airframe: Airframe) -> dict[str, float]:
        """Score an airframe in metres. The settings' engines, fin and sections replace any that it has."""
        from aerogen.evaluators.aircraft.analysis import analyse  # AeroSandbox takes a second to import

        settings = self._tailless if airframe.tail is None and airframe.canard is None else self.settings
        outputs = analyse(settings.outfit.fit(airframe), settings)
        return {name: float(outputs[name]) for name in UNITS}


def _to_scale(given: object, expected: type[Scaled]) -> Scaled:
    if not isinstance(given, expected):
        raise InputError("The aircraft evaluator scores aircraft only: use a design space of that kind.")
    if given.length is None:
        raise InputError(
            "The aircraft evaluator needs the aircraft's size: set length, the fuselage's in metres, "
            "under [space]."
        )
    return given
