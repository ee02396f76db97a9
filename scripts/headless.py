"""Loads this checkout as `mapassay`, whatever its folder is called, and starts QGIS without a window."""

import atexit
import functools
import importlib.util
import os
import pathlib
import shutil
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[1]

_spec = importlib.util.spec_from_file_location("mapassay", ROOT / "__init__.py")
sys.modules["mapassay"] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["mapassay"])


@functools.cache
def start_qgis():
    """QGIS's `processing` module, with the plugin loaded in a throw-away profile."""
    from qgis.core import QgsApplication

    profile = tempfile.mkdtemp(prefix="mapassay-profile-")
    os.environ.update(QT_QPA_PLATFORM="offscreen", QGIS_CUSTOM_CONFIG_PATH=profile)
    os.environ.setdefault("XDG_RUNTIME_DIR", profile)
    app = QgsApplication([], True)
    app.initQgis()
    sys.path.append(os.path.join(app.pkgDataPath(), "python", "plugins"))
    importlib.import_module("processing.core.Processing").Processing.initialize()
    plugin = sys.modules["mapassay"].classFactory(None)
    plugin.initProcessing()

    @atexit.register
    def stop():  # also keeps the application alive until then
        plugin.unload()
        app.exitQgis()
        shutil.rmtree(profile, ignore_errors=True)

    return sys.modules["processing"]
