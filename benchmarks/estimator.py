"""`core.assess` beside R's survey package (if Rscript has it)."""

import shutil
import subprocess

from timing import CACHE, best_of, print_table  # isort: skip

import numpy as np
from inputs import write_csv
from mapassay.core import assess

# The same estimates and standard errors, without our score intervals. It prints seconds and overall accuracy.
SURVEY = """
suppressMessages(library(survey)); d <- read.csv(commandArgs(TRUE)); start <- Sys.time()
design <- svydesign(~1, strata = ~map, weights = ~weight, data = d)
overall <- svymean(~I(as.numeric(map == reference)), design); areas <- svytotal(~factor(reference), design)
for (k in unique(d$map)) {
  with_k <- update(design, m = as.numeric(map == k), r = as.numeric(reference == k))
  svyratio(~I(m * r), ~m + r + I((m + r) / 2), with_k)
}
cat(as.numeric(Sys.time() - start, units = "secs"), coef(overall))
"""


def estimate(classes, units):
    rng = np.random.default_rng(classes)
    mapped = rng.integers(classes, size=units)
    reference = np.where(rng.random(units) < 0.85, mapped, rng.integers(classes, size=units))
    areas = rng.lognormal(10, 2, classes)
    (ours,) = best_of(5, lambda: assess(mapped, reference, areas=dict(enumerate(areas))))
    title = f"core.assess, {classes} classes, {units:,} units"
    if not shutil.which("Rscript"):
        return title, ours, "", ""
    write_csv(CACHE / "survey.csv", map=mapped, reference=reference, weight=(areas / np.bincount(mapped))[mapped])
    peer, overall = map(float, subprocess.check_output(["Rscript", "-e", SURVEY, CACHE / "survey.csv"]).split())
    assert abs(overall - assess(mapped, reference, areas=dict(enumerate(areas))).overall.estimate) < 1e-6
    return title, ours, peer, peer / ours


if __name__ == "__main__":
    rows = [estimate(5, 1_000), estimate(50, 100_000)]
    print_table(["Job", "MapAssay (s)", "Peer (s)", "Ratio"], rows)
