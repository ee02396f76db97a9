"""Waveform benchmarks: waveforms.py [speed | errors | gain | million]. With no argument, speed."""

import sys

import numpy as np
from timing import CACHE, best_of, print_table, public_data, whole_process

# isort: split
from examples._waveforms import simulate, write_las
from mapassay.core.formats.table import Table
from mapassay.core.waveform import model, solver
from mapassay.core.waveform.background import baseline_and_noise
from mapassay.core.waveform.batches import batches_of
from mapassay.core.waveform.decomposition import decompose
from mapassay.core.waveform.readers import open_waveforms
from mapassay.core.waveform.search import EchoSearch, Settings
from mapassay.core.waveform.shape import MAX_SKEWNESS, ROOT_TWO_PI, alpha_of, shift_of
from scipy.optimize import least_squares
from scipy.special import ndtr

REAL = {
    "NEON": "neon_harv/return.csv",
    "RIEGL": "riegl_las/100429_152240_2535pt_UTM.las",
    "Leica": "leica_las/internal.las",
    "GEDI": "gedi_l1b/GEDI01_B_2019108080338_O01964_T05337_02_003_01_sub.h5",
}


def real_files():
    paths = {name: public_data() / "waveforms" / path for name, path in REAL.items()}
    return {name: path for name, path in paths.items() if path.exists()}


def problems_of(samples):
    """For each number of echoes: the Gaussian fit as the start, the scaled samples, and which are used."""
    baseline, noise = baseline_and_noise(samples)
    height = np.nanmax(samples, axis=1) - baseline
    scaled = ((samples - baseline[:, None]) / height[:, None]).astype(np.float32)
    search = EchoSearch(scaled, np.zeros(samples.shape, bool), noise / height, Settings(skewed=False))
    search.run()
    return [(start, search.samples[rows], search.used[rows]) for rows, start in search.groups(np.arange(len(samples)))]


def scipy_fit(start, samples, used, **options):
    """The same model, bounds and start, in double precision and with an analytic Jacobian. Gives the sum of squares."""
    time = np.flatnonzero(used)
    observed = samples[time].astype(float)

    def pieces(values):
        ln_energy, mean, ln_width, skewness = values[1:].reshape(-1, 4).T[..., None]
        skewness = np.copysign(np.clip(np.abs(skewness), 1e-4, MAX_SKEWNESS), skewness)
        shift, alpha = shift_of(skewness), alpha_of(skewness)
        rate = np.sqrt(1 - shift**2) * np.exp(-ln_width)
        z = (time - mean) * rate + shift
        bell = 2 / ROOT_TWO_PI * rate * np.exp(ln_energy - z * z / 2)
        return bell * ndtr(alpha * z), bell, z, rate, shift, alpha

    def jacobian(values):
        echo, bell, z, rate, shift, alpha = pieces(values)
        edge = bell * np.exp(-((alpha * z) ** 2) / 2) / ROOT_TWO_PI
        fall = z * echo - alpha * edge
        by_width = fall * (z - shift) - echo
        by_shift = by_width * shift / (1 - shift**2) - fall + edge * z * 2 / np.pi * (alpha / shift) ** 3
        by_skewness = by_shift * (1 - shift**2) ** 2.5 / (1.5 * (4 - np.pi) * shift**2)
        columns = np.stack([echo, fall * rate, by_width, by_skewness], axis=1).reshape(-1, len(time))
        return np.vstack([np.ones(len(time)), columns]).T

    def misfit(values):
        return values[0] + pieces(values)[0].sum(axis=0) - observed

    low, high = (each[0] for each in solver.limits(used[None], model.echoes_of(start[None]).shape[1]))
    return 2 * least_squares(misfit, np.clip(start, low, high), jacobian, (low, high), **options).cost


def speed():
    inputs = {name: next(batches_of(open_waveforms(path))).samples for name, path in real_files().items()}
    if "NEON" in inputs:
        inputs["NEON"][inputs["NEON"] == 0] = np.nan
    inputs["simulated"] = simulate(1000, 1, gaps=(2.5, 9)).samples
    rows = []
    for name, samples in inputs.items():
        rows.append([name, *race(problems_of(samples))])
    header = ["data", "waveforms", "µs each", "times as fast as scipy", "as scipy at our tolerance"]
    print_table([*header, "residual / scipy's: median", "mean", "better / worse by 1%"], rows)


