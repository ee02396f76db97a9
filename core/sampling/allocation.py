"""How many units to draw, and in which strata."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import nan
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..estimation.estimate import Estimate, z_value
from ..formats.table import Table
from ..labels import ByLabel, Label, distinct
from ..sample.strata import Strata
from .expectations import LIGHT, Quantity, class_rates, class_share, mean_value, overall_accuracy
from .makeup import Makeup, makeup_of
from .pilot import Pilot, read_pilot
from .planner import Planner
from .request import METHODS, check_request, custom_counts, per_stratum, strata_from, with_area
from .simulation import Population, mean_margin

_CLASSES_FORECAST = 30
_TARGET_FLOOR = 20  # guards against a wrong guess of where a class's errors lie
_MISSED = 1.02  # a standard error further above its target than this is pointed out
_PILOT_COLUMNS = ("n_pilot", "n_more")


class Forecast(NamedTuple):
    """What a sample with these counts is expected to give."""

    n: np.ndarray
    se: float  # of overall accuracy, or of the mean
    margins: ByLabel[float]  # z × SE of each class's area, in percent of it


@dataclass(frozen=True, eq=False)
class Allocation:
    strata: Strata  # with `n`
    makeup: Makeup
    method: str
    targets: list[Label]
    overall: Quantity  # accuracy, or the mean of the values
    classes: dict[Label, Quantity]
    planner: Planner
    pilot: Pilot | None
    of_values: bool
    assumed: np.ndarray | None  # the accuracies or standard deviations that were given
    target_se: float | None
    target_margin: float | None
    confidence: float

    @property
    def n(self) -> ByLabel[int]:
        return ByLabel(zip(self.strata.labels, self.forecast.n.tolist()))

    @property
    def size(self) -> int:
        return int(self.forecast.n.sum())

    @property
    def more(self) -> np.ndarray:
        """The units still to draw in each stratum."""
        return self.forecast.n - self.planner.drawn

    @property
    def se(self) -> float:
        return self.forecast.se

    @property
    def margins(self) -> ByLabel[float]:
        return self.forecast.margins

    @property
    def margin(self) -> float:
        """The widest margin of a target's area, or else that of the mean; NaN if there is neither."""
        of_mean = Estimate(self.overall.mean, self.se).margin(self.confidence) if self.of_values else nan
        return max((self.margins[label] for label in self.targets), default=of_mean)

    @cached_property
    def forecast(self) -> Forecast:
        assert self.strata.n is not None
        return self._forecast(self.strata.n)

    @cached_property
    def reported_margins(self) -> ByLabel[float]:
        """Of each target: the margin that the finished sample is expected to report, on average.

        It differs from the planned one in that it follows a pilot closely, and in that most samples meet none of
        a rare class's omissions, and so understate their error.
        """
        pilot, share, found = self.pilot, self.planner.share, ByLabel[float]()
        units = np.full(len(share), np.inf) if self.strata.units is None else self.strata.units
        for label in self.targets:
            truth = Population(share, units, class_rates(label, share, self.makeup, self.assumed, pilot, LIGHT))
            labelled, hits = (pilot.labelled, pilot.hits(label)) if pilot else (0, 0)
            found[label] = mean_margin(truth, self.forecast.n, labelled, hits, self.confidence)
        return found

    def size_to_reach_target(self) -> float | None:
        """Where the textbook size misses `target_se` with this method: the size that does not (inf if none)."""
        if self.target_se is None or self.se <= _MISSED * self.target_se:
            return None
        try:
            return self.planner.size_for(self.method, [(self.overall, self.target_se)])
        except InputError:
            return np.inf

    def alternatives(self) -> dict[str, Forecast]:
        """What each method would give with as many units. A minimum holds for the chosen method alone."""
        planner = replace(self.planner, minimum=None)
        others = {method: self._forecast(planner.counts(method, self.size)) for method in METHODS[:-1]}
        return {**others, self.method: self.forecast}

    def to_table(self) -> Table:
        extras = {name: cells for name, cells in self.strata.extras.items() if name not in _PILOT_COLUMNS}
        if self.pilot is not None:
            extras.update(zip(_PILOT_COLUMNS, (self.pilot.drawn, self.more)))
        return replace(self.strata, extras=extras).to_table()

    def _forecast(self, n: np.ndarray) -> Forecast:
        shares = {label: Estimate(each.mean, self.planner.se(each, n)) for label, each in self.classes.items()}
        margins = ByLabel({label: share.margin(self.confidence) for label, share in shares.items()})
        return Forecast(n, self.planner.se(self.overall, n), margins)


