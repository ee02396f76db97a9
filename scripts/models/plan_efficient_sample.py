"""Strata around one class, optimal allocation and a spread sample, in one step."""

from builder import Model
from qgis.core import QgsProcessingParameterDefinition

model = Model(
    "plan_efficient_sample",
    "Plans and draws an efficient sample for the area of one class. It builds strata around the class, allocates "
    "the units optimally and spreads them evenly. Give a sample size, or the margin that you want. To add units "
    "later, run it again with the same map, target and buffer, and the labelled sample as the pilot.",
)
class_map = model.input("drawsample", "MAP", label="Class map")
target = model.input("buildstrata", "TARGET", label="Target class (its code or name)")
definition = model.model.parameterDefinition("TARGET")
definition.setFlags(definition.flags() & ~QgsProcessingParameterDefinition.Flag.FlagOptional)
size = model.input("allocate", "SIZE")
margin = model.input("allocate", "TARGET_MARGIN")
pilot = model.input("allocate", "PILOT", label="Labelled sample to top up")
area = {name: model.input("buildstrata", name) for name in ("BOUNDARY", "EXCLUDE")}
accuracy = model.input("allocate", "EXPECTED_UA", label="Expected user's accuracy of the class (empty: 0.85)")
buffer = model.input("buildstrata", "BUFFER")
seed = model.input("drawsample", "SEED")

strata = model.step("buildstrata", {"OUTPUT": "strata"}, MAP=class_map, TARGET=target, BUFFER=buffer, **area)
allocation = model.step(
    "allocate",
    {"REPORT": "report"},
    STRATA=strata("STRATA"),
    METHOD="optimal",
    TARGET=target,
    SIZE=size,
    TARGET_MARGIN=margin,
    EXPECTED_UA=accuracy,
    PILOT=pilot,
)
model.step(
    "drawsample",
    {"OUTPUT": "sample"},
    MAP=class_map,
    STRATA_MAP=strata("OUTPUT"),
    ALLOCATION=allocation("OUTPUT"),
    EXISTING=pilot,
    SPREAD=True,
    SEED=seed,
)
model.save()
