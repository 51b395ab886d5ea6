"""Principal components: the linear rival that a trained network has to beat."""

import torch
from torch import Tensor


def pca_reconstruction(training: Tensor, shapes: Tensor, latent: int) -> Tensor:
    """`shapes` projected on the first `latent` principal components of `training`."""
    mean = training.flatten(1).mean(dim=0)
    centred = training.flatten(1) - mean
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        components = torch.svd_lowrank(centred, q=min(latent + 16, *centred.shape), niter=4)[2][:, :latent]
    return (mean + (shapes.flatten(1) - mean) @ components @ components.T).view_as(shapes)
