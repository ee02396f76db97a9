"""What strata around a class gain over the usual design, and what a look at a pilot costs.

Run `scripts/python benchmarks/efficiency.py`. The figures do not depend on the machine.
"""

import argparse

from timing import CACHE, print_table, public_data

# isort: split
import numpy as np
from mapassay.core import Raster, allocate
from mapassay.core.sampling.comparison import stratified_performance
from mapassay.core.sampling.simulation import stratified_repeats
from mapassay.core.sampling.world import open_world
from osgeo import gdal, gdal_array
from scipy.ndimage import gaussian_filter, map_coordinates

SIZE, PILOT = 800, 200
SHAPE = (1500, 1500)


def saved(name, classes):
    path = CACHE / f"efficiency-{name}.tif"
    dataset = gdal.GetDriverByName("GTiff").CreateCopy(str(path), gdal_array.OpenArray(classes.astype(np.uint8)))
    dataset.SetGeoTransform((0, 30, 0, 0, 0, -30))
    dataset.GetRasterBand(1).SetNoDataValue(0)
    return path


def field(rng, shape, *scales):
    total = sum(scale**1.4 * gaussian_filter(rng.standard_normal(shape), scale) for scale in scales)
    return total / total.std()


def shifted(rng, classes):
    """Boundaries that are off by about a pixel and a half, in a direction that varies from place to place."""
    places = np.indices(classes.shape) + 1.5 * np.array([field(rng, classes.shape, 4) for _ in range(2)])
    moved = map_coordinates(classes, places, order=0, mode="nearest")
    return np.where((moved == 0) | (classes == 0), classes, moved)


def scattered(rng, classes, share):
    """This share of the pixels takes the class of a pixel anywhere on the map."""
    wrong = (rng.random(classes.shape) < share) & (classes > 0)
    return np.where(wrong, rng.choice(classes[classes > 0], classes.shape), classes)


def cases():
    """Each is a title, a map, its truth and the target classes. Only the first was used to choose the defaults."""
    rng, data = np.random.default_rng(1), public_data()
    if data.is_dir():
        yield "New Guinea, 2001 against 2015", *(data / f"new_guinea/landcover{y}.tif" for y in (2001, 2015)), "12379"
        runs = [Raster(data / f"australia_runs/run{run}.tif") for run in (1, 2)]
        ranges = [(1 + (values >= 0.5)) * valid for values, valid in (run.read(run.grid.whole) for run in runs)]
        yield "Australia, one model's range against another's", saved("run1", ranges[0]), saved("run2", ranges[1]), "2"
        park = Raster(data / "tinigua/map.tif")
        forest = park.read(park.grid.whole)[0]
        path, moved = saved("park", forest), shifted(rng, forest)
        yield "Tinigua, boundaries shifted", path, saved("park-shifted", moved), "125"
        yield "Tinigua, shifted and 2% scattered", path, saved("park-both", scattered(rng, moved, 0.02)), "125"

    signals = np.array([field(rng, SHAPE, 3, 8, 25) + bonus for bonus in (1.3, 0.6, 0.1, -0.3, -0.8)])
    classes = 1 + signals.argmax(axis=0)
    path, moved = saved("land", classes), shifted(rng, classes)
    noisy = 1 + (signals + 0.25 * rng.standard_normal(signals.shape)).argmax(axis=0)
    patches = np.where(field(rng, SHAPE, 6) > 1.75, np.roll(classes, 700, axis=(0, 1)), classes)
    yield "Synthetic, boundaries shifted", path, saved("shifted", moved), "12345"
    yield "Synthetic, speckle from a noisy classifier", saved("noisy", noisy), path, "12345"
    yield "Synthetic, shifted and 2% scattered", path, saved("both", scattered(rng, moved, 0.02)), "12345"
    yield "Synthetic, 10% scattered at random", path, saved("scattered", scattered(rng, classes, 0.1)), "12345"
    yield "Synthetic, whole patches missed", path, saved("patches", patches), "12345"


