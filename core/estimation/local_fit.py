"""Chooses a bandwidth by cross-validation, and tells whether the surface beats a constant."""

from __future__ import annotations

from dataclasses import dataclass
from math import nan
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..progress import SILENT, Progress
from .design import Design
from .estimate import Estimate, wald
from .local import LEAST_NEIGHBOURS, Smoother

# Standard errors. Where errors have no pattern, smoothing loses on average, so a gain this large arises in
# under 5% of samples, even after the choice of bandwidth (benchmarks/local_accuracy.py).
_CLEAR_GAIN = 1.3


class Skill(NamedTuple):
    """Leave-one-out Brier (1950) scores, weighted by the design. Lower is better."""

    brier: Estimate
    brier_flat: Estimate  # of one accuracy for everywhere
    gain: Estimate  # the second minus the first, paired by unit
    units: int

    @property
    def beats_constant(self) -> bool:
        return self.gain.estimate > _CLEAR_GAIN * self.gain.se + 1e-12

    @property
    def share_explained(self) -> float:
        return self.gain.estimate / self.brier_flat.estimate if self.brier_flat.estimate > 1e-12 else nan


@dataclass(frozen=True, eq=False)
class LocalFit:
    design: Design
    used: np.ndarray  # the design's rows that the smoother holds
    smoother: Smoother
    bandwidth: float
    is_cross_validated: bool
    curve: dict[float, float]  # the Brier score at each bandwidth tried
    losses: np.ndarray  # (2, rows): squared errors of the surface and of the constant; 0 where not `used`

    def skill(self, confidence: float = 95, inside: np.ndarray | bool = True) -> Skill:
        part = self.used & inside
        ratios = self.design.ratio(np.array([*self.losses, self.losses[1] - self.losses[0]]) * part, part)
        brier, flat, gain = (wald(estimate, se if part.sum() > 1 else nan, confidence) for estimate, se in zip(*ratios))
        return Skill(brier, flat, gain, int(part.sum()))


def fit_local(
    design: Design,
    positions: np.ndarray,
    right: np.ndarray,
    used: np.ndarray | None = None,
    gaussian: bool = False,
    bandwidth: float | None = None,
    progress: Progress = SILENT,
) -> LocalFit:
    """Arrays follow the design's rows, and positions are metres. A cluster is left out as a whole."""
    used = np.ones(len(right), bool) if used is None else used
    draw = np.arange(len(right)) if design.cluster is None else design.cluster
    draw = np.unique(draw[used], return_inverse=True)[1]
    weight = design.row_weight[used] / design.row_weight[used].sum()
    smoother = Smoother(positions[used], right[used].astype(float), weight, draw, gaussian)
    _check(smoother, bandwidth)
    tried = smoother.candidates() if bandwidth is None else [bandwidth]
    squares = (smoother.left_out(tried, progress) - smoother.right) ** 2
    scores = squares @ weight
    best = int(np.flatnonzero(scores <= scores.min() + 1e-12)[-1])  # the smoothest of equals
    losses = np.zeros((2, len(right)))
    losses[:, used] = squares[best], (smoother.left_out_constant() - smoother.right) ** 2
    return LocalFit(design, used, smoother, tried[best], bandwidth is None, dict(zip(tried, scores.tolist())), losses)


def _check(smoother: Smoother, bandwidth: float | None) -> None:
    most = smoother.most_neighbours
    if most < LEAST_NEIGHBOURS or smoother.reach == 0:
        raise InputError("The units lie in one place or one cluster, so there is nothing to map. Check the sample.")
    if bandwidth is None:
        return
    if smoother.gaussian and not bandwidth >= smoother.reach / 1000:
        raise InputError(
            f"BANDWIDTH is {bandwidth:g} m, far less than the units are apart. For the gaussian kernel it is in "
            "metres, whatever the CRS. Give a larger one, or leave it empty."
        )
    if not smoother.gaussian and not (bandwidth == int(bandwidth) and LEAST_NEIGHBOURS <= bandwidth <= most):
        raise InputError(
            f"For the adaptive kernel, BANDWIDTH is a whole number of neighbours from {LEAST_NEIGHBOURS} to {most:,}; "
            f"got {bandwidth:g}. For a distance in metres, set KERNEL=gaussian."
        )
