"""Fills the outline of an aircraft in a line drawing, and leaves out dimension lines."""

import numpy as np
from scipy import ndimage

from aerogen.errors import ShapeError
from aerogen.shapes.aircraft.topview.silhouette import (
    PIXELS,
    box,
    enclosed_by,
    grown,
    long_thin_parts,
    mirror_line,
    pieces,
    thick,
    without_wires,
)
from aerogen.shapes.kind import Array

# In pixels.
_LONG, _SHORT = 0.45 * PIXELS, 0.1 * PIXELS  # a tailplane's straight edge can be as long as the first
_EXTENSION = 0.03 * PIXELS
_LETTERING = 0.05 * PIXELS  # how far arrows and figures stand out from their line
_MOST_LINES = 8
_MARKING = 0.03  # share of the area: a smaller hole is a window, a marking or a highlight
_LETTER = 0.04  # share of the largest piece's area

# In pixels.
_SOLID = 0.018 * PIXELS  # wider than any line
_RULE_WIDTH, _RULE_LENGTH = 0.011 * PIXELS, 0.2 * PIXELS
_GAPS = (0.012 * PIXELS, 0.025 * PIXELS)
_MOST_PANELS = 40


def without_dimensions(area: Array, lines: Array, width: float) -> Array:
    """`area`, which `lines` enclose, less each space whose outer side is a dimension line."""
    spaces, _ = ndimage.label(area & ~lines)
    turns, whole = _page_axes(lines), area
    for _ in range(_MOST_LINES):
        labels, sizes = pieces(thick(area, 1.5 * width + 2))
        body = (labels == sizes.argmax()) & (labels > 0)
        rim, stubs = np.argwhere(body & grown(~body, 1)), np.argwhere(lines & ~grown(body, 1))
        if not len(rim):
            break
        behind = np.concatenate([_behind_line(rim @ turn, stubs @ turn, width) @ turn.T for turn in turns])
        fenced = np.unique(ndimage.map_coordinates(spaces, behind.T, order=0))
        if not fenced.any():
            break
        area = area & ~np.isin(spaces, fenced[fenced > 0])
    return area if area is whole else area & ~_unmatched(spaces * area, body)


def _unmatched(spaces: Array, body: Array) -> Array:
    """The spaces that the other side lacks, as where an extension line grazes the tail."""
    if not body.any():
        return body
    points, centre = np.argwhere(spaces), np.argwhere(body).mean(axis=0)
    twice = 2 * np.radians(mirror_line(body).angle_deg)
    reflection = np.array([[np.cos(twice), np.sin(twice)], [np.sin(twice), -np.cos(twice)]])
    matched = ndimage.map_coordinates(body, ((points - centre) @ reflection + centre).T, order=0)
    numbers = spaces[tuple(points.T)]
    return (np.bincount(numbers, matched, minlength=1) < 0.4 * np.bincount(numbers, minlength=1))[spaces]


