"""Checks what is known of a sample and its strata, and turns it into a design."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import nan
from typing import Any

import numpy as np

from ..errors import InputError, listed
from ..labels import Label, encode, to_label
from .design import Design, group_sums

_SIZES_AGREE = 0.01


def _rows_from_one(which: Any) -> str:
    return f"row(s) {listed(np.flatnonzero(which) + 1)}"


@dataclass(frozen=True, eq=False)
class Frame:
    """How a sample was drawn. Sequences have an item for each row; mappings are keyed by stratum."""

    strata: Any
    areas: Mapping[Any, float] | float | None = None  # a number is the total; if None, weights are areas
    units: Mapping[Any, float] | None = None  # gives the finite population correction
    weights: Any = None  # 1 / inclusion probability
    relative_weights: bool = False  # the weights hold only within a stratum: scale them to its area
    counts: Any = None  # identical units in each row
    clusters: Any = None
    cluster_sizes: Any = None  # units in the row's whole cluster, sampled or not
    cluster_counts: Mapping[Any, float] | None = None  # clusters in the whole stratum
    rows_named: Callable[[Any], str] = field(default=_rows_from_one)


def build_design(frame: Frame, labelled: np.ndarray) -> Design:
    """The design of the `labelled` rows, in their order. They take over the others' weight.

    Rows with a count of 0 must not be marked as labelled.
    """
    strata, stratum = encode(frame.strata)
    if (stratum < 0).any():
        raise InputError(f"There is no stratum in {frame.rows_named(stratum < 0)} of the sample. Fill it in.")
    count = unit_counts(frame.counts, len(stratum), frame.rows_named)
    areas = _stratum_areas(frame, strata, stratum)
    drawn, used = (np.bincount(stratum, each, len(strata)) for each in (count, count * labelled))
    _check_labelled(frame, strata, used)
    units = _by_stratum(frame.units, strata)
    _check_fit(frame, "units", drawn, units, strata, stratum)

    weight = np.ones(len(stratum)) if frame.weights is None else _positive(frame.weights, "weight", frame)
    absolute = frame.weights is not None and not frame.relative_weights
    fraction, cluster, cluster_fraction = np.nan_to_num(used / units), None, None
    if frame.clusters is not None:
        if frame.counts is not None:
            raise InputError("Rows with counts cannot be in clusters. Give one row for each unit.")
        stage = _Clusters(frame, strata, stratum, labelled, units)
        if not absolute:
            weight, absolute = weight * stage.weight, stage.weight_is_absolute and frame.weights is None
        fraction, cluster, cluster_fraction = stage.fraction, stage.labelled_index, stage.second_fraction
    elif absolute and areas is not None:
        _check_weights_agree(weight, count, stratum, areas, strata)

    totals = np.bincount(stratum, weight * count)
    if frame.clusters is not None:
        weight = _passed_on(weight, stage.index, labelled)
    if not absolute and areas is not None:
        totals = areas
    elif not absolute and len(strata) > 1:
        raise InputError("The strata have no sizes. Give each stratum's area, or a weight for each unit.")
    weight = weight * (totals / np.bincount(stratum, weight * count * labelled))[stratum]
    if areas is not None:
        total_area = float(areas.sum())
    elif isinstance(frame.areas, (int, float, np.number)):
        total_area = float(frame.areas)
    else:
        total_area = float(totals.sum()) if absolute and frame.weights is not None else nan
    return Design(
        strata, stratum[labelled], weight[labelled], count[labelled], fraction, total_area, cluster, cluster_fraction
    )


def unit_counts(counts: Any, rows: int, rows_named: Callable[[Any], str] = _rows_from_one) -> np.ndarray:
    if counts is None:
        return np.ones(rows)
    counts = np.asarray(counts, float)
    if (bad := ~(counts >= 0) | (counts != np.rint(counts))).any():
        raise InputError(
            f"The count in {rows_named(bad)} is not a whole number of 0 or more. "
            "Give numbers of sample units, not proportions or areas."
        )
    return counts


class _Clusters:
    """Both stages of a cluster sample: k of a stratum's K clusters, and m of a cluster's M units."""

    def __init__(
        self, frame: Frame, strata: list[Label], stratum: np.ndarray, labelled: np.ndarray, units: np.ndarray
    ) -> None:
        names, self.index = encode(frame.clusters)
        if (self.index < 0).any():
            raise InputError(f"There is no cluster in {frame.rows_named(self.index < 0)} of the sample. Fill it in.")
        first = np.unique(self.index, return_index=True)[1]
        home = stratum[first]
        if (split := np.isin(self.index, self.index[stratum != home[self.index]])).any():
            raise InputError(
                f"Cluster {listed(names[i] for i in np.unique(self.index[split]))} lies in more than one stratum "
                f"({frame.rows_named(split)}). Give each cluster its own id and a single stratum."
            )
        sampled, used = np.bincount(self.index).astype(float), np.bincount(self.index, labelled)
        drawn = np.bincount(home).astype(float)
        population = _by_stratum(frame.cluster_counts, strata)
        _check_fit(frame, "clusters", drawn, population, strata, stratum)
        sizes = sampled
        if frame.cluster_sizes is not None:
            stated = _positive(frame.cluster_sizes, "cluster size", frame)
            sizes = stated[first]
            if (bad := (stated != sizes[self.index]) | (sampled > sizes)[self.index]).any():
                raise InputError(
                    f"The cluster size in {frame.rows_named(bad)} varies within its cluster, or is smaller than "
                    "the cluster's number of rows. Give the number of units in the whole cluster."
                )
        elif not (population / drawn)[home] @ sampled >= 0.8 * np.nansum(units):
            population = np.full(len(strata), nan)  # subsampled to an unknown degree, so no correction is safe
        self.weight_is_absolute = not np.isnan(population).any()
        first_stage = population / drawn if self.weight_is_absolute else np.ones(len(strata))
        self.weight = (first_stage[home] * sizes / sampled)[self.index]
        self.fraction = np.nan_to_num(np.bincount(home, used > 0) / population)
        self.second_fraction = (used / sizes)[used > 0]
        self.labelled_index = np.unique(self.index[labelled], return_inverse=True)[1]


def _passed_on(weight: np.ndarray, cluster: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """Weights with each cluster's total carried by its labelled units."""
    whole, kept = np.bincount(cluster, weight), np.bincount(cluster, weight * labelled)
    return weight * (whole / np.where(kept > 0, kept, whole))[cluster]


