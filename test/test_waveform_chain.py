"""decompose, crownfeatures, comparefeatures and their model, in QGIS."""

import sys

import numpy as np
import pytest
from examples import lidar_species
from examples._waveforms import simulate, write_las
from mapassay.core.formats.table import Table
from support import MEMORY, polygon_layer, read_csv, rows, write_csv

SQUARE = "MULTIPOLYGON(((0 0,10 0,10 10,0 10,0 0),(4 4,6 4,6 6,4 6,4 4)),((20 0,22 0,22 2,20 0)))"


@pytest.fixture
def svm():
    pytest.importorskip("sklearn")


def chain(run, folder, **forest):
    species = lidar_species.make(folder, **forest)
    outputs = {"comparefeatures:metrics": folder / "m.csv", "comparefeatures:predictions": folder / "p.gpkg"}
    inputs = {"INPUT": folder / "flight.las", "CROWNS": folder / "crowns.geojson"}
    run(
        "lidar_species",
        **inputs,
        CLASS_FIELD="species",
        GROUP_FIELD="plot",
        SEED=1,
        **outputs,
        **{"decompose:echoes": MEMORY},
    )
    gain = next(row for row in read_csv(folder / "m.csv") if row["metric"] == "gain")
    return float(gain["lo"]), float(gain["hi"]), rows(folder / "p.gpkg"), species


def test_species_that_differ_in_skewness_show_the_gain(run, svm, tmp_path):
    low, _, crowns, species = chain(run, tmp_path)
    assert low > 0.1
    unknown = [row["pred_b"] == truth for row, truth in zip(crowns, species) if row["species"] is None]
    assert len(unknown) == 20 and np.mean(unknown) >= 0.8
    assert len({(row["plot"], row["fold"]) for row in crowns}) == lidar_species.PLOTS


def test_species_that_do_not_differ_show_none(run, svm, tmp_path):
    low, high, *_ = chain(run, tmp_path, alphas=(1.5, 1.5))
    assert low < 0 < high


def test_decompose_writes_points_counts_and_a_report(run, tmp_path):
    truth = simulate(20, 1)
    samples = np.vstack([truth.samples, np.full(128, 20), 20 + 3 * (truth.samples[truth.count == 1][0] - 20).clip(0)])
    path = write_las(tmp_path / "a&b.las", samples, bits=8)
    result = run("decompose", INPUT=path, OUTPUT=MEMORY, REPORT=tmp_path / "r.html")
    counts = [result[name] for name in ("WAVEFORMS", "ECHOES", "EMPTY", "SATURATED", "FAILED")]
    assert counts == [22, truth.count.sum() + 1, 1, 1, 0]
    layer = result["OUTPUT"]
    assert layer.crs().authid() == "EPSG:32633"
    assert next(layer.getFeatures()).geometry().constGet().z() == pytest.approx(
        100 - 0.1499 * truth.time[0, 0], abs=0.05
    )
    assert rows(layer)[-1]["flag"] == "saturated"
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "a&amp;b.las" in report and report.count("<svg") == 3 and "saturated echo: 1 of 22" in report


@pytest.mark.parametrize("model", ["skewnormal", "gaussian"])
def test_a_file_with_no_echo_gives_an_empty_layer(run, tmp_path, model):
    path = write_las(tmp_path / "a.las", np.full((3, 64), 20))
    result = run("decompose", INPUT=path, MODEL=model, OUTPUT=tmp_path / "e.gpkg", REPORT=tmp_path / "r.html")
    assert rows(result["OUTPUT"]) == [] and "No echo rises" in result["log"]


def test_a_late_error_leaves_no_output(refused, tmp_path):
    np.savetxt(tmp_path / "a.csv", np.tile(simulate(1, 1).samples, (1500, 1)), "%.0f", ",", footer="1,2,x", comments="")
    assert "row 1501" in refused("decompose", INPUT=tmp_path / "a.csv", OUTPUT=tmp_path / "e.gpkg")
    assert [each.name for each in tmp_path.iterdir()] == ["a.csv"]


def echo(x, y, z, number, value, flag="ok"):
    shape = dict.fromkeys(("amplitude", "energy", "width", "skewness", "kurtosis"), value)
    return {"x": x, "y": y, "z": z, "echo": number, **shape, "flag": flag}


def test_crown_features_by_hand(run, tmp_path):
    inside = [echo(1, 1, 30, 1, 1), echo(1, 1, 28, 2, 2), echo(21.5, 1, 20, 1, 6), echo(2, 2, 99, 1, 50, "failed")]
    path = write_csv(tmp_path / "e.csv", [*inside, echo(5, 5, 40, 1, 70), echo(20.2, 1.5, 40, 1, 70)])
    crowns = polygon_layer({"a": SQUARE, "b": "MULTIPOLYGON(((50 0,51 0,51 1,50 0)))"})
    result = run("crownfeatures", ECHOES=path, CROWNS=crowns, TOP=2.5, OUTPUT=tmp_path / "c.shp")
    full, empty = rows(result["OUTPUT"])
    wanted = {
        "top_z": 30,
        "n_flagged": 1,
        "all_n": 3,
        "all_skw": 3,
        "all_amp_sd": 7**0.5,
        "fst_wid": 3.5,
        "top_kur": 1.5,
    }
    assert {name: full[name] for name in wanted} == pytest.approx(wanted)
    assert {name for name, value in empty.items() if value is not None} == {
        "name",
        "n_flagged",
        "all_n",
        "fst_n",
        "top_n",
    }
    assert result["EMPTY"] == 1


