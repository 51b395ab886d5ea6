"""The spatial transformer. Equation numbers are those of Shamsolmoali et al.

A warp is (b, 2, 3): it takes (x, y, 1) of each output pixel to the place that the pixel is read from. x runs
along the rows' length and y down the columns, from the picture's centre, in halves of its longer side.
Each form makes warps from (b, 6) numbers: shifts in x and y, a turn, a size, a shear and a stretch. Zeros
make the identity, and near it the forms agree.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from aerogen.models.convolution import channels_first

# The exponential is right to single precision for velocities up to a half turn.
_SQUARINGS, _TAYLOR_TERMS = 3, 6
_LEAST_DETERMINANT = 1e-2


def velocity(numbers: Tensor) -> Tensor:
    """(b, 2, 3). Every such matrix has one set of numbers."""
    x, y, turn, size, shear, stretch = numbers.unbind(dim=1)
    return torch.stack((size + stretch, shear - turn, x, turn, size - stretch, y), dim=1).unflatten(1, (2, 3))


def affine(numbers: Tensor) -> Tensor:
    """Eq. 1: any matrix."""
    return velocity(numbers) + torch.eye(2, 3, device=numbers.device)


def decomposed(numbers: Tensor) -> Tensor:
    """Eq. 18: rotation · shear · scale · x + shift, with positive scales."""
    x, y, turn, size, shear, stretch = numbers.unbind(dim=1)
    cos, sin, width, height = turn.cos(), turn.sin(), (size + stretch).exp(), (size - stretch).exp()
    entries = (cos * width, (cos * shear - sin) * height, x, sin * width, (sin * shear + cos) * height, y)
    return torch.stack(entries, dim=1).unflatten(1, (2, 3))


def exponential(numbers: Tensor) -> Tensor:
    """Eq. 19, by scaling and squaring: a CUDA graph cannot capture `torch.matrix_exp`."""
    step = functional.pad(velocity(numbers), (0, 0, 0, 1)) / 2**_SQUARINGS
    power = identity = torch.eye(3, dtype=numbers.dtype, device=numbers.device).expand_as(step)
    for order in range(_TAYLOR_TERMS, 0, -1):
        power = torch.baddbmm(identity, step, power, alpha=1 / order)
    for _ in range(_SQUARINGS):
        power = power @ power
    return power[:, :2]


TRANSFORMS = {"affine": affine, "decomposed": decomposed, "exponential": exponential}
DEFAULT_TRANSFORM = "decomposed"


def inverse(warps: Tensor) -> Tensor:
    """Stays finite where the affine form flattens a picture."""
    a, b, x, c, d, y = warps.flatten(1).unbind(dim=1)
    determinant = a * d - b * c
    determinant = determinant.abs().clamp(min=_LEAST_DETERMINANT).copysign(determinant)
    entries = torch.stack((d, -b, b * y - d * x, -c, a, c * x - a * y), dim=1)
    return (entries / determinant[:, None]).unflatten(1, (2, 3))


def pixel_places(shape: Sequence[int], device: torch.device) -> Tensor:
    """(pixels, 3) the (x, y, 1) of each pixel's centre."""
    y, x = ((2 * torch.arange(size, device=device) + 1 - size) / max(shape[:2]) for size in shape[:2])
    return functional.pad(torch.stack(torch.meshgrid(x, y, indexing="xy"), dim=2), (0, 1), value=1).flatten(
        0, 1
    )


def resample(pictures: Tensor, warps: Tensor) -> Tensor:
    """Warp (b, rows, columns, ...) pictures bilinearly. What lies beyond a picture repeats its edge."""
    rows, columns = pictures.shape[1:3]
    longer = max(rows, columns)
    per_side = torch.stack([warps[:, 0] * (longer / columns), warps[:, 1] * (longer / rows)], dim=1)
    places = pixel_places((rows, columns), pictures.device).to(warps.dtype)
    grid = (per_side @ places.T).mT.unflatten(1, (rows, columns))
    warped = functional.grid_sample(
        channels_first(pictures), grid, padding_mode="border", align_corners=False
    )
    return warped.movedim(1, 3).reshape(pictures.shape)
