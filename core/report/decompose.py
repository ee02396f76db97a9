"""The waveform decomposition report."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..waveform.decomposition import Decomposition
from ..waveform.echoes import OK, Example
from ..waveform.summary import Summary
from . import charts
from .formatting import plural
from .page import render

_COLUMNS = 3
_DOTS = 1500


def decompose_report(result: Decomposition) -> str:
    summary, skewed = result.summary, result.options.settings.skewed
    figures = {}
    if summary.examples:
        rows = -(-len(summary.examples) // _COLUMNS)
        figures["examples"] = charts.chart(
            lambda figure: _draw_examples(figure, summary.examples, rows),
            "Waveforms and their echoes",
            0.5 + 2.2 * rows,
        )
        if skewed:
            figures["residuals"] = charts.chart(
                lambda figure: _draw_residuals(figure, summary), "Residuals of skew-normal and Gaussian fits"
            )
            figures["skewness"] = charts.chart(
                lambda figure: _draw_skewness(figure.subplots(), summary), "Histogram of skewness", 2.8
            )
    return render("decompose.html", result=result, s=summary, source=result.source, skewed=skewed, figures=figures)


def _draw_examples(figure: Any, examples: list[Example], rows: int) -> None:
    for place, each in enumerate(examples, 1):
        axes = figure.add_subplot(rows, _COLUMNS, place)
        for echo in each.echoes:
            axes.fill_between(each.curve_time, each.baseline, each.baseline + echo, color=charts.SKY, alpha=0.35)
        axes.plot(each.curve_time, each.baseline + each.echoes.sum(axis=0), color=charts.BLUE, linewidth=1.2)
        axes.plot(each.time, each.samples, ".", color="#1c2329", markersize=2.5)
        flag = "" if each.flag == OK else f", {each.flag}"
        axes.set_title(f"Pulse {each.pulse}: {plural(len(each.echoes), 'echo', 'echoes')}{flag}")
    figure.supxlabel("Time from the first sample (ns)", fontsize=9.5)
    figure.supylabel("Digitiser counts", fontsize=9.5)


def _draw_residuals(figure: Any, summary: Summary) -> None:
    pairs, spread = figure.subplots(1, 2)
    skewed, gaussian = summary.values("rms"), summary.values("rms_gauss")
    step, end = max(1, len(skewed) // _DOTS), 1.05 * np.quantile(gaussian, 0.99) or 1
    pairs.plot(gaussian[::step], skewed[::step], ".", color=charts.BLUE, markersize=3, alpha=0.4, markeredgewidth=0)
    pairs.plot([0, end], [0, end], color=charts.GREY, linewidth=0.8)
    pairs.set(
        xlim=(0, end), ylim=(0, end), xlabel="Residual of the Gaussian fit", ylabel="Residual of the skew-normal fit"
    )
    for values, label, colour in ((skewed, "Skew-normal", charts.BLUE), (gaussian, "Gaussian", charts.ORANGE)):
        spread.hist(values, np.linspace(0, end, 41), histtype="step", color=colour, linewidth=1.5, label=label)
    spread.set(xlabel="Residual (root mean square, counts)", ylabel="Waveforms")
    charts.legend_above(spread)


def _draw_skewness(axes: Any, summary: Summary) -> None:
    for name, label, colour in (("skewness", "Echoes", charts.BLUE), ("out_skew", "Outgoing pulses", charts.ORANGE)):
        if len(values := summary.values(name)):
            shares = np.full(len(values), 100 / len(values))
            axes.hist(values, np.linspace(-1, 1, 81), weights=shares, color=colour, alpha=0.65, label=label)
            charts.legend_above(axes)
    axes.set(xlabel="Skewness (above 0: a tail away from the scanner)", ylabel="Share (%)", xlim=(-1, 1))
