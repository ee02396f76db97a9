"""The echo model and its fit, against scipy and against simulated waveforms with known echoes."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from examples._waveforms import BASELINE, HEIGHT, echo_shapes, simulate
from mapassay.core.errors import CancelledError
from mapassay.core.progress import Progress
from mapassay.core.waveform import batches, model, search, shape, solver, summary
from mapassay.core.waveform.decomposition import decompose
from scipy.optimize import least_squares
from scipy.stats import skewnorm

ALPHAS = np.array([-25, -8, -3, -1, -0.2, 0, 0.2, 1, 3, 8, 25])


def echoes(samples, **options):
    return decompose(samples, **options).table().columns


def one_echo(time=40, width=3, alpha=2, energy=1500, length=100, noise=1.0):
    clean = BASELINE + energy * echo_shapes(length, np.array(time), np.array(width), np.array(alpha))
    return clean + np.random.default_rng(0).normal(0, noise, length)


def errors(truth, name, **options):
    """The share of right counts, and the errors of a column in the waveforms that have one."""
    found = echoes(truth.samples, **options)
    right = np.bincount(found["pulse"] - 1, minlength=len(truth.count)) == truth.count
    wanted = getattr(truth, name)[right]
    return right.mean(), found[name][right[found["pulse"] - 1]] - wanted[np.isfinite(wanted)]


def test_moments_match_scipy():
    mean, variance, skewness, kurtosis = skewnorm.stats(ALPHAS, moments="mvsk")
    assert shape.alpha_of(skewness) == pytest.approx(ALPHAS)
    assert shape.kurtosis_of(skewness) == pytest.approx(kurtosis)
    time = np.linspace(-4, 4, 80_001)[:, None]
    curves = skewnorm.pdf(time, ALPHAS)
    assert np.allclose(shape.density(time, mean, np.sqrt(variance), skewness), curves, atol=1e-9)
    mode, peak = shape.peak_of(skewness)
    assert mean + mode * np.sqrt(variance) == pytest.approx(time[curves.argmax(axis=0), 0], abs=1e-4)
    assert peak / np.sqrt(variance) == pytest.approx(curves.max(axis=0))


@pytest.mark.parametrize("skewness", [-0.95, -0.3, 0.02, 0.6])
def test_the_jacobian_is_the_slope_of_the_density(skewness):
    def curve(values):
        return values[0] + np.exp(values[1]) * shape.density(np.arange(64), values[2], np.exp(values[3]), values[4])

    values, ones = np.array([0.1, 2, 30.3, 1.2, skewness]), np.ones((1, 64), np.float32)
    ((_, terms),) = model.jacobians(values[None], ones, ones, True)
    slopes = [(curve(values + step) - curve(values - step)) / 2e-6 for step in 1e-6 * np.eye(5)]
    assert np.allclose(terms[:, 0], [*slopes, 1 - curve(values)], atol=1e-4)


def test_residuals_are_no_worse_than_scipys():
    samples = simulate(12, 5, gaps=(4, 6)).samples
    found = echoes(samples)
    for pulse, row in enumerate(samples, 1):
        mine = found["pulse"] == pulse

        def misfit(values, row=row):
            energy, location, scale, alpha = values[1:].reshape(4, -1, 1)
            return values[0] + (energy * skewnorm.pdf(np.arange(128), alpha, location, scale)).sum(axis=0) - row

        start = np.concatenate([[BASELINE], *(found[name][mine] for name in ("energy", "time", "width", "alpha"))])
        assert found["rms"][mine][0] <= 1.0001 * np.sqrt(np.mean(least_squares(misfit, start, max_nfev=25).fun ** 2))


def test_separated_echoes_are_recovered():
    truth = simulate(500, 1)
    for name, most in (("time", 0.1), ("skewness", 0.05), ("width", 0.1), ("amplitude", 0.02 * HEIGHT)):
        right, error = errors(truth, name)
        assert right >= 0.95
        assert np.median(np.abs(error)) < most


def test_overlapping_echoes_are_counted():
    assert errors(simulate(500, 2, gaps=(2.5, 4)), "time")[0] >= 0.95


def test_symmetric_echoes_show_no_skew():
    _, error = errors(simulate(800, 3, alpha=0), "skewness")
    assert abs(error.mean()) < 3 * error.std() / np.sqrt(len(error)) < 0.01


def test_the_gaussian_model_has_no_skew():
    truth = simulate(200, 4, alpha=0)
    right, error = errors(truth, "time", model="gaussian")
    assert right >= 0.95 and np.median(np.abs(error)) < 0.1
    found = echoes(truth.samples, model="gaussian")
    assert not np.any([found["alpha"], found["skewness"], found["kurtosis"]])


def test_units_follow_the_spacing():
    found = echoes(one_echo(alpha=-3, noise=0), spacing=0.5)
    wanted = {"time": 20, "width": 1.5, "energy": 750, "alpha": -3, "skewness": -0.6670, "kurtosis": 0.5098}
    assert {name: found[name].item() for name in wanted} == pytest.approx(wanted, rel=1e-3)


def test_baseline_and_noise_are_estimated():
    found = echoes(simulate(200, 6).samples)
    assert np.median(found["baseline"]) == pytest.approx(BASELINE, abs=0.2)
    assert np.median(found["noise"]) == pytest.approx(HEIGHT / 50, rel=0.15)


@pytest.mark.parametrize("smoothing", [0.01, 2])
def test_noise_gives_almost_no_echoes(smoothing):
    from scipy.ndimage import gaussian_filter1d

    noise = gaussian_filter1d(np.random.default_rng(7).normal(50, 5, (300, 500)), smoothing, mode="wrap")
    assert len(echoes(noise)["time"]) <= 6


def test_ringing_is_no_echo():
    ringing = one_echo(width=2, alpha=0, noise=0.5) + one_echo(51, 2, 0, 60, noise=0)
    assert echoes(ringing)["time"] == pytest.approx([40], abs=0.1)
    assert echoes(ringing, ringing=0)["time"] == pytest.approx([40, 51], abs=0.3)
    assert len(echoes(ringing[::-1])["time"]) == 2


def test_a_weak_echo_keeps_to_its_peak():
    heavy_tailed = 600 / (1 + ((np.arange(256) - 140) / 14) ** 2) ** 1.5
    found = echoes(heavy_tailed + one_echo(90, 3, 0, 180, 256))
    assert found["time"][:2] == pytest.approx([90, 140], abs=10)


def test_a_saturated_echo_is_flagged_and_fitted_on_its_flanks():
    result = decompose([np.minimum(one_echo(), 150), one_echo()])
    found = result.table().columns
    assert found["flag"].tolist() == ["saturated", "ok"]
    assert found["energy"] == pytest.approx([1500, 1500], rel=0.04)
    assert result.summary.counts["saturated"] == 1


def test_an_echo_at_the_end_is_flagged():
    assert echoes(one_echo(time=98))["flag"].tolist() == ["cut"]


def test_failed_fits_are_kept_and_counted(monkeypatch):
    crowded = sum(one_echo(time, 2, 0, length=512) for time in range(20, 500, 20))
    result = decompose(crowded)
    assert result.table().columns["flag"].tolist() == ["failed"] * search.MAX_ECHOES
    assert "fit failed: 1 of 1" in result.cautions[0]
    monkeypatch.setattr(search, "solve", lambda *given: solver.solve(*given[:4], steps=1))
    assert set(echoes(one_echo(alpha=6))["flag"]) == {"failed"}


@pytest.mark.parametrize("filler, no_sample", [(0, None), (-9999, None), (7777, 7777), (np.nan, None)])
def test_unrecorded_samples_take_no_part(filler, no_sample):
    samples = one_echo()
    samples[55:60] = samples[70:] = filler
    found = echoes(samples, no_sample=no_sample)
    assert found["time"] == pytest.approx([40], abs=0.05)
    assert found["baseline"] == pytest.approx([BASELINE], abs=0.5)


def test_a_baseline_of_zero_is_not_padding():
    result = decompose(np.maximum(np.round(simulate(200, 8, snr=300).samples - BASELINE), 0))
    assert np.abs(result.table().columns["baseline"]).max() < 1.5
    assert result.summary.counts["padded"] == 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(6))
def test_any_numbers_are_accounted_for(seed):
    rng = np.random.default_rng(seed)
    samples = rng.standard_cauchy((40, rng.integers(1, 70))) * 10.0 ** rng.integers(-12, 12, (40, 1))
    samples[rng.random(samples.shape) < rng.random((40, 1))] = rng.choice([np.nan, 0, 255, np.inf, 1e30])
    samples[:2] = [[3], [np.nan]]
    result = decompose(samples, saturation=255 if seed % 2 else None)
    found, counts = result.table().columns, result.summary.counts
    assert len(set(found["pulse"])) + counts["empty"] + counts["short"] == counts["waveforms"] == 40
    assert np.isfinite([found[name] for name in ("time", "energy", "width", "skewness", "rms")]).all()


class Pickling(ThreadPoolExecutor):
    def submit(self, function, task):
        return super().submit(lambda: pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(function))(task))))


def assert_same_on(executor, monkeypatch):
    samples = simulate(120, 9, gaps=(2, 6)).samples
    whole = echoes(samples)
    monkeypatch.setattr(batches, "BATCH_SAMPLES", 128 * 25)
    for name, values in echoes(samples, executor=executor).items():
        assert np.array_equal(values, whole[name])


def test_batches_and_executors_change_nothing(monkeypatch):
    with Pickling(3) as executor:
        assert_same_on(executor, monkeypatch)


def test_a_dask_cluster_gives_the_same_echoes(dask_executor, monkeypatch):
    assert_same_on(dask_executor, monkeypatch)


def test_cancel_stops_the_stream():
    with pytest.raises(CancelledError):
        echoes(one_echo(), progress=Progress(cancelled=lambda: True))


def test_the_summary_keeps_an_even_selection(monkeypatch):
    monkeypatch.setattr(summary, "MAX_KEPT", 100)
    kept = summary.Thinned(1)
    for part in np.array_split(np.arange(1000)[:, None], 37):
        kept.add(part)
    assert kept.rows[:, 0].tolist() == list(range(0, 1000, 16))
