"""The search for a waveform's echoes: start from its peaks, drop what is too weak, and add what hides in an overlap."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from math import log

import numpy as np

from ..progress import SILENT, Progress
from .model import LN_WIDTH, MEAN, SKEWNESS, by_kind, echoes_of, packed, residuals
from .peaks import find_peaks, gaussian_start, smoothed
from .shape import peak_of
from .solver import Solution, solve

MAX_ECHOES = 16
SAMPLES_PER_ECHO = 5
LEAST_HEIGHT = 0.02  # of the waveform's; no instrument's pulse is a skew-normal to better than this
RINGING_REACH = 10  # widths of the strong echo
LEAST_HIDDEN_HEIGHT = 0.25  # of the echo that it overlaps; less is that echo's tail
_LEAST_INDEPENDENT = 10
_ROUGH = 1e-3  # the tolerance of a trial
_FIRST_STEPS, _TRIAL_STEPS = 5, 30  # most trials show within a few steps that they lead nowhere


@dataclass(frozen=True)
class Settings:
    skewed: bool = True
    threshold: float = 4.5  # the least height of an echo, in standard deviations of the noise
    ringing: float = 0.08  # a bump behind an echo, lower than this share of it, is the receiver's
    single: bool = False  # an outgoing pulse is one echo, whatever its shape
    progress: Progress = SILENT  # only to notice Cancel


class EchoSearch:
    """Works on rows scaled from a baseline near 0 to a height of 1."""

    def __init__(self, samples: np.ndarray, saturated: np.ndarray, noise: np.ndarray, settings: Settings) -> None:
        self.recorded = np.isfinite(samples)
        self.samples, self.noise, self.settings = np.nan_to_num(samples), noise, settings
        self.used = (self.recorded & ~saturated).astype(np.float32)
        self.size = self.used.sum(axis=1).astype(int)
        self.least = np.maximum(settings.threshold * noise, LEAST_HEIGHT)
        self.room = np.clip((self.size - 1) // SAMPLES_PER_ECHO, 1, 1 if settings.single else MAX_ECHOES)
        self.count = np.zeros(len(samples), int)
        self.echoes = np.zeros((len(samples), MAX_ECHOES, 4))
        self.baseline = np.zeros(len(samples))
        self.squares, self.gaussian_squares = np.full((2, len(samples)), np.nan)
        self.failed, self.crowded = np.zeros((2, len(samples)), bool)

    def run(self) -> None:
        self.start_at_peaks()
        rows = np.flatnonzero(self.count)
        while len(rows):
            self._fit(rows)
            rows = self._drop_weakest(rows)
        peaks = self.count.copy()
        for count in range(1, MAX_ECHOES):
            self.settings.progress.check()
            rows = np.flatnonzero((self.count == count) & (self.room > count))
            if len(rows):
                self._try_one_more(rows, self.parameters(rows, count))
        for rows, start in self.groups(np.flatnonzero(self.count > peaks)):
            self._keep(rows, *solve(start, self.samples[rows], self.used[rows], self.settings.skewed))
            self.gaussian_squares[rows] = solve(start, self.samples[rows], self.used[rows], False)[1]
        self.failed |= (self.count > 0) & (self.size <= SAMPLES_PER_ECHO)

    def start_at_peaks(self) -> None:
        rows, height, time, width = find_peaks(self.samples, self.recorded, self.least)
        order = np.lexsort((-height, rows))
        rows, height, time, width = rows[order], height[order], time[order], width[order]
        rank = np.arange(len(rows)) - np.searchsorted(rows, rows)
        kept = rank < self.room[rows]
        self.crowded[rows[~kept]] = not self.settings.single
        self.echoes[rows[kept], rank[kept]] = gaussian_start(height, time, width)[kept]
        self.count = np.bincount(rows[kept], minlength=len(self.count))

    def parameters(self, rows: np.ndarray, count: int) -> np.ndarray:
        return packed(self.baseline[rows], self.echoes[rows, :count])

    def groups(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The rows with each number of echoes, and their parameters."""
        counts = self.count[rows]
        for count in np.unique(counts[counts > 0]):
            self.settings.progress.check()
            yield rows[counts == count], self.parameters(rows[counts == count], count)

    def _fit(self, all_rows: np.ndarray) -> None:
        for rows, start in self.groups(all_rows):
            found = solve(start, self.samples[rows], self.used[rows], False)
            self.gaussian_squares[rows] = found[1]
            if self.settings.skewed:
                found = self._skewed_fit(rows, start, found[0])
            self._keep(rows, *self._tethered(rows, start, found))

    def _skewed_fit(self, rows: np.ndarray, peaks: np.ndarray, gaussians: np.ndarray) -> Solution:
        """From the Gaussian fit; also from the peaks where a Gaussian has left its own to mend another's flank."""
        found = solve(gaussians, self.samples[rows], self.used[rows], True)
        moved = np.abs(echoes_of(gaussians) - echoes_of(peaks))
        strayed = (moved[..., MEAN] > np.exp(echoes_of(peaks)[..., LN_WIDTH])) | (moved[..., LN_WIDTH] > log(2))
        again = np.flatnonzero(strayed.any(axis=1) & (strayed.shape[1] > 1))
        if len(again):
            other = solve(peaks[again], self.samples[rows[again]], self.used[rows[again]], True)
            better = other[1] < found[1][again]
            for mine, its in zip(found, other):
                mine[again[better]] = its[better]
        return found

    def _tethered(self, rows: np.ndarray, peaks: np.ndarray, found: Solution) -> Solution:
        """A weak echo may leave its peak to spread under a higher one. Fit such rows again, holding it in place."""
        _, time, ln_width, _ = by_kind(echoes_of(peaks))
        (fitted_time, height, _), leash = _outline(echoes_of(found[0])), 1 + 2 * np.exp(ln_width)
        strayed = (np.abs(fitted_time - time) > leash) & (height < height.max(axis=1, keepdims=True))
        again = np.flatnonzero(strayed.any(axis=1))
        if len(again):
            reach = np.full((*strayed.shape, 4), np.inf)
            reach[strayed, MEAN], reach[strayed, LN_WIDTH] = leash[strayed], log(2.5)
            reach = packed(np.full(len(rows), np.inf), reach)[again]
            samples, used = self.samples[rows[again]], self.used[rows[again]]
            for mine, held in zip(found, solve(peaks[again], samples, used, self.settings.skewed, reach=reach)):
                mine[again] = held
        return found

    def _keep(self, rows: np.ndarray, parameters: np.ndarray, squares: np.ndarray, converged: np.ndarray) -> None:
        echoes = _in_order(echoes_of(parameters))
        self.baseline[rows], self.echoes[rows, : echoes.shape[1]] = parameters[:, 0], echoes
        self.count[rows], self.squares[rows], self.failed[rows] = echoes.shape[1], squares, ~converged

    def _drop_weakest(self, all_rows: np.ndarray) -> np.ndarray:
        """Take one echo that is noise or ringing from each row that has any. Gives the rows to fit again."""
        changed = [all_rows[:0]]
        for rows, parameters in self.groups(all_rows):
            strength = self._strength(rows, echoes_of(parameters))
            weak = strength.min(axis=1) < 1
            rows = rows[weak]
            self.count[rows] -= 1
            self.echoes[rows, strength[weak].argmin(axis=1)] = self.echoes[rows, self.count[rows]]
            changed.append(rows)
        return np.concatenate(changed)

    def _strength(self, rows: np.ndarray, echoes: np.ndarray) -> np.ndarray:
        """Each echo's height over the least that it needs."""
        time, height, width = _outline(echoes)
        delay = time[:, :, None] - time[:, None, :]
        behind = (delay > 0) & (delay < RINGING_REACH * width[:, None, :])
        ringing = self.settings.ringing * (behind * height[:, None, :]).max(axis=2)
        return height / np.maximum(0.8 * self.least[rows, None], ringing)

    def _try_one_more(self, rows: np.ndarray, parameters: np.ndarray) -> None:
        """Where the fit leaves more than noise, add an echo there or split one, and keep what passes the tests."""
        misfit = smoothed(residuals(parameters, self.samples[rows], self.used[rows], self.settings.skewed), 1.5)
        poor = np.abs(misfit).max(axis=1) > np.maximum(1.2 * self.noise[rows], LEAST_HEIGHT / 4)
        if not poor.any():
            return
        rows, parameters, misfit = rows[poor], parameters[poor], misfit[poor]
        starts = np.vstack([_with_extra_echo(parameters, misfit), _with_split_echo(parameters, misfit)])
        rows, allowed = np.tile(rows, 2), np.tile(_unresolved(echoes_of(parameters)), 2)
        skewed = self.settings.skewed
        starts, squares, _ = solve(starts, self.samples[rows], self.used[rows], skewed, _ROUGH, _FIRST_STEPS)
        hopeful = (squares < 0.85 * self.squares[rows]) & (self._strength(rows, echoes_of(starts)) > 0.8).all(axis=1)
        if not hopeful.any():
            return
        rows, allowed = rows[hopeful], allowed[hopeful]
        samples, used = self.samples[rows], self.used[rows]
        found, squares, converged = solve(starts[hopeful], samples, used, skewed, _ROUGH, _TRIAL_STEPS)
        real = (self._strength(rows, echoes_of(found)) >= 1).all(axis=1) & (_unresolved(echoes_of(found)) <= allowed)
        real &= _is_significant(self.squares[rows], residuals(found, samples, used, skewed), used)
        best_first = np.flatnonzero(real)[squares[real].argsort(kind="stable")]
        choice = best_first[np.unique(rows[best_first], return_index=True)[1]]
        self._keep(rows[choice], found[choice], squares[choice], converged[choice])


