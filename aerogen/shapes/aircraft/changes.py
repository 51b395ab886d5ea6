"""A baseline airframe with a change: a fixed set of parameters, each of which moves the airframe smoothly.

With every parameter at zero it is the baseline exactly, and no part ever appears, vanishes or jumps.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from aerogen.errors import ShapeError
from aerogen.shapes.aircraft.airframe import Airframe, Body, Part, Surface
from aerogen.shapes.aircraft.mounting import Mount, mounts
from aerogen.shapes.kind import Array

FREEZABLE = ("planform", "fuselage", "tail", "fin", "nacelles", "twist", "sections")
FROZEN_BY_DEFAULT = ("fuselage", "nacelles")


@dataclass(frozen=True)
class Parameter:
    group: str  # what `freeze` calls it
    scale: float  # a change that is plain to see, and that leaves the aircraft much the same
    direct: bool = False  # whether an engineer would pick it by hand. The others are left to the data


# Sizes and tapers are logarithms of ratios, sweeps and dihedral are tangents, and places are in lengths.
PARAMETERS = {
    "wing.span": Parameter("planform", 0.08, direct=True),
    "wing.area": Parameter("planform", 0.08, direct=True),
    "wing.sweep": Parameter("planform", 0.08, direct=True),
    "wing.taper": Parameter("planform", 0.25, direct=True),
    "wing.position": Parameter("planform", 0.015, direct=True),
    "wing.kink": Parameter("planform", 0.08),
    "wing.crank": Parameter("planform", 0.08),
    "wing.dihedral": Parameter("planform", 0.03),
    "winglet.height": Parameter("planform", 0.3),
    "tail.area": Parameter("tail", 0.15, direct=True),
    "tail.aspect_ratio": Parameter("tail", 0.15),
    "tail.sweep": Parameter("tail", 0.1),
    "tail.taper": Parameter("tail", 0.25),
    "canard.area": Parameter("tail", 0.15, direct=True),
    "canard.aspect_ratio": Parameter("tail", 0.15),
    "canard.sweep": Parameter("tail", 0.1),
    "fin.area": Parameter("fin", 0.15, direct=True),
    "fin.aspect_ratio": Parameter("fin", 0.15),
    "fin.sweep": Parameter("fin", 0.15),
    "fuselage.width": Parameter("fuselage", 0.05, direct=True),
    "fuselage.height": Parameter("fuselage", 0.05),
    "fuselage.nose": Parameter("fuselage", 0.06),
    "fuselage.tail_cone": Parameter("fuselage", 0.08),
    "nacelle.station": Parameter("nacelles", 0.1, direct=True),
}
_KINK = np.array([0.1, 0.35, 0.8])  # shares of the half-span: inboard of a kink, at it, and outboard of it
_NOSE, _TAIL_CONE = (0.1, 0.1), (0.8, 0.2)  # the middle and the reach of each, as shares of the length
_AT_TIP = 0.9  # a part that is carried further out than this share of a surface's span stays at its tip
_FAIRING = 1.1  # of a body's half-width: how far its fairings may reach along a surface
_BLEND = 0.45  # of the exposed span, over which a surface with a fixed root takes on its new chord
_LEAST_TAPER = 0.05  # a pointed wing is given this one, so that its taper can still change
_NARROWEST = 0.2  # of the baseline's chord at the same station, below which a change has pinched the surface

Amounts = Mapping[str, float]


def parameters_of(airframe: Airframe) -> dict[str, float]:
    """Each parameter that the airframe has, on a scale whose differences are the amounts of a change."""
    wing, length = airframe.wing, airframe.length
    surfaces = {"wing": wing, "tail": airframe.tail, "canard": airframe.canard}
    surfaces["fin"] = airframe.fins[0].unrolled() if airframe.fins else None
    found = {
        f"{name}.{key}": value
        for name, surface in surfaces.items()
        if surface is not None
        for key, value in _planform(surface).items()
    }
    if airframe.fuselage or airframe.tail or airframe.canard:
        others = np.concatenate([part.corners() for part in _rigid_parts(airframe)])
        found["wing.position"] = (wing.quarter_chord - others[:, 0].min()) / length
    if airframe.winglets:
        found["winglet.height"] = np.log(airframe.winglets[0].along[-1])
    if body := airframe.fuselage:
        nose, cone = np.interp(
            body.x[0] + body.length * np.r_[_NOSE[0], _TAIL_CONE[0]], body.x, body.half_width
        )
        sizes = [body.width, body.height / body.width, nose / body.width, cone / body.width]
        names = ("width", "height", "nose", "tail_cone")
        found |= {f"fuselage.{n}": np.log(max(size, 1e-6)) for n, size in zip(names, sizes, strict=True)}
    if beside := [nacelle.y for nacelle in airframe.nacelles if nacelle.mirrored]:
        found["nacelle.station"] = np.log(beside[0])
    return {name: float(found[name]) for name in PARAMETERS if name in found}


def _rigid_parts(airframe: Airframe) -> list[Part]:
    """Returns the parts from which the wing's position is measured."""
    return [airframe.fuselage] if airframe.fuselage else [p for p in (airframe.tail, airframe.canard) if p]


