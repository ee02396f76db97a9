"""The real panel, driven by key presses."""

import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from headless import ROOT
from support import MEMORY, patchy_map, read_csv, rows, write_csv, write_raster

pytest.importorskip("qgis.core")

from mapassay.core.labelling import journal, profile
from mapassay.gui.dock import LabellingDock
from panel_support import add_layer, open_panel, press, start_page, wait_for
from qgis.core import QgsCategorizedSymbolRenderer, QgsMarkerSymbol, QgsProject, QgsRendererCategory, QgsVectorLayer
from qgis.PyQt.QtCore import QEvent, Qt
from qgis.PyQt.QtGui import QColor, QDesktopServices, QImage, QKeyEvent
from qgis.PyQt.QtWidgets import QApplication, QLabel

Key = Qt.Key


@pytest.fixture
def sample(run, tmp_path):
    """Twelve units, in a project with their map and a picture."""
    classes = write_raster(tmp_path / "map.tif", patchy_map(1, (60, 60), smoothness=3))
    picture = write_raster(tmp_path / "picture.tif", np.random.default_rng(1).integers(0, 255, (3, 60, 60), "uint8"))
    path = run("drawsample", MAP=classes, SIZE=12, SEED=1, OUTPUT=tmp_path / "sample.gpkg")["OUTPUT"]
    add_layer(picture), add_layer(classes)
    yield add_layer(path)
    QgsProject.instance().clear()


@pytest.fixture
def dock(sample):
    dock = LabellingDock()
    dock.resize(1000, 700)
    dock.show()
    dock.activateWindow()
    yield dock
    dock.close()
    dock.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def unit(panel):
    return int(panel.controls.title.text().split()[-1])


def saved(run, sample, column="reference", **more):
    found = rows(run("label", SAMPLE=sample, OUTPUT=MEMORY, **more)["OUTPUT"])
    return {row["id"]: row[column] for row in found if row.get(column) is not None}


def test_keys_label_skip_go_back_and_undo(run, dock, sample):
    panel = open_panel(dock, sample, "Ana")
    press(dock, "21", Key.Key_Right, "3")
    assert unit(panel) == 5 and saved(run, sample) == {1: 2, 2: 1, 4: 3}
    press(dock, Key.Key_Left)
    assert unit(panel) == 4 and panel.controls.buttons[3].isChecked()
    press(dock, "1")
    assert unit(panel) == 5 and saved(run, sample)[4] == 1
    press(dock, "uu")
    assert unit(panel) == 4 and saved(run, sample) == {1: 2, 2: 1}
    press(dock, "g12", Key.Key_Return, "2")
    assert unit(panel) == 3 and panel.progress.total.value() == 3
    press(dock, "g1", Key.Key_Return, Key.Key_Delete, "g99", Key.Key_Return)
    assert unit(panel) == 1 and "no unit" in panel.notice.text() and saved(run, sample) == {2: 1, 12: 2}


def test_a_held_key_labels_once(dock, sample):
    panel = open_panel(dock, sample, "Ana")
    for repeated in (False, True, True):
        QApplication.sendEvent(
            panel, QKeyEvent(QEvent.Type.KeyPress, Key.Key_1, Qt.KeyboardModifier.NoModifier, "1", repeated)
        )
    assert panel.sitting.done == 1


def test_details_are_saved_and_stay_text(run, dock, sample):
    note = '=1+2; <b>"cloud"</b>, 3'
    panel = open_panel(dock, sample, "=Zoé <b>")
    press(dock, "ccn", note, Key.Key_Return, "f2")
    assert saved(run, sample, "label_note") == {1: note} and saved(run, sample, "label_conf") == {1: "low"}
    assert saved(run, sample, "label_by") == {1: "=Zoé <b>"} and saved(run, sample, "flagged") == {1: 1}
    assert read_csv(next(panel.sitting.folder.glob("labels_*")))[-1]["note"] == f"'{note}"
    assert not panel.controls.note.text() and panel.controls.confidence.currentData() == "high"


