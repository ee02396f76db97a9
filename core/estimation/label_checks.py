"""Catches labels that would give a wrong accuracy without any sign of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from ..errors import InputError, listed
from ..labels import Label, distinct, is_fraction

_UNITS_TO_JUDGE = 10  # in a smaller sample, a map may really be wrong everywhere


def check_classes(
    mapped: Sequence[Label | None],
    reference: Sequence[Label | None],
    labelled: np.ndarray,
    rows_named: Callable[[Any], str],
) -> None:
    on_map, in_truth = distinct(mapped), distinct(reference)
    for what, found, labels in (("reference label", in_truth, reference), ("map class", on_map, mapped)):
        if fractions := [label for label in found if is_fraction(label)]:
            raise InputError(
                f"The {what} {listed(fractions, 3)} ({rows_named([is_fraction(each) for each in labels])}) is "
                "not a class. For the share of a class in each unit, set LABEL_KIND=shares; "
                "for measured values, use 'Assess a continuous map'."
            )
    if None in mapped and (missing := labelled & np.array([label is None for label in mapped])).any():
        raise InputError(f"There is no map class in {rows_named(missing)} of the sample. Fill it in, or give MAP.")
    other_kind = {type(label) for label in on_map}.isdisjoint(type(label) for label in in_truth)
    if in_truth and set(on_map).isdisjoint(in_truth) and (other_kind or len(mapped) >= _UNITS_TO_JUDGE):
        raise InputError(
            f"The reference labels ({listed(in_truth)}) and the map's classes ({listed(on_map)}) have nothing in "
            "common. Give a LEGEND table, with columns 'label' and 'class', that turns one into the other."
        )


def check_shares(
    mapped: np.ndarray, reference: np.ndarray, labelled: np.ndarray, rows_named: Callable[[Any], str]
) -> None:
    for what, values in (("map", mapped), ("reference", reference)):
        if (bad := labelled & ~((values >= 0) & (values <= 1))).any():
            raise InputError(
                f"The {what} share in {rows_named(bad)} is missing or not between 0 and 1. "
                "Divide percentages by 100. For a class map, give a LEGEND that turns its classes into 1 and 0."
            )


def likely_slips(labels: Iterable[Label | None], classes: Iterable[Label]) -> dict[Label, Label]:
    """Labels that are not among the classes but are spelled nearly like one, with that class."""
    known = set(classes)
    names = {name.casefold(): name for name in known if isinstance(name, str)}
    return {
        label: names[close[0]]
        for label in distinct(labels)
        if isinstance(label, str)
        and label not in known
        and (close := get_close_matches(label.casefold(), sorted(names), 1, cutoff=0.8))
    }
