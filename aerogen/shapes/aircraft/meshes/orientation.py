"""Turns an aircraft's mesh to our axes, with x from nose to tail and z up.

Once its plane of symmetry is known, cues vote on which end is the nose and then on which side is the top.
Each votes from -1 to 1, and a positive vote leaves the mesh as it lies. Every cue has exceptions, such as a
canard or an inverted V-tail, so weak votes only bear out a convention, and otherwise the user is asked.
"""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from itertools import permutations

import numpy as np

from aerogen.errors import InputError, ShapeError, unknown
from aerogen.shapes.aircraft.meshes.discs_and_stings import without_discs, without_sting
from aerogen.shapes.aircraft.meshes.projection import HeightMaps, facets, facing, height_maps, is_flat
from aerogen.shapes.aircraft.meshes.symmetry import PIXEL, PlacedMesh, symmetric
from aerogen.shapes.aircraft.topview.nose_direction import contrast, cues
from aerogen.shapes.kind import Array

DIRECTIONS = ("+x", "-x", "+y", "-y", "+z", "-z")

_ADVICE = "Set nose and up to the directions in which its nose and its top point, such as -x and +z"
_TURN_ROUND, _TURN_OVER = np.array([-1.0, -1, 1]), np.array([1.0, -1, -1])
# Each of these gives a whole vote. A NACA 2412 has a mean camber of 0.013, and its area's centroid at 0.42.
_CAMBER, _FULLNESS, _DIHEDRAL_DEG, _HUMP = 0.01, 0.05, 5.0, 0.15


@dataclass(frozen=True)
class Direction:
    axis: int
    sign: int

    def along(self, mesh: PlacedMesh, axis: int) -> bool:
        """Whether this direction in the file is now the positive one of `axis`."""
        return self == _in_file(mesh, axis)


def directions(nose: str | None, up: str | None) -> tuple[Direction | None, Direction | None]:
    """The user's `nose` and `up`, checked."""
    forward, top = _direction("nose", nose), _direction("up", up)
    if forward and top and forward.axis == top.axis:
        raise InputError(f"nose ({nose}) and up ({up}) lie along one axis. They must be at right angles.")
    return forward, top


def _direction(option: str, text: str | None) -> Direction | None:
    if text is None:
        return None
    name = text.strip().lower().rjust(2, "+")
    if name not in DIRECTIONS:
        raise unknown(f"{option} for a mesh", text, DIRECTIONS)
    return Direction("xyz".index(name[1]), 1 if name[0] == "+" else -1)


def _in_file(mesh: PlacedMesh, axis: int) -> Direction:
    """The direction in the file that has become our `axis`."""
    row = mesh.transform[axis, :3]
    nearest = int(np.abs(row).argmax())
    return Direction(nearest, int(np.sign(row[nearest])))


def oriented(mesh: PlacedMesh, *, nose: Direction | None = None, up: Direction | None = None) -> PlacedMesh:
    """Returns the whole aircraft in our axes, centred and of size 1, without discs or a sting.

    Raises `ShapeError` if unsure.
    """
    allowed = [
        axes
        for axes in permutations(range(3))
        if (nose is None or axes[0] == nose.axis) and (up is None or axes[2] == up.axis)
    ]
    mesh, top = symmetric(replace(mesh, triangles=without_discs(mesh.triangles)), allowed)
    if mesh.half:  # a disc on the centreline is whole only now
        mesh = replace(mesh, triangles=without_discs(mesh.triangles))

    # A sting misleads the cues, so they see the aircraft without a rod at either end.
    if_forwards = without_sting(mesh.triangles, top)
    if_backwards = without_sting(mesh.triangles * _TURN_ROUND, top.turned_round()) * _TURN_ROUND
    bare = min(if_forwards, if_backwards, key=lambda triangles: np.ptp(triangles[:, :, 0]))
    if not np.array_equal(bare, mesh.triangles):
        bare = PlacedMesh(bare, mesh.transform).normalised(0.0).triangles
        top = height_maps(bare, PIXEL)
    skin = _Skin.of(bare, top)

    backwards = nose.along(mesh, 0) if nose else _is_backwards(skin, mesh)
    mesh = replace(mesh, triangles=if_backwards if backwards else if_forwards)
    inverted = not up.along(mesh, 2) if up else _is_inverted(skin, mesh, backwards=backwards)
    turn = np.diag(_TURN_ROUND**backwards * _TURN_OVER**inverted)
    return mesh.moved(turn).normalised(0.0)


