"""A simulated forest whose two species differ in nothing but the skewness of their echoes."""

import json

import numpy as np
from scipy.stats import skewnorm

from ._waveforms import BASELINE, HEIGHT, METRES_PER_NS, echo_shapes, write_las

PLOTS, TREES, PULSES, SAMPLES = 16, 10, 12, 160  # trees in a plot, pulses on a tree
UNKNOWN_PLOTS = 2
RADIUS, FLIGHT_WINDOW = 3.0, 120.0  # metres; the first sample is at this elevation, 20 m above the ground


def make(folder, alphas=(0.8, 2.0), seed=1):
    """Writes flight.las and crowns.geojson. Gives each crown's true species, also where the file leaves it empty."""
    rng = np.random.default_rng(seed)
    plot, tree = np.divmod(np.arange(PLOTS * TREES), TREES)
    centres = np.column_stack([500_000 + 8.0 * tree, 5_000_000 + 20.0 * plot])
    kind = rng.integers(0, 2, len(plot))

    def by_pulse(mean, between_trees, within_tree):
        trees = mean + rng.normal(0, between_trees, len(plot))
        return np.repeat(trees, PULSES) + rng.normal(0, within_tree, len(plot) * PULSES)

    alpha, width = by_pulse(np.take(alphas, kind), 0.3, 0.3), by_pulse(3.2, 0.25, 0.2)
    crown = echo_shapes(SAMPLES, by_pulse(45, 6, 4), width, alpha) * by_pulse(7 * HEIGHT, 150, 100)[:, None]
    ground = 2.5 * HEIGHT * skewnorm.pdf(np.arange(SAMPLES), 0, 20 / METRES_PER_NS, 2)
    samples = BASELINE + crown + ground + rng.normal(0, HEIGHT / 50, crown.shape)
    places = np.repeat(centres, PULSES, axis=0) + rng.uniform(-0.6, 0.6, (len(samples), 2)) * RADIUS
    write_las(folder / "flight.las", samples, np.column_stack([places, np.full(len(places), FLIGHT_WINDOW)]))

    species = np.take(["beech", "spruce"], kind).tolist()
    angles = np.arange(13) % 12 * np.pi / 6
    outline = RADIUS * np.column_stack([np.cos(angles), np.sin(angles)])
    crowns = [
        {
            "type": "Feature",
            "properties": {"plot": int(number) + 1, "species": name if number < PLOTS - UNKNOWN_PLOTS else None},
            "geometry": {"type": "Polygon", "coordinates": [(centre + outline).round(2).tolist()]},
        }
        for number, name, centre in zip(plot, species, centres)
    ]
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32633"}}
    (folder / "crowns.geojson").write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": crowns}))
    return species
