"""`ensemble`, against numpy on whole arrays."""

import numpy as np
import pytest
from support import MEMORY, UTM, read_raster, write_csv, write_raster

gdal = pytest.importorskip("osgeo.gdal")


def files(folder, stack, **options):
    return [write_raster(folder / f"run{k}.tif", values, **options) for k, values in enumerate(stack, 1)]


def runs_table(folder, thresholds, skills):
    records = [{"run": k, "threshold": t, "tss": s} for k, (t, s) in enumerate(zip(thresholds, skills), 1)]
    return write_csv(folder / "runs.csv", [*records, {"run": "sd", "threshold": 9, "tss": 9}])


@pytest.mark.parametrize("method", ["mean", "median", "weighted"])
def test_outputs(run, tmp_path, method):
    stack = np.random.default_rng(1).random((4, 300, 270), np.float32)
    stack[1, :130, :] = stack[3, 200:, 5:9] = -1
    valid, own = (stack >= 0).all(axis=0), np.array([0.25, 0.5, 0.625, 0.375])
    outputs = dict.fromkeys(("OUTPUT", "BINARY", "VOTE", "SPREAD"), MEMORY)
    runs = runs_table(tmp_path, own, [0.2, 0.7, -0.1, 0.4])
    result = run("ensemble", RASTERS=files(tmp_path, stack, nodata=-1), RUNS=runs, METHOD=method, **outputs)
    exact = stack.astype(float)
    centre = {
        "mean": exact.mean(axis=0),
        "median": np.median(exact, axis=0),
        "weighted": np.average(exact, axis=0, weights=[0.2, 0.7, 0, 0.4]),
    }[method]
    suitable, vote = centre >= own.mean(), (stack >= own[:, None, None]).sum(axis=0) >= 3
    for name, values in (("OUTPUT", centre), ("SPREAD", exact.std(axis=0, ddof=1))):
        np.testing.assert_allclose(read_raster(result[name]), np.where(valid, values, np.nan), rtol=1e-6)
    for name, values in (("BINARY", suitable), ("VOTE", vote)):
        np.testing.assert_array_equal(read_raster(result[name]), np.where(valid, values, 255))
    # UTM shrinks lengths by 0.9996 on its central meridian.
    assert result["SUITABLE_HA"] == pytest.approx((suitable & valid).sum() * 0.09 / 0.9996**2, rel=1e-5)
    dataset = gdal.Open(result["BINARY"])
    band = dataset.GetRasterBand(1)
    assert (band.GetBlockSize(), band.GetNoDataValue(), band.GetColorTable() is None) == ([256, 256], 255, False)
    assert dataset.GetMetadata("IMAGE_STRUCTURE")["COMPRESSION"] == "DEFLATE"


@pytest.mark.parametrize("method", ["mean", "median", "weighted"])
@pytest.mark.parametrize(("kind", "value"), [(np.float32, 0.7), (np.float64, 0.1), (np.int16, 700)])
def test_a_cell_at_the_threshold_is_suitable(run, tmp_path, method, kind, value):
    below = value - 1 if kind is np.int16 else np.nextafter(kind(value), kind(0))
    stack = write_raster(tmp_path / "stack.tif", np.array([[[value, below]]] * 7, kind))
    runs = runs_table(tmp_path, [value] * 7, np.arange(1, 8) / 10)
    result = run("ensemble", RASTERS=[stack], RUNS=runs, METHOD=method, BINARY=MEMORY, VOTE=MEMORY)
    assert read_raster(result["BINARY"]).tolist() == read_raster(result["VOTE"]).tolist() == [[1, 0]]


def test_bands_keep_their_own_nodata_cells(run, tmp_path):
    stack = np.int16([[[100, -1, 300]], [[200, 500, 900]], [[600, 500, -1]]])
    source = write_raster(tmp_path / "stack.tif", stack, nodata=-1, options=["INTERLEAVE=PIXEL", "COMPRESS=LZW"])
    result = run("ensemble", RASTERS=[source], OUTPUT=MEMORY)
    np.testing.assert_array_equal(read_raster(result["OUTPUT"]), [[300, np.nan, np.nan]])