def test_crowns_hold_the_echoes_that_ogr_puts_in_them():
    ogr = pytest.importorskip("osgeo.ogr")
    from mapassay.core.raster.crs import transform
    from mapassay.core.waveform.crowns import crown_features

    rng = np.random.default_rng(1)
    points = [ogr.CreateGeometryFromWkt(f"POINT({500_000 + x} {y})") for x, y in rng.uniform(0, 30, (400, 2))]
    shapes = [points[i].Buffer(9, 2).SymDifference(points[i + 1].Buffer(7, 3)) for i in range(10)]
    lonlat = transform(np.array([each.GetPoint_2D() for each in points]), "EPSG:32633", "EPSG:4326")
    columns = {name: np.ones(400) for name in ("echo", "amplitude", "energy", "width", "skewness", "kurtosis")}
    echoes = Table(columns, points=np.column_stack([lonlat, np.ones(400)]), crs="EPSG:4326")
    crowns = Table({}, shapes=[bytes(each.ExportToWkb()) for each in shapes], crs="EPSG:32633")
    found = crown_features([echoes.take(slice(0, 150)), echoes.take(slice(150, 400))], crowns).table
    assert found.columns["all_n"].tolist() == [sum(map(shape.Contains, points)) for shape in shapes]


def test_top_is_in_metres_where_the_crs_is_in_feet(run, tmp_path):
    path = write_csv(tmp_path / "e.csv", [echo(1, 1, feet, 1, 1) for feet in (100, 91, 89)])
    result = run("crownfeatures", ECHOES=path, CROWNS=polygon_layer({"a": SQUARE}, "EPSG:2927"), TOP=3, OUTPUT=MEMORY)
    assert rows(result["OUTPUT"])[0]["top_n"] == 2


def test_echoes_without_positions_are_refused(refused, tmp_path):
    path = write_csv(tmp_path / "e.csv", [{"echo": 1, "amplitude": 3}])
    assert "not 3D points" in refused("crownfeatures", ECHOES=path, CROWNS=polygon_layer({"a": SQUARE}), OUTPUT=MEMORY)


def trees(count=120, seed=1):
    rng = np.random.default_rng(seed)
    kind = rng.integers(0, 3, count)
    species = np.take(["<b>fir", "oak", "pine"], kind)
    a, b = 1000 * (kind + rng.normal(0, 1, count)), kind + rng.normal(0, 0.5, count)
    return {"species": species, "plot": np.arange(count) % 8, "a": a, "b": b}


def write_trees(path, columns):
    return write_csv(path, [dict(zip(columns, row)) for row in zip(*columns.values())])


def test_predictions_equal_scikit_learns_own_cross_validation(svm):
    from mapassay.core.species.comparison import compare_features
    from sklearn.model_selection import PredefinedSplit, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    columns = trees()
    found = compare_features(Table(columns), "species", ["a"], ["b"], group_field="plot", folds=4, seed=2)
    for codes, names in zip(found.predicted, ("a", "ab")):
        features, model = np.column_stack([columns[name] for name in names]), make_pipeline(StandardScaler(), SVC())
        wanted = cross_val_predict(model, features, columns["species"], cv=PredefinedSplit(found.fold))
        assert [found.classes[code] for code in codes] == wanted.tolist()


def test_tuning_helps_and_never_sees_the_tested_rows(svm):
    from mapassay.core.species.comparison import compare_features

    rng = np.random.default_rng(3)
    columns = {"plot": np.arange(240) % 2, "a": rng.uniform(0, 6, 240), "b": np.zeros(240)}
    columns["species"] = columns["a"].astype(int) % 2

    def compare(tune):
        return compare_features(Table(columns), "species", ["a"], ["b"], group_field="plot", tune=tune, seed=1)

    tuned = compare(True)
    assert tuned.comparison.a.overall.estimate > compare(False).comparison.a.overall.estimate + 0.05
    columns["species"][::2] = rng.permutation(columns["species"][::2])
    assert np.array_equal(compare(True).predicted[:, ::2], tuned.predicted[:, ::2])


def test_rows_that_lack_a_feature_are_left_out_of_both_models(run, svm, tmp_path):
    columns = trees()
    columns["b"][4] = np.nan
    path = write_trees(tmp_path / "t.csv", columns)
    result = run(
        "comparefeatures", INPUT=path, BASE_FIELDS="A", EXTRA_FIELDS="b", OUTPUT=MEMORY, REPORT=tmp_path / "r.html"
    )
    assert [rows(result["OUTPUT"])[4][name] for name in ("fold", "pred_a", "pred_b")] == [None] * 3
    assert "1 of 120 (row 6)" in result["log"]
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<b>fir" not in report and "&lt;b&gt;fir" in report and f"seed {result['SEED']}" in report


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"EXTRA_FIELDS": "a"}, "adds nothing"),
        ({"EXTRA_FIELDS": "height"}, "no column 'height'"),
        ({"EXTRA_FIELDS": "species"}, "cannot be a feature"),
        ({"CLASS_FIELD": "plot", "EXTRA_FIELDS": "species"}, "not a number"),
        ({"GROUP_FIELD": "plot", "FOLDS": 9}, "only 8"),
    ],
)
def test_wrong_features_are_refused(refused, tmp_path, changes, cause):
    parameters = {"INPUT": write_trees(tmp_path / "t.csv", trees()), "BASE_FIELDS": "a", "EXTRA_FIELDS": "b"}
    assert cause in refused("comparefeatures", **{**parameters, **changes})


def test_without_scikit_learn_it_says_how_to_install_it(refused, tmp_path, monkeypatch):
    for name in ("sklearn", "sklearn.pipeline"):
        monkeypatch.setitem(sys.modules, name, None)
    path = write_trees(tmp_path / "t.csv", trees())
    assert "pip install scikit-learn" in refused("comparefeatures", INPUT=path, BASE_FIELDS="a", EXTRA_FIELDS="b")
