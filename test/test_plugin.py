"""The plugin as a whole: what it loads, how its algorithms present themselves, and its package."""

import ast
import configparser
import re
import subprocess
import sys
import zipfile

import mapassay.core
import pytest
import translations
from headless import ROOT
from mapassay.core import VERSION
from support import patchy_map, write_raster

IDS = {
    *("mapareas", "buildstrata", "allocate", "drawsample", "comparedesigns", "label", "exportsample", "agreement"),
    *("assess", "assessvalues", "comparemaps", "positional", "localaccuracy"),
    *("folds", "validate", "threshold", "ensemble", "decompose", "crownfeatures", "comparefeatures"),
}
MODELS = {"assess_map", "plan_efficient_sample", "species_model", "lidar_species"}


@pytest.fixture
def algorithms(processing):
    from qgis.core import QgsApplication

    return {each.name(): each for each in QgsApplication.processingRegistry().providerById("mapassay").algorithms()}


def python(code, *missing):
    """Runs code in a new interpreter that cannot import the `missing` packages."""
    start = f"import sys; sys.path.insert(0, {str(ROOT / 'scripts')!r}); import headless\n"
    block = f"sys.modules.update(dict.fromkeys({missing!r}))\n"
    done = subprocess.run([sys.executable, "-c", start + block + code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_algorithm_and_model_is_listed(algorithms):
    assert set(algorithms) == IDS | MODELS
    assert all(
        algorithms[name].canExecute()[0] and algorithms[name].destinationParameterDefinitions() for name in MODELS
    )


@pytest.mark.parametrize("name", sorted(IDS))
def test_algorithm_has_icon_tags_and_help(algorithms, name):
    algorithm = algorithms[name]
    assert not algorithm.icon().pixmap(24).isNull()
    assert len(algorithm.tags()) > 2 and len(algorithm.shortHelpString()) > 200


def test_interface_strings_are_translatable(algorithms, tmp_path):
    assert all(isinstance(node, ast.Constant) for node in translations.tr_arguments())
    translations.update(tmp_path / "de.ts", "de")
    found = {each.text for each in translations.ElementTree.parse(tmp_path / "de.ts").iter("source")}
    for algorithm in map(algorithms.get, IDS):
        labels = [each.description() for each in algorithm.parameterDefinitions()]
        assert {algorithm.displayName(), algorithm.group(), *algorithm.help(), *labels} <= found


def test_plugin_loads_without_its_libraries_and_says_which_is_missing(processing):
    code = """
from mapassay.algorithms.common.provider import MapAssayProvider
from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingException, QgsProcessingFeedback
app, provider = QgsApplication([], False), MapAssayProvider()
provider.register()
print(len(provider.algorithms()))
try:
    provider.algorithm("allocate").run({"SIZE": 5}, QgsProcessingContext(), QgsProcessingFeedback(), {}, False)
except QgsProcessingException as error:
    print(error, flush=True)
import os; os._exit(0)
"""
    count, message = python(code, "numpy", "scipy", "matplotlib", "jinja2", "sklearn", "osgeo").splitlines()
    assert int(count) == len(IDS | MODELS) and "pip install numpy" in message


def test_core_needs_only_numpy_and_scipy():
    code = "from mapassay.core import allocate, assess; print(assess([1, 1], [1, 2], areas={1: 8}).area[2].estimate)"
    assert float(python(code, "qgis", "osgeo", "jinja2", "matplotlib", "charset_normalizer")) == 4


def test_core_imports_neither_qgis_nor_qt():
    sources = list(ROOT.glob("core/**/*.py"))
    forbidden = re.compile(r"^\s*(from|import) (qgis|PyQt|\.+(algorithms|gui)\b)", re.MULTILINE)
    assert sources and not [path for path in sources if forbidden.search(path.read_text(encoding="utf-8"))]


def test_wheel_lists_every_core_package():
    listed = set(re.findall(r'"(mapassay\.core[\w.]*)",', (ROOT / "pyproject.toml").read_text()))
    folders = {path.parent.relative_to(ROOT).parts for path in ROOT.glob("core/**/__init__.py")}
    assert listed == {".".join(("mapassay", *parts)) for parts in folders}


def test_outputs_load_styled_and_with_aliases(processing, tmp_path):
    from qgis.core import QgsProject

    path = write_raster(tmp_path / "map.tif", patchy_map(1))
    for output in ("TEMPORARY_OUTPUT", str(tmp_path / "sample.gpkg")):
        processing.runAndLoadResults("mapassay:drawsample", {"MAP": str(path), "SIZE": 30, "OUTPUT": output})
        (layer,) = [each for each in QgsProject.instance().mapLayers().values() if each.isSpatial()]
        assert layer.fields().field("n_total").alias() == "Units drawn in all"
        assert layer.renderer().symbol().color().name() == "#ffd92f"
        QgsProject.instance().removeAllMapLayers()


@pytest.mark.skipif(sys.platform == "win32" or not (ROOT / ".git").exists(), reason="needs a shell and a git clone")
def test_zip_meets_the_plugin_repositorys_rules(tmp_path):
    subprocess.run([ROOT / "scripts" / "package", tmp_path], check=True, capture_output=True)
    path = tmp_path / f"mapassay.{VERSION}.zip"
    assert path.stat().st_size < 25 * 2**20
    with zipfile.ZipFile(path) as archive:
        names, metadata = archive.namelist(), configparser.ConfigParser()
        metadata.read_string(archive.read("mapassay/metadata.txt").decode())
    assert {f"mapassay/{name}" for name in ("__init__.py", "LICENSE", metadata["general"]["icon"])} <= set(names)
    assert not [name for name in names if re.search(r"^(?!mapassay/)|\.pyc|__pycache__|/\.|\.\.|/test/", name)]
    required = ("name", "description", "about", "qgisMinimumVersion", "author", "email", "repository", "tracker")
    assert all(metadata["general"][key] for key in required)
    assert f'version = "{VERSION}"' in (ROOT / "pyproject.toml").read_text()


def test_every_entry_point_is_there_and_in_the_manual():
    pytest.importorskip("osgeo")
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    assert all(callable(getattr(mapassay.core, name)) and f"{name}`" in page for name in mapassay.core.__all__)
