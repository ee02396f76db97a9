"""A legend table, which turns labels into classes: names into codes, or several classes into one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..errors import InputError, listed
from ..formats.table import Table
from ..labels import Label, distinct


@dataclass(frozen=True)
class Legend:
    classes: dict[Label | None, Label] = field(default_factory=dict)

    def apply(self, labels: Iterable[Label | None]) -> list[Label | None]:
        """Each label's class. A label that the legend lacks stays as it is."""
        return [self.classes.get(label, label) for label in labels]

    def check_is_complete(self, mapped: Iterable[Label | None], reference: Iterable[Label | None]) -> None:
        """A name that the legend leaves unturned can never agree with a map of codes."""
        if not self.classes or any(isinstance(label, str) for label in distinct(mapped)):
            return
        known = set(self.classes.values())
        if lacking := [label for label in distinct(reference) if isinstance(label, str) and label not in known]:
            raise InputError(
                f"The LEGEND has no row for the reference label {listed(lacking)}. Correct the label, or add it to "
                "the legend; a class that the map lacks gets a code of its own."
            )

    def names(self, known: dict[Label, str]) -> dict[Label, str]:
        """Class names after the legend: a merged code loses its old name, and a code gains its one text label."""
        codes = {label: each for label, each in self.classes.items() if isinstance(label, int)}
        merged = {each for label, each in codes.items() if label != each}
        texts = Counter(each for label, each in self.classes.items() if isinstance(label, str))
        gained: dict[Label, str] = {
            each: str(label)
            for label, each in self.classes.items()
            if isinstance(label, str) and isinstance(each, int) and texts[each] == 1
        }
        return {**gained, **{label: name for label, name in known.items() if label not in merged}}


def read_legend(table: Table | None) -> Legend:
    if table is None:
        return Legend()
    classes: dict[Label | None, Label] = {}
    labels = table.labels("label")
    for row, (label, its_class) in enumerate(zip(labels, table.classes("class"))):
        if label is None or its_class is None:
            raise InputError(f"There is no label or no class in {table.rows_named([row])} of {table.name}. Give both.")
        if classes.setdefault(label, its_class) != its_class:
            rows = table.rows_named([each == label for each in labels])
            raise InputError(f"Label '{label}' has two classes in {table.name} ({rows}). Keep one.")
    if not classes:
        raise InputError(f"There are no rows in {table.name}. Give a row for each label, or leave LEGEND out.")
    return Legend(classes)
