"""Where each interpreter stopped, and with which views.

It is kept in the QGIS profile, not with the labels: the address of a tile service may hold a private key,
and the labels' folder is made to be shared.
"""

from __future__ import annotations

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication

Memory = dict[str, Any]


def _folder() -> Path:
    return Path(QgsApplication.qgisSettingsDirPath()) / "mapassay" / "panel"


def memory_file(sample_file: Path, interpreter: str) -> Path:
    key = f"{sample_file}\n{' '.join(interpreter.casefold().split())}"
    return _folder() / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.json"


def recall(path: Path) -> Memory:
    with suppress(OSError, ValueError):  # the labels do not depend on it
        return json.loads(path.read_text(encoding="utf-8"))
    return {}


def recall_latest() -> Memory:
    files = list(_folder().glob("*.json"))
    return recall(max(files, key=lambda path: path.stat().st_mtime_ns)) if files else {}


def remember(path: Path, memory: Memory) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".new")
    draft.write_text(json.dumps(memory), encoding="utf-8")
    draft.replace(path)