def _planform(surface: Surface) -> dict[str, float]:
    def bend(values: Array) -> float:
        """How far the kink lies from the straight line between its neighbours, in mean chords."""
        inner, kink, outer = np.interp(_KINK * surface.y[-1], surface.y, values)
        return float((kink - np.interp(_KINK[1], _KINK[::2], [inner, outer])) * surface.span / surface.area)

    return {
        "span": np.log(surface.span),
        "area": np.log(surface.area),
        "aspect_ratio": np.log(surface.aspect_ratio),
        "sweep": np.tan(np.radians(surface.sweep_deg)),
        "taper": np.log(max(surface.taper, _LEAST_TAPER)),
        "kink": bend(surface.chord),
        "crank": bend(surface.leading_edge),
        "dihedral": np.tan(np.radians(surface.dihedral_deg)),
    }


class AirframeChanges:
    """The changes to one baseline that leave the parts in `freeze` as they are. `names` are its parameters.

    A frozen part keeps its shape and its place on the part that carries it, so that an engine goes with its
    wing. A fin or a tail that carries a frozen part is frozen too. If the surfaces are `rooted`, each keeps
    its section where it meets its carrier, as it must in a mesh that has that junction.
    """

    def __init__(
        self, baseline: Airframe, freeze: Collection[str] = FROZEN_BY_DEFAULT, *, rooted: bool = False
    ) -> None:
        self._rooted = rooted
        self.baseline, self._mounts, self._parts = baseline, mounts(baseline), dict(baseline.parts())
        self._own, self._length = parameters_of(baseline), baseline.length
        self._gaps = _gaps(baseline)
        frozen = set(freeze)
        for name, mount in reversed(self._mounts.items()):
            if _group(name) in frozen and _group(mount.carrier) in ("tail", "fin"):
                frozen.add(_group(mount.carrier))
        if not any(self._is_on_wing(name) for name in self._mounts if _group(name) == "nacelles"):
            frozen.add("nacelles")
        self.names = [name for name in self._own if PARAMETERS[name].group not in frozen]
        if rooted and baseline.fuselage and "wing.position" in self.names:
            self.names.remove("wing.position")
        self.scale = np.array([PARAMETERS[name].scale for name in self.names])
        self.direct = np.array([PARAMETERS[name].direct for name in self.names], dtype=bool)

    def amounts(self, airframe: Airframe) -> Array:
        """Roughly the change that gives another airframe's parameters, with NaN for those that it lacks."""
        other = parameters_of(airframe)
        return np.array([other.get(name, np.nan) - self._own[name] for name in self.names])

    def changed(self, amounts: Array) -> Airframe:
        """Raises `ShapeError` if the change pinches a surface, or runs one part into another."""
        if not amounts.any():
            return self.baseline
        by_part: dict[str, dict[str, float]] = defaultdict(dict)
        for name, amount in zip(self.names, amounts.tolist(), strict=True):
            if amount:
                owner, key = name.split(".")
                by_part[owner][key] = amount
        new = {name: self._reshaped(name, by_part[name.rstrip("_0123456789")]) for name in self._parts}
        for name, mount in self._mounts.items():
            if isinstance(part := new[name], Surface) and name.startswith("winglet"):
                wing = cast(Surface, new["wing"])
                new[name] = _winglet_on(part, self.baseline.wing, wing, by_part["winglet"].get("height", 0))
            else:
                new[name] = self._carried(name, part, mount, new[mount.carrier], by_part)
        in_order = iter(new.values())
        airframe = self.baseline.with_each(lambda _: next(in_order))
        for pair, gap in _gaps(airframe).items():
            if gap < min(self._gaps[pair], 0) - 0.02 * self._length:
                raise ShapeError(f"The change is too large: {pair}.")
        return airframe

    def _is_on_wing(self, name: str) -> bool:
        return self._mounts[name].carrier == "wing" and self._parts[name].mirrored

    def _reshaped(self, name: str, amounts: Amounts) -> Part:
        """The part with its own change, before its carrier has moved it."""
        part = self._parts[name]
        if not amounts or name.startswith(("nacelle", "winglet")):
            return part
        if isinstance(part, Body):
            return _reshaped_body(part, amounts)
        if name == "wing":
            wing = _reshaped_surface(part, amounts)
            if self._rooted and self.baseline.fuselage:
                return _rooted(wing, part, self.baseline.fuselage)
            aft = part.quarter_chord - wing.quarter_chord + amounts.get("position", 0) * self._length
            return wing.shifted(aft if "wing.position" in self._own else 0)
        span = (amounts.get("area", 0) + amounts.get("aspect_ratio", 0)) / 2
        upright = name.startswith("fin")
        new = _reshaped_surface(part.unrolled() if upright else part, {**amounts, "span": span})
        if upright:
            new = new.with_values(y=_stretched(part.y, np.exp(span)), z=_stretched(part.z, np.exp(span)))
        if self._rooted and self._mounts[name].gap <= 0:
            return _rooted(new, part, self._carrier(name))
        # It grows forwards on a body, which ends behind it, and about its middle on the tip of a surface.
        held = 0.5 if name == "canard" or isinstance(self._carrier(name), Surface) else 0.9
        return new.shifted(held * float(part.chord[0] - new.chord[0]))

    def _carrier(self, name: str) -> Part | None:
        return self._parts[self._mounts[name].carrier] if name in self._mounts else None

    def _carried(
        self, name: str, part: Part, mount: Mount, carrier: Part, by_part: Mapping[str, Amounts]
    ) -> Part:
        """The part, moved with the point of its carrier that it is mounted on."""
        before = self._parts[mount.carrier]
        slides = name.startswith("nacelle") and mount.carrier == "wing" and mount.station < _AT_TIP
        further = np.exp(by_part["nacelle"].get("station", 0)) if slides else 1.0
        # A boom stays where it is, so that the tail that it carries does too.
        is_boom = isinstance(part, Body) and any(each.carrier == name for each in self._mounts.values())
        is_free = name in ("wing", "tail", "canard") and mount.carrier == "wing"
        if (carrier is before and further == 1) or is_free or (is_boom and mount.carrier == "wing"):
            return part
        if isinstance(before, Surface) and isinstance(carrier, Surface):
            # In a mesh, a part that kept its y while the wing stretched would shear the junction.
            keeps_y = mount.carrier == "wing" and mount.station < _AT_TIP and not self._rooted
            aft, out, up = _travel_on_surface(mount, before, carrier, further, keeps_y=keeps_y)
        else:
            assert isinstance(before, Body) and isinstance(carrier, Body)
            aft, out, up = _travel_on_body(mount, before, carrier)
        starts_on_centreline = np.ravel(part.y)[0] == 0
        return part.shifted(aft, 0.0 if starts_on_centreline else out, up)


