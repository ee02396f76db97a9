"""Kernel-weighted shares of right units around any place (Foody 2005; Comber et al. 2012)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ..parallel import run_in_order
from ..progress import SILENT, Progress

LEAST_NEIGHBOURS = 2
_FEWEST_TRIED, _MOST_TRIED = 8, 1024  # neighbours
_STEP = 2**0.5  # between the bandwidths that are tried
_GAUSSIAN_REACH = 5.0  # standard deviations; the kernel is 4e-6 there
_GAUSSIAN_SUPPORT = 3.0
_ALWAYS_NEAR = 256  # units; a sample as small as this is not worth searching
_UNITS_AT_ONCE = 64
_PAIRS_AT_ONCE = 2**15  # of places and units: few enough for the processor's cache
_MAX_PAIRS = 2**21
_SPACING_NEIGHBOUR = 5


@dataclass(frozen=True, eq=False)
class Smoother:
    """Units with positions in metres. A bandwidth is a number of neighbours, or metres if `gaussian`."""

    positions: np.ndarray  # (units, 2 or 3)
    right: np.ndarray  # 1 or 0
    weight: np.ndarray
    draw: np.ndarray  # each unit's cluster, or its own number, from 0 without gaps
    gaussian: bool = False

    @cached_property
    def tree(self) -> Any:
        return cKDTree(self.positions)

    @cached_property
    def most_neighbours(self) -> int:
        """That every unit has outside its own cluster."""
        return len(self.draw) - self._largest_draw

    @cached_property
    def reach(self) -> float:
        """How far a place may be from the nearest unit and still lie in the sampled area.

        Random units leave a gap of 1.5 times the distance to a fifth neighbour almost nowhere.
        """
        places = self.positions[np.unique(self.draw, return_index=True)[1]]
        places, place = np.unique(places, axis=0, return_inverse=True)
        spacing = cKDTree(places).query(places, [min(_SPACING_NEIGHBOUR + 1, len(places))])[0][:, 0]
        order = np.argsort(spacing)
        area = np.cumsum(np.bincount(place.ravel(), np.bincount(self.draw, self.weight))[order])
        return 1.5 * float(spacing[order][np.searchsorted(area, 0.9 * area[-1])])

    def support(self, bandwidth: float) -> float:
        """The distance from the nearest unit beyond which there is no estimate."""
        return min(self.reach, _GAUSSIAN_SUPPORT * bandwidth) if self.gaussian else self.reach

    def radius(self, places: np.ndarray, bandwidth: float) -> np.ndarray:
        """The distance over which the kernel falls to about nothing."""
        if self.gaussian:
            return np.full(len(places), 2.5 * bandwidth)
        return self.tree.query(places, [min(int(bandwidth), len(self.draw))])[0][:, 0]

    def candidates(self) -> list[float]:
        """The bandwidths to cross-validate, from narrow to wide."""
        most = min(self.most_neighbours, _MOST_TRIED)
        fewest = min(_FEWEST_TRIED, most)
        if not self.gaussian:
            return sorted({float(round(each)) for each in _ladder(fewest, most)})
        probes = self.positions[:: max(1, len(self.draw) // 200)]
        narrow, wide = np.median(self.tree.query(probes, [fewest + self._largest_draw, most + 1])[0], axis=0)
        wide = max(wide if most < _MOST_TRIED else wide / 3, self.reach)
        return sorted({float(f"{each:.2g}") for each in _ladder(np.clip(narrow / 2.5, wide / 1000, wide), wide)})

    def left_out(self, bandwidths: Sequence[float], progress: Progress = SILENT) -> np.ndarray:
        """(bandwidths, units): each unit's estimate from the units of other clusters."""
        groups = _groups(self.tree, max(8, min(_UNITS_AT_ONCE, _MAX_PAIRS // len(self.draw))))
        estimates = np.empty((len(bandwidths), len(self.draw)))
        found = run_in_order(partial(self._left_out, bandwidths), groups, len(groups), progress=progress)
        for rows, values in zip(groups, found):
            estimates[:, rows] = values
        return estimates

    def left_out_constant(self) -> np.ndarray:
        right, weight = (np.bincount(self.draw, each) for each in (self.weight * self.right, self.weight))
        return ((right.sum() - right) / (weight.sum() - weight))[self.draw]

    def at(self, places: np.ndarray, bandwidth: float, progress: Progress = SILENT) -> np.ndarray:
        """(2, places): the estimate, and Kish's (1965) effective sample size."""
        values = np.empty((2, len(places)))
        neighbours = len(self._near(places[[len(places) // 2]], bandwidth, 0)[0])
        size = int(np.clip(_PAIRS_AT_ONCE // neighbours, 32, 512))
        for rows in _groups(cKDTree(places, leafsize=size, balanced_tree=False), size):
            progress.check()
            near, squares = self._near(places[rows], bandwidth, 0)
            kernel, weight = self._kernel(squares, bandwidth), self.weight[near]
            total = _sums(kernel, weight)
            values[0, rows] = _sums(kernel, weight * self.right[near]) / total
            values[1, rows] = total**2 / _sums(np.square(kernel, out=kernel), weight**2)
        return values

    @cached_property
    def _largest_draw(self) -> int:
        return int(np.bincount(self.draw).max())

    def _left_out(self, bandwidths: Sequence[float], rows: np.ndarray) -> np.ndarray:
        near, squares = self._near(self.positions[rows], max(bandwidths), self._largest_draw)
        squares[self.draw[rows, None] == self.draw[near]] = np.inf
        estimates = np.empty((len(bandwidths), len(rows)))
        for i in np.argsort(bandwidths)[::-1]:
            kernel, weight = self._kernel(squares, bandwidths[i]), self.weight[near]
            estimates[i] = _sums(kernel, weight * self.right[near]) / _sums(kernel, weight)
            if len(near) > _ALWAYS_NEAR:  # a narrower kernel needs only the units that this one reached
                reached = kernel.max(axis=0) > (np.exp(-0.5 * _GAUSSIAN_REACH**2) if self.gaussian else 0)
                squares, near = squares.compress(reached, axis=1), near[reached]
        return estimates

    def _near(self, places: np.ndarray, bandwidth: float, extra: int) -> tuple[np.ndarray, np.ndarray]:
        """The units that can count for any of these places, and their squared distances (places, units)."""
        near = np.arange(len(self.draw))
        if len(near) > _ALWAYS_NEAR:
            centre = places.mean(axis=0, keepdims=True)
            spread, squares = cdist(centre, places).max(), cdist(centre, self.positions, "sqeuclidean")[0]
            last = min((0 if self.gaussian else int(bandwidth)) + extra, len(near) - 1)
            tail = _GAUSSIAN_REACH * bandwidth if self.gaussian else 0
            radius = np.hypot(np.sqrt(np.partition(squares, last)[last]) + spread, tail) + spread
            near = near[squares <= radius**2 * (1 + 1e-5)]
        return near, cdist(places, self.positions[near], "sqeuclidean")

    def _kernel(self, squares: np.ndarray, bandwidth: float) -> np.ndarray:
        if self.gaussian:
            # Measured from the nearest unit, so that a remote place does not round to 0 / 0.
            exponent = (squares.min(axis=1, keepdims=True) - squares) / (2 * bandwidth**2)
            return np.exp(np.maximum(exponent, -300, out=exponent), out=exponent)
        # The bisquare ends just past the last neighbour, so that neighbours at one distance all count.
        last = min(int(bandwidth), squares.shape[1]) - 1
        kernel = squares / -(np.partition(squares, last, axis=1)[:, last, None] * (1 + 1e-6) + 1e-12)
        kernel += 1
        return np.square(np.maximum(kernel, 0, out=kernel), out=kernel)


def _groups(tree: Any, size: int) -> list[np.ndarray]:
    """Sets of at most `size` points that lie together, so that they share their neighbours."""
    groups, nodes = [], [tree.tree]
    while nodes:
        node = nodes.pop()
        if node.children > size and node.lesser is not None:
            nodes += [node.lesser, node.greater]
        else:
            groups += np.array_split(tree.indices[node.start_idx : node.end_idx], -(-node.children // size))
    return groups


def _sums(kernel: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return np.einsum("pu,u->p", kernel, weight)  # not @, whose own threads would fight with ours


def _ladder(low: float, high: float) -> list[float]:
    return np.geomspace(low, high, 1 + round(np.log(high / low) / np.log(_STEP))).tolist()