def _in_order(echoes: np.ndarray) -> np.ndarray:
    return np.take_along_axis(echoes, echoes[..., MEAN].argsort(axis=1)[..., None], axis=1)


def _outline(echoes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The time and height of each echo's peak, and its width."""
    ln_energy, mean, ln_width, skewness = by_kind(echoes)
    (mode, peak), width = peak_of(skewness), np.exp(ln_width)
    return mean + mode * width, peak * np.exp(ln_energy) / width, width


def _unresolved(echoes: np.ndarray) -> np.ndarray:
    """How many echoes only mend the shape of a higher one: they lie on top of it, or are its low tail."""
    time, height, width = _outline(echoes)
    apart = np.abs(time[:, :, None] - time[:, None, :]) / (width[:, :, None] + width[:, None, :])
    share = height[:, :, None] / height[:, None, :]
    return (((share < 1) & (apart < 0.7)) | ((share < LEAST_HIDDEN_HEIGHT) & (apart < 2.5))).any(axis=2).sum(axis=1)


def _is_significant(squares_before: np.ndarray, left: np.ndarray, used: np.ndarray) -> np.ndarray:
    """Schwarz's (1978) criterion for four more parameters, with the sample size that the residuals' likeness allows."""
    size, squares = used.sum(axis=1), (left * left).sum(axis=1) + 1e-20
    likeness = np.clip((left[:, 1:] * left[:, :-1]).sum(axis=1) / squares, 0, 1)
    independent = np.maximum(size * (1 - likeness) / (1 + likeness), _LEAST_INDEPENDENT)
    return independent * np.log(squares_before / squares + 1e-20) > 4 * np.log(size)


def _with_extra_echo(parameters: np.ndarray, misfit: np.ndarray) -> np.ndarray:
    width = 0.7 * np.exp(echoes_of(parameters)[..., LN_WIDTH].min(axis=1))
    return np.hstack([parameters, gaussian_start(2 * misfit.max(axis=1), misfit.argmax(axis=1), width)])


def _with_split_echo(parameters: np.ndarray, misfit: np.ndarray) -> np.ndarray:
    """The echo under the worst misfit becomes two, which together keep its mean and width."""
    echoes, rows = echoes_of(parameters).copy(), np.arange(len(parameters))
    distance = (np.abs(misfit).argmax(axis=1)[:, None] - echoes[..., MEAN]) * np.exp(-echoes[..., LN_WIDTH])
    chosen = np.abs(distance).argmin(axis=1)
    early = echoes[rows, chosen]
    gap = 0.8 * np.exp(by_kind(early)[LN_WIDTH])
    early += (log(0.5), 0, log(0.6), 0)
    early[:, SKEWNESS] = 0
    late = early.copy()
    early[:, MEAN] -= gap
    late[:, MEAN] += gap
    echoes[rows, chosen] = early
    return np.hstack([packed(parameters[:, 0], echoes), late])
