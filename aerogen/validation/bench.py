"""What every model of a validation is scored on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor

from aerogen.datasets.collection import Collection, as_floats
from aerogen.errors import InputError
from aerogen.shapes.kind import Array, Kind
from aerogen.validation.classifier import Classifier, clusters

_FEWEST = 4  # on each side of the split
_MOST_HELD_OUT = 10_000
_MOST_LEARNED = 20_000
_MOST_VALUES = 2**27  # in the shapes of each side that are held on the device
_MOST_CLASSES = 100
_SHOWN = 10


def split(shapes: Collection) -> Collection:
    """With the same shapes held out for every method and seed: the user's, or a fifth of the groups."""
    if shapes.test.any():
        held_out = shapes.held_out(np.random.default_rng(0))
    else:
        groups = np.arange(len(shapes.names)) if shapes.groups is None else shapes.groups
        distinct = np.random.default_rng(0).permutation(np.unique(groups))
        share = min(1 / 5, _MOST_HELD_OUT / len(groups))
        held_out = np.isin(groups, distinct[: max(1, round(share * len(distinct)))])
    if min(held_out.sum(), (~held_out).sum()) < _FEWEST:
        raise InputError(
            f"Validation needs at least {_FEWEST} shapes to train on and {_FEWEST} to hold out. These data "
            f"give {(~held_out).sum()} and {held_out.sum()}."
        )
    return replace(shapes, test=held_out)


@dataclass(frozen=True, eq=False)
class Side:
    """Shapes on the device, in the order of their collection."""

    shapes: Tensor
    labels: Array | None
    factors: Array | None  # (n, factors)

    @classmethod
    def of(cls, shapes: Collection, device: torch.device, most: int | None = None) -> Self:
        count = min(most or len(shapes.names), _MOST_VALUES // shapes.arrays[:1].size)
        some = shapes.take(np.sort(np.random.default_rng(0).permutation(len(shapes.names))[:count]))
        factors = np.column_stack(list(some.factors.values())) if some.factors else None
        return cls(torch.from_numpy(as_floats(some.arrays[:])).to(device), some.labels, factors)

    def rows(self, most: int, *, values: int = _MOST_VALUES) -> Array:
        """The same random rows for every model, holding no more than about `values` numbers."""
        count = min(most, max(2 * _SHOWN, values // self.shapes[0].numel()))
        return np.random.default_rng(0).permutation(len(self.shapes))[:count]

    def some(self, most: int, *, values: int = _MOST_VALUES) -> Tensor:
        return self.shapes[self.rows(most, values=values)]

    @cached_property
    def shown(self) -> Tensor:
        """One of each class, and others to make up the number."""
        rows = self.rows(len(self.shapes))
        firsts = rows[:0] if self.labels is None else rows[np.unique(self.labels[rows], return_index=True)[1]]
        return self.shapes[list(dict.fromkeys(np.r_[firsts, rows].tolist()))[:_SHOWN]]


@dataclass(frozen=True, eq=False)
class Bench:
    kind: Kind
    learned: Side
    held_out: Side
    outliers: Side | None
    views: bool  # the classes are views of the same shapes
    classifier: Classifier | None = None

    @classmethod
    def of(cls, shapes: Collection, kind: Kind, outliers: Collection | None, device: torch.device) -> Self:
        """`shapes` have been through `split`."""
        shapes = shapes if _has_classes(shapes) else replace(shapes, labels=None)
        if outliers is not None and outliers.test.any():
            outliers = outliers.take(outliers.test)
        return cls(
            kind,
            Side.of(shapes.take(~shapes.test), device, _MOST_LEARNED),
            Side.of(shapes.take(shapes.test), device),
            None if outliers is None else Side.of(outliers, device, _MOST_HELD_OUT),
            views=shapes.groups is not None and shapes.labels is not None,
        )

    def trained_classifier(self) -> Classifier:
        shapes, labels = self.learned.shapes, self.learned.labels
        return Classifier.trained(shapes, clusters(shapes) if labels is None else labels)


def _has_classes(shapes: Collection) -> bool:
    """A label that all shapes share, or that few do, is no class."""
    classes = 0 if shapes.labels is None else len(np.unique(shapes.labels[~shapes.test]))
    return 1 < classes <= min(_MOST_CLASSES, len(shapes.names) // 4)
