"""Works out how a sample was drawn, from its own columns, a strata table or a map."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from ..errors import InputError, listed
from ..estimation.weighting import Frame
from ..labels import Label, Name, distinct, positions
from .inputs import DesignInputs
from .stored import StoredDesign
from .strata import Strata

WHOLE_MAP = Name("all")
AREAS_AGREE = 0.005  # planar and ground areas differ by less than this in a UTM zone
_SAME_PIXEL_AREA = 0.001
_LEAST_EXPECTED_UNITS = 3  # which leaves a class empty in 5% of samples
_MOSTLY = 0.98  # points near a pixel's edge may change class when their coordinates are rounded


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the inputs say of the sample's rows."""

    labelled: np.ndarray
    classes: list[Label | None] | None  # on the map, before any legend
    strata: list[Label | None] | None  # from a column or STRATA_MAP
    sizes: Strata | None  # from STRATA or STRATA_MAP
    class_sizes: Strata | None  # from a class MAP
    total_hectares: float | None  # of a continuous MAP
    pixel_hectares: np.ndarray | None  # under each point


@dataclass(frozen=True, eq=False)
class Plan:
    frame: Frame
    kind: str  # stratified, simple, systematic, cluster or weighted
    by_map_class: bool = False  # the map's classes were taken as the strata
    absorbing: Label | None = None  # the post-stratum that the smallest classes joined
    by_pixel_area: bool = False


def plan_of_stored(inputs: DesignInputs, stored: StoredDesign, evidence: Evidence) -> Plan:
    table, strata = inputs.sample, stored.strata
    if inputs.design not in ("auto", stored.design):
        raise InputError(
            f"DESIGN is {inputs.design}, but {table.name} was drawn as a {stored.design} sample, and treating it "
            "otherwise would give wrong results. Set DESIGN=auto."
        )
    if evidence.sizes is not None:
        _check_sizes_agree(stored, evidence.sizes)
    frame = replace(
        _frame_from_columns(inputs, table.labels("stratum"), strata),
        weights=table.numbers(inputs.required_column("weight")),
        relative_weights=stored.design != "cluster" and not inputs.is_chosen("weight"),
    )
    unsampled = stored.total_hectares - strata.hectares.sum()
    if stored.design in ("simple", "systematic"):
        return _post_stratified(Plan(frame, stored.design), evidence.labelled, unsampled)
    if unsampled > 1e-6 * stored.total_hectares:
        lost = [label for label in evidence.sizes.labels if label not in strata.labels] if evidence.sizes else []
        raise InputError(
            f"All rows of {f'stratum {listed(lost)}' if lost else 'a stratum'} ({unsampled:,.0f} ha) are gone from "
            f"{table.name}, so nothing is known of that area. Restore them; only {listed(strata.labels)} remain."
        )
    return Plan(frame, stored.design)


def plan_of_foreign(inputs: DesignInputs, evidence: Evidence) -> Plan:
    """The plan of a sample that another tool drew."""
    table, design = inputs.sample, inputs.design
    clustered, equal_chances = inputs.column("cluster") is not None, design in ("simple", "systematic")
    if design == "cluster" and not clustered:
        table.require("cluster", "CLUSTER_FIELD")
    weight_column = None if design == "simple" and not inputs.is_chosen("weight") else inputs.column("weight")
    weights = table.numbers(weight_column) if weight_column else None
    strata, sizes, by_map_class = _choose_strata(inputs, evidence, weights)
    known = evidence.sizes or evidence.class_sizes
    total = float(known.hectares.sum()) if known else evidence.total_hectares
    if sizes is None and weights is None:
        if len(distinct(strata)) > 1:
            raise InputError(
                f"The strata of {table.name} ({listed(distinct(strata))}) have no sizes"
                f"{', and are not the classes of the map' if evidence.class_sizes else ''}. Give a STRATA table "
                "of their areas, the raster that they came from as STRATA_MAP, or a weight for each unit."
            )
        if design in ("auto", "stratified"):
            raise InputError(
                f"Nothing says how {table.name} was drawn, and counting units as equal would bias the result. "
                "Give the stratified class map as MAP, or a stratum column with a STRATA table of areas, or a "
                "weight column. If every place had the same chance, set DESIGN to simple, systematic or cluster."
            )
    frame = _frame_from_columns(inputs, strata, sizes)
    pixels = evidence.pixel_hectares
    areas_vary = pixels is not None and bool(np.ptp(pixels) > _SAME_PIXEL_AREA * pixels.mean())
    by_pixel_area = weights is None and inputs.selection == "pixel" and areas_vary
    frame = replace(
        frame,
        areas=frame.areas if sizes else total,
        weights=pixels if by_pixel_area else weights,
        relative_weights=by_pixel_area or (equal_chances and by_map_class),
    )
    kind = "cluster" if clustered else design if equal_chances else "stratified" if sizes else "weighted"
    plan = Plan(frame, kind, by_map_class, by_pixel_area=by_pixel_area)
    return _post_stratified(plan, evidence.labelled, 0.0) if equal_chances and by_map_class and sizes else plan


def mostly_equal(first: list[Label | None], second: list[Label | None]) -> bool:
    pairs = [a == b for a, b in zip(first, second) if a is not None]
    return sum(pairs) >= _MOSTLY * len(pairs)


