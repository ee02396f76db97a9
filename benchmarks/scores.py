"""Curves against scikit-learn, and `ensemble` against QGIS's own tools.

Run `scripts/python benchmarks/scores.py` with QGIS 3.22: the qgis_process of 3.44 lists no QGIS raster calculator.
"""

import pathlib
import tempfile

from timing import CACHE, best_of, print_table, whole_process

# isort: split
import numpy as np
from mapassay.core.raster.grid import Grid, Window
from mapassay.core.raster.write import RasterWriter
from mapassay.core.scores.evaluation import evaluate_scores
from osgeo import gdal
from scipy.ndimage import gaussian_filter
from sklearn import metrics

SCORES = 1_000_000
RUNS = 10
TILE = 2000


def curves():
    rng = np.random.default_rng(1)
    observed = (rng.random(SCORES) < 0.3).astype(int)
    scores = rng.normal(observed, 1.0)

    def ours():
        run = evaluate_scores(observed, scores).pooled  # also gives DeLong's interval
        return run.auc.estimate, run.auc_pr, run.cut.threshold

    def peer():
        fpr, tpr, thresholds = metrics.roc_curve(observed, scores)
        precision, recall, _ = metrics.precision_recall_curve(observed, scores)
        # Both areas come from the curves: roc_auc_score and average_precision_score would each sort again.
        return metrics.auc(fpr, tpr), -(np.diff(recall) * precision[:-1]).sum(), thresholds[np.argmax(tpr - fpr)]

    np.testing.assert_allclose(ours(), peer(), rtol=1e-9)
    mine, theirs = best_of(5, ours, peer)
    return [
        f"Curves, AUC, AUC-PR and threshold of {SCORES:,} scores",
        mine,
        "",
        "scikit-learn",
        theirs,
        "",
        theirs / mine,
    ]


def cached_runs(side):
    """Compressed Float32 rasters with a smooth signal, noise in every cell, and nodata in a tenth of them."""
    paths = [CACHE / f"suitability_{side}_{run}.tif" for run in range(1, RUNS + 1)]
    rng = np.random.default_rng(1)
    grid = Grid(side, side, (400_000, 30, 0, 5_200_000, 0, -30), "EPSG:32633")
    for path in paths if not all(each.exists() for each in paths) else ():
        signal = gaussian_filter(np.random.default_rng(2).standard_normal((TILE // 10,) * 2), 6, mode="wrap")
        signal = np.kron(signal / signal.std(), np.ones((10, 10)))
        tile = np.where(signal < -1.28, -9999, 1 / (1 + np.exp(1 - 2 * signal - rng.normal(0, 0.5, signal.shape))))
        strip = np.tile(tile.astype(np.float32), (2, side // TILE))
        with RasterWriter(f"{path}.part", grid, np.float32, -9999) as writer:
            for row in range(0, side, 1024):
                height = min(1024, side - row)
                writer.write(Window(row, 0, height, side), strip[row % TILE :][:height])
        pathlib.Path(f"{path}.part").replace(path)
    return paths


def ensemble(side, folder):
    paths = cached_runs(side)
    for path in paths:
        path.read_bytes()  # or whoever goes first would wait for the disk alone
    mean, binary, peer_mean, peer_binary = (folder / f"{side}_{name}.tif" for name in "abcd")
    mine, memory = whole_process("mapassay:ensemble", RASTERS=paths, THRESHOLD=0.5, OUTPUT=mean, BINARY=binary)
    steps = [
        whole_process("native:cellstatistics", INPUT=paths, STATISTIC=2, REFERENCE_LAYER=paths[0], OUTPUT=peer_mean),
        whole_process(
            "qgis:rastercalculator", EXPRESSION=f'"{peer_mean.stem}@1" >= 0.5', LAYERS=peer_mean, OUTPUT=peer_binary
        ),
    ]
    found, known = (np.count_nonzero(gdal.Open(str(path)).ReadAsArray() == 1) for path in (binary, peer_binary))
    assert abs(found - known) <= 1e-6 * known, (found, known)
    theirs, their_memory = sum(seconds for seconds, _ in steps), max(peak for _, peak in steps)
    task = f"Mean and binary map of {RUNS} rasters of {side:,} × {side:,}"
    return [task, mine, round(memory), "cell statistics, raster calculator", theirs, round(their_memory), theirs / mine]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        results = [curves(), *(ensemble(side, pathlib.Path(scratch)) for side in (4000, 8000))]
    print_table(["Task", "MapAssay (s)", "Peak (MB)", "Peer", "Peer (s)", "Peer's peak (MB)", "Ratio"], results)