def test_the_views_show_the_true_pixel_and_move_together(dock, sample):
    views = open_panel(dock, sample, "Ana").imagery.views
    views.set_count(4)
    press(dock, "1+")
    x, y = next((row["x"], row["y"]) for row in rows(sample) if row["id"] == 2)
    for view in views.all:
        assert view.outline.asGeometry().boundingBox().toRectF().getCoords() == (x - 15, y - 15, x + 15, y + 15)
        assert list(view.canvas.center()) == pytest.approx([x, y])
    views.all[2].canvas.zoomWithCenter(10, 10, True)
    assert views.span == pytest.approx(90) and views.all[2].canvas.center().distance(x, y) > 10
    assert all(view.canvas.center().distance(views.all[2].canvas.center()) < 1e-6 for view in views.all)


def test_it_is_blind_until_asked(dock, sample):
    sample.setRenderer(QgsCategorizedSymbolRenderer("stratum", [QgsRendererCategory(1, QgsMarkerSymbol(), "one")]))
    panel = open_panel(dock, sample, "Ana")
    view, everything = panel.imagery.views.all[0], list(QgsProject.instance().mapLayers().values())

    def shown():
        view.set_layers(everything)
        labels = [each.text() for each in panel.findChildren(QLabel) if each.isVisible()]
        return {layer.name() for layer in view.canvas.layers()}, any("Stratum:" in text for text in labels)

    assert shown() == ({"picture"}, False) and sample.renderer().type() == "singleSymbol"
    press(dock, "1")
    assert sum(bar.value() for bar in panel.progress.bars.values()) == 0
    press(dock, "1" * 9)
    assert sum(bar.value() for bar in panel.progress.bars.values()) == 10
    panel.blind.setChecked(False)
    assert shown() == ({"picture", "map", "sample"}, True)
    panel.blind.setChecked(True)
    assert [layer.name() for layer in view.canvas.layers()] == ["picture"]
    dock.close()
    assert sample.renderer().classAttribute() == "stratum"


def test_labels_reach_assess_with_no_step_between(run, dock, sample):
    open_panel(dock, sample, "Ana")
    press(dock, "".join(str(row["map"]) for row in sorted(rows(sample), key=lambda row: row["id"])))
    assert "Every unit has a label" in dock.panel.notice.text()
    assert run("assess", SAMPLE=sample)["OVERALL"] == run("assess", SAMPLE=sample.source())["OVERALL"] == 1


def test_labels_are_kept_by_other_sources_and_by_a_top_up(run, dock, sample, tmp_path):
    open_panel(dock, sample, "Ana")
    press(dock, "31")
    sevens = write_raster(tmp_path / "sevens.tif", np.full((60, 60), 7, "uint8"))
    assert list(saved(run, sample, REFERENCE_RASTER=sevens).values()) == [3, 1, *[7] * 10]
    larger = run("drawsample", MAP=tmp_path / "map.tif", SIZE=24, EXISTING=sample, OUTPUT=MEMORY)["OUTPUT"]
    assert {row["id"]: int(row["reference"]) for row in rows(larger) if row["reference"]} == {1: 3, 2: 1}


def test_a_team_on_separate_copies(run, refused, dock, sample, tmp_path):
    (tmp_path / "copy").mkdir()
    copy = add_layer(shutil.copy(tmp_path / "sample.gpkg", tmp_path / "copy"))
    open_panel(dock, sample, "Ana")
    press(dock, "12f3")
    open_panel(dock, copy, "Luis")
    press(dock, "133")
    shutil.copytree(tmp_path / "copy" / "sample_labels", tmp_path / "sample_labels", dirs_exist_ok=True)
    assert saved(run, sample) == {1: 1, 3: 3}
    assert "disagree on id 2" in refused("assess", SAMPLE=sample)
    disputed = run("agreement", SAMPLE=sample, DISPUTED=tmp_path / "disputed.gpkg")
    assert (disputed["TIED"], [row["id"] for row in rows(disputed["DISPUTED"])]) == (1, [2])

    panel = open_panel(dock, sample, "Marta")
    assert unit(panel) == 1 and panel.controls.state.text() == "No label yet"
    for queue, wanted in (("flagged", 3), ("disputed", 2)):
        panel.controls.queue.setCurrentIndex(panel.controls.queue.findData(queue))
        panel.controls.queue.activated.emit(0)
        assert unit(panel) == wanted
    press(dock, "3")
    assert rows(run("agreement", SAMPLE=sample, OUTPUT=MEMORY)["OUTPUT"])[1]["reference"] == 3
    open_panel(dock, add_layer(disputed["DISPUTED"]), "Marta")
    press(dock, "2")
    assert saved(run, sample, LABEL_FOLDER=tmp_path / "disputed_labels") == {2: 2}


