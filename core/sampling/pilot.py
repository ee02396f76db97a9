"""A sample that was drawn earlier: which strata its units are in, and what their labels say."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from ..errors import InputError, listed
from ..estimation.label_checks import check_classes
from ..formats.table import Table
from ..labels import Label, distinct, is_fraction, positions
from ..sample.missing import check_repeats, check_whole
from ..sample.plan import AREAS_AGREE
from ..sample.stored import StoredDesign, class_names, read_stored_design
from ..sample.strata import Strata
from .makeup import Makeup


@dataclass(frozen=True, eq=False)
class Pilot:
    drawn: np.ndarray  # in each stratum, labelled or not
    stratum: np.ndarray  # of each labelled unit
    reference: Any  # labels, or an array of values
    mapped: Any = None  # likewise; None if unknown

    @property
    def labelled(self) -> np.ndarray:
        return np.bincount(self.stratum, minlength=len(self.drawn)).astype(float)

    @property
    def has_values(self) -> bool:
        return isinstance(self.reference, np.ndarray)

    def count(self, values: Any) -> np.ndarray:
        return np.bincount(self.stratum, np.asarray(values, float), len(self.drawn))

    def hits(self, label: Label) -> np.ndarray:
        return self.count([each == label for each in self.reference])

    def disagreement(self) -> list[bool] | None:
        return None if self.mapped is None else [a != b for a, b in zip(self.mapped, self.reference)]

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Each stratum's mean, and the variance that its estimate has: that of the map's errors if they are known."""
        means = self.count(self.reference) / np.maximum(self.labelled, 1)
        return means, self.variance(self.reference if self.mapped is None else self.mapped - self.reference)

    def variance(self, values: np.ndarray) -> np.ndarray:
        means = self.count(values) / np.maximum(self.labelled, 1)
        variance = self.count((values - means[self.stratum]) ** 2) / np.maximum(self.labelled - 1, 1)
        return np.where(variance > (1e-12 * means) ** 2, variance, 0.0)


def read_pilot(table: Table, strata: Strata, makeup: Makeup, kind: str = "auto", field: str = "reference") -> Pilot:
    """`kind` is "classes", "values", or "auto" to tell them apart by the labels in column `field`."""
    stratum, _ = place_in_strata(table, strata)
    column = table.require(field, "REFERENCE_FIELD")
    reference = table.labels(column)
    labelled = np.array([label is not None for label in reference], bool)
    if not labelled.any():
        raise InputError(f"No unit of {table.name} has a reference label. Label the pilot first, or leave it out.")
    drawn = np.bincount(stratum, minlength=len(strata.labels))
    mapped = table.labels("map") if table.find("map") else [makeup.classes[i] for i in stratum]
    if kind == "values" or (kind == "auto" and _are_values(reference, [*mapped, *makeup.classes])):
        return _pilot_of_values(table, column, drawn, stratum)
    makeup = replace(makeup, names={**class_names(table), **makeup.names})
    resolved = {label: makeup.resolved(label) for label in {*table.classes(column), *mapped}}
    reference, mapped = [resolved[label] for label in reference], [resolved[label] for label in mapped]
    known = None not in compress(mapped, labelled)
    if known:
        check_classes(mapped, reference, labelled, table.rows_named)
    elif not set(distinct(reference)) & set(makeup.classes):
        raise InputError(f"No label in {table.name} is {listed(distinct(makeup.classes))}. Use the map's classes.")
    on_map = list(compress(mapped, labelled)) if known else None
    return Pilot(drawn, stratum[labelled], list(compress(reference, labelled)), on_map)


def place_in_strata(table: Table, strata: Strata) -> tuple[np.ndarray, StoredDesign | None]:
    """Each row's index among the strata, for a whole sample that was drawn from these very strata."""
    if not len(table):
        raise InputError(f"There are no units in {table.name}. Choose a sample that is not empty.")
    stored = read_stored_design(table)
    if stored and stored.design in ("cluster", "systematic"):
        raise InputError(f"{table.name} is a {stored.design} sample, which cannot be topped up. Draw a new sample.")
    if stored and len(table) < stored.size:
        raise InputError(
            f"Only {len(table):,} of the {stored.size:,} units drawn are in {table.name}: rows were deleted, or a "
            "filter or selection hides them. Give the whole sample, with its unlabelled units."
        )
    check_whole(table, stored, partial=True)
    if len(strata.labels) == 1 and not stored:
        return np.zeros(len(table), int), None
    written = table.labels(table.find("stratum", "strata", "map") or "stratum")
    check_repeats(table, None if stored else written)
    resolved = {label: strata.resolved(label) for label in set(written)}
    index = positions((resolved[label] for label in written), strata.labels)
    remedy = "Use the strata that it was drawn from, with the same study area, or start a new sample."
    if (index < 0).any():
        raise InputError(
            f"{table.name} comes from other strata: the stratum in {table.rows_named(index < 0)} is not one of "
            f"{listed(strata.labels)}. {remedy}"
        )
    if stored:
        now = strata.hectares[positions(map(strata.resolved, stored.strata.labels), strata.labels)]
        sizes = [*zip(map("stratum {}".format, stored.strata.labels), stored.strata.hectares, now)]
        for what, before, after in (*sizes, ("the whole area", stored.total_hectares, strata.hectares.sum())):
            if abs(after / before - 1) > AREAS_AGREE:
                raise InputError(
                    f"{table.name} comes from other strata: {what} had {before:,.1f} ha then, and has "
                    f"{after:,.1f} ha now. {remedy}"
                )
    return index, stored


def _are_values(reference: list[Label | None], classes: list[Label | None]) -> bool:
    """Fractions are values, and so are many whole numbers that are mostly no class of the map."""
    found = distinct(reference)
    if any(map(is_fraction, found)):
        return True
    strangers = set(found) - set(classes)
    return all(isinstance(label, int) for label in found) and len(strangers) > max(len(found) / 2, 8)


def _pilot_of_values(table: Table, column: str, drawn: np.ndarray, stratum: np.ndarray) -> Pilot:
    values = table.numbers(column)
    labelled = ~np.isnan(values)
    pilot = Pilot(drawn, stratum[labelled], values[labelled])
    spread = pilot.variance(pilot.reference) @ pilot.labelled
    if spread == 0:
        raise InputError(
            f"The values in {table.name} do not vary within any stratum, so their spread is unknown. "
            "Label more units, or give EXPECTED_SD in place of the pilot."
        )
    on_map = table.labels("map") if table.find("map") else [None]
    if all(isinstance(label, int) or is_fraction(label) for label in on_map):
        predicted = table.numbers("map")[labelled]
        if 0 < pilot.variance(predicted - pilot.reference) @ pilot.labelled < 0.99 * spread:
            return Pilot(drawn, pilot.stratum, pilot.reference, predicted)
    return pilot