def _by_stratum(sizes: Mapping[Any, float] | None, strata: list[Label]) -> np.ndarray:
    known = {to_label(key): size for key, size in (sizes or {}).items()}
    return np.array([known.get(label, nan) for label in strata], float)


def _stratum_areas(frame: Frame, strata: list[Label], stratum: np.ndarray) -> np.ndarray | None:
    if not isinstance(frame.areas, Mapping):
        return None
    if len({to_label(key) for key in frame.areas}) < len(frame.areas):
        raise InputError(f"A stratum is given twice among {listed(frame.areas, 30)}. Keep one area for each.")
    if bad := [key for key, area in frame.areas.items() if not 0 <= area < np.inf]:
        raise InputError(f"The area of stratum {listed(bad)} is negative or missing. Correct it.")
    areas = _by_stratum(frame.areas, strata)
    if (unknown := ~(areas > 0)).any():
        raise InputError(
            f"Stratum {listed(np.array(strata, object)[unknown])} ({frame.rows_named(unknown[stratum])} of the "
            f"sample) has no area. There are areas for: {listed(frame.areas, 30)}. "
            "Add it to the strata table, or correct the sample's stratum."
        )
    return areas


def _check_labelled(frame: Frame, strata: list[Label], used: np.ndarray) -> None:
    if not used.any():
        raise InputError("No unit of the sample has a reference label. Label it first, or set REFERENCE_FIELD.")
    empty = [label for label, units in zip(strata, used) if units == 0]
    if isinstance(frame.areas, Mapping):
        sampled = set(strata)
        empty += [key for key, area in frame.areas.items() if area > 0 and to_label(key) not in sampled]
    if empty:
        raise InputError(
            f"Stratum {listed(empty)} has area but no labelled unit, so nothing is known of it. Label units "
            "there. If it is not part of the study, leave it out of the strata table or put it in EXCLUDE. "
            "If the sample was not stratified, set DESIGN."
        )


def _check_fit(
    frame: Frame, what: str, drawn: np.ndarray, population: np.ndarray, strata: list[Label], stratum: np.ndarray
) -> None:
    if (over := drawn > population).any():
        i = int(np.argmax(over))
        raise InputError(
            f"The sample has {drawn[i]:,.0f} {what} in stratum {strata[i]} ({frame.rows_named(stratum == i)}), "
            f"but the stratum has only {population[i]:,.0f}. Check the stratum's size, and look for repeated rows."
        )


def _positive(values: Any, what: str, frame: Frame) -> np.ndarray:
    numbers = np.asarray(values, float)
    if (bad := ~(np.isfinite(numbers) & (numbers > 0))).any():
        raise InputError(
            f"The {what} in {frame.rows_named(bad)} of the sample is zero, negative or missing. "
            f"Give every unit a positive {what}."
        )
    return numbers


def _check_weights_agree(
    weight: np.ndarray, count: np.ndarray, stratum: np.ndarray, areas: np.ndarray, strata: list[Label]
) -> None:
    """Equal weights within strata fix the strata's shares, so they must be those of the areas."""
    totals, units = group_sums(stratum, np.array([weight * count, count]), len(strata))
    mismatch = np.abs(totals / totals.sum() / (areas / areas.sum()) - 1)
    if np.allclose(weight, (totals / units)[stratum], rtol=1e-6, atol=0) and mismatch.max() > _SIZES_AGREE:
        i = int(mismatch.argmax())
        raise InputError(
            f"The weights give stratum {strata[i]} {totals[i] / totals.sum():.2%} of the area, but its size is "
            f"{areas[i] / areas.sum():.2%}. Correct the one that is wrong, or remove the weight column."
        )