def test_a_run_with_no_threshold_abstains(run, tmp_path):
    rasters = files(tmp_path, np.float32([[[0.6, 0.2]], [[0.9, 0.9]]]))
    result = run("ensemble", RASTERS=rasters, RUNS=runs_table(tmp_path, [0.5, ""], [0.3, ""]), VOTE=MEMORY)
    assert (read_raster(result["VOTE"]).tolist(), result["THRESHOLD"]) == ([[1, 0]], 0.5)
    assert "run 2" in result["log"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"geotransform": (500_000.0001, 30.0000001, 0, 3_999_999.9999, 0, -30)}, None),
        ({"crs": None}, None),
        ({"crs": "+proj=tmerc +lon_0=15 +k=0.9996 +x_0=500000 +ellps=WGS84"}, None),
        ({"geotransform": (500_015, *UTM[1:])}, "shifted by 0.5 pixels across"),
        ({"geotransform": (500_000, 31, 0, 4_000_000, 0, -31)}, "30 × 30 and 31 × 31"),
        ({"crs": "EPSG:32634"}, "zone 34N"),
        ({"values": np.ones((4, 6), np.float32)}, "5 × 4 and 6 × 4"),
        ({"values": np.full((4, 5), 800, np.int16)}, "different scales"),
        ({"nodata": 1}, "No cell has data"),
    ],
)
def test_rasters_that_differ(run, refused, tmp_path, change, message):
    same = {"values": np.ones((4, 5), np.float32)}
    rasters = [write_raster(tmp_path / "a.tif", **same), write_raster(tmp_path / "b.tif", **{**same, **change})]
    inputs = {"RASTERS": rasters, "THRESHOLD": 0.5, "BINARY": tmp_path / "out.tif"}
    if message is None:
        assert run("ensemble", **inputs)["SUITABLE_CELLS"] == 20
    else:
        assert message in refused("ensemble", **inputs)
        assert sorted(tmp_path.iterdir()) == rasters


def test_missing_inputs(run, refused, tmp_path):
    rasters = files(tmp_path, np.ones((2, 2, 2), np.float32), crs=None)
    assert "THRESHOLD or RUNS" in refused("ensemble", RASTERS=rasters, BINARY=MEMORY)
    assert "Give RUNS" in refused("ensemble", RASTERS=rasters, THRESHOLD=0.5, METHOD="weighted")
    assert "2 raster(s) but 1 run(s)" in refused("ensemble", RASTERS=rasters, RUNS=runs_table(tmp_path, [0.5], [1]))
    assert "say otherwise" in refused("ensemble", RASTERS=rasters[::-1], RUNS=runs_table(tmp_path, [0.5, 0.2], [1, 1]))
    result = run("ensemble", RASTERS=rasters, THRESHOLD=0)
    assert (result["SUITABLE_CELLS"], result["SUITABLE_HA"]) == (4, None) and "no CRS" in result["log"]


def combined(folder, layout=(), executor=None):
    """Six runs, too large for one piece, whose mean reaches 0.3 where `values` reach 0.4."""
    from mapassay.core.raster.source import Raster
    from mapassay.core.scores.ensemble import combine_rasters

    values = np.random.default_rng(2).random((270, 4200))
    values[100, ::7] = np.nan
    rasters = [Raster(path) for path in files(folder, [values, values / 2], options=layout)] * 3
    result = combine_rasters(rasters, {"binary": str(folder / "b.tif")}, threshold=0.3, executor=executor)
    np.testing.assert_array_equal(read_raster(folder / "b.tif"), np.where(np.isnan(values), 255, values >= 0.4))
    assert result.suitable_cells == (values >= 0.4).sum()
    assert (result.lowest, result.highest) == pytest.approx((0.75 * np.nanmin(values), 0.75 * np.nanmax(values)))
    return result


def test_strips_and_tiles_give_the_same(tmp_path):
    tiled = combined(tmp_path, ["TILED=YES", "BLOCKXSIZE=512", "BLOCKYSIZE=512"])
    assert combined(tmp_path).suitable_hectares == pytest.approx(tiled.suitable_hectares, rel=1e-12)


def test_a_cluster_gives_the_same_as_threads(tmp_path, dask_executor):
    assert combined(tmp_path, executor=dask_executor) == combined(tmp_path)


def test_cancel_leaves_nothing(refused, tmp_path):
    from qgis.core import QgsProcessingFeedback

    rasters = files(tmp_path, np.zeros((2, 600, 10), np.float32))
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda done: done > 0 and feedback.cancel())
    assert "Cancelled" in refused("ensemble", feedback=feedback, RASTERS=rasters, OUTPUT=tmp_path / "out.tif")
    assert sorted(tmp_path.glob("*.tif")) == rasters
