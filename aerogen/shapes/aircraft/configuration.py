"""The engines, fin and sections that a study's settings put in place of an airframe's own."""

from dataclasses import dataclass, replace

import numpy as np

from aerogen.shapes.aircraft.airframe import Airframe, Body, Surface
from aerogen.shapes.aircraft.usual_heights import (
    LARGEST_SHARE,
    nacelle_height,
    side_mount,
    sized_fin,
    stacked,
)
from aerogen.shapes.kind import Array

# A nacelle's half-width over its diameter, against the share of its length.
NACELLE_PROFILE = np.array([[0, 0.42], [0.08, 0.48], [0.3, 0.5], [0.55, 0.47], [0.8, 0.36], [1, 0.2]])
# Engines x length x diameter^2 over the fuselage's length^3. It is near this on airliners of every size.
NACELLE_BULK = 7.4e-4
OVERRIDES = (
    "wing_thickness",
    "washout_deg",
    "tail_thickness",
    "engines",
    "engine_mount",
    "nacelle_diameter",
    "nacelle_fineness",
    "fin_volume",
)


@dataclass(frozen=True, kw_only=True)
class Configuration:
    """Changes to an airframe's engines, fins and sections. Whatever is None stays as the airframe has it."""

    wing_thickness: float | None = None  # over chord, as a mean over the area
    washout_deg: float | None = None  # of the wing's tip, and linear along the span
    tail_thickness: float | None = None  # of tail, canard and fins
    engines: int | None = None  # an odd one lies inside the fuselage
    engine_mount: str | None = None  # "wing", "fuselage" (beside its rear) or "buried" (no nacelles)
    nacelle_diameter: float | None = None  # m
    nacelle_fineness: float | None = None  # length over diameter
    fin_volume: float | None = None  # fin area x arm / (wing area x span); 0 for no fin
    # What suits the mission, for parts that are made anew.
    usual_thickness: float = 0.12
    usual_fineness: float = 1.9
    usual_fin_volume: float = 0.075
    usual_engines: int = 2

    def fit(self, airframe: Airframe, *, top_view_only: bool = False) -> Airframe:
        """Returns the airframe with these changes. Fitting twice changes nothing more."""
        if top_view_only:
            return self._on_top_view(airframe)
        if all(getattr(self, name) is None for name in OVERRIDES):
            return airframe
        airframe = replace(airframe, wing=self._wing(airframe.wing))
        if self.fin_volume is not None:
            airframe = _with_fin_volume(airframe, self.fin_volume)
        if self.tail_thickness is not None:
            airframe = _with_tail_thickness(airframe, self.tail_thickness)
        return replace(airframe, nacelles=self._nacelles(airframe))

    def _on_top_view(self, airframe: Airframe) -> Airframe:
        """A study of format 1 takes every one of these parts from the settings, or from their defaults."""
        volume = self.usual_fin_volume if self.fin_volume is None else self.fin_volume
        fins = (sized_fin(airframe, volume),) if volume else ()
        wing = airframe.wing.with_values(
            thickness_ratio=self.wing_thickness or self.usual_thickness,
            twist_deg=-(2.0 if self.washout_deg is None else self.washout_deg) * _span_shares(airframe.wing),
        )
        engines = self.usual_engines if self.engines is None else self.engines
        nacelles = self._new_nacelles(airframe, engines, self.engine_mount or "wing")
        fitted = replace(airframe, wing=wing, nacelles=nacelles, fins=fins)
        return stacked(_with_tail_thickness(fitted, self.tail_thickness or 0.10))

    def _wing(self, wing: Surface) -> Surface:
        if self.wing_thickness is not None:
            shape = np.maximum(wing.thickness_ratio, 1e-6)
            wing = replace(wing, thickness_ratio=shape * self.wing_thickness / wing.area_mean(shape))
        if self.washout_deg is not None:
            wing = replace(wing, twist_deg=wing.twist_deg[0] - self.washout_deg * _span_shares(wing))
        return wing

    def _nacelles(self, airframe: Airframe) -> tuple[Body, ...]:
        """The airframe's nacelles stay where they are, unless the settings change their number or mount."""
        if self.engine_mount == "buried" or self.engines == 0:
            return ()
        if not (self.engines or self.engine_mount or self.nacelle_diameter or self.nacelle_fineness):
            return airframe.nacelles
        pairs = [nacelle for nacelle in airframe.nacelles if nacelle.mirrored]
        own_mount = "fuselage" if pairs and side_mount(pairs[0], airframe.fuselage, airframe.wing) else "wing"
        engines = self.engines or len(airframe.nacelles) + len(pairs) or self.usual_engines
        mount = self.engine_mount or own_mount
        if engines // 2 == len(pairs) and (mount == own_mount or not pairs):
            kept = [
                *pairs,
                *[nacelle for nacelle in airframe.nacelles if not nacelle.mirrored][: engines % 2],
            ]
            return tuple(map(self._resized, kept))
        return tuple(
            nacelle.rounded(nacelle_height(nacelle, airframe.fuselage, airframe.wing))
            for nacelle in self._new_nacelles(airframe, engines, mount)
        )

    def _resized(self, nacelle: Body) -> Body:
        """Scales a nacelle about its middle, to the diameter and the fineness of the settings."""
        if not (self.nacelle_diameter or self.nacelle_fineness):
            return nacelle
        across = (self.nacelle_diameter or nacelle.width) / nacelle.width
        along = across * (
            self.nacelle_fineness * nacelle.width / nacelle.length if self.nacelle_fineness else 1
        )
        middle, half_height = (nacelle.x[0] + nacelle.x[-1]) / 2, across * nacelle.half_height
        return replace(
            nacelle,
            x=middle + along * (nacelle.x - middle),
            half_width=across * nacelle.half_width,
            top=nacelle.z + half_height,
            bottom=nacelle.z - half_height,
        )

    def _new_nacelles(self, airframe: Airframe, engines: int, mount: str) -> tuple[Body, ...]:
        if mount == "buried" or not engines:
            return ()
        fuselage, fineness = airframe.fuselage, self.nacelle_fineness or self.usual_fineness
        size = fuselage.length if fuselage else airframe.wing.span
        diameter = self.nacelle_diameter or size * float(np.cbrt(NACELLE_BULK / engines / fineness))
        places = [
            _on_fuselage(fuselage, pair, diameter, fineness)
            if fuselage and mount == "fuselage"
            else _on_wing(airframe, pair, engines // 2, diameter, fineness)
            for pair in range(engines // 2)
        ]
        along, half_width = NACELLE_PROFILE.T * diameter
        return tuple(Body(x + along * fineness, half_width, y) for x, y in places)


def _on_wing(
    airframe: Airframe, pair: int, pairs: int, diameter: float, fineness: float
) -> tuple[float, float]:
    """The x of the intake and the y of the axis: a third of the way out on a typical twin."""
    wing, side = airframe.wing, airframe.fuselage.width / 2 if airframe.fuselage else 0.0
    length = diameter * fineness
    room = 0.8 * (wing.y[-1] - side) / (2 * pairs - 1)
    y = side + min(0.9 * diameter + 0.4 * length, room) * (2 * pair + 1)
    return float(np.interp(y, wing.y, wing.leading_edge)) - 0.65 * length, float(y)


def _on_fuselage(fuselage: Body, pair: int, diameter: float, fineness: float) -> tuple[float, float]:
    middle = fuselage.x[0] + 0.76 * fuselage.length
    side = float(np.interp(middle, fuselage.x, fuselage.half_width))
    return float(middle - diameter * fineness / 2), side + (0.45 + 0.95 * pair) * diameter


def _span_shares(wing: Surface) -> Array:
    return wing.y / wing.y[-1]


def _with_tail_thickness(airframe: Airframe, thickness: float) -> Airframe:
    tail, canard = (
        part and part.with_values(thickness_ratio=thickness) for part in (airframe.tail, airframe.canard)
    )
    fins = tuple(fin.with_values(thickness_ratio=thickness) for fin in airframe.fins)
    return replace(airframe, tail=tail, canard=canard, fins=fins)


def _with_fin_volume(airframe: Airframe, volume: float) -> Airframe:
    """Scales its fins about their roots' quarter chords. A tailplane that is high on one moves with it."""
    wing, fins, tail = airframe.wing, airframe.fins, airframe.tail
    if not volume:
        return replace(airframe, fins=())
    if not fins:
        fin, body = sized_fin(airframe, volume), airframe.fuselage
        root = np.interp(fin.leading_edge[0] + fin.chord[0] / 2, body.x, body.z) if body else wing.z[0]
        fins = (fin.shifted(0, up=float(root)),)
    flat = [fin.unrolled() for fin in fins]
    areas = np.array([fin.panel_area * (1 + fin.mirrored) for fin in fins])
    roots = np.array([[fin.leading_edge[0] + fin.chord[0] / 4, fin.y[0], fin.z[0]] for fin in fins])
    offsets = np.array([fin.quarter_chord for fin in flat]) - roots[:, 0]
    scale = 1.0
    for _ in range(20):  # a larger fin has a longer arm
        arms = np.maximum(roots[:, 0] + scale * offsets - wing.quarter_chord, wing.mean_chord / 2)
        scale = float(
            np.sqrt(min(volume * wing.span / (areas @ arms), LARGEST_SHARE / areas.sum()) * wing.area)
        )
    if tail is not None and tail.z[0] - roots[0, 2] > np.ptp(fins[0].z) / 4:
        aft, up = (scale - 1) * (
            np.array([tail.leading_edge[0] + tail.chord[0] / 4, tail.z[0]]) - roots[0, ::2]
        )
        tail = tail.shifted(aft, up=up)
    fins = tuple(
        fin.scaled(scale).shifted(*(1 - scale) * root) for fin, root in zip(fins, roots, strict=True)
    )
    return replace(airframe, fins=fins, tail=tail)
