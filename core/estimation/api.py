"""Accuracy and area from plain sequences."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import compress
from typing import Any

import numpy as np

from ..errors import InputError
from ..labels import to_labels
from .classes import Assessment, assess_classes
from .label_checks import check_classes, check_shares
from .weighting import Frame, build_design, unit_counts


def assess(
    mapped: Any,
    reference: Any,
    *,
    strata: Any = None,
    areas: Mapping[Any, float] | float | None = None,
    units: Mapping[Any, float] | None = None,
    weights: Any = None,
    counts: Any = None,
    clusters: Any = None,
    cluster_sizes: Any = None,
    cluster_counts: Mapping[Any, float] | None = None,
    regions: Any = None,
    shares: bool = False,
    confidence: float = 95,
    interval: str = "score",
) -> Assessment:
    """Estimate accuracy and area from each unit's map and reference class (Stehman 2014).

    `strata` gives each unit's stratum and defaults to `mapped`. `areas`, `units` (pixels, for the finite
    population correction) and `cluster_counts` are keyed by stratum. `weights` are 1 / inclusion
    probability; with them `areas` may be the total, or left out if they are areas themselves. `counts`
    repeats rows. With `shares`, map and reference are fractions of one class. A unit whose reference is
    None or NaN is left out, and the others of its stratum take its weight.

    >>> result = assess([1, 1, 2, 2], [1, 2, 2, 2], areas={1: 10.0, 2: 90.0})
    >>> round(result.area[1].estimate, 6)
    5.0
    """
    given = (mapped, reference, strata, weights, counts, clusters, cluster_sizes, regions)
    if len(lengths := {len(each) for each in given if each is not None}) > 1:
        raise InputError(f"Every sequence needs one item for each unit, but their lengths are {sorted(lengths)}.")
    if areas is None and weights is None:
        raise InputError("Give `areas` (the area of each stratum) or `weights`. Counts alone would be biased.")
    if shares:
        mapped, reference = np.asarray(mapped, float), np.asarray(reference, float)
        labelled = ~np.isnan(reference)
    else:
        mapped, reference = to_labels(mapped), to_labels(reference)
        labelled = np.array([label is not None for label in reference], bool)
    labelled &= unit_counts(counts, len(labelled)) > 0
    if strata is None:
        strata = [1] * len(labelled) if shares else mapped
    frame = Frame(
        strata,
        dict(areas) if hasattr(areas, "keys") else areas,  # type: ignore[arg-type]
        None if units is None else dict(units),
        weights,
        counts=counts,
        clusters=clusters,
        cluster_sizes=cluster_sizes,
        cluster_counts=None if cluster_counts is None else dict(cluster_counts),
    )
    (check_shares if shares else check_classes)(mapped, reference, labelled, frame.rows_named)
    return assess_classes(
        build_design(frame, labelled),
        list(compress(mapped, labelled)),
        list(compress(reference, labelled)),
        shares=shares,
        regions=None if regions is None else list(compress(to_labels(regions), labelled)),
        confidence=confidence,
        interval=interval,
    )
