"""The losses. Each takes the embeddings of one of the sampler's batches."""

import torch
from torch import Tensor
from torch.nn import functional

SHARPNESS = 12.0  # of the kernel between two unit embeddings


def triplet(embeddings: Tensor) -> Tensor:
    """Section 5.2: Euclidean distances with a margin of 1."""
    return functional.triplet_margin_loss(*embeddings.squeeze(2).unbind(1), margin=1.0)


def neighbours(embeddings: Tensor) -> Tensor:
    """How badly kernel densities name each swipe's owner: from another sitting, and from its own.

    Unlike triplets, it lets a person have several ways to swipe, as the back ends do.
    """
    people, _, swipes, _ = embeddings.shape
    flat = embeddings.transpose(0, 1).flatten(0, 2)
    logits = (flat @ flat.T * SHARPNESS).fill_diagonal_(-2 * SHARPNESS)
    densities = logits.exp().view(-1, 2, people, swipes).sum(3).log()
    owners = torch.arange(people).repeat_interleave(swipes).repeat(4)
    return functional.cross_entropy(densities.transpose(0, 1).flatten(0, 1), owners)