def _group(part: str) -> str:
    names = {"wing": "planform", "winglet": "planform", "canard": "tail", "nacelle": "nacelles"}
    stem = part.rstrip("_0123456789")
    return names.get(stem, stem)


def _stretched(values: Array, factor: float) -> Array:
    return values[0] + (values - values[0]) * factor


def _reshaped_surface(surface: Surface, amounts: Amounts) -> Surface:
    """Applies a change to a surface. Straight edges stay straight, and the root's leading edge stays put."""
    span, area, sweep, taper, kink, crank, dihedral = (
        amounts.get(key, 0.0) for key in ("span", "area", "sweep", "taper", "kink", "crank", "dihedral")
    )
    share, chord, mean = surface.y / surface.y[-1], surface.chord, surface.area / surface.span
    tip = max(surface.tip_chord, _LEAST_TAPER * chord[0])
    bend = np.interp(share, [0, _KINK[1], 1], [0, 1, 0])
    bend *= mean / (1 - np.interp(_KINK[1], _KINK[::2], np.interp(_KINK[::2], [0, _KINK[1], 1], [0, 1, 0])))
    # Chord is added to the trapezium, and in proportion where a rounded or raked tip falls short of that.
    ratio = 1 + (tip * np.expm1(taper) * share + kink * bend) / np.maximum(chord, tip)
    if ratio.min() < _NARROWEST:
        raise ShapeError("The change is too large: it pinches a lifting surface.")
    stretch = np.exp(span)
    y, z, front = (_stretched(values, stretch) for values in (surface.y, surface.z, surface.leading_edge))
    growth = surface.area * np.exp(area) / (2 * np.trapezoid(chord * ratio, y))
    new = surface.with_values(
        y=y, z=z + dihedral * y, chord=chord * ratio * growth, leading_edge=front + crank * bend * growth
    )
    shear = np.tan(np.radians(surface.sweep_deg)) + sweep - np.tan(np.radians(new.sweep_deg))
    return replace(new, leading_edge=new.leading_edge + shear * y)


