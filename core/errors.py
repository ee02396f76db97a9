"""The errors that users see."""

from __future__ import annotations

from collections.abc import Iterable


class InputError(ValueError):
    """Input that cannot give a right result. The message names the cause and the remedy."""


class NotAClassMapError(InputError):
    """A raster that was to hold classes is continuous."""


class CancelledError(Exception):
    """The user stopped the work."""


def listed(items: Iterable[object], most: int = 8) -> str:
    """Items for a message: "a, b, c and 4 more"."""
    names = [str(item) for item in items]
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return ", ".join(names)
