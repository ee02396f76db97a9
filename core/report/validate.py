"""The report of `validate`."""

from __future__ import annotations

from math import ceil
from typing import Any

import numpy as np

from ..scores.validation import FIGURES, Validation
from ..scores.validation_tables import Validated
from .charts import BLUE, GREY, RED, chart, name_rows, rows_height, shortened
from .page import render

_TITLES = {
    "overall": "Overall accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "me": "ME",
    "mae": "MAE",
    "rmse": "RMSE",
    "r2": "R²",
}
_DRAWN_POINTS = 1_500
_DRAWN_MODELS = 6


def validate_report(validated: Validated) -> str:
    result, charts = validated.result, {}
    several = len(result.run_sizes) > 1
    if several:
        height = rows_height(len(result.models))
        charts["runs"] = chart(lambda figure: _runs(figure, result), "Each run's figures", height)
    if result.kind == "values":
        height = 3.1 * ceil(min(len(result.models), _DRAWN_MODELS) / 3)
        charts["scatter"] = chart(lambda figure: _scatter(figure, validated), "Predicted against observed", height)
    return render(
        "validate.html",
        v=validated,
        result=result,
        several=several,
        titles={figure: _TITLES[figure] for figure in FIGURES[result.kind]},
        charts=charts,
        drawn_points=_DRAWN_POINTS,
    )


def _runs(figure: Any, result: Validation) -> None:
    for axes, name in zip(figure.subplots(1, 4, sharey=True), FIGURES[result.kind]):
        for row, model in enumerate(result.models.values()):
            values = [run[name] for run in model.runs.values()]
            axes.plot(values, np.full(len(values), row), "o", color=BLUE, alpha=0.45, markersize=5)
            axes.plot(model.over_runs[name].mean, row, "|", color=RED, markersize=16, markeredgewidth=2)
        name_rows(axes, list(result.models))
        axes.set_title(_TITLES[name])
        axes.locator_params(axis="x", nbins=3)


def _scatter(figure: Any, validated: Validated) -> None:
    models = list(validated.predicted.items())[:_DRAWN_MODELS]
    step = ceil(len(validated.observed) / _DRAWN_POINTS)
    for i, (name, predicted) in enumerate(models):
        axes = figure.add_subplot(ceil(len(models) / 3), min(len(models), 3), i + 1)
        ends = [np.min([validated.observed, predicted]), np.max([validated.observed, predicted])]
        axes.plot(ends, ends, ":", color=GREY)
        axes.plot(validated.observed[::step], predicted[::step], ".", color=BLUE, alpha=0.45, markersize=4)
        axes.set(title=shortened(name), xlabel="Observed", ylabel="Predicted", aspect="equal")
