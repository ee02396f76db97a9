"""How often interpreters agree, and how far the estimated areas depend on who labelled."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..progress import SILENT, Progress
from .design import Design
from .estimate import Estimate
from .paired import paired_difference
from .proportions import Outcomes, estimate_outcomes

# Both chose it; one of them did; neither did, or there was no pair.
_AGREEMENT = Outcomes(np.array([2.0, 0.0, 0.0]), np.array([2.0, 2.0, 0.0]))
_SPECIFIC_AGREEMENT = Outcomes(np.array([2.0, 0.0, 0.0]), np.array([2.0, 1.0, 0.0]))
_BATCH_CELLS = 400_000


@dataclass(frozen=True)
class Agreement:
    units: int  # that were compared
    overall: Estimate
    counted: float  # the same with every unit counting alike
    by_class: list[Estimate]


@dataclass(frozen=True)
class Agreements:
    together: Agreement  # over all pairs of labels, with each unit counting once
    pairs: dict[tuple[int, int], Agreement]  # those who share a unit
    unanimous: Agreement  # over the units that everyone labelled


def agreements(
    choices: np.ndarray, classes: int, design: Design | None, confidence: float = 95, progress: Progress = SILENT
) -> Agreements:
    """`choices` (interpreters, units) holds class indices, and -1 where an interpreter gave none.

    Agreement on a class is twice the times that both chose it, over the times that either did: the specific
    agreement, which is the F1 score of one interpreter against the other. Without a design there are no intervals.
    """
    given = choices >= 0
    sharing = [pair for pair in combinations(range(len(choices)), 2) if given[list(pair)].all(axis=0).any()]
    pairs = {}
    for done, pair in enumerate(sharing):
        progress(done / len(sharing))
        pairs[pair] = _among(choices[list(pair)], classes, design, confidence, progress)
    everyone = given.sum(axis=0) == len(given)
    same = everyone & (choices == choices[0]).all(axis=0)
    unanimous = _agreement(everyone, same.astype(float), [], design, confidence)
    return Agreements(_among(choices, classes, design, confidence, progress), pairs, unanimous)


def _among(
    choices: np.ndarray, classes: int, design: Design | None, confidence: float, progress: Progress
) -> Agreement:
    labels = (choices >= 0).sum(axis=0)
    pairs = np.maximum(labels * (labels - 1) / 2, 1)
    agreeing, by_class = np.zeros(len(labels)), []
    step = max(1, _BATCH_CELLS // len(labels))
    for start in range(0, classes, step):
        progress.check()
        chose = np.array([(choices == each).sum(axis=0) for each in range(start, min(start + step, classes))])
        both, one = chose * (chose - 1) / 2 / pairs, chose * (labels - chose) / pairs
        agreeing += both.sum(axis=0)
        by_class += _ratios(both, one, _SPECIFIC_AGREEMENT, design, confidence)
    return _agreement(labels > 1, agreeing, by_class, design, confidence)


def _agreement(
    compared: np.ndarray, agreeing: np.ndarray, by_class: list[Estimate], design: Design | None, confidence: float
) -> Agreement:
    parts = agreeing[None], (compared - agreeing).clip(0)[None], _AGREEMENT
    (overall,), (counted,) = _ratios(*parts, design, confidence, all_inside=True), _ratios(*parts, None, confidence)
    return Agreement(int(compared.sum()), overall, counted.estimate, by_class)


def _ratios(
    hit: np.ndarray,
    miss: np.ndarray,
    outcomes: Outcomes,
    design: Design | None,
    confidence: float,
    all_inside: bool = False,
) -> list[Estimate]:
    """`all_inside`: a unit can be outside the figure only in strata where one was."""
    membership = np.array([hit, miss, (1 - hit - miss).round(12).clip(0)])
    top, bottom = (each @ membership.sum(axis=2) for each in outcomes)
    if design is None or not bottom.any():
        return [Estimate(float(y / x)) if x else Estimate() for y, x in zip(top, bottom)]
    possible = np.ones((3, len(hit), len(design.strata)), bool)
    possible[2] = not all_inside
    return estimate_outcomes(design, membership, possible, outcomes, confidence).estimates


def class_shares(choice: np.ndarray, classes: int, design: Design, confidence: float = 95) -> list[Estimate] | None:
    """Each class's share of the area by one set of labels, or None if they leave a stratum out."""
    part = _labelled_part(design, choice >= 0)
    if part is None:
        return None
    is_class = (choice[choice >= 0] == np.arange(classes)[:, None]).astype(float)
    return _ratios(is_class, 1 - is_class, _AGREEMENT, part, confidence, all_inside=True)


def share_differences(
    first: np.ndarray, second: np.ndarray, classes: int, design: Design, confidence: float = 95
) -> list[Estimate] | None:
    """The first's shares minus the second's, paired on the units that both labelled, so that only labels differ."""
    shared = (first >= 0) & (second >= 0)
    part = _labelled_part(design, shared)
    if part is None:
        return None
    return [
        paired_difference(part, first[shared] == each, second[shared] == each, confidence) for each in range(classes)
    ]


def _labelled_part(design: Design, kept: np.ndarray) -> Design | None:
    """The design of some of its units, which take over the weight of their strata."""
    weight = design.by_stratum(design.row_weight * kept)
    if not weight.all():
        return None
    stratum, count = design.stratum[kept], design.count[kept]
    part = replace(
        design, stratum=stratum, count=count, weight=design.weight[kept] * (design.stratum_share / weight)[stratum]
    )
    if design.cluster is not None and design.cluster_fraction is not None:
        used, cluster = np.unique(design.cluster[kept], return_inverse=True)
        left = np.bincount(cluster) / np.bincount(design.cluster)[used]
        part = replace(part, cluster=cluster, cluster_fraction=design.cluster_fraction[used] * left)
    return replace(part, fraction=design.fraction * part.draws / design.draws)
