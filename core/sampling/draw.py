"""Draws a sample from a map, as a table of points that carries its design."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..errors import InputError, NotAClassMapError, listed
from ..formats.table import Table
from ..labels import Label, positions
from ..progress import SILENT, Progress
from ..raster.census import Census, take_census
from ..raster.crs import short_name, transform
from ..raster.footprint import Footprint
from ..raster.legend import class_styles
from ..raster.lookup import values_at_points
from ..raster.source import Raster
from ..sample.plan import WHOLE_MAP
from ..sample.strata import Strata, read_allocation, strata_of
from .apportion import balanced, check_size
from .clusters import select_clusters
from .existing import read_existing
from .selection import Pixels, select_in_strata, select_on_grid


@dataclass(frozen=True, eq=False)
class Sample:
    table: Table
    strata: Strata  # with the number drawn in each


def draw_sample(
    class_map: Raster,
    size: int | Table,
    seed: int,
    *,
    design: str = "stratified",
    strata_map: Raster | None = None,
    area_method: str = "ground",
    cluster_size: int = 3,
    per_cluster: int | None = None,
    spread: bool = False,
    existing: Table | None = None,
    progress: Progress = SILENT,
) -> Sample:
    """`size` is a number of units, or an allocation table. The same seed gives the same pixels.

    The units of an `existing` sample count towards the size.
    """
    if design in ("systematic", "cluster") and (spread or existing is not None):
        option = "SPREAD" if spread else "EXISTING"
        raise InputError(f"{option} is for stratified and simple samples. Leave it out, or choose another DESIGN.")
    if design == "cluster" and strata_map is not None:
        raise InputError("A cluster sample is drawn over the whole map, without strata. Leave out STRATA_MAP.")
    census = _census(strata_map or class_map, design, area_method, progress.part(0, 0.55))
    is_class_map = not isinstance(census.raster, Footprint)
    strata = strata_of(census) if is_class_map and design != "cluster" else _one_stratum(census)
    old = None if existing is None else read_existing(existing, census, strata, design, progress.part(0.55, 0.6))
    kept, drawn = (len(old.table), old.drawn) if old else (0, 0)
    # The seed of the first draw, used again, would put the new units right beside the old ones.
    rng, selecting = np.random.default_rng([seed, kept] if old else seed), progress.part(0.6, 0.95)
    total = size if isinstance(size, int) else sum(read_allocation(size).values())
    if total < kept + isinstance(size, int) and old:
        raise InputError(
            f"The size counts the {kept:,} existing units too, so {total:,} adds none. Give a larger total."
        )
    if design == "stratified" and isinstance(size, int):
        counts = balanced(size, strata.hectares, strata.units, drawn=drawn)
    elif design == "stratified" and isinstance(size, Table):
        counts = _allocated(size, strata)
        if (full := np.flatnonzero(counts < drawn)).size:
            progress.warn(f"Stratum {listed(strata.labels[i] for i in full)} already has more units than allocated.")
            counts = np.maximum(counts, drawn)
    check_size(total, census.pixels.sum())
    clusters: dict[str, Any] = {}
    select = partial(select_in_strata, rng=rng, progress=selecting, spread=spread, existing=old.pixels if old else None)
    if design == "stratified":
        pixels = select(census, [[i] for i in range(len(counts))], counts.tolist())
    elif design == "simple":
        pixels = select(census, [range(len(census.codes))], [total])
    elif design == "systematic":
        pixels = select_on_grid(census, total, rng, selecting)
    else:
        pixels, cluster, whole, blocks = select_clusters(census, total, cluster_size, per_cluster, rng, selecting)
        clusters = {"cluster": cluster, "cluster_px": whole, "clusters": np.full(len(cluster), blocks)}
        strata = replace(strata, clusters=np.array([blocks]))
    if not clusters:  # in random order, the first units are a valid sample too
        pixels = pixels.take(np.append(np.arange(kept), kept + rng.permutation(len(pixels.rows) - kept)))
    columns = {"spread": np.ones(len(pixels.rows), int)} if spread else clusters
    sample = _as_sample(class_map, census, strata, pixels, design, seed, columns, progress.part(0.95, 1))
    return replace(sample, table=old.merged_into(sample.table)) if old else sample


def _census(raster: Raster, design: str, area_method: str, progress: Progress) -> Census:
    try:
        return take_census(raster, area_method, for_sampling=True, progress=progress)
    except NotAClassMapError:
        if design == "stratified":
            raise
        return take_census(Footprint(raster), area_method, for_sampling=True, progress=progress)


def _one_stratum(census: Census) -> Strata:
    return Strata([WHOLE_MAP], census.hectares.sum(keepdims=True), census.pixels.sum(keepdims=True))


def _allocated(table: Table, strata: Strata) -> np.ndarray:
    """The table's counts in the order of the map's strata, which must be the same ones."""
    wanted = {strata.resolved(label): count for label, count in read_allocation(table).items()}
    assert strata.units is not None
    same_inputs = "Allocate and draw with the same MAP (or STRATA_MAP), BOUNDARY and EXCLUDE."
    if absent := [label for label, count in wanted.items() if count and label not in strata.labels]:
        raise InputError(f"Stratum {listed(absent)} of {table.name} is not on the map. {same_inputs}")
    if starved := [label for label in strata.labels if not wanted.get(label)]:
        raise InputError(
            f"Stratum {listed(starved)} is on the map but gets no unit in {table.name}, so nothing would be known "
            "of it. Give it at least 2 units, or put it in EXCLUDE."
        )
    if table.find("units") and (planned := np.nansum(table.numbers("units")[: len(wanted)])):
        found = strata.units.sum()
        if abs(planned / found - 1) > 0.01:
            raise InputError(
                f"{table.name} was made for {planned:,.0f} pixels, but the map has {found:,}. {same_inputs}"
            )
    counts = np.array([wanted[label] for label in strata.labels])
    if (over := counts > strata.units).any():
        i = int(over.argmax())
        raise InputError(
            f"Stratum {strata.labels[i]} gets {counts[i]:,} units in {table.name}, but has only "
            f"{strata.units[i]:,} pixels. Lower its n."
        )
    return counts


def _as_sample(
    class_map: Raster,
    census: Census,
    strata: Strata,
    pixels: Pixels,
    design: str,
    seed: int,
    more_columns: dict[str, Any],
    progress: Progress,
) -> Sample:
    size, grid = len(pixels.rows), census.raster.grid
    labels: list[Label] = [WHOLE_MAP] * size if strata.labels == [WHOLE_MAP] else pixels.codes.tolist()
    stratum = positions(labels, strata.labels)
    drawn = np.bincount(stratum, minlength=len(strata.labels))
    crs = class_map.grid.crs or grid.crs
    centres = grid.centres(pixels.rows, pixels.cols)
    points = transform(centres, grid.crs, crs)
    mapped = pixels.codes.tolist() if census.raster is class_map else _map_values(class_map, points, progress)
    styles = class_styles(class_map, {code for code in mapped if isinstance(code, int)})
    assert strata.units is not None
    columns = {
        "id": np.arange(1, size + 1),
        "stratum": labels,
        "map": mapped,
        "map_name": [styles[code].name if code in styles else None for code in mapped],
        "reference": [None] * size,
        "weight": pixels.weights,
        **more_columns,
        "design": [design] * size,
        "seed": np.full(size, seed),
        "n_stratum": drawn[stratum],
        "n_total": np.full(size, size),
        "stratum_ha": strata.hectares[stratum],
        "units": strata.units[stratum].astype(np.int64),
        "total_ha": np.full(size, strata.hectares.sum()),
        "x": points[:, 0],
        "y": points[:, 1],
        "crs": [short_name(crs)] * size,
        "pixel": [_pixel_sides(census.raster if points is centres else class_map)] * size,
    }
    return Sample(Table(columns, "the sample", points=points, crs=crs), strata.with_n(drawn))


def _pixel_sides(raster: Raster) -> str:
    return " ".join(f"{step + 0.0:.12g}" for step in raster.grid.steps.ravel())


def _map_values(class_map: Raster, points: np.ndarray, progress: Progress) -> list[Any]:
    """Codes on a class map, and numbers on a continuous one."""
    found = values_at_points(class_map, points, progress)
    if not found.valid.all():
        raise InputError(
            f"STRATA_MAP has data where {class_map.name} has none ({np.count_nonzero(~found.valid):,} of the units "
            "drawn). Make the strata from this map with the same EXCLUDE, or give a BOUNDARY inside both."
        )
    values = found.numbers()
    return found.classes(class_map) if (values == np.rint(values)).all() else values.tolist()
