"""A section's pressures in potential flow, by a linear-vorticity stream-function panel method (Drela 1989).

A search uses them only to predict how a solver's pressures will change with the shape. Below, n is the number
of sections, and s that of stations.
"""

import numpy as np

from aerogen.shapes.aerofoil import splines
from aerogen.shapes.kind import Array

_NODES = splines.round_the_section(49)
_KEPT = (_NODES != 0) & (np.abs(_NODES) < 1)
# The signed square root of x where pressures are compared: cosine-spaced, in Selig order, without the edges.
ROOTS = _NODES[_KEPT]
WIDTHS = -np.gradient(_NODES * np.abs(_NODES))[_KEPT]  # the share of the chord that each station stands for
_HEIGHTS = splines.heights(_NODES)
# The flow closes behind a blunt edge, after a few of its heights. A thin boundary layer gives a sharp one a
# height too, so that the two are treated alike.
_DISPLACEMENT, _CLOSURE = 1e-3, 2.5


def surface_speeds(arrays: Array) -> Array:
    """(n, s, 2) speeds along the surface, in unit streams along x and along y."""
    return np.array([_speeds(_outline(array)) for array in arrays])


def pressures(speeds: Array, angles: Array) -> Array:
    """(n, s) pressure coefficients at (n,) angles of attack, in radians."""
    return 1 - (speeds[..., 0] * np.cos(angles)[:, None] + speeds[..., 1] * np.sin(angles)[:, None]) ** 2


def lift(cp: Array) -> Array:
    """(...) the force across the chord, from (..., s) pressures. Only stations on both surfaces count."""
    half = len(ROOTS) // 2
    loads = np.nan_to_num(cp[..., half:] - cp[..., half - 1 :: -1])
    return loads @ WIDTHS[half:]


def _outline(array: Array) -> Array:
    """The nodes as complex numbers, with the point at which the flow closes first and last."""
    x = _NODES**2
    nodes = x + 1j * (_HEIGHTS @ splines.coefficients_of(array).ravel() + _DISPLACEMENT * _NODES**3)
    edge, before = (nodes[0] + nodes[-1]) / 2, (nodes[3] + nodes[-4]) / 2
    closure = edge + _CLOSURE * abs(nodes[0] - nodes[-1]) * (edge - before) / abs(edge - before)
    return np.r_[closure, nodes, closure]


def _speeds(nodes: Array) -> Array:
    """The vorticity at each node makes the outline a streamline, and is then the speed there."""
    count, panels = len(nodes), np.diff(nodes)
    lengths = np.abs(panels)
    offsets = nodes[:, None] - nodes
    logs = np.log(np.abs(offsets) + 1e-300)
    # Each node in each panel's own frame, and the angle that the panel subtends there.
    local = offsets[:, :-1] * (panels.conj() / lengths)
    x, y, rest = local.real, local.imag, local.real - lengths
    subtended = np.arctan2(y * lengths, x * rest + y**2)
    near, far = (x**2 + y**2), (rest**2 + y**2)
    # The integrals along a panel of log r, and of log r times the share of the panel's length.
    plain = x * logs[:, :-1] - rest * logs[:, 1:] + y * subtended - lengths
    ramp = (x * plain + (far * logs[:, 1:] - near * logs[:, :-1]) / 2 + (near - far) / 4) / lengths

    matrix, right = np.zeros((count + 1, count + 1)), np.zeros((count + 1, 2))
    matrix[:count, : count - 1] = (plain - ramp) / (2 * np.pi)
    matrix[:count, 1:count] += ramp / (2 * np.pi)
    matrix[:count, count] = -1  # the outline's own stream function
    right[:count] = np.c_[-nodes.imag, nodes.real]
    # The Kutta condition. The last node repeats the first, so its row instead sets the speed at the closure.
    matrix[-2:], right[-2:] = 0, 0
    matrix[-1, [0, count - 1]] = 1
    matrix[-2, [0, 1, count - 2, count - 1]] = 1, -1, 1, -1
    return np.linalg.solve(matrix, right)[1 : count - 1][_KEPT]
