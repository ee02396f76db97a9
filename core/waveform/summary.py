"""What the report says about a decomposition, gathered in constant memory."""

from __future__ import annotations

from collections import Counter
from math import nan

import numpy as np

from .echoes import CUT, EXAMPLES, FAILED, OK, SATURATED, Decomposed, Example
from .search import MAX_ECHOES

MAX_KEPT = 100_000


class Thinned:
    """All rows up to MAX_KEPT, then every second one, every fourth, and so on."""

    def __init__(self, columns: int) -> None:
        self.rows, self.seen, self.step = np.empty((0, columns)), 0, 1

    def add(self, rows: np.ndarray) -> None:
        self.rows = np.vstack([self.rows, rows[-self.seen % self.step :: self.step]])
        self.seen += len(rows)
        while len(self.rows) > MAX_KEPT:
            self.rows, self.step = self.rows[::2], 2 * self.step


class Summary:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.echo_counts = np.zeros(MAX_ECHOES + 1, int)
        self.echoes = 0
        self.examples: list[Example] = []
        self._waveforms, self._sound_echoes = Thinned(4), Thinned(3)

    def add(self, part: Decomposed) -> None:
        self.counts.update(part.counts)
        self.echo_counts += part.echo_counts
        self.echoes += len(part.points)
        self._waveforms.add(part.by_waveform)
        shapes = np.column_stack([part.columns[name] for name in ("amplitude", "width", "skewness")])
        self._sound_echoes.add(shapes[part.columns["flag"] == OK])
        kinds: dict[tuple[str, int], Example] = {}
        for each in (*self.examples, *part.examples):
            kinds.setdefault((each.flag, min(len(each.echoes), 3) if each.flag == OK else 0), each)
        chosen = {id(each): each for each in (*kinds.values(), *self.examples, *part.examples)}
        self.examples = sorted(list(chosen.values())[:EXAMPLES], key=lambda each: (each.flag != OK, len(each.echoes)))

    @property
    def is_thinned(self) -> bool:
        return max(self._waveforms.step, self._sound_echoes.step) > 1

    def values(self, name: str) -> np.ndarray:
        """rms, rms_gauss, noise or out_skew of waveforms with echoes; amplitude, width or skewness of sound echoes."""
        by_waveform = dict(zip(("rms", "rms_gauss", "noise", "out_skew"), self._waveforms.rows.T))
        values = {**by_waveform, **dict(zip(("amplitude", "width", "skewness"), self._sound_echoes.rows.T))}[name]
        return values[np.isfinite(values)]

    def quartiles(self, name: str) -> list[float]:
        values = self.values(name)
        return np.quantile(values, (0.25, 0.5, 0.75)).tolist() if len(values) else [nan] * 3

    def median(self, name: str) -> float:
        return self.quartiles(name)[1]

    @property
    def residual_ratio(self) -> float:
        gaussian = self.median("rms_gauss")
        return self.median("rms") / gaussian if gaussian else nan

    @property
    def cautions(self) -> list[str]:
        messages = {
            "padded": "Waveforms filled out with zeros, or with a value such as -9999, far below their baseline: {}. "
            "Those samples were taken as not recorded. Set NO_SAMPLE to decide this yourself.",
            FAILED: "Waveforms whose fit failed: {}. Their echoes are kept, with the flag 'failed'.",
            SATURATED: "Waveforms with a saturated echo: {}. Those echoes were fitted on their flanks, "
            "and have the flag 'saturated'.",
            CUT: "Waveforms with an echo that runs into their start, their end or a gap: {}. "
            "Those echoes have the flag 'cut'.",
            "short": "Waveforms with too few samples to fit: {}.",
        }
        total = self.counts["waveforms"]
        found = [
            text.format(f"{self.counts[key]:,} of {total:,}") for key, text in messages.items() if self.counts[key]
        ]
        if not self.echoes:
            found.append("No echo rises above the noise. Check that each row is one waveform, or lower THRESHOLD.")
        return found