def _choose_strata(
    inputs: DesignInputs, evidence: Evidence, weights: np.ndarray | None
) -> tuple[list[Label | None], Strata | None, bool]:
    """Each row's stratum, the strata's sizes if known, and whether the map's classes stand in for strata."""
    strata, sizes, classes = evidence.strata, evidence.sizes, evidence.classes
    whole: list[Label | None] = [WHOLE_MAP] * len(inputs.sample)
    if strata is not None and sizes is not None:
        strata = _in_terms_of(sizes, strata)
    if strata is not None:
        found = distinct(strata)
        is_one_stratum = len(found) == 1 and not (sizes and found[0] in sizes.labels)
        if not is_one_stratum:
            if sizes is None and classes and evidence.class_sizes:
                renamed = _in_terms_of(evidence.class_sizes, strata)
                if mostly_equal(renamed, classes):
                    return renamed, evidence.class_sizes, False
            return (whole if sizes is None and inputs.design in ("simple", "systematic") else strata), sizes, False
    sizes = sizes or evidence.class_sizes
    if sizes is not None and len(sizes.labels) == 1 and evidence.sizes is not None:
        return [sizes.labels[0]] * len(whole), sizes, False
    if classes is None or (sizes is None and weights is None):
        return whole, None, False
    if column := inputs.column("cluster"):
        clusters = inputs.sample.labels(column)
        if len(set(zip(clusters, classes))) > len(set(clusters)) or inputs.design == "cluster":
            return whole, None, False
    if weights is not None and inputs.design not in ("simple", "systematic", "stratified"):
        follow_classes = len(set(zip(classes, weights.tolist()))) == len(set(classes))
        if not (follow_classes and np.ptp(weights) > 0) and evidence.sizes is None:
            return whole, None, False
    return (_in_terms_of(sizes, classes) if sizes else classes), sizes, True


def _in_terms_of(sizes: Strata, labels: list[Label | None]) -> list[Label | None]:
    resolved = {label: sizes.resolved(label) for label in set(labels)}
    return [resolved[label] for label in labels]


def _frame_from_columns(inputs: DesignInputs, strata: list[Label | None], sizes: Strata | None) -> Frame:
    table = inputs.sample
    cluster, cluster_size, count = (inputs.column(role) for role in ("cluster", "cluster_size", "count"))
    return Frame(
        strata,
        sizes.by_label(sizes.hectares) if sizes else None,
        sizes.by_label(sizes.units) if sizes else None,
        counts=np.nan_to_num(table.numbers(count)) if count else None,
        clusters=table.labels(cluster) if cluster else None,
        cluster_sizes=table.numbers(cluster_size) if cluster and cluster_size else None,
        cluster_counts=sizes.by_label(sizes.clusters) if sizes else None,
        rows_named=table.rows_named,
    )


def stands_alone(share: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Which classes can be post-strata, from their shares of the area and their units (on the last axis).

    One that chance often leaves empty cannot: its area would be right when it is hit and 0 when it is not,
    and so too small on average.
    """
    return (units > 0) & (share * units.sum(axis=-1, keepdims=True) >= _LEAST_EXPECTED_UNITS)


def _post_stratified(plan: Plan, labelled: np.ndarray, unsampled: float) -> Plan:
    """Classes too small to be post-strata join the largest one, which they distort least."""
    frame = plan.frame
    assert isinstance(frame.areas, dict)
    labels, areas = list(frame.areas), np.array(list(frame.areas.values()))
    index = positions(frame.strata, labels)
    counts = np.ones(len(index)) if frame.counts is None else frame.counts
    found = np.bincount(index + 1, counts * labelled, len(labels) + 1)[1:]
    small = (areas > 0) & ~stands_alone(areas / (areas.sum() + unsampled), found)
    if not found.any() or not (small.any() or unsampled > 1e-9 * areas.sum()):
        return plan
    largest = labels[int(np.argmax(areas * (found > 0)))]
    members = {largest, *compress(labels, small)}
    merged = WHOLE_MAP if len(members) == len(labels) else Name(f"{largest} and the smallest classes")

    def joined(sizes: dict[Label, float], extra: float) -> dict[Label, float]:
        rest = {label: size for label, size in sizes.items() if label not in members}
        return {**rest, merged: sum(sizes[label] for label in members) + extra}

    units = frame.units and joined(dict(frame.units), unsampled * frame.units[largest] / frame.areas[largest])
    strata = [merged if label in members else label for label in frame.strata]
    frame = replace(frame, strata=strata, areas=joined(frame.areas, unsampled), units=units)
    return replace(plan, frame=frame, absorbing=None if merged is WHOLE_MAP else largest)


def _check_sizes_agree(stored: StoredDesign, sizes: Strata) -> None:
    ours, theirs = (dict(zip(each.labels, each.hectares.tolist())) for each in (stored.strata, sizes))
    pairs = {f"stratum {label}": (area, theirs.get(label, 0.0)) for label, area in ours.items() if len(ours) > 1}
    pairs["the whole area"] = stored.total_hectares, sum(theirs.values())
    for what, (area, given) in pairs.items():
        if abs(given / area - 1) > AREAS_AGREE:
            raise InputError(
                f"The sample was drawn with {area:,.1f} ha for {what}, but the strata given have {given:,.1f} ha. "
                "The sample carries its own sizes: leave out STRATA and STRATA_MAP, or give those it was drawn from."
            )
