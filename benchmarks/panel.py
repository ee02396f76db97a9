"""The labelling panel's time from a key press to the next unit, and `label` beside QGIS's own tools."""

import itertools
import pathlib
import tempfile
import time

import numpy as np
from timing import best_of, print_table, start_qgis

UNITS, PRESSES = 10_000, 300


def write_map(path):
    from mapassay.core.raster.grid import Grid
    from mapassay.core.raster.write import RasterWriter

    grid = Grid(4000, 4000, (500_000, 30, 0, 4_000_000, 0, -30), "EPSG:32633")
    with RasterWriter(str(path), grid, np.uint8, 0) as writer:
        writer.write(grid.whole, np.random.default_rng(1).integers(1, 9, (4000, 4000), np.uint8))
    return str(path)


def panel_rows(sample, raster, picture):
    from mapassay.core.labelling.votes import Vote
    from mapassay.gui.dock import LabellingDock
    from qgis.core import QgsProject, QgsRasterLayer, QgsVectorLayer
    from qgis.PyQt.QtTest import QTest

    layers = [QgsVectorLayer(sample, "sample"), QgsRasterLayer(raster, "map"), QgsRasterLayer(picture, "picture")]
    QgsProject.instance().addMapLayers(layers)
    dock, rows = LabellingDock(), []
    dock.resize(1200, 800)
    dock.show()
    for labelled in (0, UNITS - 2 * PRESSES):
        while dock.panel and dock.panel.sitting.done < labelled:
            dock.panel.sitting.record(Vote(1))
            dock.panel.sitting.advance()
        dock.show_start()
        dock.widget().name.setText("benchmark")
        start = time.perf_counter()
        dock.widget().start()
        opening, panel, times = time.perf_counter() - start, dock.panel, []
        panel.imagery.hidden.clear()  # the picture is a copy of the map
        panel.imagery.views.set_count(4)
        for view in panel.imagery.views.all:
            view.set_layers(layers[2:])
        panel.imagery.profile.set_source(layers[2:])
        for key in itertools.islice(itertools.cycle("12345678"), PRESSES):
            start = time.perf_counter()
            QTest.keyClick(panel, key)
            times.append(1000 * (time.perf_counter() - start))
            QTest.qWait(20)
        assert panel.sitting.done == labelled + PRESSES
        rows.append([f"{labelled:,}", opening, *np.percentile(times, [50, 99, 100]).tolist()])
    dock.close()
    QgsProject.instance().clear()
    return rows


def label_rows(run, folder, sample, raster):
    table = folder / "labels.csv"
    table.write_text("id,label\n" + "".join(f"{unit},{unit % 8}\n" for unit in range(1, UNITS + 1)))
    names = (str(folder / f"out{number}.gpkg") for number in itertools.count())
    join = {"INPUT": sample, "FIELD": "id", "INPUT_2": str(table), "FIELD_2": "id"}
    cases = {
        "raster": ({"REFERENCE_RASTER": raster}, "native:rastersampling", {"INPUT": sample, "RASTERCOPY": raster}),
        "table": ({"LABELS": str(table)}, "native:joinattributestable", join),
    }
    for source, (ours, peer, theirs) in cases.items():
        seconds = best_of(
            3,
            lambda ours=ours: run("mapassay:label", {"SAMPLE": sample, **ours, "OUTPUT": next(names)}),
            lambda peer=peer, theirs=theirs: run(peer, {**theirs, "OUTPUT": next(names)}),
        )
        yield [source, seconds[0], peer, seconds[1], seconds[1] / seconds[0]]


def main():
    run = start_qgis().run
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        raster, picture = write_map(folder / "map.tif"), write_map(folder / "picture.tif")
        given = {"MAP": raster, "SIZE": UNITS, "SEED": 1, "OUTPUT": str(folder / "sample.gpkg")}
        sample = run("mapassay:drawsample", given)["OUTPUT"]
        print_table(["labels from", "label (s)", "peer", "peer (s)", "ratio"], label_rows(run, folder, sample, raster))
        print(f"\nThe panel with {UNITS:,} units, four views and a time profile. Each label is forced to disk.\n")
        header = ["labelled before", "opening (s)", "key to next unit: median (ms)", "99th percentile", "slowest"]
        print_table(header, panel_rows(sample, raster, picture))


if __name__ == "__main__":
    main()
