"""Numbers and words for reports. An undefined number is a dash."""

from __future__ import annotations

from collections.abc import Iterable
from math import floor, isfinite, log10

__all__ = ["count", "hectares", "joined", "number", "percent", "plural"]

DASH = "\N{EN DASH}"


def number(value: float | None, digits: int = 3) -> str:
    """At least `digits` significant digits, with thousands separators."""
    if value is None or not isfinite(value):
        return DASH
    if 0 < abs(value) < 1e-6:
        return _signed(f"{value:.{digits - 1}e}")
    decimals = max(0, digits - 1 - floor(log10(abs(value)))) if value else 0
    return _signed(f"{value:,.{decimals}f}")


def hectares(value: float | None) -> str:
    return number(value)


def count(value: float | None) -> str:
    if value is None or not isfinite(value):
        return DASH
    return f"{value:,.0f}" if abs(value - round(value)) < 1e-9 else f"{value:,.1f}"


def percent(share: float | None, decimals: int = 1) -> str:
    """A fraction as a percentage. What is not quite 0 or 100 gets the decimals to show that."""
    if share is None or not isfinite(share):
        return DASH
    distance = 100 * min(abs(share), abs(1 - share))
    if distance > 1e-9:
        decimals = max(decimals, min(-floor(log10(distance)), 6))
    return _signed(f"{100 * share:,.{decimals}f}%")


def plural(amount: float, singular: str, many: str | None = None) -> str:
    return f"{count(amount)} {singular if amount == 1 else many or singular + 's'}"


def joined(items: Iterable[object]) -> str:
    """ "a, b and c"."""
    *first, last = [str(item) for item in items] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def _signed(text: str) -> str:
    return text.replace("-", "\N{MINUS SIGN}")
