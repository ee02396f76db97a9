import os
import pathlib

import pytest
from headless import ROOT, start_qgis


@pytest.fixture(scope="session")
def processing():
    """QGIS's `processing` module, in a real QGIS with the plugin loaded."""
    pytest.importorskip("qgis.core")
    return start_qgis()


@pytest.fixture
def run(processing):
    """`run("assess", SAMPLE=path, OUTPUT=MEMORY)` runs an algorithm. The result's "log" is its log."""
    from qgis.core import QgsProcessingFeedback

    def run(algorithm, feedback=None, **parameters):
        feedback = feedback or QgsProcessingFeedback()
        values = {name: _plain(value) for name, value in parameters.items()}
        return {**processing.run(f"mapassay:{algorithm}", values, feedback=feedback), "log": feedback.textLog()}

    return run


@pytest.fixture
def refused(run):
    """`refused("assess", ...)` gives the message of a run that must fail without a traceback."""
    from qgis.core import QgsProcessingException

    def refused(algorithm, **parameters):
        with pytest.raises(QgsProcessingException) as caught:
            run(algorithm, **parameters)
        assert "Traceback" not in str(caught.value)
        return str(caught.value)

    return refused


@pytest.fixture(scope="session")
def public_data():
    """The folder of real data sets, which are not part of the repository."""
    folder = pathlib.Path(os.environ.get("MAPASSAY_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set MAPASSAY_DATA to the folder of public data sets")
    return folder


def _plain(value):
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, pathlib.Path) else value


@pytest.fixture(scope="session")
def dask_executor():
    """An executor on a local Dask cluster of two worker processes."""
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "preload": ["headless"]}
    with distributed.Client(n_workers=2, threads_per_worker=1, **options) as client:
        yield client.get_executor(pure=False)
