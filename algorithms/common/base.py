"""The base class of every algorithm.

An algorithm's module is named after its id. It imports `core` inside `execute`, so that QGIS starts
quickly and lists the algorithm even where a library is missing.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputDefinition,
)
from qgis.PyQt.QtGui import QIcon

from ...core.errors import CancelledError, InputError
from .job import Job
from .parameters import tr
from .values import read_values

PLUGIN_FOLDER = Path(__file__).resolve().parents[2]
_PIP_NAMES = {"sklearn": "scikit-learn", "charset_normalizer": "charset-normalizer"}


def _group_names() -> dict[str, str]:
    return {
        "design": tr("1. Sampling design"),
        "labels": tr("2. Reference labels"),
        "accuracy": tr("3. Accuracy and area"),
        "models": tr("Model validation"),
        "waveforms": tr("Lidar waveforms"),
    }


class Algorithm(QgsProcessingAlgorithm):
    """A subclass sets GROUP and TAGS, and gives `displayName`, `help`, `declare` and `execute`."""

    GROUP: str
    TAGS: str  # comma-separated

    def help(self) -> list[str]:
        """Paragraphs of HTML. The first is a one-sentence summary."""
        raise NotImplementedError

    def declare(self) -> list[Any]:
        """The parameters and outputs, made with the functions of `parameters`."""
        raise NotImplementedError

    def execute(self, job: Job) -> dict[str, Any]:
        """Read from the job, call `core`, write to `job.outputs`, and return the numeric outputs."""
        raise NotImplementedError

    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def createInstance(self) -> Algorithm:
        return type(self)()

    def group(self) -> str:
        return _group_names()[self.GROUP]

    def groupId(self) -> str:
        return self.GROUP

    def tags(self) -> list[str]:
        return [tag.strip() for tag in self.TAGS.split(",")]

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(PLUGIN_FOLDER / "icons" / f"{self.name()}.svg")

    def shortDescription(self) -> str:
        return self.help()[0]

    def shortHelpString(self) -> str:
        return "\n".join(self.help())  # the dialog makes a paragraph of each line

    def initAlgorithm(self, config: Any = None) -> None:
        for each in self.declare():
            (self.addOutput if isinstance(each, QgsProcessingOutputDefinition) else self.addParameter)(each)

    def checkParameterValues(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[bool, str]:
        # QGIS's own check names no remedy, and refuses text tables that our reader can read.
        try:
            read_values(self, parameters, context)
        except InputError as error:
            return False, str(error)
        return True, ""

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        """Runs on the main thread, which owns the project's layers."""
        self._job: Job | Exception
        try:
            self._job = Job(self, parameters, context)
        except (InputError, ModuleNotFoundError) as error:
            self._job = error  # raised here, its message would not reach the caller
        return True

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        job = self._job
        del self._job
        try:
            if isinstance(job, Exception):
                raise job
            with job.running(context, feedback):
                numbers = self.execute(job)
                job.progress.check()
                return {**job.outputs.commit(), **{name: _plain(value) for name, value in numbers.items()}}
        except InputError as error:
            message = str(error)
        except CancelledError:
            message = tr("Cancelled. Nothing was written.")
        except MemoryError:
            message = tr("There is not enough memory. Close other programs, or use a smaller input.")
        except OSError as error:
            message = tr("A file could not be read or written: {}. Check its folder and the free space.").format(error)
        except ModuleNotFoundError as error:
            message = missing_package(error)
        raise QgsProcessingException(message)


def missing_package(error: ModuleNotFoundError) -> str:
    package = (error.name or "").partition(".")[0]
    return tr(
        "This needs the Python package {0}, which QGIS cannot find. Install it with the OSGeo4W installer "
        "or your system's package manager, or run 'python -m pip install {0}' with QGIS's Python "
        "(on Windows, in the OSGeo4W Shell). Then restart QGIS."
    ).format(_PIP_NAMES.get(package, package))


def _plain(value: Any) -> Any:
    """QGIS drops numpy scalars, and NaN is not JSON."""
    value = value.item() if hasattr(value, "item") else value
    return None if value != value else value