def test_a_sample_drawn_again_does_not_inherit_labels(run, dock, sample, tmp_path):
    open_panel(dock, sample, "Ana")
    press(dock, "123")
    other = run("drawsample", MAP=tmp_path / "map.tif", SIZE=12, SEED=2, OUTPUT=tmp_path / "sample.csv")["OUTPUT"]
    result = run("label", SAMPLE=other, OUTPUT=MEMORY)
    assert result["LABELLED"] == 0 and "3 saved entries were left out" in result["log"]


def test_a_killed_qgis_resumes_at_the_same_unit_with_the_same_views(run, sample, tmp_path):
    def sitting(step):
        command = [sys.executable, Path(__file__).with_name("panel_support.py"), step, tmp_path]
        paths = os.pathsep.join([str(ROOT / "scripts"), os.environ.get("PYTHONPATH", "")])
        done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "PYTHONPATH": paths})
        assert done.returncode != 0 and done.stdout, done.stderr
        return json.loads(done.stdout)

    before = sitting("start")
    assert before == {"title": "Unit 5", "done": 3, "span": 180, "views": [["picture", 1], ["picture", 3]]}
    with next(tmp_path.glob("sample_labels/labels_*")).open("ab") as file:
        file.write(b'5,1,Ana,high,"cut short by a power fail')
    assert sitting("resume") == before
    assert saved(run, sample) == {1: 3, 2: 2, 4: 1}


