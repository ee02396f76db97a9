"""How often the intervals of `core.assess` hold the truth, on populations where the truth is known."""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor

from timing import print_table, public_data  # isort: skip

import numpy as np
import populations
from mapassay.core import InputError, assess
from mapassay.core.estimation.estimate import z_value

FAMILIES = {
    "map_class_strata": 120,
    "buffer_strata": 20,
    "strata_of_another_map": 20,
    "regions": 12,
    "fractions": 12,
    "clusters": 30,
    "unequal_weights": 20,
    "new_guinea": 1,
}
FIGURES = ("area", "users", "producers", "f1", "overall")


def make_case(family, rng):
    if family == "new_guinea":
        census = json.loads((public_data() / "new_guinea" / "expected.json").read_text())
        return populations.real_matrix(census["crosstab_rows_2001_cols_2015"])
    return getattr(populations, family)(rng)


def truths(matrix, k):
    mapped, actual, both = matrix[k].sum(), matrix[:, k].sum(), matrix[k, k]
    return actual, both / mapped, both / actual, 2 * both / (mapped + actual), matrix.trace() / matrix.sum()


def simulate(task):
    """For each target and figure: coverage of score and of Wald, and the median width over the ideal one."""
    family, number, repeats, confidence, seed = task
    rng = np.random.default_rng([seed, list(FAMILIES).index(family), number])
    case, z = make_case(family, rng), z_value(confidence)
    found = np.full((repeats, len(case.targets), len(FIGURES), 4), np.nan)
    for repeat in found:
        try:
            result = assess(**case.draw(rng), confidence=confidence)
        except InputError:
            continue
        result = result.regions[1] if case.region else result
        for row, target in zip(repeat, case.targets):
            if target in result.area:
                estimates = [*(getattr(result, name)[target] for name in FIGURES[:-1]), result.overall]
                row[:] = [(each.estimate, each.se, each.lower, each.upper) for each in estimates]
    truth = np.array([truths(case.matrix, k) for k in range(len(case.targets))])
    estimate, se, lower, upper = np.moveaxis(found, -1, 0)
    defined = np.count_nonzero(~np.isnan(estimate), axis=0)
    score = ((lower <= truth) & (truth <= upper)).sum(axis=0) / defined
    wald = (np.abs(estimate - truth) <= z * se).sum(axis=0) / defined
    width = np.nanmedian(upper - lower, axis=0) / (2 * z * np.nanstd(estimate, axis=0))
    return np.stack([score, wald, width], axis=-1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=list(FAMILIES))
    parser.add_argument("--repeats", type=int, default=1000)
    parser.add_argument("--confidence", type=float, default=95)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    rows = []
    with ProcessPoolExecutor(options.workers) as pool:
        for family in options.families:
            if family == "new_guinea" and not public_data().is_dir():
                continue
            tasks = [(family, i, options.repeats, options.confidence, options.seed) for i in range(FAMILIES[family])]
            results = np.concatenate(list(pool.map(simulate, tasks)))
            for figure, (score, wald, width) in zip(FIGURES, results.transpose(1, 2, 0)):
                numbers = [f"{each:.3f}" for each in (score.mean(), score.min(), wald.mean(), wald.min())]
                rows.append([f"{family} ({len(results)})", figure, *numbers, f"{np.median(width):.2f}"])
    print_table(["Designs", "Figure", "Score mean", "Score worst", "Wald mean", "Wald worst", "Width"], rows)


if __name__ == "__main__":
    main()
