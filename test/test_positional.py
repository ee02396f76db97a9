"""`positional` against worked figures, known distributions and QGIS's own ellipsoidal distances."""

import numpy as np
import pytest
from mapassay.core.estimation.position import circular_error, positional_accuracy
from support import MEMORY, rows, write_csv

ORIGIN = np.array([500_000, 6_650_000, 100])  # on the central meridian of UTM 33N, near 60° N


def metrics(result):
    return {row["metric"]: row["estimate"] for row in rows(result["METRICS"])}


def layer(points, crs="EPSG:32633", source="EPSG:32633", ids=None):
    from qgis import core

    result = core.QgsVectorLayer(f"Point{'Z' * (points.shape[1] == 3)}?crs={crs}&field=id:string", "points", "memory")
    systems = [core.QgsCoordinateReferenceSystem(each) for each in (source, crs)]
    move = core.QgsCoordinateTransform(*systems, core.QgsCoordinateTransformContext())
    for label, point in zip(ids or range(len(points)), points.tolist()):
        feature, geometry = core.QgsFeature(result.fields()), core.QgsGeometry(core.QgsPoint(*point))
        geometry.transform(move)
        feature.setGeometry(geometry)
        feature.setAttributes([str(label)])
        assert result.dataProvider().addFeatures([feature])[0]
    return result


@pytest.fixture
def truth():
    return ORIGIN + np.random.default_rng(1).random((40, 3)) * (1, 3000, 50)


@pytest.mark.parametrize("crs", [("32633", "32633"), ("4326", "3857"), ("3857", "4326"), ("32632", "32634")])
def test_ground_metres_in_any_crs(run, truth, crs):
    errors = np.tile([(3, 4, 1), (-3, 4, -1)], (20, 1))
    measured = layer((truth + errors * (0.9996, 0.9996, 1))[::-1], f"EPSG:{crs[0]}", ids=range(39, -1, -1))
    inputs = {"MEASURED": measured, "REFERENCE": layer(truth, f"EPSG:{crs[1]}"), "REFERENCE_RMSE": 12}
    result = run("positional", **inputs, METRICS=MEMORY, OUTPUT=MEMORY)
    worked = {"bias_x": 0, "bias_y": 4, "rmse_x": 3, "rmse_y": 4, "rmse_r": 5, "rmse_z": 1, "p95": 5, "blunders": 0}
    worked.update(nssda=8.56695, nssda_equal=8.654, nssda_z=1.96, rmse_r_total=13, rmse_r_unbiased=3)
    found, first = metrics(result), rows(result["OUTPUT"])[0]
    assert {name: found[name] for name in worked} == pytest.approx(worked, abs=1e-4)
    assert (first["dx"], first["dy"], first["bearing"]) == pytest.approx((3, 4, 36.8699), abs=1e-3)
    assert "fewer than" not in result["log"]


def test_feet(run):
    from qgis.core import QgsDistanceArea

    feet = np.array([6_500_000, 1_850_000, 300]) + np.arange(15).reshape(5, 3) * 100
    measured, reference = (layer(each, "EPSG:2229", "EPSG:2229") for each in (feet + (30, 40, 10), feet))
    result = run("positional", MEASURED=measured, REFERENCE=reference, METRICS=MEMORY, OUTPUT=MEMORY)
    ruler = QgsDistanceArea()
    ruler.setSourceCrs(reference.crs(), reference.transformContext())
    ruler.setEllipsoid("EPSG:7019")
    first = next(result["OUTPUT"].getFeatures())
    assert first["error"] == pytest.approx(ruler.measureLength(first.geometry()), rel=1e-6)
    assert metrics(result)["rmse_z"] == pytest.approx(3.048, rel=1e-5)
    assert "only 5 check points" in result["log"]


@pytest.mark.parametrize(
    "bias, covariance, radius",
    [((0, 0), np.eye(2), 2.145966), ((0, 0), np.diag([0, 1.0]), 1.644854), ((3, 4), np.zeros((2, 2)), 5)],
)
def test_circular_error_of_known_cases(bias, covariance, radius):
    assert circular_error(np.array(bias, float), covariance, 0.9) == pytest.approx(radius, rel=1e-6)


