"""Tables as people save them give the clean file's values, or a message that names the cause."""

import io
import pathlib

import numpy as np
import pytest
from mapassay.core import InputError, read_table
from mapassay.core.formats.writer import write_rows
from mapassay.core.labels import to_label
from mapassay.core.sample.strata import read_strata

CLEAN = "stratum,area_ha,units\nForêt,1234.5,100\nCafé,18000,2000\nEau,0.25,30\n"
SEMICOLONS = "stratum;area_ha;units\nForêt;1234,5;100\nCafé;18000;2000\nEau;0,25;30\n"
SAVED_AS = {
    "clean": CLEAN.encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "decimal commas": SEMICOLONS.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": SEMICOLONS.replace("\n", "\r\n").encode("cp1252"),
    "old mac line ends": CLEAN.replace("\n", "\r").encode(),
    "decomposed accents": CLEAN.replace("ê", "e\u0302").encode(),
    "title": f"Areas of 2020, final\n\n{CLEAN}".encode(),
    "padded title": f"Areas;;\nExported;2020-01-01;\n;;\n{SEMICOLONS}".encode(),
    "separator hint": f"sep=;\n{SEMICOLONS}".encode(),
    "empty rows": CLEAN.replace("\n", "\n,,\n\n").encode(),
    "letter case": CLEAN.upper().encode(),
    "stray spaces": CLEAN.replace(",", " , ").replace("\n", "\u00a0\n").encode(),
    "thousands": SEMICOLONS.replace("1234,5", "1.234,5").replace("18000", "18.000").replace("2000", "2.000").encode(),
    "quoted thousands": CLEAN.replace("1234.5", '"1,234.5"').replace("18000", '"18,000"').encode(),
    "spaced thousands": SEMICOLONS.replace("18000", "18\u202f000").encode(),
    "comma in the header": SEMICOLONS.replace("area_ha", "area, ha").encode(),
    "row names": b'"",' + CLEAN.replace("\nF", "\n1,F").replace("\nC", "\n2,C").replace("\nE", "\n3,E").encode(),
    "total row": f"{CLEAN}Total,19234.75,2130\n".encode(),
    "footnote": f"{CLEAN}\nSource: the forest service\n".encode(),
    "trailing separators": CLEAN.replace("\n", ",,\n").encode(),
    "square kilometres": "class,Area (km²),pixels\nForêt,12.345,100\nCafé,180,2000\nEau,0.0025,30\n".encode(),
}


def saved(tmp_path, data, name="table.csv"):
    path = tmp_path / name
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


def assert_is_clean(strata):
    assert strata.labels == ["Forêt", "Café", "Eau"]
    assert strata.hectares == pytest.approx([1234.5, 18000, 0.25], rel=1e-12)
    assert strata.units.tolist() == [100, 2000, 30]


@pytest.mark.parametrize("form", SAVED_AS)
def test_saved_forms_give_the_clean_values(tmp_path, form):
    assert_is_clean(read_strata(read_table(saved(tmp_path, SAVED_AS[form]))))


@pytest.mark.parametrize("driver, suffix", [("XLSX", "xlsx"), ("ODS", "ods")])
def test_spreadsheet_with_a_title(tmp_path, driver, suffix):
    ogr = pytest.importorskip("osgeo.ogr")
    path = tmp_path / f"áreas 2020.{suffix}"
    book = ogr.GetDriverByName(driver).CreateDataSource(str(path))
    sheet = book.CreateLayer("Sheet")
    for name in ("Areas of 2020", " ", "  "):
        sheet.CreateField(ogr.FieldDefn(name))
    for line in ["", *CLEAN.splitlines()]:
        feature = ogr.Feature(sheet.GetLayerDefn())
        for i, cell in enumerate(line.split(",")):
            feature.SetField(i, cell)
        sheet.CreateFeature(feature)
    book = None
    assert_is_clean(read_strata(read_table(pathlib.Path(path))))


def test_pixels_need_their_size(tmp_path):
    table = read_table(saved(tmp_path, "map_code,map_area\n1,2000\n2,30\n"))
    strata = read_strata(table, area_unit="pixels", pixel_hectares=0.09)
    assert strata.hectares == pytest.approx([180, 2.7]) and strata.units.tolist() == [2000, 30]
    with pytest.raises(InputError, match="PIXEL_SIZE"):
        read_strata(table, area_unit="pixels")


@pytest.mark.parametrize(
    "text, message",
    [
        ("stratum;area_ha\na;1.234\nb;18\n", "'1.234' in row 2, which could mean 1.234 or 1234"),
        ('stratum,area_ha\na,"1,234"\nb,18\n', "could mean"),
        ("stratum,area_ha\na,12,5\nb,18\n", "Row 2 .* has 3 cells"),
        ("stratum,area_ha\na,lots\nb,18\n", "'lots' in row 2, which is not a number"),
        ("stratum,area_ha\na,\nb,18\n", "area in row 2"),
        ("stratum,area_ha\na,1\n\nA ,18\n", r"more than once .*rows 2, 4"),
        ("stratum,area\na,1\nb,18\n", "AREA_UNIT"),
        ("stratum,area (1000 ha)\na,1\nb,18\n", "AREA_UNIT"),
        ("stratum,ha 2010,ha 2020\na,1,2\nb,18,3\n", "AREA_FIELD"),
        ('stratum,area_ha\n"a,1\nb,18\n', "quotation mark"),
        ("stratum,area_ha\n", "no strata"),
        ("", "empty"),
        ("stratum,area_ha\n森林,1\n草地和灌木,2\n".encode("gbk") + bytes([0x81, 0x8D]), "UTF-8"),
    ],
)
def test_unclear_tables_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_strata(read_table(saved(tmp_path, text)))


def test_spellings_of_a_label():
    assert {to_label(each) for each in (3, 3.0, " 3", "3.0", "3,0", "03", np.float32(3), "+3", "３")} == {3}
    assert len({to_label(each) for each in ("Wet forest", "wet  FOREST ")}) == 1
    assert {to_label(each) for each in (None, "", " ", "NA", "NULL", np.nan, "#N/A")} == {None}
    assert to_label("1e+05") == 100_000 and to_label(0) == 0 and to_label("None") == "none"


def test_formulas_are_written_as_text_and_read_back(tmp_path):
    notes = ["=1+1", "@SUM(A1)", "-2+3", "'=kept", "-1.5", 'a "b", c\nd']
    text = io.StringIO(newline="")
    write_rows(text, [("id", "note"), *enumerate(notes)])
    assert [line.split(",")[1] for line in text.getvalue().splitlines()[1:6]] == [
        *("'=1+1", "'@SUM(A1)", "'-2+3", "''=kept", "-1.5")
    ]
    assert read_table(saved(tmp_path, text.getvalue())).columns["note"] == notes
