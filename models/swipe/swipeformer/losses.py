"""The losses. Each takes the embeddings of one of the sampler's batches."""

import torch
from torch import Tensor
from torch.nn import functional

SHARPNESS = 12.0  # of the kernel between two unit embeddings


def triplet(embeddings: Tensor) -> Tensor:
    """Section 5.2: Euclidean distances with a margin of 1."""
    return functional.triplet_margin_loss(*embeddings.squeeze(2).unbind(1), margin=1.0)


def neighbours(embeddings: Tensor) -> Tensor:
    """How badly kernel densities name the owner: of a swipe, and of a sitting's swipes pooled.

    Unlike triplets, it lets a person have several ways to swipe, as the back ends do. The
    densities come from another sitting, so what changes between days counts for little.
    """
    people, _, swipes, _ = embeddings.shape
    flat = embeddings.transpose(0, 1).flatten(0, 2)
    kernel = (flat @ flat.T * SHARPNESS).fill_diagonal_(-2 * SHARPNESS).exp()
    # [sitting, person, swipe] under the density of [sitting, person]
    densities = kernel.view(2, people, swipes, 2, people, swipes).sum(5).log()
    across = torch.stack([densities[0, :, :, 1], densities[1, :, :, 0]])
    within = torch.stack([densities[0, :, :, 0], densities[1, :, :, 1]])
    pooled = 1.5 * across.mean(2, keepdim=True)
    return naming(across) + naming(pooled) + 0.3 * naming(within)


def naming(densities: Tensor) -> Tensor:
    """The cross-entropy of [sitting, person, swipe, candidate]."""
    return -densities.log_softmax(3).diagonal(dim1=1, dim2=3).mean()
