"""Known populations, and designs to sample them with. The class of interest is 0 unless `targets` says otherwise."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from mapassay.core.sampling.apportion import balanced
from scipy.ndimage import gaussian_filter


@dataclass
class Case:
    matrix: np.ndarray  # the population's error matrix, as shares
    draw: Callable  # from a random generator to the arguments of `assess`
    targets: tuple = (0,)
    region: bool = False  # the truth is that of region 1


def stratified_case(cells, sizes, **options):
    """`cells` is (strata, map classes, reference classes), as shares of an endless population."""
    shares = cells.sum(axis=(1, 2))

    def draw(rng):
        counts = np.array([rng.multinomial(n, each.ravel() / each.sum()) for n, each in zip(sizes, cells)])
        strata, mapped, reference = np.nonzero(counts := counts.reshape(cells.shape))
        areas = dict(enumerate(shares))
        return {
            "mapped": mapped,
            "reference": reference,
            "strata": strata,
            "counts": counts[counts > 0],
            "areas": areas,
        }

    return Case(cells.sum(axis=0), draw, **options)


def random_matrix(rng, classes, least_share=0.003):
    """A target of 0.3–20% of the map, with user's accuracy .60–.95 and producer's accuracy .55–.95."""
    target = np.exp(rng.uniform(np.log(least_share), np.log(0.2)))
    others = (1 - target) * rng.dirichlet(np.full(classes - 1, 1.5))
    users, producers = rng.uniform(0.6, 0.95), rng.uniform(0.55, 0.95)
    leaning = others * rng.lognormal(0, 0.7, classes - 1)
    omitted = np.minimum(target * users * (1 / producers - 1) * leaning / leaning.sum(), others / 2)
    matrix = np.diag([target * users, *(others - omitted)])
    matrix[0, 1:], matrix[1:, 0] = target * (1 - users) * others / others.sum(), omitted
    return matrix


def random_sizes(rng, shares):
    """300–1,200 units, in proportion to area with a floor of 30–100."""
    size = int(rng.integers(300, 1201))
    return balanced(size, shares, None, min(int(rng.integers(30, 101)), size // len(shares)))


def by_class(matrix):
    return np.eye(len(matrix))[:, :, None] * matrix


def map_class_strata(rng):
    matrix = random_matrix(rng, rng.integers(2, 6))
    return stratified_case(by_class(matrix), random_sizes(rng, matrix.sum(axis=1)))


def buffer_strata(rng):
    """The target's interior and edge, a buffer that holds 50–90% of its omissions, and the rest."""
    matrix = random_matrix(rng, 3)
    cells = np.zeros((4, 3, 3))
    cells[1, 0] = matrix[0] * [rng.uniform(0.2, 0.6), *[rng.uniform(0.5, 0.9)] * 2]
    cells[0, 0] = matrix[0] - cells[1, 0]
    near = min(matrix[0].sum() * rng.uniform(0.5, 2), 0.4)
    cells[2, 1:] = matrix[1:] * [rng.uniform(0.5, 0.9), near, near]
    cells[3, 1:] = matrix[1:] - cells[2, 1:]
    return stratified_case(cells, random_sizes(rng, cells.sum(axis=(1, 2))))


def strata_of_another_map(rng):
    """Stratified on a map that agrees with this one on 60–95% of the target."""
    matrix = random_matrix(rng, 3, 0.01)
    target, shared = matrix[0].sum(), rng.uniform(0.6, 0.95)
    in_first = np.full((3, 3), target * (1 - shared) / (1 - target) / 2)
    in_first[0], in_first[1:, 0] = [shared, shared - 0.25, shared - 0.25], 0.4
    cells = np.array([matrix * in_first, matrix * (1 - in_first)])
    return stratified_case(cells, random_sizes(rng, cells.sum(axis=(1, 2))))


def regions(rng):
    """A region of 20–60% of each stratum, in a design stratified by class."""
    case, inside = map_class_strata(rng), rng.uniform(0.2, 0.6)

    def draw(rng):
        sample = case.draw(rng)
        within = rng.binomial(sample["counts"], inside)
        doubled = {name: np.tile(sample[name], 2) for name in ("mapped", "reference", "strata")}
        counts = np.concatenate([within, sample["counts"] - within])
        return {**sample, **doubled, "counts": counts, "regions": np.repeat([1, 2], len(within))}

    return Case(case.matrix * inside, draw, region=True)


