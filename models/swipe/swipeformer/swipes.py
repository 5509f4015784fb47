"""The swipes that `fit prepare` wrote, and batches drawn from them."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from .channels import ASPECT, ROWS, SECONDS, X, Y

FOLDS = 3
LABELS = 5  # before each swipe: fold, data set, person, sitting and kind
TRIPLETS = 64  # in a batch
PEOPLE = 32  # in a batch of sittings
SITTING = 8  # swipes drawn from one sitting
LEAST = 3  # swipes of one kind for a sitting to be drawn from


@dataclass(frozen=True)
class Swipes:
    values: Tensor  # [swipe, ROWS, length]
    labels: np.ndarray  # [swipe, LABELS]

    @classmethod
    def read(cls, path: Path, length: int) -> "Swipes":
        table = np.fromfile(path, "<f4").reshape(-1, LABELS + ROWS * length)
        values = torch.from_numpy(table[:, LABELS:]).unflatten(1, (ROWS, length))
        return cls(values, table[:, :LABELS].astype(int))


class Sampler:
    """Draws batches from the people of some folds."""

    def __init__(self, swipes: Swipes, folds: set[int]) -> None:
        self.values = swipes.values
        people: dict[int, list[int]] = defaultdict(list)
        sittings: dict[tuple[int, int, int, int], list[int]] = defaultdict(list)
        for index, (fold, data_set, person, sitting, kind) in enumerate(swipes.labels.tolist()):
            if fold in folds:
                people[person].append(index)
                sittings[data_set, kind, person, sitting].append(index)
        self.people = [np.array(indices) for indices in people.values()]

        # People are compared within one data set and kind of swipe, or the network would learn those.
        groups: dict[tuple[int, int], dict[int, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
        for (data_set, kind, person, _), indices in sittings.items():
            if len(indices) >= LEAST:
                groups[data_set, kind][person].append(np.array(indices))
        twice = ([own for own in group.values() if len(own) > 1] for group in groups.values())
        self.groups = [group for group in twice if len(group) > 1]
        if not self.groups:
            raise SystemExit(
                "too few people swiped the same way in two sittings\n"
                f"hint: record at least {2 * FOLDS} people, each on two days"
            )
        sizes = np.array([sum(len(sitting) for own in group for sitting in own) for group in self.groups])
        self.shares = np.sqrt(sizes) / np.sqrt(sizes).sum()

    def triplets(self, rng: np.random.Generator) -> Tensor:
        """Section 5.2: [triplet, 3, 1, ROWS, length] of anchor, positive and negative."""
        indices = []
        for _ in range(TRIPLETS):
            own, other = rng.choice(len(self.people), 2, replace=False)
            indices.append([*rng.choice(self.people[own], 2), rng.choice(self.people[other])])
        return self.values[np.array(indices)].unsqueeze(2)

    def sittings(self, rng: np.random.Generator) -> Tensor:
        """[person, 2, SITTING, ROWS, length]: two sittings of each person, all of one kind of swipe."""
        group = self.groups[rng.choice(len(self.groups), p=self.shares)]
        indices = []
        for person in rng.permutation(len(group))[:PEOPLE]:
            pair = (group[person][i] for i in rng.permutation(len(group[person]))[:2])
            indices.append([np.resize(rng.permutation(sitting), SITTING) for sitting in pair])
        return self.values[np.array(indices)]


def augment(batch: Tensor) -> Tensor:
    """Makes a new person of each row, gives each sitting a new grip, and puts all on a new device."""
    people, sittings = batch.shape[:2]
    batch = distort(batch, people, strength=1, mirrored=0.2)
    batch = distort(batch, people * sittings, strength=0.3, mirrored=0)
    return distort(batch, 1, strength=0.7, mirrored=0)


def distort(batch: Tensor, parts: int, strength: float, mirrored: float) -> Tensor:
    """Shifts, turns, bends, stretches, slows and mirrors each of the batch's parts as a whole."""

    def noise(deviation: float) -> Tensor:
        return torch.randn(parts, 1, 1) * deviation * strength

    swipes = batch.reshape(parts, -1, *batch.shape[-2:]).clone()
    x, y, aspect = swipes[:, :, X], swipes[:, :, Y], swipes[:, :, ASPECT]
    dx, dy = x - x[..., :1], y - y[..., :1]
    angle, scale = noise(0.08) + noise(0.2) * dx.hypot(dy), noise(0.15)
    x = x[..., :1] + noise(0.05) + (dx + angle * dy / aspect) * (scale + noise(0.07)).exp()
    y = y[..., :1] + noise(0.05) + (dy - angle * dx * aspect) * (scale + noise(0.07)).exp()
    swipes[:, :, X], swipes[:, :, Y] = torch.where(torch.rand(parts, 1, 1) < mirrored, 1 - x, x), y
    swipes[:, :, SECONDS] *= noise(0.2).exp()
    return swipes.view(batch.shape)