def race(problems):
    squares = {}

    def ours():
        squares["ours"] = np.concatenate([solver.solve(*each, True)[1] for each in problems])

    def loop(key, **options):
        squares[key] = np.array([scipy_fit(*row, **options) for each in problems for row in zip(*each)])

    mine, default, loose = best_of(2, ours, lambda: loop("scipy"), lambda: loop("loose", ftol=solver.TOLERANCE))
    rms, theirs = np.sqrt(squares["ours"]), np.sqrt(squares["scipy"])
    ratio = rms / theirs
    quality = [f"{np.median(ratio):.4f}", f"{rms.mean() / theirs.mean():.4f}"]
    tally = f"{(ratio < 0.99).sum()} / {(ratio > 1.01).sum()}"
    return [len(rms), f"{1e6 * mine / len(rms):.0f}", default / mine, loose / mine, *quality, tally]


def errors():
    cases = {
        "6 to 9 widths apart": {},
        "the same, symmetric": {"alpha": 0},
        "3 to 4 widths apart": {"gaps": (3, 4)},
        "2.5 to 3 widths apart": {"gaps": (2.5, 3)},
        "2 to 2.5 widths apart": {"gaps": (2, 2.5)},
        "6 to 9 widths apart, SNR 15": {"snr": 15},
    }
    rows = []
    for name, case in cases.items():
        truth = simulate(3000, 1, **case)
        found = decompose(truth.samples).table().columns
        right = np.bincount(found["pulse"] - 1, minlength=len(truth.count)) == truth.count
        time, skewness = (
            found[key][right[found["pulse"] - 1]] - getattr(truth, key)[right][np.isfinite(truth.time[right])]
            for key in ("time", "skewness")
        )
        medians = (f"{np.median(np.abs(each)):.3f}" for each in (time, skewness))
        rows.append([name, f"{right.mean():.1%}", *medians, f"{skewness.mean():+.3f}"])
    print_table(["echoes", "count right", "time error", "skewness error", "mean skewness error"], rows)
    rows = []
    for name, path in real_files().items():
        result = decompose(path, outgoing=path.with_name("outgoing.csv") if name == "NEON" else None)
        result.table()
        medians = [result.summary.median(key) for key in ("rms", "rms_gauss", "skewness", "out_skew")]
        rows.append([name, result.summary.counts["waveforms"], result.summary.echoes, *medians])
    print_table(["data", "waveforms", "echoes", "residual", "Gaussian residual", "skewness", "outgoing"], rows)


def gain(repeats=200):
    """How often useless extra features are called a gain: 20 plots of 10 trees, two species."""
    from mapassay.core.species.comparison import compare_features

    rows = []
    for name, effect in (("useless", 0), ("informative", 0.8)):
        verdicts = []
        for seed in range(repeats):
            rng, plot = np.random.default_rng(seed), np.arange(200) // 10
            species = rng.integers(0, 2, 200)
            values = rng.normal(0, 1, (6, 200)) + rng.normal(0, 0.5, (6, 20))[:, plot]
            values[:3] += effect * species
            table = Table({"species": species, "plot": plot, **dict(zip("abcdef", values))})
            found = compare_features(table, "species", "abc", "def", group_field="plot", seed=seed).gain
            verdicts.append((found.lower > 0, found.upper < 0))
        rows.append([name, *(f"{share:.1%}" for share in np.mean(verdicts, axis=0))])
    print_table(["base features", "called a gain", "called a loss"], rows)


def million():
    rows, samples = [], simulate(10_000, 1, gaps=(3, 6), length=80).samples.astype(np.float32)
    idle = whole_process(
        "native:createconstantrasterlayer",
        EXTENT="0,1,0,1",
        TARGET_CRS="EPSG:4326",
        PIXEL_SIZE=1,
        NUMBER=1,
        OUTPUT=CACHE / "idle.tif",
    )
    for count in (100_000, 1_000_000):
        path = CACHE / f"waveforms_{count}.las"
        if not path.exists():
            write_las(path, np.tile(samples, (count // len(samples), 1)), bits=8)
        outputs = {"OUTPUT": CACHE / "echoes.gpkg", "REPORT": CACHE / "echoes.html"}
        seconds, peak = whole_process("mapassay:decompose", INPUT=path, **outputs)
        rows.append([f"{count:,}", f"{seconds:.0f}", f"{peak - idle[1]:.0f}"])
    print_table(["waveforms", "seconds", "MB above an idle qgis_process"], rows)


if __name__ == "__main__":
    {"speed": speed, "errors": errors, "gain": gain, "million": million}[(*sys.argv, "speed")[1]]()