def _page_axes(lines: Array) -> list[Array]:
    """Rotations that bring each side of the page to the top. A scan's page lies a little askew."""
    points = np.argwhere(lines)
    points = points[:: len(points) // 4000 + 1]

    def turn(degrees: float) -> Array:
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        return np.array([[cos, -sin], [sin, cos]])

    def alignment(degrees: float) -> int:
        return sum(
            (np.bincount((each / 2 + 2 * PIXELS).astype(int)) ** 2).sum()
            for each in (points @ turn(degrees)).T
        )

    skew = max(np.arange(-10, 10.1, 0.2), key=alignment)
    return [turn(skew + quarter) for quarter in (0, 90, 180, 270)]


def _behind_line(rim: Array, stubs: Array, width: float) -> Array:
    """Returns (n, 2) points just below a dimension line along the top of `rim`, if there is one.

    Such a line is long, straight and square at both ends, or has extension lines that it meets or crosses.
    """
    down, along = rim.T
    near = width / 2 + 2
    levels = down.min() + np.arange(_LETTERING)
    top = levels[np.argmax([np.count_nonzero(np.abs(down - level) < 1.5) for level in levels])]
    line = along[np.abs(down - top) < near]
    ends, length, outwards = np.array([line.min(), line.max()]), np.ptp(line), np.array([-1, 1])
    if length < _SHORT or len(np.unique(line.round())) < 0.7 * length:
        return np.zeros((0, 2))

    def upright(points: Array, start: float, stop: float) -> Array:
        return np.array([_runs(points, end, near + width, top + start, top + stop) for end in ends])

    square, passed = upright(rim, near, _EXTENSION), upright(stubs, -6, -3)
    overshot = square & passed & ~upright(stubs, -_LETTERING, -_LETTERING + 6)
    beyond = [_runs(stubs[:, ::-1], top, near + width, end - 6, end + 6) for end in ends + 15 * outwards]
    corners = square & passed & beyond | overshot.all()
    places = (ends - _EXTENSION * outwards)[corners]
    if not corners.any() and square.all() and length > _LONG:
        places = ends[0] + length * np.array([0.45, 0.55])
    return np.c_[np.full(len(places), top + 1.5 * width + 6), places]


def _runs(points: Array, along: float, reach: float, start: float, stop: float) -> bool:
    """Whether the points make a line straight down at `along`, from `start` to `stop`."""
    down = points[np.abs(points[:, 1] - along) < reach, 0]
    return len(np.unique(down[(down >= start) & (down <= stop)].round())) > 0.6 * (stop - start)


def filled(marks: Array) -> Array:
    """Fills the inside of a line drawing.

    A solid silhouette keeps its large holes, such as that between twin booms.
    """
    solid = thick(marks, _SOLID)
    if solid.sum() < 0.85 * marks.sum():
        marks, solid = (np.pad(mask, round(_GAPS[-1])) for mask in (marks, solid))
        width = _line_width(marks & ~grown(solid, 2))
        area = without_dimensions(_with_open_panels(marks, width), marks, width)
        body = _without_lettering(thick(area, 1.5 * width + 2))
        if (solid & body).sum() < 0.4 * min(body.sum(), 1.5 * (marks & body).sum()) or not body.any():
            _check_closed(marks, body, width)
            area &= grown(body, 2 * width) & ~_between_booms(marks, body, width)
            return ndimage.distance_transform_edt(area) > width / 2 + 0.5
    return _without_lettering(_without_markings(_without_rules(marks)))


def _without_rules(mask: Array) -> Array:
    """Removes dimension lines and, if there are any, everything else that is as thin."""
    rules = long_thin_parts(mask, width=_RULE_WIDTH, point=_RULE_LENGTH, length=_RULE_LENGTH)
    if not rules.any():
        return mask
    return without_wires(mask, mask & ~thick(mask, min(_line_width(rules) + 3, _RULE_WIDTH)))


def _line_width(lines: Array) -> float:
    edge_length = np.hypot(*np.gradient(ndimage.gaussian_filter(lines.astype(np.float32), 1))).sum()
    return float(np.clip(2 * lines.sum() / (edge_length + 1), 1, _SOLID))


def _without_markings(mask: Array) -> Array:
    spaces, _ = ndimage.label(~mask)
    small = np.bincount(spaces.ravel()) < _MARKING * mask.sum()
    return mask | (small[spaces] & (spaces != spaces[0, 0]))


def _without_lettering(mask: Array) -> Array:
    """Removes small pieces, however large a caption they make together, unless they nearly touch the rest."""
    labels, areas = pieces(mask)
    large = areas > _LETTER * areas.max()
    if np.count_nonzero(areas[~large]):
        large[labels[mask & grown(large[labels], _RULE_WIDTH)]] = True
    return large[labels]


def _with_open_panels(lines: Array, width: float) -> Array:
    """What the lines enclose, and each panel that they would but for a gap.

    Unlike the slot between an engine and the fuselage, such a panel has lines with nothing beyond them.
    """
    area, reach = enclosed_by(lines), round(1.5 * width + 2)
    for gap in _GAPS:
        bare = lines & ~thick(area, reach)
        outside = grown(~enclosed_by(grown(area, gap / 2)), gap / 2)
        pockets, _ = ndimage.label(~area & ~outside)
        sizes = np.bincount(pockets.ravel())[1:]
        for number in np.argsort(-sizes)[: min(_MOST_PANELS, np.count_nonzero(sizes > gap**2 / 2))] + 1:
            where = box(pockets == number, margin=reach)
            pocket = pockets[where] == number
            edge = grown(pocket, 1) & ~pocket
            if bare[where][edge].mean() > 0.25 and outside[where][edge].mean() < 0.2:
                area[where] |= pocket
                bare[where] &= ~grown(pocket, reach)
    return enclosed_by(area)


def _between_booms(lines: Array, body: Array, width: float) -> Array:
    """A space that is too wide for a fuselage and too narrow for a wing, with a slender part to each side."""
    spaces, _ = ndimage.label(body & ~lines)
    outermost = np.unique(spaces[grown(~body, width + 1)])
    size, found = max(body[box(body)].shape), np.zeros_like(body)
    for number, (rows, columns) in enumerate(ndimage.find_objects(spaces), start=1):
        space = spaces[rows, columns] == number
        if number not in outermost and min(space.shape) > 0.14 * size:
            for across, own in (
                (body[rows].sum(axis=1), space.sum(axis=1)),
                (body[:, columns].sum(axis=0), space.sum(axis=0)),
            ):
                if np.median(own / across) > 0.65 and np.median(across) < 0.45 * size:
                    found[rows, columns] |= space
    return found


def _check_closed(lines: Array, body: Array, width: float) -> None:
    """Refuses a drawing whose outline has gaps.

    Extension lines and centrelines leave from the tips, nose and tail, and the lines of an unclosed panel do
    not.
    """
    if body.any() and min(body[box(body)].shape) > 0.2 * PIXELS:
        inner = np.zeros_like(body)
        margin = round(0.02 * PIXELS + 3 * width)
        inner[tuple(slice(side.start + margin, side.stop - margin) for side in box(body))] = True
        near = grown(body, width + 2)
        labels, lengths = pieces(lines & ~near)
        if lengths[np.unique(labels[grown(near, 1) & inner])].sum() < 0.06 * (lines & near).sum():
            return
    raise ShapeError("its lines do not enclose the aircraft. Close the outline's gaps, or fill it in")
