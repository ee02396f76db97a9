"""Numbers as people write them: 1234.5, 1234,5, 1,234.5, 1.234,5, 1 234,5 or 12%."""

from __future__ import annotations

import re
from collections.abc import Iterable

POINT, COMMA = ".", ","
_TO_ASCII = str.maketrans("０１２３４５６７８９．，－＋％\N{MINUS SIGN}", "0123456789.,-+%-")
_SPACED_THOUSANDS = re.compile(r"(?<=[0-9])[\s'’](?=[0-9]{3}(?![0-9]))")


def _spelling(mark: str, thousands: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}][0-9]{{3}})+"
    return re.compile(rf"[+-]?(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?")


_SPELLINGS = {POINT: _spelling(POINT, COMMA), COMMA: _spelling(COMMA, POINT)}


def plain_digits(text: str) -> str:
    """Text with a typographic minus, and the full-width digits of East Asian keyboards, as ASCII."""
    return text if text.isascii() else text.translate(_TO_ASCII)


def readings(text: str) -> dict[str, float]:
    """What the text means under each decimal mark that can read it."""
    text = _SPACED_THOUSANDS.sub("", plain_digits(text).strip())
    divisor = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").rstrip()
    return {
        mark: float(text.replace(COMMA if mark == POINT else POINT, "").replace(COMMA, POINT)) / divisor
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(text)
    }


def proven_marks(all_readings: Iterable[dict[str, float]]) -> set[str]:
    """The decimal marks that some number can only be read with."""
    return {next(iter(found)) for found in all_readings if len(found) == 1}
