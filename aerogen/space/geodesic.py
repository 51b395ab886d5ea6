"""The shortest path between two latents that stays where the data are. n is points, and l latents."""

from collections.abc import Callable

import torch
from torch import Tensor

from aerogen.space.density import Density

MetricMap = Callable[[Tensor], Tensor]

_SEGMENTS = 32
_ITERATIONS = 300
_PENALTY = 0.5  # per unit of log density squared, beside a straight line's energy of 1
_MARGIN = 1.0  # of log density: a penalty acts only once it is passed


def straight_line(start: Tensor, end: Tensor, points: int = _SEGMENTS + 1) -> Tensor:
    """(n, l)."""
    return torch.lerp(start, end, torch.linspace(0, 1, points).to(start)[:, None])


def geodesic(start: Tensor, end: Tensor, metric_map: MetricMap, density: Density) -> tuple[Tensor, bool]:
    """(n, l) points of least energy, and whether the search for them converged."""
    line = straight_line(start, end)
    ends = density.log_tensor(line[[0, -1]])
    # An end may itself lie outside the data, and the path then enters them over its nearest quarter.
    outside = (density.floor + _MARGIN - ends).relu()
    shares = torch.linspace(0, 1, len(line)).to(line)
    floor = (
        density.floor + _MARGIN - outside[0] * (1 - 4 * shares).relu() - outside[1] * (4 * shares - 3).relu()
    )
    # Sine modes, scaled to equal energy, condition the problem far better than free points would.
    waves = torch.arange(1, _SEGMENTS // 2).to(line)
    basis = torch.sin(torch.pi * shares[:, None] * waves) / waves
    bends = line.new_zeros(len(waves), len(start), requires_grad=True)
    unit = _steps(line, metric_map).square().sum() + 1e-12
    optimiser = torch.optim.LBFGS(
        [bends], max_iter=_ITERATIONS, history_size=10, tolerance_change=1e-5, line_search_fn="strong_wolfe"
    )

    def cost() -> Tensor:
        optimiser.zero_grad()
        points = line + basis @ bends
        shortfall = (floor - density.log_tensor(points)).relu()
        # The square turns linear, so that a deep void does not swamp the length.
        value = (
            _steps(points, metric_map).square().sum() / unit
            + _PENALTY * (shortfall**2 / (1 + shortfall)).mean()
        )
        value.backward()
        return value

    optimiser.step(cost)
    points = torch.cat([line[:1], (line + basis @ bends.detach())[1:-1], line[-1:]])
    state = optimiser.state[bends]
    return points, state["n_iter"] < _ITERATIONS and state["func_evals"] < optimiser.defaults["max_eval"]


def length(points: Tensor, metric_map: MetricMap) -> float:
    return float(_steps(points, metric_map).norm(dim=1).sum())


def _steps(points: Tensor, metric_map: MetricMap) -> Tensor:
    return metric_map(points).diff(dim=0)
