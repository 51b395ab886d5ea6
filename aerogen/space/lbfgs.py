"""L-BFGS on many small problems at once, which also refines the encoder's latents. b is the problems.

The problems share each evaluation and nothing else, so one does not steer another as it would if their costs
were summed for a library's optimiser.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from aerogen.models.network import Network
from aerogen.shapes.kind import Array

# From (b, p) unknowns, and which (b,) problems they belong to, to (b,) costs.
Cost = Callable[[Tensor, Tensor], Tensor]

_MEMORY = 12
_PATIENCE = 5  # evaluations over which progress is judged
_SUFFICIENT = 1e-4  # Armijo's share of the fall that the slope promises
_STAGES = (0.4, 1.0)  # of `Network.fitting_error`'s progress
_EVALUATIONS = 20  # in each: more fit no closer, since what is left is beyond the decoder
_PRIOR = 0.5  # keeps a direction that the shape hardly settles from drifting out of the data
_MOST_LOST = 1.1  # the prior would drag a shape that is far from the data away from a good guess


def minimise(
    cost: Cost, start: Array, device: torch.device, *, tolerance: float, evaluations: int, longest_step: float
) -> tuple[Array, Array]:
    """The best unknowns found, and whether each converged.

    A problem has converged once its cost stops falling by `tolerance` of itself. No step is longer than
    `longest_step`, and the first assumes that the Hessian is the identity.
    """
    unknowns = start.astype(float)
    count = len(unknowns)
    active = np.arange(count)
    costs, gradients = _evaluate(cost, unknowns, active, device)
    # The latest steps, and the change in the gradient over each: s and y in the literature.
    steps, changes = np.zeros((2, count, _MEMORY, unknowns.shape[1]))
    step_scale = np.ones(count)
    past = [costs.copy()]
    while len(active) and len(past) < evaluations:
        step = -_inverse_hessian_times(gradients[active], steps[active], changes[active])
        step *= (step_scale[active] / np.maximum(1, np.linalg.norm(step, axis=1) / longest_step))[:, None]
        tried, slopes = _evaluate(cost, unknowns[active] + step, active, device)
        better = tried <= costs[active] + _SUFFICIENT * np.vecdot(step, gradients[active])

        # A step that is refused has still measured the curvature.
        change = slopes - gradients[active]
        convex = np.vecdot(step, change) > 1e-6 * np.vecdot(step, step) + 1e-20
        for memory, newest in ((steps, step), (changes, change)):
            memory[active[convex]] = np.concatenate(
                [memory[active[convex], 1:], newest[convex, None]], axis=1
            )
        moved = active[better]
        unknowns[moved] += step[better]
        costs[moved], gradients[moved] = tried[better], slopes[better]
        step_scale[active] = np.where(
            better, np.where(convex, 1, 2 * step_scale[active]), step_scale[active] / 3
        )

        past.append(costs.copy())
        if len(past) > _PATIENCE:
            active = active[(past[-1 - _PATIENCE] - costs)[active] > tolerance * costs[active]]
    return unknowns, ~np.isin(np.arange(count), active) & np.isfinite(costs)


@torch.enable_grad()
def _evaluate(cost: Cost, unknowns: Array, which: Array, device: torch.device) -> tuple[Array, Array]:
    """Costs and their gradients."""
    variables = torch.tensor(unknowns, dtype=torch.float32, device=device, requires_grad=True)
    costs = cost(variables, torch.tensor(which, device=device))
    gradients = torch.autograd.grad(costs.sum(), variables)[0]
    return costs.detach().cpu().numpy().astype(float), gradients.cpu().numpy().astype(float)


def _inverse_hessian_times(gradients: Array, steps: Array, changes: Array) -> Array:
    """The compact form of Byrd, Nocedal and Schnabel, for (b, memory, p) pairs. Unused pairs are zero."""
    products = steps @ changes.mT
    curvatures = products.diagonal(axis1=1, axis2=2)
    inverse = np.linalg.inv(np.triu(products) + np.eye(_MEMORY) * (curvatures == 0)[:, None])
    newest = np.vecdot(changes[:, -1], changes[:, -1])
    scale = np.divide(curvatures[:, -1], newest, out=np.ones_like(newest), where=newest > 0)[:, None, None]
    column = gradients[..., None]
    weights = inverse @ (steps @ column)
    rest = scale * (column - changes.mT @ weights)
    return (rest + steps.mT @ (inverse.mT @ (curvatures[..., None] * weights - changes @ rest)))[..., 0]


def refined(network: Network, shapes: Tensor, guesses: Tensor) -> Tensor:
    """(b, l) latents that fit `shapes` better. Each is independent of the others in its batch."""
    if not len(guesses):
        return guesses

    def error(progress: float, latents: Tensor, which: Tensor) -> Tensor:
        return (
            network.fitting_error(latents, shapes[which], progress) + _PRIOR * latents.square().sum(dim=1) / 2
        )

    latents = guesses.detach().cpu().numpy()
    for progress in _STAGES:
        latents, _ = minimise(
            partial(error, progress),
            latents,
            network.device,
            tolerance=1e-3,
            evaluations=_EVALUATIONS,
            longest_step=1.0,
        )
    found = guesses.new_tensor(latents)
    before, after = (network.fitting_error(each, shapes, _STAGES[-1]) for each in (guesses, found))
    return guesses.where((after > _MOST_LOST * before)[:, None], found)
