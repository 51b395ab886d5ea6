"""Smooth changes of shape that a design space cannot express, along which a search may leave it."""

from typing import TYPE_CHECKING

import numpy as np

from aerogen.shapes.kind import Array

if TYPE_CHECKING:
    from aerogen.space.design_space import DesignSpace

OUTSIDE = 0.03  # a change with less of its length outside the space is one that the latents already make


def modes_beyond(space: "DesignSpace") -> Array:
    """(k, ...) arrays to add to a decoded one. With the latents they span all the kind's smooth changes.

    Each is as large as what the decoder misses of the data in its direction, and no smaller than the kind's.
    """
    offered = space.kind.smooth_changes
    if not len(offered):
        return offered
    changes, decoded = offered.reshape(len(offered), -1), space.decode_arrays(space.latents)
    size = np.linalg.norm(changes, axis=1).mean()

    centred = (decoded - decoded.mean(axis=0)).reshape(len(decoded), -1)
    _, spreads, axes = np.linalg.svd(centred / np.sqrt(len(centred)), full_matrices=False)
    # Where the data hardly vary, the latents hardly reach.
    expressed = axes[: min(space.latent, np.count_nonzero(spreads > size / 4))]
    _, outside, mixes = np.linalg.svd((changes - changes @ expressed.T @ expressed).T, full_matrices=False)
    directions = mixes[outside > OUTSIDE * size] @ changes / size

    missed = np.zeros_like(centred) if space.arrays is None else space.arrays - decoded
    along = missed.reshape(len(decoded), -1) @ directions.T
    variances, turns = np.linalg.eigh(along.T @ along / len(along))
    modes = np.sqrt(variances + size**2)[:, None] * turns.T @ directions
    return modes[::-1].reshape(-1, *offered.shape[1:])
