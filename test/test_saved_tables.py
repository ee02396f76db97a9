"""Every table that an algorithm reads, as people save it, gives the clean file's result."""

import numpy as np
import pytest
from support import MEMORY, rows, write_csv

ogr = pytest.importorskip("osgeo.ogr")

NAMES = ["Forêt", "Café", "Eau"]


def tables():
    rng = np.random.default_rng(1)
    mapped = np.arange(60) % 3
    actual = np.where(rng.random(60) < 0.8, mapped, rng.integers(3, size=60))
    scores = rng.random(60).round(4)
    echo = 80 * np.exp(-0.5 * ((np.arange(40) - rng.uniform(15, 25, (5, 1))) / 2.5) ** 2)
    waves = (10 + echo + rng.normal(0, 1, echo.shape)).round(2)
    return {
        "sample": [{"id": i + 1, "map": int(code), "weight": round(1 + i / 16, 4)} for i, code in enumerate(mapped)],
        "labels": [{"id": i + 1, "reference": NAMES[code]} for i, code in enumerate(actual)],
        "legend": [{"label": name, "class": code} for code, name in enumerate(NAMES)],
        "strata": [{"stratum": code, "area_ha": area} for code, area in enumerate((1234.5, 20.25, 300.0))],
        "scores": [{"observed": int(rng.random() < score), "score": float(score)} for score in scores],
        "waveforms": [{f"s{i + 1}": float(value) for i, value in enumerate(wave)} for wave in waves],
    }


def as_text(path, records, separator, encoding, title="", spell=str):
    lines = [separator.join(map(spell, cells)) for cells in (records[0], *(row.values() for row in records))]
    lines.insert(3, "")
    path.write_bytes((title + "\r\n".join(lines) + "\r\n\r\n").encode(encoding))
    return path


def through_gdal(path, records, driver):
    file = ogr.GetDriverByName(driver).CreateDataSource(str(path))
    is_shapefile = path.suffix == ".shp"
    layer = (
        file.CreateLayer(path.stem, None, ogr.wkbPoint, ["ENCODING=UTF-8"]) if is_shapefile else file.CreateLayer("t")
    )
    for name, value in records[0].items():
        layer.CreateField(
            ogr.FieldDefn(name.upper(), {int: ogr.OFTInteger, float: ogr.OFTReal}.get(type(value), ogr.OFTString))
        )
    for i, record in enumerate(records):
        feature = ogr.Feature(layer.GetLayerDefn())
        for index, value in enumerate(record.values()):
            feature.SetField(index, value)
        if is_shapefile:
            feature.SetGeometry(ogr.CreateGeometryFromWkt(f"POINT({i} 0)"))
        layer.CreateFeature(feature)
    return path


FORMS = {
    "tabs, capitals and spaces": lambda path, records: as_text(
        path.with_suffix(".txt"), records, "\t", "utf-8-sig", spell=lambda cell: f" {cell} ".upper()
    ),
    "German Excel with a title": lambda path, records: as_text(
        path.with_suffix(".csv"), records, ";", "cp1252", "Stand März\r\n\r\n", lambda cell: str(cell).replace(".", ",")
    ),
    "Unicode text": lambda path, records: as_text(path.with_suffix(".txt"), records, "\t", "utf-16"),
    "xlsx": lambda path, records: through_gdal(path.with_suffix(".xlsx"), records, "XLSX"),
    "shapefile": lambda path, records: through_gdal(path.with_suffix(".shp"), records, "ESRI Shapefile"),
}


def results(run, files):
    labelled = run("label", SAMPLE=files["sample"], LABELS=files["labels"], LEGEND=files["legend"], OUTPUT=MEMORY)
    classes = run("assess", SAMPLE=labelled["OUTPUT"], STRATA=files["strata"], CLASSES=MEMORY)["CLASSES"]
    echoes = run("decompose", INPUT=files["waveforms"], SPACING=1, OUTPUT=MEMORY)["OUTPUT"]
    scored = run("threshold", INPUT=files["scores"])
    areas = [row[column] for row in rows(classes) for column in ("area", "area_se")]
    return [*areas, scored["AUC"], scored["THRESHOLD"], *(row["time"] for row in rows(echoes))]


@pytest.mark.parametrize("form", FORMS)
def test_saved_form_gives_the_clean_result(run, tmp_path, form):
    clean = {name: write_csv(tmp_path / f"clean {name}.csv", records) for name, records in tables().items()}
    saved = {name: FORMS[form](tmp_path / f"é {name}", records) for name, records in tables().items()}
    if form == "shapefile":
        saved["waveforms"] = clean["waveforms"]  # these come as a file, not as a layer
    assert results(run, saved) == pytest.approx(results(run, clean), rel=1e-9)