@dataclass(frozen=True, eq=False)
class _Skin:
    """The properties of a mesh from which its nose and its top are found."""

    top: HeightMaps
    centres: Array  # of the triangles, with z from the wing's plane through the middle of the body
    normals: Array
    areas: Array  # over that of the top view
    flat: bool  # whether it is only wings
    fullness: float  # how far the wing sections' centroids lie ahead of mid-chord, over the chord
    camber: float  # their mean camber, over the chord
    dihedral_deg: float
    hump: float  # how far the centre body lies above the outer wing's plane, over its depth

    @classmethod
    def of(cls, triangles: Array, top: HeightMaps) -> "_Skin":
        centres, normals, areas = facets(triangles)
        axes = np.linalg.eigh(facing(triangles))[1]
        vertical = axes[:, np.abs(axes[2]).argmax()]
        pitch = vertical[0] / vertical[2]  # a parked tail-wheel aircraft's fin is no higher than its nose
        y = np.abs(top.centres(1))
        inboard = top.mask & (y <= y[top.mask.any(axis=0)].min() + 0.05 * y.max())
        level = np.median((top.middle + pitch * top.centres(0)[:, None])[inboard])
        centres[:, 2] += pitch * centres[:, 0] - level
        sections = np.array(list(_sections(top)) or [(0.0, 0.0, 0.0, 0.0)])
        y_wing, z_wing = sections[:, :2].T
        slope, root = np.polyfit(y_wing, z_wing, 1) if np.ptp(y_wing) else (0.0, 0.0)
        fullness, camber = np.median(sections[:, 2:], axis=0)
        hump = (top.middle[inboard].mean() - root) / (top.thickness[inboard].max() + top.pixel)
        areas = areas / (top.mask.sum() * top.pixel**2)
        wing = fullness, camber, np.degrees(slope), hump
        return cls(top, centres, normals, areas, is_flat(triangles), *wing)

    @property
    def length(self) -> float:
        return len(self.top.mask) * self.top.pixel


def _sections(top: HeightMaps) -> Iterator[tuple[float, float, float, float]]:
    """Yields the y, z, fullness and camber of sections of the outer wing, but for those through nacelles."""
    y, thickness, middle = np.abs(top.centres(1)), top.thickness, top.middle
    for column in np.flatnonzero((y > 0.3 * y.max()) & (y < 0.9 * y.max()) & top.mask.any(axis=0))[::3]:
        starts, stops = np.flatnonzero(np.diff(top.mask[:, column], prepend=0, append=0)).reshape(-1, 2).T
        longest = (stops - starts).argmax()
        rows, count = slice(starts[longest], stops[longest]), stops[longest] - starts[longest]
        depth, line, chord = thickness[rows, column], middle[rows, column], count * top.pixel
        if count >= 5 and depth.max() < 0.25 * chord:
            along = np.linspace(0, 1, count)
            fullness = (0.5 - along) @ depth / (depth.sum() + 0.005 * chord * count)  # 0 for a flat plate
            camber = (line - np.interp(along, (0, 1), line[[0, -1]])).mean() / chord
            yield y[column], line.mean(), fullness, camber


@dataclass(frozen=True)
class _Heading:
    """The votes on which end is the nose. `lean` is their sum."""

    layout: float  # which end looks like a tail. A canard with a straight wing gets this wrong
    sweep: float
    section: float
    fin: float

    @property
    def lean(self) -> float:
        return sum(astuple(self))

    @property
    def clear(self) -> bool:
        """Whether the votes agree by three to one, and would lean the same way without the layout's."""
        support = (self.lean - self.layout) * np.sign(self.lean)
        return bool(abs(self.lean) > max(0.8, sum(map(abs, astuple(self))) / 2) and support > 0.3)

    @property
    def allows_forwards(self) -> bool:
        """Whether the shape does not oppose a convention that puts the nose at the low end."""
        return self.lean > -0.1 and self.lean - self.layout > -0.4


