"""The METRICS table and the error vectors of a positional assessment."""

from __future__ import annotations

import struct
from collections.abc import Iterator

import numpy as np

from ..errors import listed
from ..estimation.estimate import Estimate
from ..estimation.position import PositionalAccuracy
from ..formats.metrics import Metric, metrics_table
from ..formats.table import Table
from .check_points import Pairs

ENOUGH_POINTS = 30
_WKB_SEGMENT = struct.Struct("<BII4d")  # little-endian, a line string, two points
_ARROW_SHARE = 0.06  # of the points' extent, for a typical arrow


def position_cautions(pairs: Pairs, result: PositionalAccuracy) -> list[str]:
    cautions = list(pairs.cautions)
    counts = {"check points": result.points, **({"check points with heights": result.z.points} if result.z else {})}
    if few := [f"{count} {what}" for what, count in counts.items() if count < ENOUGH_POINTS]:
        cautions.append(
            f"There are only {few[0]}, fewer than the {ENOUGH_POINTS} that the ASPRS standards ask for (the NSSDA "
            "asks for 20). The figures are rough, and the percentiles most of all."
        )
    if flagged := [label for label, flag in zip(pairs.ids, result.blunder | result.blunder_z) if flag]:
        cautions.append(
            f"These ids look like blunders: {listed(flagged)}. They are flagged, but count in every figure. "
            "Check them, and remove a point only if you find the cause."
        )
    return cautions


def position_metrics(pairs: Pairs, result: PositionalAccuracy) -> Table:
    def metrics() -> Iterator[Metric]:
        for name, axis in (("x", result.x), ("y", result.y), ("z", result.z)):
            yield f"bias_{name}", None, axis.bias if axis else Estimate()
            yield f"rmse_{name}", None, axis.rmse if axis else Estimate()
        for name in ("bias_r", "rmse_r", "nssda", "nssda_equal", "ce90", "ce95", "p95"):
            yield name, None, getattr(result, name)
        for name in ("rmse_r_total", "rmse_r_unbiased", "rmse_r_without_blunders"):
            yield name, None, getattr(result, name)
        for name, figure in (("nssda_z", "nssda"), ("p95_z", "p95"), ("rmse_z_total", "rmse_total"), ("n_z", "points")):
            yield name, None, getattr(result.z, figure) if result.z else Estimate()
        yield "n", None, result.points
        yield "blunders", None, int((result.blunder | result.blunder_z).sum())
        yield "unmatched", None, pairs.unmatched

    return metrics_table(metrics())


def error_vectors(pairs: Pairs, result: PositionalAccuracy) -> Table:
    """A line from each reference point to its measured point."""
    east, north, up = pairs.errors.T
    length = np.hypot(east, north)
    columns = {
        "id": pairs.ids,
        "x": pairs.reference[:, 0],
        "y": pairs.reference[:, 1],
        "dx": east,
        "dy": north,
        "dz": up,
        "error": length,
        "bearing": np.where(length > 0, np.degrees(np.arctan2(east, north)) % 360, np.nan),
        "blunder": (result.blunder | result.blunder_z).astype(np.int64),
    }
    ends = np.hstack([pairs.reference, pairs.measured]).tolist()
    return Table(columns, shapes=[_WKB_SEGMENT.pack(1, 2, 2, *each) for each in ends], crs=pairs.crs)


def arrow_scale(pairs: Pairs) -> float:
    """A round factor that makes the errors visible on a map of all the points."""
    typical = np.quantile(np.hypot(*(pairs.measured - pairs.reference).T), 0.75)
    wanted = max(_ARROW_SHARE * np.ptp(pairs.reference, axis=0).max() / typical, 1.0) if typical else 1.0
    power = 10 ** np.floor(np.log10(wanted))
    return float(max(each * power for each in (1, 2, 5) if each == 1 or each * power <= wanted))