@pytest.mark.parametrize(
    "bias, mixing", [((0, 0), [[1, 0], [0, 0.6]]), ((0, 0), [[3, 2], [0, 0.5]]), ((4, -1), [[1, 1], [0, 2]])]
)
def test_circular_error_agrees_with_simulated_errors(bias, mixing):
    errors = bias + np.random.default_rng(1).normal(size=(100_000, 2)) @ np.array(mixing)
    result = positional_accuracy(errors)
    assert (result.ce90, result.ce95) == pytest.approx(np.quantile(np.hypot(*errors.T), [0.9, 0.95]), rel=0.006)


def test_nssda_is_undefined_for_very_unequal_axes():
    assert np.isnan(positional_accuracy([(1, 2), (-1, 2), (1, -2)]).nssda)


def test_blunder_is_flagged_and_kept(run, truth, tmp_path):
    errors = np.random.default_rng(2).normal(5, 0.5, (40, 2))
    errors[7] = 0  # small, but far from all the others
    ids = [f"<b>{i}" for i in range(40)]
    inputs = {"MEASURED": layer(truth[:, :2] + errors, ids=ids), "REFERENCE": layer(truth, ids=ids)}
    result = run("positional", **inputs, METRICS=MEMORY, OUTPUT=tmp_path / "v.gpkg", REPORT=tmp_path / "r.html")
    assert [row["id"] for row in rows(result["OUTPUT"]) if row["blunder"]] == ["<b>7"]
    assert result["RMSE"] == pytest.approx(np.sqrt((errors**2).sum() / 40) / 0.9996)
    assert metrics(result)["rmse_z"] is None and "no heights" in result["log"]
    assert "&lt;b&gt;7" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_tables_as_people_keep_them(run, tmp_path):
    measured, reference = tmp_path / "measured.csv", tmp_path / "reference.csv"
    measured.write_text("ID;X;Y;Z\na;1000,5;2000;1\nB ;1100,5;2000;\n3.0;1200,5;2000;3\nd;;;\ne;1,5;2;3\n")
    reference.write_text("id,x,y,z\nA,1000,2000,1\nb,1100,2000,2\n3,1200,2000,3\nd,1300,2000,4\n")
    result = run("positional", MEASURED=measured, REFERENCE=reference, METRICS=MEMORY)
    found = metrics(result)
    assert (found["rmse_x"], found["n"], found["rmse_z"]) == (pytest.approx(0.5), 3, None)
    assert "left out: e." in result["log"] and "no position in row 5" in result["log"]


@pytest.mark.parametrize(
    "ids, x, message",
    [
        ([1, 2, 2, 4], [1000] * 4, "id 2 stands more than once"),
        ([1, 2, 8, 9], [1000] * 4, "Only 2 id(s) are in both"),
        ([1, 2, 3, 4], [1000, "lost", 1000, 1000], "'lost' in row 3"),
        ([1, 2, 3, 4], [15.1] * 4, "could be degrees"),
    ],
)
def test_bad_points_are_named(refused, tmp_path, ids, x, message):
    measured = write_csv(tmp_path / "m.csv", [{"id": i, "x": each, "y": 50} for i, each in zip(ids, x)])
    reference = write_csv(tmp_path / "r.csv", [{"id": i, "x": 1000, "y": 50} for i in range(1, 5)])
    assert message in refused("positional", MEASURED=measured, REFERENCE=reference)


def test_arrows_are_drawn_long_enough_to_see(processing, truth):
    from qgis.core import QgsMapRendererSequentialJob, QgsMapSettings, QgsProject
    from qgis.PyQt.QtCore import QSize

    inputs = {"MEASURED": layer(truth + (0.5, 0, 0)), "REFERENCE": layer(truth), "OUTPUT": MEMORY}
    vectors = QgsProject.instance().mapLayer(processing.runAndLoadResults("mapassay:positional", inputs)["OUTPUT"])
    settings = QgsMapSettings()
    settings.setLayers([vectors])
    settings.setOutputSize(QSize(400, 400))
    settings.setExtent(vectors.extent())
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    image = job.renderedImage()
    QgsProject.instance().removeMapLayer(vectors)
    inked = [x for x in range(400) if any(image.pixelColor(x, y).name() == "#0072b2" for y in range(400))]
    assert min(inked) >= 198 and max(inked) >= 209  # 0.5 m × 200 is 13 pixels, to the east