def allocate(
    areas: Mapping[Any, float] | Strata,
    *,
    size: int | None = None,
    target_se: float | None = None,
    target_margin: float | None = None,
    method: str = "balanced",
    target: Any = None,
    minimum: int | None = None,
    counts: Any = None,
    expected_ua: Any = None,
    expected_sd: Any = None,
    units: Mapping[Any, float] | None = None,
    pilot: Mapping[str, Any] | Table | None = None,
    label_kind: str = "auto",
    reference_field: str = "reference",
    confidence: float = 95,
) -> Allocation:
    """Size a stratified sample and split it among the strata (Cochran 1977, chapter 5; Olofsson et al. 2014).

    `areas` and `units` (pixels) are keyed by stratum. Give one of `size`, `target_se` (of overall accuracy, or of
    a mean) and `target_margin` (percent of the area of each `target`: a class or a list of them). `counts`,
    `expected_ua` and `expected_sd` follow the order of `areas`; the last two may be one number. `pilot` holds
    the columns `stratum` and `reference` of units already drawn, which count towards the size.

    >>> allocate({1: 20, 2: 15, 3: 320, 4: 645}, target_se=0.01, expected_ua=[0.7, 0.6, 0.9, 0.95]).size
    641
    """
    asked = {"SIZE": size, "TARGET_SE": target_se, "TARGET_MARGIN": target_margin}
    check_request(asked, method, counts is not None, expected_ua is not None and expected_sd is not None)
    strata, kept = with_area(areas if isinstance(areas, Strata) else strata_from(areas, units))
    makeup, share = makeup_of(strata), strata.hectares / strata.hectares.sum()
    accuracy, sd = per_stratum(expected_ua, "EXPECTED_UA", kept), per_stratum(expected_sd, "EXPECTED_SD", kept)
    if accuracy is not None and not ((accuracy > 0) & (accuracy <= 1)).all():
        raise InputError("EXPECTED_UA holds fractions above 0 and at most 1. Write 85% as 0.85.")
    named = [] if target is None else [target] if np.isscalar(target) else list(target)
    targets = list(dict.fromkeys(map(makeup.target, named)))
    earlier = None
    if pilot is not None:
        implied = "values" if sd is not None else "classes" if targets or accuracy is not None else "auto"
        table = pilot if isinstance(pilot, Table) else Table(dict(pilot), "the pilot")
        earlier = read_pilot(table, strata, makeup, implied if label_kind == "auto" else label_kind, reference_field)
    of_values = sd is not None or (earlier is not None and earlier.has_values)
    if (of_values and (targets or accuracy is not None)) or (sd is not None and earlier and not earlier.has_values):
        raise InputError(
            "TARGET and EXPECTED_UA plan for classes, but EXPECTED_SD and a pilot of values plan for a mean. "
            "Leave out one kind."
        )
    if of_values:
        overall, classes = mean_value(share, sd, earlier), {}
    else:
        targets = targets or (distinct(makeup.classes) if makeup.zones is not None else [])
        others = [label for label in distinct(makeup.classes) if label not in targets][:_CLASSES_FORECAST]
        classes = {label: class_share(label, share, makeup, accuracy, earlier) for label in (*targets, *others)}
        overall = overall_accuracy(share, accuracy, earlier)
    goals = [classes[label] for label in targets] or [overall]
    drawn, floor = earlier.drawn if earlier else 0, _TARGET_FLOOR if targets else 2
    planner = Planner(share, strata.units, goals, minimum, drawn, target_margin is not None, floor)

    if method == "custom":
        n = custom_counts(per_stratum(counts, "COUNTS", kept), size, strata, planner)
    else:
        if target_margin is not None:
            if not (targets or (of_values and earlier)):
                raise InputError("TARGET_MARGIN is a percentage of a class's area. Set TARGET, or use TARGET_SE.")
            relative_se = target_margin / 100 / z_value(confidence)
            size = planner.size_for(method, [(goal, abs(goal.mean) * relative_se) for goal in goals])
        elif target_se is not None:
            if not of_values and target_se >= 0.5:
                raise InputError(f"TARGET_SE is a fraction, such as 0.01 for one percentage point; got {target_se:g}.")
            limits = [(overall, target_se)]
            size = planner.size_for(method, limits) if of_values else planner.textbook_size(overall, target_se)
        n = planner.counts(method, int(size or 0))
    assumed = sd if of_values else accuracy
    return Allocation(
        *(strata.with_n(n), makeup, method, targets, overall, classes, planner, earlier, of_values, assumed),
        *(target_se, target_margin, confidence),
    )