def top_up(world, rng, pilots, repeats, **goal):
    """Bias in standard errors, coverage, and the planned and the forecast margin over the one reported."""
    strata, population = world.by_zone()
    truth, first = population.target, allocate(strata, size=PILOT, method="optimal").forecast.n
    seen = population.hits(np.tile(first, (pilots, 1)), rng)
    plans = {}
    for hits in set(map(tuple, seen)):
        is_target = np.concatenate([np.arange(n) < k for n, k in zip(first, hits)])
        pilot = {"stratum": np.repeat(strata.labels, first), "reference": np.where(is_target, world.target, 0)}
        plans[hits] = allocate(strata, method="optimal", pilot=pilot, label_kind="classes", **goal)
    seen = np.resize(seen, (max(repeats, pilots), len(first)))  # each pilot is topped up several times
    n = np.array([plans[tuple(hits)].forecast.n for hits in seen])
    margins = {hits: (plan.margin, plan.reported_margins[world.target]) for hits, plan in plans.items()}
    forecasts = np.mean([margins[tuple(hits)] for hits in seen], axis=0)
    final = stratified_repeats(population, n, (seen + population.hits(n - first, rng)) / n)
    # The second draw adds no bias, so the bias is the covariance of the pilot's luck with the weight that it gets.
    bias = population.share @ ((seen - first * population.rate) * (1 / n - (1 / n).mean(axis=0))).mean(axis=0)
    se = np.sqrt(np.mean([truth.se(population.share, each, population.units) ** 2 for each in n]))
    reported = 196 * final.se / final.estimate
    coverage = np.mean((final.lower <= truth.mean) & (truth.mean <= final.upper))
    return bias / se, coverage, *(forecasts / reported.mean())


def spanned(values, form):
    return f"{min(values):{form}} to {max(values):{form}}" if len(values) > 1 else f"{values[0]:{form}}"


def main(repeats, pilots):
    rng, detail, gains, top_ups = np.random.default_rng(2), [], [], []
    for title, class_map, truth, targets in cases():
        usual, ours, to_size, to_margin = [], [], [], []
        for target in targets:
            with open_world(Raster(class_map), Raster(truth), target, area_method="planar") as world:
                usual.append(stratified_performance(world, "balanced", SIZE, repeats, rng))
                ours.append(stratified_performance(world, "optimal", SIZE, repeats, rng))
                to_size.append(top_up(world, rng, pilots, repeats, size=SIZE))
                to_margin.append(top_up(world, rng, pilots, repeats, target_margin=ours[-1].margin))
        ratios = [(a.margin / b.margin) ** 2 for a, b in zip(usual, ours)]
        if title.startswith("New Guinea"):
            detail = [
                [target, f"{ratio:.2f}", *(f"{a:.1f}% → {b:.1f}%" for a, b in zip(figures(old), figures(new)))]
                for target, ratio, old, new in zip(targets, ratios, usual, ours)
            ]
        widths = np.exp(np.mean([np.log(b.width / a.width) for a, b in zip(usual, ours)]))
        worst = min(each.coverage.estimate for each in ours)
        gains.append(
            [title, f"{np.exp(np.log(ratios).mean()):.2f}", spanned(ratios, ".2f"), f"{widths:.2f}", f"{worst:.1%}"]
        )
        size, margin = np.array(to_size), np.array(to_margin)
        biases = (f"{np.abs(each[:, 0]).max():.3f}" for each in (size, margin))
        both = np.vstack([size, margin])
        top_ups.append(
            [title, *biases, f"{both[:, 1].min():.1%}", spanned(both[:, 2], ".2f"), spanned(both[:, 3], ".2f")]
        )
    print_table(["New Guinea class", "Gain", "Margin", "Width of the interval", "Coverage"], detail)
    print()
    print_table(["Map and truth", "Gain", "By class", "Width against usual", "Lowest coverage"], gains)
    print()
    header = ["Bias, to a size", "Bias, to a margin", "Lowest coverage", "Planned / reported", "Forecast / reported"]
    print_table(["Map and truth", *header], top_ups)


def figures(design):
    return design.margin, design.width, 100 * design.coverage.estimate


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=4000)
    parser.add_argument("--pilots", type=int, default=400)
    main(**vars(parser.parse_args()))