def test_a_failed_write_is_told_and_never_looks_saved(run, dock, sample, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    panel = open_panel(dock, sample, "Ana")
    press(dock, "1")
    with monkeypatch.context() as patch:
        patch.setattr(journal.os, "fsync", full_disk)
        press(dock, "2")
    assert "NOT SAVED: No space" in panel.notice.text() and panel.notice.is_failure
    assert (unit(panel), panel.progress.total.value(), saved(run, sample)) == (2, 1, {1: 1})
    assert not any(button.isChecked() for button in panel.controls.buttons.values())
    press(dock, "3")
    assert not panel.notice.is_failure and saved(run, sample) == {1: 1, 2: 3}
    shutil.rmtree(panel.sitting.folder)
    panel.controls.buttons[1].click()
    assert "NOT SAVED" in panel.notice.text() and not panel.controls.buttons[1].isChecked()


def test_temporary_and_read_only_samples_are_told_at_once(run, dock, sample, tmp_path):
    temporary = run("drawsample", MAP=tmp_path / "map.tif", SIZE=9, OUTPUT=MEMORY)["OUTPUT"]
    page = start_page(dock, QgsProject.instance().addMapLayer(temporary), "Ana")
    page.start()
    assert dock.panel is None and "temporary" in page.notice.text()
    page.save_sample(tmp_path / "kept")
    (tmp_path / "kept_labels").write_text("a file in the folder's way")
    page.start()
    assert dock.panel is None and "cannot be saved" in page.notice.text()
    (tmp_path / "kept_labels").unlink()
    page.sample.currentLayer().setReadOnly(True)
    page.start()
    assert "read-only" in dock.panel.notice.text()
    press(dock, "2")
    assert saved(run, tmp_path / "kept.gpkg") == {1: 2}


def test_any_point_layer_with_ids_and_classes_of_your_own(run, dock, sample, tmp_path):
    path = write_csv(tmp_path / "plots.csv", [{"site": f"P{i}", "lon": 15 + i, "lat": 60} for i in (10, 2)])
    uri = f"{path.as_uri()}?xField=lon&yField=lat&crs=EPSG:4326"
    page = start_page(dock, QgsProject.instance().addMapLayer(QgsVectorLayer(uri, "plots", "delimitedtext")), "Ana")
    page.id_field.setField("site")
    page.start()
    editor = dock.panel.edit_classes()
    editor.add(), editor.add()
    for column, text in ((0, "=Forêt & <b>"), (3, "1")):
        editor.table.item(1, column).setText(text)
    editor.accept()
    assert "key 1 is there twice" in editor.notice.text()
    editor.table.item(1, 3).setText("W")
    editor.accept()
    open_panel(dock, dock.panel.layer, "Luis", "site")
    press(dock, "w")
    found = rows(run("label", SAMPLE=path, OUTPUT=MEMORY)["OUTPUT"])
    assert {row["site"]: row["reference"] for row in found} == {"P10": None, "P2": "=Forêt & <b>"}
    QgsProject.instance().removeMapLayer(dock.panel.layer)
    assert dock.panel is None


def test_time_profile_is_read_off_the_gui_thread(dock, sample, tmp_path, monkeypatch):
    threads, read = set(), profile._value
    monkeypatch.setattr(profile, "_value", lambda *given: threads.add(threading.current_thread()) or read(*given))

    def raster(name, values):
        return add_layer(write_raster(tmp_path / name, np.tile(np.int16(values)[:, None, None], (60, 60)), nodata=-1))

    chart = open_panel(dock, sample, "Ana").imagery.profile
    chart.set_source([raster("S2_20210630.tif", [30, 10]), raster("S2 2020-01-15.tif", [10, 90])], band=2, red=1)
    series = wait_for(lambda: chart.series)
    assert (series.titles, series.values) == (["2020-01-15", "2021-06-30"], [0.8, -0.5])
    chart.set_source([raster("stack.tif", [5, -1, 7])])
    assert wait_for(lambda: chart.series).values == pytest.approx([5, np.nan, 7], nan_ok=True)
    assert not chart.grab().isNull() and threading.main_thread() not in threads
    press(dock, "1")
    assert chart.series is None


def test_imagery_can_be_removed_from_the_project_meanwhile(dock, sample, tmp_path):
    view = open_panel(dock, sample, "Ana").imagery.views.all[0]
    QgsProject.instance().removeMapLayer(view.canvas.layers()[0])
    press(dock, "1")
    view.set_layers([add_layer(tmp_path / "picture.tif")])
    dock.show_start()
    QgsProject.instance().clear()
    (tmp_path / "picture.tif").unlink()
    dock.widget().resume_button.click()
    assert unit(dock.panel) == 2 and "could not be opened again: picture" in dock.panel.notice.text()


def test_nearest_photo(dock, sample, tmp_path):
    records = []
    for row, colour in zip(rows(sample), ("red", "blue")):
        image = QImage(8, 8, QImage.Format.Format_RGB32)
        image.fill(QColor(colour))
        image.save(str(tmp_path / f"{colour}.png"))
        records.append({"photo": f"{colour}.png", "x": row["x"] + 3, "y": row["y"] + 4})
    uri = f"{write_csv(tmp_path / 'photos.csv', records).as_uri()}?xField=x&yField=y&crs=EPSG:32633"
    QgsProject.instance().addMapLayer(QgsVectorLayer(uri, "photos", "delimitedtext"))
    photo = open_panel(dock, sample, "Ana").imagery.photo
    press(dock, "1")
    wait_for(lambda: not photo.image.isNull())
    assert (photo.caption, photo.image.pixelColor(0, 0)) == ("5 m away: blue.png", QColor("blue"))


def test_google_is_asked_only_by_its_buttons(dock, sample, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))
    imagery = open_panel(dock, sample, "Ana").imagery
    press(dock, "12")
    assert not opened
    imagery.earth.click(), imagery.street.click()
    assert "earth.google.com/web/search/36.1" in opened[0] and ",15.0" in opened[0] and "viewpoint=36.1" in opened[1]
