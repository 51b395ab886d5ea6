"""The neutral point, and the span loading that balances the aircraft about a centre of gravity.

Lifts are over the dynamic pressure (m²), and so are moments (m³, nose up).
"""

from dataclasses import dataclass

import numpy as np

from aerogen.evaluators.aircraft.bodies import exposure, munk_moment
from aerogen.evaluators.aircraft.lattice import CHORDWISE, Lattice
from aerogen.evaluators.aircraft.sections import MOMENT_PER_CAMBER
from aerogen.evaluators.aircraft.strips import Role, Strips
from aerogen.shapes.aircraft.airframe import Airframe
from aerogen.shapes.aircraft.measures import volume_coefficient
from aerogen.shapes.kind import Array

# What may be spent on trim, leaving some for manoeuvres: an adjustable tail's or canard's lift coefficient
# on its exposed area, and the elevons' deflection in radians after the boundary layer's losses.
TAIL_LIFT, CANARD_LIFT, ELEVON_ANGLE = 0.9, 1.1, 0.25
LEAST_CANARD_VOLUME = 0.25  # a delta's close-coupled canard has about 0.1, and a light aircraft's 0.6
BODY_OFFSET = 0.05  # of the span: the fuselage feels the wing's flow this far from it, where that is smooth


@dataclass(frozen=True, eq=False)
class Loading:
    """Steady flight, which is linear in lift: each field is its value at no lift, and its rate with lift."""

    mach: float
    panels: Array  # (2, strips, CHORDWISE) the load on each
    strips: Array  # (2, strips)
    angle: Array  # (2,) of attack, in radians
    moment: Array  # (2,) about x = 0
    control_lift: Array  # (2,)
    control_use: Array  # (2,) the share of its authority that the control spends

    def at(self, lift: Array | float) -> Array:
        """(..., strips) the load on each."""
        return self.strips[0] + np.multiply.outer(lift, self.strips[1])


def at_lift(field: Array, lift: float) -> Array:
    """The value of one of a loading's fields."""
    return field[0] + lift * field[1]


def control_role(airframe: Airframe) -> Role:
    """The tail, or else a canard that is large enough, or else elevons on the wing's outer half."""
    if airframe.tail is not None:
        return Role.TAIL
    return (
        Role.CANARD if volume_coefficient(airframe.canard, airframe.wing) > LEAST_CANARD_VOLUME else Role.WING
    )


class Trim:
    """An airframe's response to angle of attack and to its control, at one Mach number.

    A `section_moment` takes the place of the moment that the wing's camber gives.
    """

    def __init__(
        self, airframe: Airframe, strips: Strips, *, mach: float, section_moment: float | None = None
    ) -> None:
        self.lattice, self.mach = Lattice(strips, mach=mach), mach
        up, on_wing = strips.normal[1], strips.of(Role.WING, Role.OTHER_WING)
        role = control_role(airframe)
        moved = strips.of(role)
        if role == Role.WING:
            outer = moved * strips.between(airframe.wing.y[-1] / 2, airframe.wing.y[-1])
            control = np.outer(outer, np.arange(CHORDWISE) == CHORDWISE - 1)
        else:
            control = np.outer(moved, np.ones(CHORDWISE))

        # Each of these is for a radian of attack, a radian of control, and the sections as they are built.
        self._panels = self.lattice.solve(
            np.stack(np.broadcast_arrays(up[:, None], control, self.lattice.built_in))
        )
        lifts = self._panels.sum(axis=2) * up
        self._lift = lifts.sum(axis=1)
        self._moment = -(self._panels * self.lattice.x).sum(axis=2) @ up
        if role == Role.WING:
            self._control_lift = np.array([0, self._lift[1], 0])
            self._authority = ELEVON_ANGLE * self._lift[1]
        else:
            self._control_lift = lifts @ moved
            most = TAIL_LIFT if role == Role.TAIL else CANARD_LIFT
            self._authority = most * (strips.area * up * np.maximum(strips.exposed, 0.01)) @ moved

        # The bodies are rigged to carry no moment when the wing carries no lift.
        wing_lift = lifts @ on_wing
        bodies = _body_moments(airframe, self.lattice, self._panels[0] * on_wing[:, None])
        self._moment += bodies * wing_lift / wing_lift[0]
        if section_moment is not None:
            cosine = np.cos(strips.sweep)  # by simple sweep theory and Prandtl-Glauert
            size = strips.area * up * strips.mean_chord * cosine**2 / np.sqrt(1 - (mach * cosine) ** 2)
            self._moment[2] += (size * (section_moment - MOMENT_PER_CAMBER * strips.camber)) @ on_wing
        self.lift_slope = float(self._lift[0])
        self.neutral_point = float(-self._moment[0] / self._lift[0])

    def about(self, centre_of_gravity: float) -> Loading:
        moment = self._moment + centre_of_gravity * self._lift
        state = np.linalg.solve([self._lift[:2], moment[:2]], [[-self._lift[2], 1], [-moment[2], 0]])
        return self._loading(np.column_stack([state.T, [1, 0]]))

    def untrimmed(self) -> Loading:
        """Returns the loading with the control undeflected."""
        return self._loading(np.array([[-self._lift[2] / self._lift[0], 0, 1], [1 / self._lift[0], 0, 0]]))

    def _loading(self, state: Array) -> Loading:
        """`state` is (2, 3): how much there is of each of the three cases, at no lift and with lift."""
        panels, control = np.tensordot(state, self._panels, 1), state @ self._control_lift
        return Loading(
            self.mach,
            panels,
            panels.sum(axis=2),
            state[:, 0],
            state @ self._moment,
            control,
            control / self._authority,
        )


def _body_moments(airframe: Airframe, lattice: Lattice, wing_panels: Array) -> float:
    """The moment per radian, with the fuselage in the wing's upwash and downwash (Multhopp's method)."""
    others = (*airframe.nacelles, *airframe.pods)
    total = sum(exposure(body, airframe.fuselage) * munk_moment(body.x, body.half_width) for body in others)
    if fuselage := airframe.fuselage:
        wing = airframe.wing
        root = np.clip(wing.leading_edge[0] + np.array([0, wing.chord[0]]), fuselage.x[0], fuselage.x[-1])
        x = np.linspace([fuselage.x[0], root[1]], [root[0], fuselage.x[-1]], 12, axis=1)
        upwash = lattice.upwash(x.ravel(), wing.z[0] - BODY_OFFSET * wing.span)
        angles = 1 + (upwash * wing_panels).sum(axis=(1, 2)).reshape(x.shape)
        for stations, angle in zip(x, angles, strict=True):
            total += munk_moment(stations, np.interp(stations, fuselage.x, fuselage.half_width), angle)
    return float(total)
