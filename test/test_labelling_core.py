"""The panel's files and dates, without QGIS."""

from datetime import date, datetime, timedelta

import numpy as np
import pytest

pytest.importorskip("osgeo")

from mapassay.core.formats.table import Table
from mapassay.core.labelling import sitting
from mapassay.core.labelling.profile import date_in
from mapassay.core.labelling.sitting import Sitting
from mapassay.core.labelling.votes import Vote

SAMPLE = Table({"id": list(range(1, 9))}, points=np.column_stack([np.arange(8) / 100, np.zeros(8)]), crs="EPSG:4326")


def labels(work):
    return [work.vote.label for unit in work.ids if work.jump(unit)]


@pytest.mark.parametrize("seed", range(3))
def test_any_run_of_labels_and_undos_reads_back_whatever_the_clock_does(tmp_path, monkeypatch, seed):
    rng = np.random.default_rng(seed)

    class Clock:
        @staticmethod
        def now(zone):
            return datetime(2025, 6, 4, tzinfo=zone) + timedelta(seconds=rng.uniform(0, 100))

    monkeypatch.setattr(sitting, "datetime", Clock)
    wanted = [None] * 8
    for _ in range(3):
        work, before = Sitting(SAMPLE, None, "Ana", tmp_path), []
        for row, label in rng.integers(0, 8, (20, 2)).tolist():
            if label > 5 and before:
                work.undo()
                wanted = before.pop()
            else:
                work.jump(row + 1)
                work.record(Vote(label))
                before.append(list(wanted))
                wanted[row] = label
    assert labels(Sitting(SAMPLE, None, " ana", tmp_path)) == wanted
    assert labels(Sitting(SAMPLE, None, "Luis", tmp_path)) == [None] * 8


def test_the_first_releases_files_open(tmp_path):
    (tmp_path / "labels_Ana_2025-06-04_3f2a9c.csv").write_text(
        "\ufeffid,label,interpreter,confidence,note,flagged,x,y,crs,id_column,saved_at\n"
        '2,Forêt,Ana,low,"\'=cloud, haze",1,0.01,0.0,EPSG:4326,id,2025-06-04T09:04:00.000Z\n',
        encoding="utf-8",
    )
    work = Sitting(SAMPLE, None, "Ana", tmp_path)
    assert work.jump(2) and work.vote[:5] == ("Forêt", "Ana", "low", "=cloud, haze", True)


@pytest.mark.parametrize(
    ("name", "day"),
    [
        ("S2A_MSIL2A_20210630T103021_N0300_R108_T32TLR", date(2021, 6, 30)),
        ("LC08_L2SP_201032_20200115_20200823_02_T1", date(2020, 1, 15)),
        ("MOD13Q1.A2020033.h10v08", date(2020, 2, 2)),
        ("ndvi 2019-07", date(2019, 7, 1)),
        ("mosaic_1998", date(1998, 1, 1)),
        ("B12", None),
    ],
)
def test_dates_in_names(name, day):
    assert date_in(name) == day
