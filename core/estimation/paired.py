"""Two maps, or two classifiers, judged on the same units. A difference is A minus B."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import erfc, nan, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from ..labels import ByLabel, Label, distinct, positions
from ..progress import SILENT, Progress
from .classes import Assessment, assess_classes
from .design import Design
from .estimate import Estimate, z_value
from .proportions import Outcomes, estimate_outcomes

# only A is right; only B is right; both or neither; the unit is outside the region
_PAIRED = Outcomes(np.array([1.0, -1.0, 0.0, 0.0]), np.array([1.0, 1.0, 1.0, 0.0]))
_LEVELS = (50.0, 99.9)
_MAX_STEPS = 30


class McNemar(NamedTuple):
    chi_squared: float
    p_value: float
    corrected_p_value: float  # with the continuity correction
    exact_p_value: float


@dataclass(frozen=True, eq=False)
class Comparison:
    a: Assessment
    b: Assessment
    difference: Estimate  # of overall accuracy
    p_value: float  # two-sided; below 1 − confidence exactly when the interval leaves out 0
    only_a: int  # units that A alone has right
    only_b: int
    users: ByLabel[Estimate]  # differences, like the next two
    producers: ByLabel[Estimate]
    f1: ByLabel[Estimate]
    regions: ByLabel[Comparison]


def compare_maps(
    design: Design,
    mapped_a: Sequence[Label],
    mapped_b: Sequence[Label],
    reference: Sequence[Label],
    *,
    regions: Sequence[Label | None] | None = None,
    confidence: float = 95,
    progress: Progress = SILENT,
) -> Comparison:
    """Paired differences under the design, from the labels of its rows.

    Overall accuracy gets the score interval, which for a simple random sample is Tango's (1998) with a
    correction for skewness. A class's accuracies get Newcombe's (1998) interval from the two maps' own.
    """
    classes = distinct(mapped_a, mapped_b, reference)
    a, b = (
        assess_classes(
            design, mapped, reference, regions=regions, more_classes=classes, confidence=confidence, progress=step
        )
        for mapped, step in ((mapped_a, progress.part(0, 0.4)), (mapped_b, progress.part(0.4, 0.8)))
    )
    codes = np.array([positions(each, classes) for each in (mapped_a, mapped_b, reference)])
    region, parts = positions(regions or (), a.regions), ByLabel[Comparison]()
    for i, name in enumerate(a.regions):
        progress(0.8 + 0.2 * i / len(a.regions))
        parts[name] = _compare(design, a.regions[name], b.regions[name], codes, region == i, confidence, progress)
    whole = _compare(design, a, b, codes, np.ones(codes.shape[1], bool), confidence, progress)
    return replace(whole, regions=parts)


def paired_difference(
    design: Design, right_a: np.ndarray, right_b: np.ndarray, confidence: float = 95, inside: np.ndarray | None = None
) -> Estimate:
    """A's overall accuracy minus B's, from masks of the rows that each has right."""
    inside = np.ones(len(right_a), bool) if inside is None else inside
    outcomes = [right_a & ~right_b & inside, right_b & ~right_a & inside, (right_a == right_b) & inside, ~inside]
    possible = np.ones((4, 1, len(design.strata)), bool)
    possible[3] = not inside.all()
    return estimate_outcomes(design, np.array(outcomes, float)[:, None], possible, _PAIRED, confidence).estimates[0]


def paired_p_value(design: Design, right_a: np.ndarray, right_b: np.ndarray, inside: np.ndarray | None = None) -> float:
    """One minus the level at which the interval just reaches 0, so that the two never disagree.

    Below 0.001 and above 0.5, the interval at that level is stretched in proportion to z.
    """
    level, z = 95.0, 0.0
    for _ in range(_MAX_STEPS):
        found = paired_difference(design, right_a, right_b, level, inside)
        reach = found.estimate - (found.lower if found.estimate > 0 else found.upper)
        if abs(found.estimate) < 1e-15 or reach == 0:  # no difference, or a census
            return float(abs(found.estimate) < 1e-15)
        z = z_value(level) * found.estimate / reach
        level, last = float(np.clip(100 * (1 - erfc(z / sqrt(2))), *_LEVELS)), level
        if abs(level - last) < 1e-4 * (100 - level):
            break
    return erfc(z / sqrt(2))


def mcnemar(only_a: int, only_b: int) -> McNemar:
    """McNemar's (1947) test, which holds for a simple random sample alone."""
    differing, lead = only_a + only_b, abs(only_a - only_b)
    if not differing:
        return McNemar(nan, nan, nan, 1.0)
    plain, corrected = (erfc(max(each, 0) / sqrt(2 * differing)) for each in (lead, lead - 1))
    return McNemar(lead**2 / differing, plain, corrected, min(1.0, 2 * bdtr(min(only_a, only_b), differing, 0.5)))


def _compare(
    design: Design,
    a: Assessment,
    b: Assessment,
    codes: np.ndarray,
    inside: np.ndarray,
    confidence: float,
    progress: Progress,
) -> Comparison:
    right_a, right_b = codes[:2] == codes[2]
    users, producers, f1 = ByLabel[Estimate](), ByLabel[Estimate](), ByLabel[Estimate]()
    for code, label in enumerate(a.classes):
        progress.check()
        is_class = ((codes == code) & inside).astype(float)
        mapped, actual = is_class[:2], is_class[[2, 2]]
        hits = mapped * actual
        users[label] = _class_difference(design, a.users[label], b.users[label], hits, mapped)
        producers[label] = _class_difference(design, a.producers[label], b.producers[label], hits, actual)
        f1[label] = _class_difference(design, a.f1[label], b.f1[label], hits, (mapped + actual) / 2)
    return Comparison(
        a=a,
        b=b,
        difference=paired_difference(design, right_a, right_b, confidence, inside),
        p_value=paired_p_value(design, right_a, right_b, inside),
        only_a=round(design.count @ (right_a & ~right_b & inside)),
        only_b=round(design.count @ (right_b & ~right_a & inside)),
        users=users,
        producers=producers,
        f1=f1,
        regions=ByLabel(),
    )


def _class_difference(design: Design, a: Estimate, b: Estimate, y: np.ndarray, x: np.ndarray) -> Estimate:
    """The difference of two ratios, whose y and x are (2, rows)."""
    difference = a.estimate - b.estimate
    if np.isnan(difference):
        return Estimate()
    share = x / design.mean(x)[:, None]
    linear = y / design.mean(x)[:, None] - np.array([[a.estimate], [b.estimate]]) * share
    var_a, var_b, variance = design.variance(np.array([*linear, linear[0] - linear[1]])).sum(axis=1).tolist()
    covariance = (var_a + var_b - variance) / 2
    if covariance > 0:
        # Newcombe's continuity correction: a few units on which the maps agree do not prove that they always do.
        one_unit = (share**2 * design.row_weight**2 / design.count).sum(axis=1)
        covariance = max(covariance - one_unit.prod() / 2, 0.0)
    correlation = covariance / sqrt(var_a * var_b) if var_a * var_b > 1e-30 else 0.0

    def reach(first: float, second: float) -> float:
        return sqrt(max(first**2 + second**2 - 2 * correlation * first * second, 0.0))

    lower = difference - reach(a.estimate - a.lower, b.upper - b.estimate)
    upper = difference + reach(a.upper - a.estimate, b.estimate - b.lower)
    return Estimate(difference, sqrt(variance), max(lower, -1.0), min(upper, 1.0))
