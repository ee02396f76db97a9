"""Which design gives the target's area most precisely? By simulation against a stand-in for the truth."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from math import ceil, nan

import numpy as np

from ..estimation.proportions import estimate_outcomes
from ..estimation.weighting import Frame, build_design
from ..formats.metrics import Metric, metrics_table
from ..formats.table import Table
from ..progress import SILENT, Progress
from ..raster.grid import Window
from ..raster.scan import scan, windows_of
from .allocation import allocate
from .clusters import select_clusters
from .selection import grid_lines
from .simulation import Performance, Population, Repeats, performance, post_stratified_repeats, stratified_repeats
from .world import World

USUAL = "balanced"
_MAX_POOL = 2_000_000  # pixels of the blocks that cluster samples are dealt from


@dataclass(frozen=True, eq=False)
class DesignComparison:
    designs: dict[str, Performance]
    true_hectares: float
    mapped_hectares: float
    size: int
    repeats: int
    cluster_size: int
    confidence: float
    seed: int

    @property
    def best(self) -> str:
        return min(self.designs, key=lambda name: self.designs[name].margin)

    def labels_needed(self, name: str) -> float:
        """For the margin that the usual design has, taking variance to fall as 1 / size."""
        design, usual = self.designs[name], self.designs[USUAL]
        return round(design.labels * (design.margin / usual.margin) ** 2) if usual.margin else nan

    def to_table(self) -> Table:
        metrics: list[Metric] = [("true_ha", None, self.true_hectares), ("mapped_ha", None, self.mapped_hectares)]
        for name, design in self.designs.items():
            metrics += [(figure, name, value) for figure, value in vars(design).items()]
            metrics.append(("labels_needed", name, self.labels_needed(name)))
        return metrics_table(metrics)


def compare_designs(
    world: World,
    size: int,
    repeats: int,
    seed: int,
    *,
    cluster_size: int = 3,
    confidence: float = 95,
    progress: Progress = SILENT,
) -> DesignComparison:
    rng, (classes, population) = np.random.default_rng(seed), world.by_class()
    stratified = {
        method: stratified_performance(
            world, method, size, repeats, rng, confidence, progress.part(i / 20, (i + 1) / 20)
        )
        for i, method in enumerate(("proportional", USUAL, "optimal"))
    }
    n = rng.multinomial(size, population.share, repeats)
    hits = population.hits(n, rng)
    n = np.minimum(n, population.units)
    samples = {
        "simple": post_stratified_repeats(population, n, n, hits, confidence, progress.part(0.15, 0.2)),
        "systematic": _systematic(world, population, size, repeats, rng, confidence, progress.part(0.2, 0.35)),
        "cluster": _cluster(world, size, repeats, cluster_size, rng, confidence, progress.part(0.35, 1)),
    }
    truth = population.target.mean
    designs = {**{name: performance(each, truth, confidence) for name, each in samples.items()}, **stratified}
    areas = truth * classes.hectares.sum(), classes.hectares[classes.labels.index(world.target)]
    return DesignComparison(designs, *areas, size, repeats, cluster_size, confidence, seed)


def stratified_performance(
    world: World,
    method: str,
    size: int,
    repeats: int,
    rng: np.random.Generator,
    confidence: float = 95,
    progress: Progress = SILENT,
) -> Performance:
    """The allocation never sees the truth. Only the number of hits in each stratum matters, so only that is drawn."""
    strata, population = world.by_zone() if method == "optimal" else world.by_class()
    counts = allocate(strata, size=size, method=method).forecast.n
    n = np.tile(counts, (repeats, 1))
    samples = stratified_repeats(population, n, population.hits(n, rng) / n, confidence, progress)
    truth = population.target
    return performance(samples, truth.mean, confidence, truth.se(population.share, counts, population.units))


def _systematic(
    world: World,
    population: Population,
    size: int,
    repeats: int,
    rng: np.random.Generator,
    confidence: float,
    progress: Progress,
) -> Repeats:
    grids = [grid_lines(world.census, size, rng) for _ in range(repeats)]
    tally = partial(_tally_grids, world, grids, len(population.units), progress)
    n, weight, hit_weight = np.zeros((3, repeats, len(population.units)))
    for found in scan(tally, windows_of(world.census.raster), 4, progress=progress.part(0, 0.7)):
        n, weight, hit_weight = n + found[0], weight + found[1], hit_weight + found[2]
    return post_stratified_repeats(population, n, weight, hit_weight, confidence, progress.part(0.7, 1))


def _tally_grids(
    world: World, grids: list[list[np.ndarray]], classes: int, progress: Progress, window: Window
) -> np.ndarray:
    """The units, their area and the area of the hits (3, repeats, classes) that each grid has in a window."""
    block, valid = world.census.raster.read(window)
    found, step = np.zeros((3, len(grids), classes)), 50
    for start in range(0, len(grids) if valid.any() else 0, step):
        progress.check()
        places = []
        for rows, cols in grids[start : start + step]:
            rows, cols = rows - window.row, cols - window.col
            rows, cols = rows[(rows >= 0) & (rows < window.height)], cols[(cols >= 0) & (cols < window.width)]
            cells = (rows[:, None] * window.width + cols).ravel()
            places.append(cells[valid.take(cells)])
        cells, repeat = np.concatenate(places), np.repeat(np.arange(len(places)), list(map(len, places)))
        codes = block.take(cells)
        areas = world.census.pixel_areas.at(window.row + cells // window.width, window.col + cells % window.width)
        key = repeat * classes + world.class_index(codes)
        for sums, values in zip(found, (None, areas, areas * world.is_target(codes))):
            sums[start : start + step] = np.bincount(key, values, len(places) * classes).reshape(-1, classes)
    return found


def _cluster(
    world: World, size: int, repeats: int, side: int, rng: np.random.Generator, confidence: float, progress: Progress
) -> Repeats:
    """One large draw of blocks is dealt out to the repeats, and shuffled again whenever it runs out."""
    blocks = max(ceil(size / side**2), 2)
    wanted = blocks * side**2 * min(repeats, max(_MAX_POOL // size, 1))
    pool = select_clusters(world.census, wanted, side, None, rng, progress.part(0, 0.2), or_all=True)
    members = np.split(np.arange(len(pool.cluster)), np.flatnonzero(np.diff(pool.cluster)) + 1)
    blocks, deck, rows = min(blocks, len(members)), np.empty(0, int), []
    for repeat in range(repeats):
        progress(0.2 + 0.8 * repeat / repeats)
        deck = rng.permutation(len(members)) if len(deck) < blocks else deck
        units, deck = np.concatenate([members[i] for i in deck[:blocks]]), deck[blocks:]
        frame = Frame(
            np.ones(len(units), int),
            weights=pool.pixels.weights[units],
            clusters=pool.cluster[units],
            cluster_sizes=pool.cluster_pixels[units],
            cluster_counts={1: pool.population},
        )
        hit = world.is_target(pool.pixels.codes[units])
        membership = np.array([hit, ~hit, hit & ~hit], float)[:, None]
        possible = np.array([True, True, False])[:, None, None]
        design = build_design(frame, np.ones(len(units), bool))
        found = estimate_outcomes(design, membership, possible, confidence=confidence).estimates[0]
        rows.append((found.estimate, found.se, found.lower, found.upper, len(units)))
    return Repeats(*np.array(rows).T)