def root_of(surface: Surface, carrier: Part | None) -> float:
    """How far along its `spanwise` direction a surface leaves the body that carries it."""
    span = surface.spanwise
    root = float(span @ [surface.y[0], surface.z[0]])
    if not isinstance(carrier, Body):
        return root
    body = carrier.resampled(surface.leading_edge[0] + surface.chord[0] * np.linspace(-0.2, 1.2, 15))
    reach = np.hypot(span[0] * body.half_width, span[1] * body.half_height)
    if carrier.y != 0 and surface.y[0] <= 0:  # a tailplane between booms starts in the air
        return root
    return max(root, float((span[0] * body.y + span[1] * body.z + _FAIRING * reach).max()))


def exposed_share(surface: Surface, carrier: Part | None) -> Array:
    """Each station's share of the exposed span: zero up to the first one that is clear of the carrier."""
    stations = np.maximum.accumulate(np.c_[surface.y, surface.z] @ surface.spanwise)
    clear = int(np.searchsorted(stations, root_of(surface, carrier)))
    root = stations[min(clear, len(stations) * 3 // 4 - 1)]
    return np.maximum(stations - root, 0) / max(stations[-1] - root, 1e-300)


def _rooted(new: Surface, old: Surface, carrier: Part | None) -> Surface:
    """The changed surface with the old one's root. Its tip keeps its new span, chord and sweep."""
    share = exposed_share(old, carrier)
    root, outside = np.flatnonzero(share == 0)[-1], share > 0
    # The chord comes in along a parabola, which meets the outer panel without a kink.
    blend = 1 - (1 - np.minimum(share / _BLEND, 1)) ** 2
    front = new.leading_edge - old.leading_edge
    out, up = (moves - moves[root] * (1 - share) for moves in (new.y - old.y, new.z - old.z))
    return old.with_values(
        y=old.y + out * outside,
        z=old.z + up * outside,
        leading_edge=old.leading_edge + (front - front[root]) * outside,
        chord=old.chord + (new.chord - old.chord) * blend,
    )


def _reshaped_body(body: Body, amounts: Amounts) -> Body:
    """Scales a body's sections about its own axis, and keeps its length."""
    share, size = (body.x - body.x[0]) / body.length, amounts.get("width", 0.0)
    for key, (middle, reach) in (("nose", _NOSE), ("tail_cone", _TAIL_CONE)):
        size = size + amounts.get(key, 0) * np.cos(np.clip((share - middle) / reach, -1, 1) * np.pi / 2) ** 2
    half_height = body.half_height * np.exp(size + amounts.get("height", 0))
    return replace(
        body, half_width=body.half_width * np.exp(size), top=body.z + half_height, bottom=body.z - half_height
    )


def _winglet_on(winglet: Surface, before: Surface, wing: Surface, height: float) -> Surface:
    """Moves a winglet with the wing's tip. It keeps its angles, and its chords scale with the tip's."""
    if wing is before and not height:
        return winglet
    stretch, ratio = np.exp(height), wing.chord[-1] / before.chord[-1]
    front = wing.leading_edge[-1] + (winglet.leading_edge[0] - before.leading_edge[-1]) * ratio
    return winglet.with_values(
        y=_stretched(winglet.y, stretch) + wing.y[-1] - before.y[-1],
        z=_stretched(winglet.z, stretch) + wing.z[-1] - before.z[-1],
        leading_edge=front + (winglet.leading_edge - winglet.leading_edge[0]) * stretch,
        chord=winglet.chord * ratio,
    )


def _travel_on_surface(
    mount: Mount, before: Surface, after: Surface, further: float, *, keeps_y: bool
) -> Array:
    """Returns how far a mount on a surface moves.

    It stays with its own section or, if it `keeps_y`, at its own y. That y is then multiplied by `further`.
    """
    old, new = (
        each.resampled(mount.station * before.along[-1:], of=before.along) for each in (before, after)
    )
    if keeps_y or further != 1:
        y = (old if keeps_y else new).y * further
        if y[0] >= after.y[-1]:
            raise ShapeError("The change is too large: the wing ends inboard of a part that it carries.")
        new = after.resampled(y)
    share = (mount.on_carrier[0] - old.leading_edge) / old.chord
    aft = new.leading_edge - old.leading_edge + share * (new.chord - old.chord)
    return np.r_[aft, new.y - old.y, new.z - old.z]


def _travel_on_body(mount: Mount, before: Body, after: Body) -> Array:
    """Returns how far a mount on a body moves. It follows the axis, at the same distance from the skin."""
    x = mount.on_carrier[:1]
    old, new = before.resampled(x), after.resampled(x + after.x[0] - before.x[0])
    sizes = np.r_[old.half_width, old.half_height].clip(1e-9)
    offset = (mount.on_part[1:] - np.r_[old.y, old.z]) / sizes
    swelling = offset / max(np.hypot(*offset), 1) * (np.r_[new.half_width, new.half_height] - sizes)
    return np.r_[new.x - old.x, swelling + np.r_[new.y - old.y, new.z - old.z]]


def _gaps(airframe: Airframe) -> dict[str, float]:
    """Returns the clearance in x between parts that must not meet, keyed by the message for its loss."""
    wing, gaps = airframe.wing, {}
    back = wing.leading_edge + wing.chord
    if tail := airframe.tail:
        gaps["the wing runs into the tail"] = (tail.leading_edge - np.interp(tail.y, wing.y, back)).min()
    if canard := airframe.canard:
        room = np.interp(canard.y, wing.y, wing.leading_edge) - canard.leading_edge - canard.chord
        gaps["the wing runs into the canard"] = room.min()
    if body := airframe.fuselage:
        gaps["the wing leaves the fuselage"] = min(wing.leading_edge[0] - body.x[0], body.x[-1] - back[0])
    return gaps
