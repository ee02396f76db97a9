"""Random seeds that users can write down and type again."""

from __future__ import annotations

import secrets

MAX_SEED = 2**31 - 1  # the largest integer that QGIS's dialogs take


def choose_seed(seed: int | None) -> int:
    return secrets.randbelow(MAX_SEED) + 1 if seed is None else seed
