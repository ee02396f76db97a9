"""Drives the labelling panel. Run as a script, it is a QGIS that gets killed."""

import json
import os
import signal
import sys
from pathlib import Path

from qgis.core import QgsApplication, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest


def add_layer(path):
    kind = QgsRasterLayer if Path(path).suffix == ".tif" else QgsVectorLayer
    return QgsProject.instance().addMapLayer(kind(str(path), Path(path).stem))


def start_page(dock, layer, name):
    dock.show_start(layer)
    page = dock.widget()
    page.sample.setLayer(layer)
    page.name.setText(name)
    return page


def open_panel(dock, layer, name, id_field="id"):
    page = start_page(dock, layer, name)
    page.id_field.setField(id_field)
    page.start_button.click()
    assert dock.panel is not None, page.notice.text()
    return dock.panel


def press(dock, *keys):
    """Each key goes to the widget that has the focus, as it would from a keyboard."""
    for key in (key for each in keys for key in (each if isinstance(each, str) else [each])):
        QTest.keyClick(dock.focusWidget(), key)


def wait_for(result):
    for _ in range(1000):
        if found := result():
            return found
        QTest.qWait(10)
    raise AssertionError("it never came")


def _work_until_killed(step, folder):
    import headless  # noqa: F401

    os.environ.update(QT_QPA_PLATFORM="offscreen", QGIS_CUSTOM_CONFIG_PATH=str(folder / "profile"))
    app = QgsApplication([], True)
    app.initQgis()
    from mapassay.gui.dock import LabellingDock

    dock = LabellingDock()
    dock.show()
    if step == "start":
        pictures = [add_layer(folder / "picture.tif") for _ in range(2)]
        pictures[1].renderer().setRedBand(3)
        views = open_panel(dock, add_layer(folder / "sample.gpkg"), "Ana").imagery.views
        for view, picture in zip(views.all, pictures):
            view.set_layers([picture])
        press(dock, "32", Qt.Key.Key_Right, "+1")
    else:
        dock.widget().resume_button.click()
    panel, views = dock.panel, dock.panel.imagery.views
    shown = [[layer.name(), layer.renderer().redBand()] for view in views.shown for layer in view.canvas.layers()]
    state = {"title": panel.controls.title.text(), "done": panel.sitting.done, "span": views.span, "views": shown}
    print(json.dumps(state), flush=True)
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))


if __name__ == "__main__":
    _work_until_killed(sys.argv[1], Path(sys.argv[2]))