def _heading(skin: _Skin) -> _Heading:
    plan, section = cues(skin.top.mask), _vote(skin.fullness, _FULLNESS)
    if abs(section) > 0.8 and skin.flat:  # a bare wing may be swept either way, but has one leading edge
        return _Heading(0.0, 0.0, 2 * section, _fin_at_the_rear(skin))
    fin = _fin_at_the_rear(skin)
    if fin * section > 0.4:  # both hold for a canard too
        return _Heading(0.0, plan.sweep / 2, section, fin)
    return _Heading(plan.layout, plan.sweep, section, fin)


def _vote(value: float, whole: float) -> float:
    return float(np.clip(value / whole, -1, 1))


def _fin_at_the_rear(skin: _Skin) -> float:
    """Upright plates far above or below the axis are fins, which stand at the tail."""
    moment = skin.areas * skin.normals[:, 1] ** 16 * np.abs(skin.centres[:, 2]) / skin.length
    fore, aft = (moment @ (side * skin.centres[:, 0] > 0.2 * skin.length) for side in (-1, 1))
    return contrast(aft, fore, noise=2e-3)


def _is_backwards(skin: _Skin, mesh: PlacedMesh) -> bool:
    """Whether the nose points along +x.

    In a doubtful case a file that lies along its own x is taken to have its nose at the low end, as CFD does.
    """
    found, aft = _heading(skin), _in_file(mesh, 0)
    if found.clear:
        return found.lean < 0
    as_filed = _Heading(*(aft.sign * vote for vote in astuple(found)))
    if aft.axis == 0 and _in_file(mesh, 2).axis == 2 and as_filed.allows_forwards:
        return aft.sign < 0
    raise ShapeError(f"it lies along {'xyz'[aft.axis]}, but either end could be its nose. {_ADVICE}")


def _uprightness(skin: _Skin, *, backwards: bool) -> tuple[float, float]:
    """The votes of the tail and of the wing for the top being towards +z.

    An upright fin counts for twice as much as a V-tail, and camber for twice as much as dihedral, since
    inverted V-tails and anhedral are common.
    """
    rear = skin.centres[:, 0] * (-1 if backwards else 1) > 0.2 * skin.length
    height = skin.centres[:, 2] / skin.length
    sideways = np.abs(skin.normals[:, 1])  # the sine of a panel's slope: 0.45 is 27 degrees
    moments = (skin.areas * height**2 * rear * (sideways > least) for least in (0.45, 0.9))
    canted, upright = (contrast(m[height > 0].sum(), m[height < 0].sum(), noise=1e-4) for m in moments)
    wing = _vote(skin.camber, _CAMBER) + _vote(skin.dihedral_deg, _DIHEDRAL_DEG) / 2
    if skin.flat:  # a blended body bulges upwards. A fuselage may hang below its wing
        wing += _vote(skin.hump, _HUMP)
    return 0.75 * (canted + upright), wing


def _is_inverted(skin: _Skin, mesh: PlacedMesh, *, backwards: bool) -> bool:
    """Whether the top faces along -z.

    Nearly every file has its top towards +y or +z, and that is assumed unless the votes are against it. A
    file that is already in our axes is turned over only if both the tail and the wing vote against it.
    """
    top, aft = _in_file(mesh, 2), _in_file(mesh, 0)
    tail, wing = (top.sign * vote for vote in _uprightness(skin, backwards=backwards))
    along_x, nose_first = aft.axis == 0 and top.axis == 2, backwards != (aft.sign > 0)
    ours = along_x and nose_first
    both_against = max(tail, wing) < -0.2 and tail + wing < -1.6
    if both_against if ours else _is_clear(-tail, -wing):
        return top.sign > 0
    # Flight dynamics has x forwards and z down, and no convention has x upwards.
    least = -0.7 if ours else 0.3 if along_x or top.axis == 0 else -0.3
    either_way = max(abs(tail), abs(wing)) < 0.1
    if _is_clear(tail, wing) or either_way or (tail + wing > least and tail > -0.7):
        return top.sign < 0
    raise ShapeError(f"its top faces along {'xyz'[top.axis]}, but it could be either way up. {_ADVICE}")


def _is_clear(tail: float, wing: float) -> bool:
    """Whether the votes put the top towards +z: they agree, or a fin outweighs a wing with anhedral."""
    return (tail + wing > 0.8 and min(tail, wing) > -0.6) or (tail > 1 and wing > -0.7)
