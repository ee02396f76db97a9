"""How often 95% intervals from 200 units hold the census value, for continuous maps and paired differences."""

import numpy as np
from timing import print_table

# isort: split
from mapassay.core.estimation.design import Design
from mapassay.core.estimation.paired import compare_maps, paired_difference
from mapassay.core.estimation.values import estimate_errors

REPEATS = 2000
PIXELS, UNITS, CLUSTER = 400_000, 200, 4
DESIGNS = ("simple", "stratified", "cluster")
ERRORS = {
    "normal": lambda rng, level: 20 * rng.normal(size=PIXELS),
    "growing with the value": lambda rng, level: 0.25 * level * rng.normal(size=PIXELS),
    "exponential": lambda rng, level: 20 * rng.exponential(size=PIXELS) - 15,
    "log-normal, σ = 0.75": lambda rng, level: 20 - 15 * rng.lognormal(0, 0.75, PIXELS),
    "2% gross errors": lambda rng, level: 15 * rng.normal(size=PIXELS) + 75 * (rng.random(PIXELS) < 0.02),
}
PAIRS = {"equal": (0.15, 0.15, 0.5), "B better": (0.25, 0.15, 0.5), "nearly the same": (0.10, 0.08, 0.97)}


def draw(rng, kind, members):
    """Pixels and their design. Strata get equal shares of the sample; a cluster is a run of pixels."""
    ones, zeros = np.ones(UNITS), np.zeros(UNITS, int)
    if kind == "simple":
        return rng.integers(PIXELS, size=UNITS), Design([0], zeros, ones, ones, np.zeros(1), np.nan)
    if kind == "cluster":
        cluster, clusters = np.arange(UNITS) // CLUSTER, UNITS // CLUSTER
        pixels = CLUSTER * rng.integers(PIXELS // CLUSTER, size=clusters)[cluster] + np.arange(UNITS) % CLUSTER
        return pixels, Design([0], zeros, ones, ones, np.zeros(1), np.nan, cluster, np.ones(clusters))
    stratum = np.arange(UNITS) * len(members) // UNITS
    pixels = np.concatenate([rng.choice(each, UNITS // len(members)) for each in members])
    weight = np.array([len(each) for each in members], float)[stratum]
    return pixels, Design(list(range(len(members))), stratum, weight, ones, np.zeros(len(members)), np.nan)


def in_runs(rng, values):
    """Half of the pixels take the value of their cluster's first."""
    return np.where(rng.random(PIXELS) < 0.5, values[::CLUSTER].repeat(CLUSTER), values)


def holds(estimate, truth):
    return estimate.lower <= truth <= estimate.upper


def value_rows(rng):
    level = rng.gamma(4, 25, PIXELS // CLUSTER).repeat(CLUSTER)
    strata = np.digitize(level, np.quantile(level, [0.4, 0.7, 0.9]))
    members = [np.flatnonzero(strata == each) for each in range(4)]
    for name, make in ERRORS.items():
        error = in_runs(rng, make(rng, level))
        reference, mse = level - error, np.mean(error**2)
        concordance = 2 * np.cov(level, reference)[0, 1] / (level.var() + reference.var() + error.mean() ** 2)
        truths = (error.mean(), np.abs(error).mean(), mse**0.5, 1 - mse / reference.var(), concordance)
        for kind in DESIGNS:
            hits = []
            for _ in range(REPEATS):
                pixels, design = draw(rng, kind, members)
                e = estimate_errors(design, level[pixels], reference[pixels])
                wald = abs(e.rmse.estimate - mse**0.5) <= 1.96 * e.rmse.se
                hits.append([*map(holds, (e.me, e.mae, e.rmse, e.r2, e.ccc), truths), wald])
            yield name, kind, *(f"{share:.1%}" for share in np.mean(hits, axis=0))


def pair_rows(rng):
    reference = rng.choice(4, PIXELS // CLUSTER, p=[0.5, 0.3, 0.15, 0.05]).repeat(CLUSTER)
    for name, (wrong_a, wrong_b, shared) in PAIRS.items():
        luck, other = in_runs(rng, rng.random(PIXELS)), (reference + rng.integers(1, 4, PIXELS)) % 4
        luck_b = np.where(rng.random(PIXELS) < shared, luck, in_runs(rng, rng.random(PIXELS)))
        a, b = np.where(luck < wrong_a, other, reference), np.where(luck_b < wrong_b, other, reference)
        members = [np.flatnonzero(a == each) for each in range(4)]
        overall = np.mean(a == reference) - np.mean(b == reference)
        users = [np.mean(reference[a == k] == k) - np.mean(reference[b == k] == k) for k in range(4)]
        producers = [np.mean(a[reference == k] == k) - np.mean(b[reference == k] == k) for k in range(4)]
        for kind in DESIGNS:
            hits, class_hits = [], []
            for repeat in range(REPEATS // 2):
                pixels, design = draw(rng, kind, members)
                on_a, on_b, truth = a[pixels], b[pixels], reference[pixels]
                hits.append(holds(paired_difference(design, on_a == truth, on_b == truth), overall))
                if repeat % 10 == 0:
                    found = compare_maps(design, on_a.tolist(), on_b.tolist(), truth.tolist())
                    pairs = [(found.users[k], users[k]) for k in found.users]
                    pairs += [(found.producers[k], producers[k]) for k in found.producers]
                    class_hits += [holds(*pair) for pair in pairs if not np.isnan(pair[0].estimate)]
            yield name, kind, f"{np.mean(hits):.1%}", f"{np.mean(class_hits):.1%}"


if __name__ == "__main__":
    header = ["Errors", "Design", "ME", "MAE", "RMSE", "R²", "Concordance", "RMSE ± 1.96 SE"]
    print_table(header, list(value_rows(np.random.default_rng(1))))
    print()
    print_table(["Maps", "Design", "Overall difference", "By class"], list(pair_rows(np.random.default_rng(2))))
