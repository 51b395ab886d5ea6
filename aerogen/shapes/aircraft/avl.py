"""Writes an airframe's lifting surfaces as a geometry file for AVL, the vortex-lattice program."""

import numpy as np

from aerogen.shapes.aircraft.airframe import Airframe, Surface
from aerogen.shapes.aircraft.mounting import mounts
from aerogen.shapes.aircraft.skins import blunted, cosine_spaced, round_section
from aerogen.shapes.kind import Array

WING_STRIPS, OTHER_STRIPS, CHORDWISE = 32, 12, 8  # vortices, on each side
COSINE, SINE = 1, -2  # AVL's spacings that are closest at both ends, and at the tip
TIP = 0.9  # share of a surface's span beyond which another is taken to meet it at its tip
ELEVATOR_HINGE, ELEVON_HINGE = 0.7, 0.8  # shares of the chord
ELEVON_START = 0.4  # of the half-span
_POINTS = cosine_spaced(20)


def to_avl(airframe: Airframe) -> str:
    """Moments are about the quarter point of the wing's mean chord. Bodies would need a second file.

    The control `elevator` is on the tail, or else the canard, or else the outer wing.
    """
    wing = airframe.wing
    lines = [
        *("aerogen", "# Mach", "0", "# IYsym IZsym Zsym", "0 0 0"),
        *("# Sref Cref Bref", _row(wing.area, wing.mean_chord, airframe.span)),
        *("# Xref Yref Zref", _row(wing.quarter_chord, 0, wing.area_mean(wing.z))),
    ]
    surfaces = {name: part for name, part in airframe.parts() if isinstance(part, Surface)}
    controlled = next(name for name in ("tail", "canard", "wing") if name in surfaces)
    # Surfaces that meet at a tip are one component, or AVL's finite vortex cores would open the joint.
    components = {name: number for number, name in enumerate(surfaces, 1)}
    for name, mount in mounts(airframe).items():
        if name.startswith("winglet"):
            components[name] = components["wing"]
        elif name in surfaces and mount.carrier in surfaces and mount.station > TIP:
            components[name] = components[mount.carrier]
    for name, surface in surfaces.items():
        strips = WING_STRIPS if name == "wing" or name.startswith("other_wing") else OTHER_STRIPS
        spacing = COSINE if name.startswith("winglet") else SINE
        lines += ["#", "SURFACE", name, f"{CHORDWISE} {COSINE} {strips} {spacing}"]
        lines += ["COMPONENT", str(components[name]), *(["YDUPLICATE", "0"] if surface.mirrored else [])]
        hinge, start = (ELEVON_HINGE, ELEVON_START) if name == "wing" else (ELEVATOR_HINGE, 0)
        shares = _shares(np.r_[surface.along / surface.along[-1], start], strips, spacing)
        cut = blunted(surface.resampled(shares * surface.along[-1], of=surface.along))
        camber, half = cut.profiles(_POINTS)
        for i in range(len(shares)):
            lines += [
                "SECTION",
                _row(cut.leading_edge[i], cut.y[i], cut.z[i], cut.chord[i], cut.twist_deg[i]),
            ]
            if camber.any():
                lines += _aerofoil(camber[i], half[i])
            if name == controlled and i >= np.abs(shares - start).argmin():
                lines += ["CONTROL", f"elevator 1 {hinge} 0 0 0 1"]
    return "\n".join(lines) + "\n"


def _shares(stations: Array, strips: int, spacing: int) -> Array:
    """The shares of the span at which to give sections: at most one for each edge of a strip.

    AVL moves the nearest edge onto each section, and stops if two sections want the same one.
    """
    angles = np.linspace(0, np.pi / 2, strips + 1)
    distance = np.abs(stations[:, None] - np.sin(angles) ** (2 if spacing == COSINE else 1))
    closest = distance.argmin(axis=0)
    return stations[closest[distance.argmin(axis=1)[closest] == np.arange(strips + 1)]]


def _aerofoil(camber: Array, half: Array) -> list[str]:
    """Coordinates from the trailing edge over the top. AVL takes only the camber line from them."""
    points = np.c_[round_section(_POINTS, _POINTS), round_section(camber + half, camber - half)]
    return ["AIRFOIL", *(f"{x:.6f} {z:.6f}" for x, z in points)]


def _row(*numbers: float) -> str:
    return " ".join(f"{number + 0.0:.7g}" for number in numbers)
