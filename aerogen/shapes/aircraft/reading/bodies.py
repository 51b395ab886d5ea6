"""Nacelles, tanks and booms: what is left of a top view once its fuselage and surfaces are taken away."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from aerogen.shapes.aircraft.airframe import Airframe, Body, Surface
from aerogen.shapes.aircraft.reading.view import View, X, Y, pieces
from aerogen.shapes.kind import Array

STATIONS = np.array([0, 0.03, 0.1, 0.25, 0.5, 0.7, 0.85, 1])
NACELLE = np.array([0.8, 0.9, 0.97, 1, 1, 0.94, 0.82, 0.62])  # share of the width at each station
POD = np.array([0.1, 0.45, 0.78, 0.98, 1, 0.95, 0.72, 0.15])
LEAST_AREA = 6.0  # cells
LEAST_NACELLE = 2.0  # cells wide: anything thinner is a missile or a probe
LEAST_PUSHER = 3.5  # cells wide: behind the wing, anything thinner is a flap-track fairing
TIP_ZONE = 0.82  # a body further out than this share of the span is a tank


@dataclass(frozen=True)
class _Lump:
    front: float
    back: float
    y: float
    width: float

    def body(self, profile: Array) -> Body:
        return Body(self.front + (self.back - self.front) * STATIONS, profile * self.width / 2, self.y)


def with_bodies(view: View, airframe: Airframe) -> Airframe:
    """`airframe` with the nacelles and pods that explain the rest of the view."""
    wing = airframe.wing
    nacelles: list[_Lump] = []
    pods: list[_Lump] = []
    for lump in sorted(_lumps(view.coverage - covered(airframe)), key=lambda lump: lump.front):
        leading_edge, chord = (float(np.interp(lump.y, wing.y, v)) for v in (wing.leading_edge, wing.chord))
        at_tip = lump.y > TIP_ZONE * wing.y[-1]
        slack = 2 + lump.width / 2
        if lump.front < leading_edge < lump.back + slack:
            lump = replace(lump, back=max(lump.back, leading_edge + min(0.25 * chord, lump.width)))
            beside = lump.y - lump.width / 2 < wing.y[1] - 0.5
            (pods if at_tip or beside or lump.width < LEAST_NACELLE else nacelles).append(lump)
        elif lump.front > leading_edge:
            _place_behind(lump, airframe, nacelles, pods)
    return replace(
        airframe,
        nacelles=tuple(lump.body(NACELLE) for lump in sorted(nacelles, key=lambda lump: lump.y)),
        pods=tuple(lump.body(POD) for lump in pods),
    )


def _place_behind(lump: _Lump, airframe: Airframe, nacelles: list[_Lump], pods: list[_Lump]) -> None:
    """Add a lump behind the wing: the end of a body that began ahead of it, an engine or a boom."""
    wing, length = airframe.wing, lump.back - lump.front
    leading_edge, chord = (float(np.interp(lump.y, wing.y, v)) for v in (wing.leading_edge, wing.chord))
    on_wing = lump.front < leading_edge + chord + 2
    slender = length > 6 * lump.width
    for group in (nacelles, pods):
        for index, ahead in enumerate(group):
            if on_wing and abs(ahead.y - lump.y) < 2 and 0.6 < lump.width / ahead.width < 1.6:
                if group is pods or not slender:
                    group[index] = replace(ahead, back=max(ahead.back, lump.back))
                    return
    beside = lump.y - lump.width / 2 < wing.y[1] + 2
    if on_wing and not beside and lump.width < LEAST_PUSHER and length < chord:
        return
    engine = lump.width > LEAST_PUSHER and not slender and lump.y < TIP_ZONE * wing.y[-1]
    if on_wing:
        lump = replace(lump, front=lump.front - min(0.5 * chord, lump.width if beside else chord))
    if engine:
        nacelles.append(lump)
    elif on_wing:
        pods.append(lump)


def covered(airframe: Airframe) -> Array:
    """The share of each cell under the airframe's top view."""
    surfaces = (airframe.wing, airframe.tail, airframe.canard)
    shares = [_under_surface(surface) for surface in surfaces if surface is not None]
    shares += [_under_body(body) for body in (airframe.fuselage, *airframe.nacelles, *airframe.pods)]
    return np.clip(np.max(shares, axis=0) + 0.5, 0, 1)


def _under_surface(surface: Surface) -> Array:
    front, chord = np.interp(Y, surface.y, surface.leading_edge), np.interp(Y, surface.y, surface.chord)
    return np.minimum(np.minimum(X - front, front + chord - X), surface.y[-1] - Y)


def _under_body(body: Body) -> Array:
    along = np.minimum(X - body.x[0], body.x[-1] - X)
    return np.minimum(np.interp(X, body.x, body.half_width) - np.abs(Y - body.y), along)


def _lumps(left: Array) -> list[_Lump]:
    """Each patch of the uncovered cells as the rectangle that is most like it."""
    left = ndimage.grey_opening(left, size=(3, 1))  # propeller blades, and slivers along an edge
    labels, areas = pieces(left > 0.4)
    lumps = []
    for label, (rows, columns) in enumerate(ndimage.find_objects(labels), start=1):
        if areas[label] < LEAST_AREA / 2:
            continue
        box = tuple(slice(max(part.start - 1, 0), part.stop + 1) for part in (rows, columns))
        patch = np.maximum(left[box], 0) * np.isin(labels[box], (0, label))
        lengths, widths = patch.sum(axis=0), patch.sum(axis=1)
        if patch.sum() < LEAST_AREA:
            continue
        width = float(widths @ widths / widths.sum())
        filled = np.minimum(widths / (0.5 * width), 1)
        front = box[0].start + len(widths) - 0.5 - np.maximum.accumulate(filled).sum()
        back = box[0].start - 0.5 + np.maximum.accumulate(filled[::-1]).sum()
        y = float(lengths**2 @ Y[box[1]] / (lengths @ lengths))
        lumps.append(_Lump(float(front), float(back), y, 1.06 * width))
    return lumps
