"""A sampling design of strata, clusters and weights, and the one ratio estimator on it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..labels import Label


def group_sums(group: np.ndarray, values: np.ndarray, groups: int) -> np.ndarray:
    """Sums over the last axis within each group: (..., rows) to (..., groups)."""
    flat = values.reshape(-1, len(group))
    index = group + groups * np.arange(len(flat))[:, None]
    return np.bincount(index.ravel(), flat.ravel(), groups * len(flat)).reshape(*values.shape[:-1], groups)


class Ratio(NamedTuple):
    estimate: np.ndarray
    se: np.ndarray


@dataclass(frozen=True, eq=False)
class Design:
    """The labelled units of a sample. Values passed to its methods have the units on their last axis."""

    strata: list[Label]
    stratum: np.ndarray  # each row's index into `strata`
    weight: np.ndarray  # of one unit, on any scale
    count: np.ndarray  # identical units in each row; all 1 where there are clusters
    fraction: np.ndarray  # of each stratum's units, or clusters, that was sampled; 0 if unknown
    total_area: float  # NaN if unknown
    cluster: np.ndarray | None = None  # each row's cluster, numbered from 0
    cluster_fraction: np.ndarray | None = None  # of each cluster's units that was sampled

    @cached_property
    def row_weight(self) -> np.ndarray:
        """Each row's share of the population."""
        weight = self.weight * self.count
        return weight / weight.sum()

    @cached_property
    def stratum_share(self) -> np.ndarray:
        return self.by_stratum(self.row_weight)

    @cached_property
    def units(self) -> np.ndarray:
        return self.by_stratum(self.count)

    @cached_property
    def draws(self) -> np.ndarray:
        """Independent draws in each stratum: its clusters, or else its units."""
        return self.units if self.cluster is None else np.bincount(self.cluster_stratum).astype(float)

    @cached_property
    def cluster_stratum(self) -> np.ndarray:
        assert self.cluster is not None
        return self.stratum[np.unique(self.cluster, return_index=True)[1]]

    @property
    def degrees_of_freedom(self) -> int:
        return max(int(self.draws.sum()) - len(self.strata), 1)

    def by_stratum(self, values: np.ndarray) -> np.ndarray:
        return group_sums(self.stratum, values, len(self.strata))

    def mean(self, values: np.ndarray) -> np.ndarray:
        return (values * self.row_weight).sum(axis=-1)

    def ratio(self, y: np.ndarray, x: np.ndarray | float = 1.0) -> Ratio:
        """Σwy / Σwx with its linearised standard error; NaN where Σwx is 0.

        Cochran (1977), sections 6.11 and 11.2; Stehman (2014). With x = 1 it is a mean. For the standard
        error of a smooth function of means, pass that function's linearised values as y.
        """
        y, x = np.broadcast_arrays(np.asarray(y, float), np.asarray(x, float))
        bottom = self.mean(x)
        bottom = np.where(bottom == 0, np.nan, bottom)
        estimate = self.mean(y) / bottom
        residual = y - np.asarray(estimate)[..., None] * x
        return Ratio(estimate, np.sqrt(self.variance(residual).sum(axis=-1)) / np.abs(bottom))

    def variance(self, residual: np.ndarray, lone_spread: np.ndarray | None = None) -> np.ndarray:
        """Each stratum's part (..., strata) of the variance of the mean of a residual that averages 0.

        A stratum with one draw shows no spread of its own. It takes `lone_spread`, the variance of one
        unit: by default the larger of its squared distance from 0 and that of the whole sample.
        """
        z = residual * (self.row_weight / self.count)
        if self.cluster is None:
            variance = (1 - self.fraction) * _spread(z, self.stratum, self.count, self.draws)
        else:
            assert self.cluster_fraction is not None
            sizes = np.bincount(self.cluster).astype(float)
            totals = group_sums(self.cluster, z, len(sizes))
            between = _spread(totals, self.cluster_stratum, np.ones(len(sizes)), self.draws)
            within = (1 - self.cluster_fraction) * _spread(z, self.cluster, self.count, sizes)
            second_stage = group_sums(self.cluster_stratum, within, len(self.strata))
            variance = (1 - self.fraction) * between + self.fraction * second_stage
        if (lone := self.draws == 1).any():
            if lone_spread is None:
                distance = self.by_stratum(residual * self.row_weight) / self.stratum_share
                lone_spread = np.maximum(distance**2, np.asarray(self.mean(residual**2))[..., None])
            variance = variance + lone * (1 - self.fraction) * self.stratum_share**2 * lone_spread
        return variance


def _spread(z: np.ndarray, group: np.ndarray, count: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """n s² of each group, with s² over n − 1; 0 for a group of one."""
    means = group_sums(group, z * count, len(sizes)) / sizes
    squares = group_sums(group, count * (z - means[..., group]) ** 2, len(sizes))
    return squares * sizes / np.maximum(sizes - 1, 1)
