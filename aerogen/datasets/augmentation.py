"""Data augmentation for a small set of aircraft, by adding warped copies and generated aircraft."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from aerogen.shapes.aircraft import heights
from aerogen.shapes.aircraft.heights import Heights
from aerogen.shapes.aircraft.topview import distance_field
from aerogen.shapes.kind import Array

# Stations between which an outline is stretched. They reach far past the frame, so that no point is off them.
_ALONG = np.array([-9, -0.5, -0.25, 0.0, 0.25, 0.5, 9])
_ACROSS = np.array([0, 0.06, 0.22, 0.5, 9])
_SHARES = np.linspace(-0.5, 1.5, 41)  # of the length, and beyond it for a fin that overhangs
_BODY = 0.05  # sweep is added outboard of this, so that noses stay round
_TRAINING_SHAPES = 10_000
SMALL = 1000  # a smaller collection is augmented with this many generated aircraft
_NEAR_COPIES = 3000


def vary(arrays: Array, count: int, *, rng: np.random.Generator, strength: float = 1.0) -> Array:
    """Returns `count` arrays, taken from `arrays` in turn, each stretched and swept at random."""
    fields, sources = heights.field_of(arrays), np.arange(count) % len(arrays)
    edges = [np.concatenate(distance_field.edges(each)) for each in fields[:count]]
    varied = np.empty((count, *fields.shape[1:]), dtype=np.float16)
    places, widths = np.empty((count, len(_SHARES))), np.empty((count, 1))
    for index, source in enumerate(sources):
        varied[index], places[index], widths[index] = _vary(fields[source], edges[source], rng, strength)
    if not heights.has_rows(arrays.shape):
        return varied
    values = {name: each[sources] for name, each in heights.unpacked(arrays).items() if name != "size"}
    values = _varied_heights(_stretched_heights(values, places, widths), rng, strength)
    return heights.packed(varied, {name: each * values["known"] for name, each in values.items()})


def _vary(
    source: Array, edge: Array, rng: np.random.Generator, strength: float
) -> tuple[Array, Array, float]:
    """Warps one field at random. Also returns where `_SHARES` go, and how much wider the body is made.

    Each step moves one coordinate, so it has an exact inverse and keeps straight edges nearly straight.
    """

    def stretched(stations: Array, spread: float) -> Array:
        gaps = np.diff(stations) * np.exp(strength * spread * rng.standard_normal(len(stations) - 1))
        return np.r_[0, np.cumsum(gaps)]

    along = stretched(_ALONG, 0.13)
    across = stretched(_ACROSS, 0.10) * np.exp(strength * 0.06 * rng.standard_normal())
    widening = np.exp(strength * 0.06 * rng.standard_normal(len(_ALONG)))
    shear = strength * 0.06 * rng.standard_normal()

    # The forward warp is applied to the edge alone, whose extent sets the new frame.
    x = np.interp(edge[:, 0], _ALONG, along)
    y = np.interp(np.abs(edge[:, 1]), _ACROSS, across) * np.interp(x, along, widening)
    x += shear * np.hypot(y, _BODY)
    scale = max(np.ptp(x), 2 * y.max())
    length = np.ptp(edge[:, 0])
    centreline = np.interp(edge[:, 0].min() + length * _SHARES, _ALONG, along) + shear * _BODY
    places = (centreline - x.min()) / np.ptp(x)
    width = across[1] / _ACROSS[1] * widening[2:-2].mean() * length / np.ptp(x)

    # The inverse warp finds where each cell of the new field comes from.
    y = distance_field.Y * scale
    x = distance_field.X[:, None] * scale + (x.min() + x.max()) / 2 - shear * np.hypot(y, _BODY)
    columns = np.interp(y / np.interp(x, along, widening), across, _ACROSS) / distance_field.CELL
    rows = (np.interp(x, along, _ALONG) - distance_field.X[0]) / distance_field.CELL
    warped = ndimage.map_coordinates(source.astype(np.float32), [rows, columns], order=1, mode="nearest")
    return warped, places, float(width)


def _stretched_heights(values: Heights, places: Array, widths: Array) -> Heights:
    """The heights that go with warped top views. A body that is made wider is made as much deeper."""
    stretched = dict(values)
    for name, each in values.items():
        if (axis := heights.SLOTS[name].axis) == "x":
            stretched[name] = _interpolated(each, np.broadcast_to(_SHARES, places.shape), places)
        elif axis:
            stretched[name] = each * widths
    shares = np.broadcast_to(heights.PROFILE.places, values["top"].shape)
    moved = _interpolated(shares * values["fuselage_end"], np.broadcast_to(_SHARES, places.shape), places)
    moved = (moved - moved[:, :1]) / np.maximum(moved[:, -1:] - moved[:, :1], 1e-6)
    return stretched | {name: _interpolated(shares, moved, stretched[name]) for name in ("top", "bottom")}


def _interpolated(at: Array, stations: Array, values: Array) -> Array:
    """`numpy.interp` along each row. The rows are laid end to end, so that one call does them all."""
    offsets = 10 * np.arange(len(at))[:, None]
    return np.interp(at + offsets, (stations + offsets).ravel(), values.ravel())


def _varied_heights(values: Heights, rng: np.random.Generator, strength: float) -> Heights:
    """Changes the heights apart from the top view, so that the network has to learn each for itself."""

    def noise(deviation: float) -> Array:
        return strength * deviation * rng.standard_normal((len(values["known"]), 1))

    varied, along, out = dict(values), heights.PROFILE.places, heights.FRONT_VIEW.places
    depth, fin, upsweep = 1 + noise(0.05), 1 + noise(0.08), noise(0.006)
    bend = upsweep * np.maximum(2 * along - 1, 0) ** 2 + noise(0.005) * np.maximum(1 - 3 * along, 0) ** 2
    for name in ("top", "bottom"):
        varied[name] = values[name] * depth + bend
    varied["wing_z"] = values["wing_z"] * depth + noise(0.005) + noise(0.009) * out + noise(0.003) * out**2
    # A tailplane rises with the fin, which may carry it.
    for name in ("fin_z", "twin_fin_z", "tail_z"):
        varied[name] = values[name] * fin + upsweep
    varied["tail_z"] += noise(0.004) + noise(0.006) * heights.STRAIGHT.places
    shift = noise(0.006) + noise(0.006) * heights.FIN_EDGE.places
    varied |= {name: values[name] + shift for name in ("fin_front", "fin_back")}
    varied |= {f"{name}_z": values[f"{name}_z"] + noise(0.004) for name in heights.NACELLES}
    return varied | {"thickness": values["thickness"] * (1 + noise(0.06))}


def augmented(arrays: Array, fleet: Callable[[int], Array], rng: np.random.Generator) -> tuple[Array, str]:
    """Returns the augmented arrays to train on, and a sentence that says what was added.

    Generated aircraft join a collection that has few shapes, or few with heights.
    """
    if not isinstance(arrays, np.ndarray):  # it is too large for memory
        return arrays, ""
    if heights.is_known(arrays).sum() >= SMALL:
        if len(arrays) >= _TRAINING_SHAPES:
            return arrays, ""
        copies = vary(arrays, _TRAINING_SHAPES - len(arrays), rng=rng, strength=0.5)
        return np.concatenate([arrays, copies]), f"Augmented with {len(copies)} smoothly warped copies."
    generated = fleet(SMALL)[:, : arrays.shape[1]]
    parts = [arrays, generated, vary(generated, 3 * SMALL, rng=rng)]
    if (count := _TRAINING_SHAPES - sum(map(len, parts))) > 0:
        parts.append(vary(arrays, count, rng=rng, strength=1.0 if len(arrays) < SMALL else 0.5))
    warped = f"{count} smoothly warped copies and " * (count > 0)
    return np.concatenate(parts), (
        f"Augmented with {warped}{4 * SMALL} generated aircraft. "
        "Samples and optima resemble your shapes alone."
    )


def near_copies(arrays: Array, rng: np.random.Generator) -> Array:
    """Returns slightly warped copies of the user's shapes, if those are too few to fit a density to."""
    return vary(arrays[:], _NEAR_COPIES, rng=rng, strength=0.6) if len(arrays) < SMALL else arrays[:0]
