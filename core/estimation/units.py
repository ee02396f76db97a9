"""Sample units as shares in map and reference classes, whether labelled with a class or a fraction."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..labels import Label, Name, positions
from .design import Design


@dataclass(frozen=True, eq=False)
class LabelledUnits(ABC):
    design: Design
    region: np.ndarray  # -1 outside all regions
    mapped: np.ndarray
    reference: np.ndarray

    @property
    @abstractmethod
    def classes(self) -> list[Label]: ...

    @property
    @abstractmethod
    def holds(self) -> np.ndarray:
        """(strata, classes): where the map can show each class."""

    @abstractmethod
    def membership(self, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's share (classes, rows) that is mapped as the class, is really the class, and is both."""

    @abstractmethod
    def agreement(self) -> np.ndarray:
        """Each row's share that is mapped rightly."""

    @abstractmethod
    def matrix(self, weight: np.ndarray) -> np.ndarray:
        """The weighted error matrix."""

    def holds_other(self, classes: np.ndarray) -> np.ndarray:
        """(classes, strata): where the map can show some other class."""
        return self.holds.sum(axis=1) > self.holds[:, classes].T

    def region_possible(self, region: int | None) -> tuple[np.ndarray, np.ndarray]:
        """The strata that can reach into the region, and those that can reach out of it."""
        everywhere = np.ones(len(self.design.strata), bool)
        if region is None:
            return everywhere, ~everywhere
        seen = np.unique(np.array([self.design.stratum, self.region]), axis=1)
        if seen.shape[1] == len(everywhere) > 1:  # the strata were made within regions
            return seen[1] == region, seen[1] != region
        return everywhere, everywhere


@dataclass(frozen=True, eq=False)
class ClassUnits(LabelledUnits):
    labels: list[Label]

    @classmethod
    def of(
        cls,
        design: Design,
        region: np.ndarray,
        classes: list[Label],
        mapped: Sequence[Label],
        reference: Sequence[Label],
    ) -> ClassUnits:
        """Identical units become one row with a count, so that the work does not grow with the sample."""
        on_map, in_truth = positions(mapped, classes), positions(reference, classes)
        if design.cluster is not None:
            return cls(design, region, on_map, in_truth, classes)
        weights, weight = np.unique(design.weight, return_inverse=True)
        keys = (design.stratum, region + 1, on_map, in_truth, weight)
        shape = (len(design.strata), region.max() + 2, len(classes), len(classes), len(weights))
        _, first, row = np.unique(np.ravel_multi_index(keys, shape), return_index=True, return_inverse=True)
        count = np.bincount(row, design.count)
        merged = replace(design, stratum=design.stratum[first], weight=design.weight[first], count=count)
        return cls(merged, region[first], on_map[first], in_truth[first], classes)

    @property
    def classes(self) -> list[Label]:
        return self.labels

    @cached_property
    def holds(self) -> np.ndarray:
        return classes_held(self.design, self.mapped, self.labels)

    def membership(self, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        mapped, actual = self.mapped == classes[:, None], self.reference == classes[:, None]
        return mapped, actual, mapped & actual

    def agreement(self) -> np.ndarray:
        return self.mapped == self.reference

    def matrix(self, weight: np.ndarray) -> np.ndarray:
        size = len(self.labels)
        return np.bincount(self.mapped * size + self.reference, weight, size * size).reshape(size, size)


def classes_held(design: Design, mapped: np.ndarray, classes: list[Label]) -> np.ndarray:
    """(strata, classes): where the map can show each class, from the rows' class indices.

    A class whose strata show nothing else was stratified on: it lies in those alone, and they hold
    nothing else. Any other class may hide, unseen, in any of the remaining strata.
    """
    seen = np.zeros((len(design.strata), len(classes)), bool)
    seen[design.stratum, mapped] = True
    mixed = seen.sum(axis=1) > 1
    confined = seen.any(axis=0) & ~seen[mixed].any(axis=0)
    holds = seen | np.outer(~seen[:, confined].any(axis=1), ~confined)
    if mixed.any() or design.strata != [classes[i] for i in seen.argmax(axis=1)]:
        holds[:, ~seen.any(axis=0)] = True  # only strata that are the classes prove that the map lacks one
    return holds


class ShareUnits(LabelledUnits):
    """Two classes. Map and reference agree as far as their shares of the target overlap."""

    @property
    def classes(self) -> list[Label]:
        return [Name("target"), Name("other")]

    @cached_property
    def holds(self) -> np.ndarray:
        return self.design.by_stratum(np.array([self.mapped, 1 - self.mapped])).T > 0

    def membership(self, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        mapped, actual = (np.array([each, 1 - each])[classes] for each in (self.mapped, self.reference))
        return mapped, actual, np.minimum(mapped, actual)

    def agreement(self) -> np.ndarray:
        return 1 - np.abs(self.mapped - self.reference)

    def matrix(self, weight: np.ndarray) -> np.ndarray:
        excess = self.mapped - self.reference
        both = self.membership(np.arange(2))[2]
        return np.array([[both[0], excess.clip(0)], [(-excess).clip(0), both[1]]]) @ weight
