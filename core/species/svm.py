"""An RBF support vector machine that learns its scaling, and any tuning, from its training rows alone."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..progress import Progress
from ..sampling.folds import assign_folds

COSTS = (1.0, 0.25, 4.0, 16.0, 64.0)  # the default comes first, and so wins a tie
GAMMA_FACTORS = (1.0, 0.25, 0.0625, 4.0)  # times 1 / the number of features
INNER_FOLDS = 3
_PREDICTED_AT_ONCE = 2_000


@dataclass(frozen=True)
class Training:
    features: np.ndarray
    classes: np.ndarray  # codes
    groups: np.ndarray

    def part(self, rows: np.ndarray) -> Training:
        return Training(self.features[rows], self.classes[rows], self.groups[rows])


def classify(training: Training, features: np.ndarray, tune: bool, seed: int, progress: Progress) -> np.ndarray:
    """The class code of each row of `features` (Cortes and Vapnik 1995; LIBSVM, Chang and Lin 2011)."""
    settings = _tuned(training, seed, progress) if tune else (COSTS[0], GAMMA_FACTORS[0])
    predict, predicted = _trained(training, *settings), np.empty(len(features), int)
    for start in range(0, len(features), _PREDICTED_AT_ONCE):
        progress.check()
        predicted[start : start + _PREDICTED_AT_ONCE] = predict(features[start : start + _PREDICTED_AT_ONCE])
    return predicted


def _trained(training: Training, cost: float, gamma_factor: float) -> Callable[[np.ndarray], np.ndarray]:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    if not np.ptp(training.classes):
        return lambda features: np.full(len(features), training.classes[0])
    varying = int(np.count_nonzero(np.ptp(training.features, axis=0))) or 1
    model = make_pipeline(StandardScaler(), SVC(C=cost, gamma=gamma_factor / varying))
    return model.fit(training.features, training.classes).predict


def _tuned(training: Training, seed: int, progress: Progress) -> tuple[float, float]:
    """The settings that get the most right in a cross-validation within the training rows."""
    groups = training.groups if np.ptp(training.groups) else np.arange(len(training.groups))  # a lone group is split
    count = min(INNER_FOLDS, len(np.unique(groups)))
    if count < 2:
        return COSTS[0], GAMMA_FACTORS[0]
    fold = assign_folds(training.classes, count, np.random.default_rng(seed), groups)

    def right(settings: tuple[float, float]) -> int:
        total = 0
        for tested in (fold == each for each in range(count)):
            progress.check()
            predict = _trained(training.part(~tested), *settings)
            total += int((predict(training.features[tested]) == training.classes[tested]).sum())
        return total

    return max(product(COSTS, GAMMA_FACTORS), key=right)
