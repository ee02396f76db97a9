"""Classes, strata and ids: `3`, `3.0` and `" 3"` are one label, and so are `Forest` and `forest `."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Container, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, TypeVar, Union

import numpy as np

from .formats.numbers import plain_digits

Value = TypeVar("Value")

# How R, pandas, databases and spreadsheets write an empty cell.
MISSING_WORDS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "-"})
_WHOLE = re.compile(r"([+-]?[0-9]{1,18})(?:\.0*|,0{1,2}|,0{4,})?")
_EXPONENT = re.compile(r"[0-9](?:\.[0-9]+)?[eE]\+[0-9]{2}")  # R writes 100000 as 1e+05
_FRACTION = re.compile(r"[+-]?[0-9]*[.,][0-9]+(?:[eE][+-]?[0-9]+)?")


class Name(str):
    """A text label. It keeps its spelling, and compares without regard to letter case."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and self.casefold() == other.casefold()

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.casefold())


Label = Union[int, Name]


def to_label(value: Any) -> Label | None:
    """The label that a cell holds, or None if it is empty."""
    if value is None or type(value) in (int, Name):
        return value
    if isinstance(value, (Integral, np.bool_)):
        return int(value)
    if isinstance(value, Real):
        number = float(value)
        if number != number:
            return None
        return int(number) if number.is_integer() else Name(value)
    text = " ".join(unicodedata.normalize("NFC", str(value)).split())
    if text.casefold() in MISSING_WORDS:
        return None
    if whole := _WHOLE.fullmatch(plain_digits(text)):
        return int(whole[1])
    if _EXPONENT.fullmatch(text) and float(text).is_integer() and float(text) < 1e15:
        return int(float(text))
    return Name(text)


def to_labels(values: Iterable[Any]) -> list[Label | None]:
    cells = values.tolist() if isinstance(values, np.ndarray) else list(values)
    known = {cell: to_label(cell) for cell in set(cells)}
    return [known[cell] for cell in cells]


def by_code_or_name(given: Any, codes: Container[Any], names: Mapping[Label, str]) -> Label | None:
    """The code that `given` stands for. A code wins over a name, and a name that several codes share stays as it is."""
    label = to_label(given)
    named = [code for code, name in names.items() if to_label(name) == label]
    return named[0] if len(named) == 1 and label not in codes else label


def is_fraction(label: Label | None) -> bool:
    """Whether a label is a number such as 0.4, which is a share or a value and not a class."""
    return isinstance(label, str) and _FRACTION.fullmatch(label) is not None


def natural_key(label: Label | str) -> tuple[Any, ...]:
    """Sorts codes before names, and `run 2` before `run 10`."""
    if isinstance(label, int):
        return (0, label)
    parts = re.split(r"([0-9]{1,18})", label.casefold())
    return (1, [int(part) if i % 2 else part for i, part in enumerate(parts)], label.casefold())


def distinct(*columns: Iterable[Label | None]) -> list[Label]:
    """The labels found in the columns, in natural order, each in its first spelling."""
    found = dict.fromkeys(label for column in columns for label in column)
    return sorted((label for label in found if label is not None), key=natural_key)


def positions(labels: Iterable[Label | None], order: Iterable[Label]) -> np.ndarray:
    """Each label's index in `order`, or -1 where it is empty or not there."""
    index: dict[Label | None, int] = {label: i for i, label in enumerate(order)}
    return np.array([index.get(label, -1) for label in labels], dtype=np.intp)


def encode(values: Iterable[Any]) -> tuple[list[Label], np.ndarray]:
    """The distinct labels of a column, and each cell's index among them (-1 where empty)."""
    labels = to_labels(values)
    order = distinct(labels)
    return order, positions(labels, order)


class ByLabel(dict[Any, Value]):
    """A dict keyed by labels that also answers to their other spellings."""

    def __missing__(self, key: Any) -> Value:
        label = to_label(key)
        if not super().__contains__(label):
            raise KeyError(key)
        return self[label]

    def __contains__(self, key: object) -> bool:
        return super().__contains__(to_label(key))

    def get(self, key: Any, default: Any = None) -> Any:
        return super().get(to_label(key), default)