def patchy_landscape(rng, side):
    """A map and its truth, with a target of 3–30% and errors in patches."""

    def field(scale):
        values = gaussian_filter(rng.standard_normal((side, side)), scale, mode="wrap")
        return values / values.std()

    cover, noise = field(rng.uniform(2, 8)), field(rng.uniform(0.3, 3))
    share = np.exp(rng.uniform(np.log(0.03), np.log(0.3)))
    seen = cover + rng.uniform(0.15, 0.5) * noise
    mapped = seen > np.quantile(seen, share * rng.uniform(0.8, 1.2))
    return mapped.astype(int), (cover > np.quantile(cover, share)).astype(int)


def matrix_of(mapped, reference):
    return np.bincount((2 * mapped + reference).ravel(), minlength=4).reshape(2, 2) / mapped.size


def clusters(rng):
    """40–200 blocks of 3 × 3 to 6 × 6 pixels, whole or subsampled, in one stratum or in two."""
    side, count = rng.integers(3, 7), rng.integers(40, 201)
    maps = patchy_landscape(rng, 420)
    mapped, reference = (each.reshape(420 // side, side, -1, side).swapaxes(1, 2).reshape(-1, side**2) for each in maps)
    taken = side**2 if rng.random() < 0.5 else rng.integers(3, 9)
    stratum = (mapped == 0).any(axis=1) * (rng.random() < 0.5)
    members = [np.flatnonzero(stratum == each) for each in np.unique(stratum)]

    def draw(rng):
        blocks = np.concatenate([rng.choice(each, count // len(members), replace=False) for each in members])
        block, place = np.repeat(blocks, taken), rng.random((len(blocks), side**2)).argsort()[:, :taken].ravel()
        return {
            "mapped": mapped[block, place],
            "reference": reference[block, place],
            "strata": stratum[block].astype(int),
            "clusters": block,
            "cluster_sizes": np.full(len(block), side**2),
            "cluster_counts": dict(enumerate(map(len, members))),
            "areas": {i: len(each) / len(stratum) for i, each in enumerate(members)},
        }

    return Case(matrix_of(*maps), draw)


def unequal_weights(rng):
    """300–1,000 units whose chances vary log-normally, and are up to 8 times higher where the target is mapped."""
    mapped, reference = (each.ravel() for each in patchy_landscape(rng, 420))
    chance = rng.lognormal(0, rng.uniform(0.3, 0.9), mapped.size) * np.where(mapped == 0, rng.uniform(1, 8), 1)
    ends, size = np.cumsum(chance), rng.integers(300, 1001)

    def draw(rng):
        unit = np.searchsorted(ends, rng.random(size) * ends[-1])
        sample = {"mapped": mapped[unit], "reference": reference[unit], "weights": 1 / chance[unit]}
        return {**sample, "strata": np.ones(size, int), "areas": 1.0}

    return Case(matrix_of(mapped, reference), draw)


def fractions(rng):
    """Shares of the target in 3 × 3 blocks, in three strata by the mapped share."""
    mapped, reference = (
        (each == 0).reshape(140, 3, 140, 3).mean(axis=(1, 3)).ravel() for each in patchy_landscape(rng, 420)
    )
    stratum = np.digitize(mapped, [0.01, 0.6])
    members = [np.flatnonzero(stratum == each) for each in range(3)]
    shares = np.bincount(stratum) / len(stratum)
    sizes = random_sizes(rng, shares)

    def draw(rng):
        unit = np.concatenate([rng.choice(each, n) for each, n in zip(members, sizes)])
        sample = {"mapped": mapped[unit], "reference": reference[unit], "strata": stratum[unit]}
        return {**sample, "areas": dict(enumerate(shares)), "shares": True}

    both = np.minimum(mapped, reference).mean()
    matrix = np.array([[both, mapped.mean() - both], [reference.mean() - both, 0]])
    matrix[1, 1] = 1 - matrix.sum()
    return Case(matrix, draw, targets=("target",))


def real_matrix(counts):
    """800 units, in proportion to area with at least 50 a class, on a census of two real maps."""
    matrix = np.array(counts) / np.sum(counts)
    return stratified_case(by_class(matrix), balanced(800, matrix.sum(axis=1), None), targets=tuple(range(len(matrix))))
