"""Every algorithm through qgis_process, processing.run and core: all_round.py [small|usual|large] [ALGORITHM...]."""

import functools
import subprocess
import sys

from timing import CACHE, ROOT, best_of, print_table, start_qgis, whole_process  # isort: skip

from inputs import SCALES, jobs, plain, run
from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingFeedback

LOAD = """
import sys, time
sys.path.insert(0, sys.argv[1])
import headless
from qgis.core import QgsApplication
from qgis.PyQt import QtWidgets
app = QgsApplication([], False)
app.initQgis()
start = time.perf_counter()
plugin = sys.modules["mapassay"].classFactory(None)
plugin.initProcessing()
print(time.perf_counter() - start, flush=True)
plugin.unload()
"""


def default_outputs(algorithm):
    """Files for the outputs that the dialog makes unless told otherwise."""
    extensions = {"sink": "gpkg", "rasterDestination": "tif"}
    return {
        each.name(): CACHE
        / f"{each.name()}.{extensions.get(each.type(), 'html' if each.name() == 'REPORT' else 'kml')}"
        for each in algorithm.destinationParameterDefinitions()
        if each.createByDefault()
    }


def core_seconds(algorithm, parameters, repeats):
    """The algorithm's calls into `core`, on tables already in memory, with no table or report written."""
    from mapassay.algorithms.common.job import Job

    context = QgsProcessingContext()
    values = {name: plain(value) for name, value in parameters.items() if not str(value).endswith(".html")}
    sinks = {each.name() for each in algorithm.destinationParameterDefinitions() if each.type() == "sink"}
    job = Job(algorithm, {name: value for name, value in values.items() if name not in sinks}, context)
    job.table = functools.cache(job.table)
    for name in {each.name() for each in algorithm.parameterDefinitions() if each.type() == "source"} & set(values):
        job.table(name)

    def execute():
        with job.running(context, QgsProcessingFeedback()):
            algorithm.execute(job)

    return best_of(repeats, execute)[0]


def measure(title, inputs, repeats, idle):
    name = title.split()[0]
    algorithm = QgsApplication.processingRegistry().algorithmById(f"mapassay:{name}")
    parameters = {**inputs, **default_outputs(algorithm)}
    seconds, memory = min(whole_process(f"mapassay:{name}", **parameters) for _ in range(repeats))
    (in_qgis,) = best_of(repeats, lambda: run(name, **parameters))
    return f"{seconds:.1f} / {in_qgis:.2f} / {core_seconds(algorithm, parameters, repeats):.2f}", round(memory - idle)


def main():
    start_qgis()
    sizes = [size for size in SCALES if size in sys.argv] or list(SCALES)
    chosen = set(sys.argv[1:]) - set(SCALES)
    loads = [float(subprocess.check_output([sys.executable, "-c", LOAD, ROOT / "scripts"])) for _ in range(3)]
    seconds, idle = whole_process("native:pointtolayer", INPUT="0,0", OUTPUT="TEMPORARY_OUTPUT")
    print(f"The plugin loads in {1000 * min(loads):.0f} ms. An idle qgis_process: {seconds:.1f} s, {idle:.0f} MB.\n")
    rows = {}
    for size in sizes:
        for title, inputs in jobs(size):
            if not chosen or title.split()[0] in chosen:
                rows.setdefault(title, []).append(measure(title, inputs, 2 if size == "small" else 1, idle))
                print(size, title, *rows[title][-1], file=sys.stderr, flush=True)
    cells = [[title, *(times for times, _ in row), " / ".join(str(mb) for _, mb in row)] for title, row in rows.items()]
    print_table(["Algorithm", *(f"{size} (s)" for size in sizes), "MB above idle"], cells)


if __name__ == "__main__":
    main()
