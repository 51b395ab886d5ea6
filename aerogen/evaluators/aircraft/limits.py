"""The default limits and the warnings, which cover what minimising fuel, battery or mass would neglect."""

from collections.abc import Mapping

from aerogen.default_limits import DefaultLimit
from aerogen.evaluators.aircraft.masses import LAYOUT_FREEDOM
from aerogen.evaluators.aircraft.mission import BUFFET_MARGIN
from aerogen.evaluators.aircraft.outputs import units
from aerogen.evaluators.aircraft.settings import AircraftSettings
from aerogen.evaluators.named_points import by_point

TRANSONIC = 0.55  # below this Mach number buffet is the stall, which the approach speed already limits
STRONG_SHOCKS = 0.005  # the wave drag beyond which Korn's equation is not to be trusted
# The kind's limits on these only stand in for what this evaluator works out.
REPLACED_MEASURES = ("wing_area", "fuel_volume", "tail_volume", "fin_area")
_LIMITS = (
    DefaultLimit(name="approach_speed", upper=True),  # and so the landing field length
    DefaultLimit(name="takeoff_field_length", upper=True),
    DefaultLimit(name="climb_gradient", upper=False, usual=0.024),
    DefaultLimit(name="minimum_control_speed", upper=True, tolerance=0.5),
    DefaultLimit(name="fuel_volume_margin", upper=False, usual=0),
    DefaultLimit(name="buffet_load_factor", upper=False, usual=BUFFET_MARGIN),
    DefaultLimit(name="tip_stall_margin", upper=False, tolerance=0.01, usual=-0.1),
    DefaultLimit(name="cg_range", upper=False, usual=0),
    # The masses' centre is only an estimate, so it is held where the baseline has it, right or wrong.
    DefaultLimit(name="balance_offset", upper=True, tolerance=0.004, usual=LAYOUT_FREEDOM / 2),
    DefaultLimit(name="balance_offset", upper=False, tolerance=0.004, usual=-LAYOUT_FREEDOM / 2),
    DefaultLimit(name="trim_load", upper=True, tolerance=0.02),
    DefaultLimit(name="cn_beta", upper=False, tolerance=0.001, usual=0),
    DefaultLimit(name="cl_beta", upper=True, tolerance=0.002, share=0.1, usual=0),
    DefaultLimit(name="cl_beta", upper=False, tolerance=0.002, share=0.1),  # too much of it brings Dutch roll
)


def default_limits(settings: AircraftSettings) -> list[DefaultLimit]:
    if not settings.has_mission:
        return []
    names = set(units(settings))
    if all(point.mach < TRANSONIC or point.altitude is None for point in settings.points):
        names -= {"buffet_load_factor"}  # the best altitude keeps its own margin
    limits = [limit for limit in _LIMITS if limit.name in names]
    return limits + [DefaultLimit(name=name, upper=False, rule="usual") for name in REPLACED_MEASURES]


def warnings(outputs: Mapping[str, float]) -> list[str]:
    """What would keep an aircraft with these outputs from flying its mission, by this method."""
    found = []

    def below(name: str, least: float) -> bool:
        return outputs.get(name, least) < least

    if below("balance_margin", 0):
        end = "nose" if outputs["balance_offset"] > 0 else "tail"
        found.append(
            f"By the estimated masses, it needs {_mass(outputs['ballast_mass'])} of ballast in the {end} to "
            "fly at its static margin. The ballast is not counted in its mass, so removing it is no gain."
        )
    if below("fuel_volume_margin", 0):
        share = 1 + outputs["fuel_volume_margin"]
        found.append(f"Its wing's tanks hold only {100 * share:.0f} % of the fuel that the mission needs.")
    if below("buffet_load_factor", BUFFET_MARGIN - 0.005):
        found.append(
            f"It buffets or stalls in cruise at {outputs['buffet_load_factor']:.2f} g, where "
            f"{BUFFET_MARGIN} g is usual. A lower altitude would give it more."
        )
    point, wave = max(by_point(outputs, "cd_wave").items(), key=lambda item: item[1], default=("", 0))
    if wave > STRONG_SHOCKS:
        share, where = wave / by_point(outputs, "cd")[point], f" at {point}" if point else ""
        found.append(
            f"Shock waves make {100 * share:.0f} % of its drag{where}, so its wing does not suit this Mach "
            "number. If its sections are only rough, set korn_factor and wing_thickness."
        )
    if below("cg_range", 0):
        found.append("Its controls cannot trim it at the landing stall at any stable centre of gravity.")
    if below("climb_gradient", 0):
        found.append("It cannot climb after take-off, with an engine out if it has more than one.")
    if below("tip_stall_margin", -0.1):
        share = -outputs["tip_stall_margin"]
        found.append(f"Its wing tips stall first, at {100 * share:.0f} % less lift than the inner wing.")
    if below("cn_beta", 0):
        found.append(f"It is unstable in yaw (cn_beta is {outputs['cn_beta']:.3f}).")
    if outputs.get("cl_beta", 0) > 0.001:
        found.append(f"It rolls further into a sideslip (cl_beta is {outputs['cl_beta']:.3f}).")
    if min(by_point(outputs, "stall_margin").values(), default=0) < 0:
        found.append("Its wing is stalled at this lift, which the lattice does not model.")
    return found


def _mass(kilograms: float) -> str:
    return f"{float(f'{kilograms:.2g}'):,g} kg"
