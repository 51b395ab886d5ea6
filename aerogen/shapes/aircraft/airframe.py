"""An aircraft as parts in three dimensions: the one object that is measured, evaluated and lofted.

x runs from the nose (0) to the tail, y to starboard and z up. Parts off the centreline are given for the
starboard side, and mirrored.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache, partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from aerogen.shapes.aerofoil import splines
from aerogen.shapes.kind import Array

OUTER_PANEL = np.linspace(0.45, 0.85, 17)  # of the half-span: outboard of a kink, and inboard of a shaped tip


@dataclass(frozen=True, eq=False)
class Body:
    """A fuselage, nacelle, boom or tank: stations of rising `x` along an axis at `y`.

    Each cross-section is a superellipse. Without `top` and `bottom`, the body is round about z = 0.
    """

    x: Array
    half_width: Array
    y: float = 0.0
    top: Array = field(default_factory=lambda: np.zeros(0))
    bottom: Array = field(default_factory=lambda: np.zeros(0))
    exponent: float = 2.0  # 2 is an ellipse, 1 a diamond, and 4 nearly a rectangle

    def __post_init__(self) -> None:
        if not len(self.top):
            object.__setattr__(self, "top", self.half_width)
            object.__setattr__(self, "bottom", -self.half_width)

    @property
    def length(self) -> float:
        return float(self.x[-1] - self.x[0])

    @property
    def width(self) -> float:
        return float(2 * self.half_width.max())

    @property
    def height(self) -> float:
        return float(2 * self.half_height.max())

    @property
    def z(self) -> Array:
        """The height of the axis at each station."""
        return (self.top + self.bottom) / 2

    @property
    def half_height(self) -> Array:
        return (self.top - self.bottom) / 2

    @property
    def mirrored(self) -> bool:
        """Whether it has a twin to port."""
        return self.y > 0

    def rounded(self, z: Array | float) -> Self:
        """The same top view with circular sections, about an axis at the height `z`."""
        return replace(self, top=z + self.half_width, bottom=z - self.half_width, exponent=2.0)

    def resampled(self, x: Array) -> Self:
        lists: dict[str, Any] = {name: np.interp(x, self.x, getattr(self, name)) for name in _BODY_LISTS}
        lists["x"] = x
        return replace(self, **lists)

    def scaled(self, factor: float) -> Self:
        lists: dict[str, Any] = {name: getattr(self, name) * factor for name in _BODY_LISTS}
        return replace(self, y=self.y * factor, **lists)

    def shifted(self, aft: float, out: float = 0.0, up: float = 0.0) -> Self:
        return replace(self, x=self.x + aft, y=self.y + out, top=self.top + up, bottom=self.bottom + up)

    def polygon(self) -> Array:
        """(points, 2) its top view."""
        y = self.y + _out_and_back(self.half_width, -self.half_width)
        return np.column_stack([_out_and_back(self.x, self.x), y])

    def corners(self) -> Array:
        """(points, 3) points that bound it."""
        return np.column_stack([self.polygon(), _out_and_back(self.top, self.bottom)])


@dataclass(frozen=True, eq=False)
class Surface:
    """One side of a lifting surface, as streamwise sections from its root to its tip.

    A wing, tail or canard starts on the centreline, and its `y` rises. A fin or a winglet starts where it is
    carried, and runs in any direction. The properties that describe a planform are of the top view, so for a
    fin or a winglet take them from `unrolled()`.

    Without `sections`, each is of the NACA four-digit family, with its greatest camber at 40 % of the chord.
    Twist shears a section about its quarter chord, which leaves the top view alone. Each list from `z` to
    `camber` may be given as one number.
    """

    y: Array
    leading_edge: Array  # its x
    chord: Array
    z: Array = field(default_factory=partial(np.array, 0.0))  # at the quarter chord
    thickness_ratio: Array = field(default_factory=partial(np.array, 0.12))
    twist_deg: Array = field(default_factory=partial(np.array, 0.0))  # to the x axis, nose up
    camber: Array = field(default_factory=partial(np.array, 0.0))  # over the chord
    # (stations, 2, SIZE) an aerofoil's spline coefficients, with those of thickness over `thickness_ratio`.
    sections: Array = field(default_factory=lambda: np.zeros(0))

    def __post_init__(self) -> None:
        for name in ("z", "thickness_ratio", "twist_deg", "camber"):
            if not np.ndim(value := getattr(self, name)):
                object.__setattr__(self, name, np.full(len(self.y), float(value)))

    @property
    def mirrored(self) -> bool:
        """Whether it has a twin to port, as all but a fin on the centreline have."""
        return bool(self.y.max() > 0)

    @property
    def crosses_centreline(self) -> bool:
        """Whether it runs on into its mirror image, as a wing does."""
        return bool(self.y[0] == 0 and (np.diff(self.y) > 0).all())

    @property
    def along(self) -> Array:
        """Each section's distance from the root, along the surface as it is seen from the front."""
        return np.r_[0, np.cumsum(np.hypot(np.diff(self.y), np.diff(self.z)))]

    @property
    def spanwise(self) -> Array:
        """(2,) the unit vector in y and z that its sections are cut across: y itself, for a wing."""
        step = np.r_[self.y[-1] - self.y[0], self.z[-1] - self.z[0]]
        return np.array([1.0, 0.0]) if self.crosses_centreline else step / np.hypot(*step)

    @property
    def panel_area(self) -> float:
        """The true area of one side."""
        return float(np.trapezoid(self.chord, self.along))

    @property
    def span(self) -> float:
        return float(2 * self.y[-1])

    @property
    def area(self) -> float:
        """The area of both halves, including the part inside the fuselage."""
        return float(2 * np.trapezoid(self.chord, self.y))

    @property
    def aspect_ratio(self) -> float:
        return self.span**2 / self.area

    @property
    def mean_chord(self) -> float:
        """The mean aerodynamic chord."""
        return self.area_mean(self.chord)

    @property
    def quarter_chord(self) -> float:
        """The x of the mean aerodynamic chord's quarter point."""
        return self.area_mean(self.leading_edge + self.chord / 4)

    @property
    def sweep_deg(self) -> float:
        """The sweep of the outer panel's quarter-chord line."""
        return float(np.degrees(np.arctan(self._outer_line(self.leading_edge + self.chord / 4)[0])))

    @property
    def dihedral_deg(self) -> float:
        """The slope of the outer panel, seen from the front."""
        return float(np.degrees(np.arctan(self._outer_line(self.z)[0])))

    @property
    def tip_chord(self) -> float:
        """The outer panel's chord carried out to the tip, whatever the shape of the tip itself."""
        slope, offset = self._outer_line(self.chord)
        return max(float(offset + slope * self.y[-1]), 0.0)

    @property
    def taper(self) -> float:
        return self.tip_chord / float(self.chord[0])

    def area_mean(self, values: Array) -> float:
        """The mean over the planform, by Simpson's rule, which is exact for two straight tapers."""
        c, v = self.chord, values
        panels = c[:-1] * v[:-1] + (c[:-1] + c[1:]) * (v[:-1] + v[1:]) + c[1:] * v[1:]
        return float((np.diff(self.y) * panels).sum() / 3 / self.area)

    def profiles(self, x: Array) -> tuple[Array, Array]:
        """(stations, points) the camber line and half the thickness at shares `x` of the chord, in chords."""
        if self.sections.size:
            camber, half = self.sections.swapaxes(0, 1) @ _section_functions(x.astype(float).tobytes())
            return camber, half * self.thickness_ratio[:, None]
        half = 5 * (0.2969 * np.sqrt(x) - 0.126 * x - 0.3516 * x**2 + 0.2843 * x**3 - 0.1015 * x**4)
        return np.outer(self.camber, naca_camber(x)), np.outer(self.thickness_ratio, half)

    def with_values(self, **lists: ArrayLike) -> Self:
        """As `dataclasses.replace`, where one number may stand for every section."""
        values: dict[str, Any] = {name: np.add(np.zeros(len(self.y)), each) for name, each in lists.items()}
        return replace(self, **values)

    def unrolled(self) -> Self:
        """The surface laid flat, with its root on the centreline."""
        return self.with_values(y=self.along, z=0)

    def resampled(self, stations: Array, *, of: Array | None = None) -> Self:
        """Its sections at other values of y, or of another rising list `of` its own, such as `along`."""
        known = self.y if of is None else of
        lists = [np.interp(stations, known, getattr(self, part.name)) for part in fields(self)[:-1]]
        if self.sections.size:
            shares = np.transpose([np.interp(stations, known, unit) for unit in np.eye(len(known))])
            lists.append(np.tensordot(shares, self.sections, 1))
        return type(self)(*lists)

    def shifted(self, aft: float, out: float = 0.0, up: float = 0.0) -> Self:
        return replace(self, leading_edge=self.leading_edge + aft, y=self.y + out, z=self.z + up)

    def scaled(self, factor: float) -> Self:
        return self.with_values(**{name: getattr(self, name) * factor for name in _SURFACE_LENGTHS})

    def polygon(self) -> Array:
        """(points, 2) its top view."""
        x = _out_and_back(self.leading_edge, self.leading_edge + self.chord)
        return np.column_stack([x, _out_and_back(self.y, self.y)])

    def corners(self) -> Array:
        """(points, 3) the ends of each section's chord, without its twist."""
        return np.column_stack([self.polygon(), _out_and_back(self.z, self.z)])

    def _outer_line(self, values: Array) -> tuple[float, float]:
        """The slope and offset of the best straight line over the outer panel."""
        y = OUTER_PANEL * self.y[-1]
        outer, centred = np.interp(y, self.y, values), y - y.mean()
        slope = centred @ outer / (centred @ centred)
        return slope, outer.mean() - slope * y.mean()


