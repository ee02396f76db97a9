"""The usable part of a survey, and its regions."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..errors import InputError
from ..estimation.classes import MAX_REGIONS
from ..estimation.values import LEAST_UNITS
from ..labels import Label, distinct, positions
from .survey import Survey


def check_enough_units(count: int, usable: str) -> None:
    """`usable` ends the sentence "Only 2 unit(s) ..."."""
    if count < LEAST_UNITS:
        raise InputError(f"Only {count} unit(s) {usable}, and at least {LEAST_UNITS} are needed. Add more.")


def region_masks(survey: Survey) -> Iterator[tuple[Label, np.ndarray]]:
    names = distinct(survey.regions or ())
    if len(names) > MAX_REGIONS:
        raise InputError(f"There are {len(names):,} regions; the limit is {MAX_REGIONS:,}. Report by larger ones.")
    index = positions(survey.regions or (), names)
    return ((name, index == i) for i, name in enumerate(names))


def part_cautions(survey: Survey) -> list[str]:
    outside = survey.regions.count(None) if survey.regions else 0
    return [f"{outside:,} unit(s) lie in no region. They count for the whole map only."] if outside else []
