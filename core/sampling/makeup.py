"""What each stratum is made of, from the columns that 'Build strata' writes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError, listed
from ..formats.table import Table
from ..labels import Label, by_code_or_name, distinct, to_labels
from ..sample.strata import Strata

ZONES = ("interior", "edge", "buffer", "rest")


@dataclass(frozen=True, eq=False)
class Makeup:
    classes: list[Label | None]  # each stratum's map class; None where it mixes several
    names: dict[Label, str]  # of the classes
    zones: np.ndarray | None = None  # each stratum's index into ZONES

    def title(self, label: Label) -> str:
        return self.names.get(label, f"class {label}" if isinstance(label, int) else str(label))

    def shows(self, label: Label) -> np.ndarray:
        """The strata in which the map shows this class."""
        return np.array([each == label for each in self.classes])

    def resolved(self, given: Any) -> Label | None:
        """A class given by its code or its name."""
        return by_code_or_name(given, self.classes, self.names)

    def target(self, given: Any) -> Label:
        label, known = self.resolved(given), distinct(self.classes)
        if label is not None and label in known:
            return label
        if self.zones is not None:
            raise InputError(
                f"These strata were built around {self.title(known[0])}, not around '{given}'. Set TARGET to "
                f"{known[0]}, or run 'Build strata' again with the other target."
            )
        choices = listed((f"{each} ({self.names[each]})" if each in self.names else each for each in known), 20)
        raise InputError(f"The target '{given}' is not on the map. Set TARGET to one of: {choices}.")


def makeup_of(strata: Strata) -> Makeup:
    """Without the columns `class` and `zone`, each stratum is a class of the map."""
    extras = Table(strata.extras, "the strata table")
    if not (extras.find("class") and extras.find("zone", "region")):
        return Makeup(list(strata.labels), strata.names)
    classes = extras.labels("class")
    names = extras.labels("class_name") if extras.find("class_name") else []
    named = {label: str(name) for label, name in zip(classes, names) if label is not None and name is not None}
    zones = [str(zone).lower() for zone in to_labels(extras.columns.get(extras.find("zone") or "", ()))]
    if not set(zones) & set(ZONES[:2]):  # no zones, or the user's own
        return Makeup(classes, named)
    if odd := set(zones) - set(ZONES):
        raise InputError(f"Column 'zone' of the strata table holds {listed(odd)}. Use only {listed(ZONES)}.")
    index = np.array([ZONES.index(zone) for zone in zones])
    inside = [label if zone < 2 else None for label, zone in zip(classes, index)]
    if len(distinct(inside)) != 1:
        raise InputError("Column 'class' of the strata table must name one class for the interior and the edge.")
    return Makeup(inside, named, index)