def _out_and_back(out: Array, back: Array) -> Array:
    """Joins values along a part's two edges, in the order of a closed polygon."""
    return np.concatenate([out, back[::-1]])


def naca_camber(x: Array) -> Array:
    """The NACA four-digit camber line (NACA Report 460) of unit height, which peaks at 40 % of the chord."""
    return 1 - ((x - 0.4) / np.where(x < 0.4, 0.4, 0.6)) ** 2


@lru_cache(maxsize=32)
def _section_functions(x: bytes) -> Array:
    """The spline basis at shares `x` of the chord. It is costly, and the same few sets of points recur."""
    return splines.functions(np.sqrt(np.frombuffer(x))).swapaxes(1, 2)


_BODY_LISTS = ("x", "half_width", "top", "bottom")
_SURFACE_LENGTHS = ("y", "leading_edge", "chord", "z")
Part = Body | Surface


@dataclass(frozen=True, eq=False)
class Airframe:
    """A wing, and any other parts. A V-tail is a `tail` with much dihedral."""

    fuselage: Body | None
    wing: Surface
    tail: Surface | None = None
    canard: Surface | None = None
    nacelles: tuple[Body, ...] = ()  # one on the centreline is a single engine
    fins: tuple[Surface, ...] = ()  # one off the centreline is a pair
    pods: tuple[Body, ...] = ()  # bodies that are not engines: tanks, intakes, sponsons and tail booms
    winglets: tuple[Surface, ...] = ()  # each starts at the wing's tip, and runs up or down
    other_wings: tuple[Surface, ...] = ()  # a biplane's second wing

    def parts(self) -> Iterator[tuple[str, Part]]:
        """Each part with its name, such as "wing" or "nacelle_1"."""
        for group in fields(self):
            held = getattr(self, group.name)
            if isinstance(held, tuple):
                yield from ((f"{group.name[:-1]}_{number}", part) for number, part in enumerate(held, 1))
            elif held is not None:
                yield group.name, held

    def bounds(self) -> tuple[Array, Array]:
        """The least and the greatest x, y and z of its starboard side."""
        corners = np.concatenate([part.corners() for _, part in self.parts()])
        return corners.min(axis=0), corners.max(axis=0)

    @property
    def length(self) -> float:
        """The overall length, as on a data sheet."""
        low, high = self.bounds()
        return float(high[0] - low[0])

    @property
    def span(self) -> float:
        """The overall span, with any winglets and tip tanks."""
        return float(2 * self.bounds()[1][1])

    @property
    def size(self) -> float:
        """The longer of its length and its span."""
        return max(self.length, self.span)

    def scaled(self, factor: float) -> "Airframe":
        return self.with_each(lambda part: part.scaled(factor))

    def shifted(self, aft: float, up: float = 0.0) -> "Airframe":
        return self.with_each(lambda part: part.shifted(aft, up=up))

    def polygons(self) -> list[Array]:
        """The parts' top views, which `distance_field.from_polygons` joins. An upright fin has none."""
        return [part.polygon() for _, part in self.parts() if isinstance(part, Body) or np.ptp(part.y) > 0]

    def with_each(self, change: Callable[[Any], Any]) -> "Airframe":
        """Applies `change` to every part."""
        groups = (getattr(self, group.name) for group in fields(self))
        changed: list[Any] = [
            tuple(map(change, held)) if isinstance(held, tuple) else held and change(held) for held in groups
        ]
        return Airframe(*changed)
