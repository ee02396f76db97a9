"""Builds workflows/species_model.model3: from test points and rasters to the report and the binary map."""

from builder import Model

model = Model(
    "species_model",
    "Tests each run of a distribution model on its own points, chooses the threshold, combines the runs and cuts "
    "the binary map. List the rasters in the order of the runs.",
)
inputs = {name: model.input("threshold", name) for name in ("INPUT", "OBSERVED_FIELD", "RUN_FIELD")}
inputs["RASTERS"] = model.input("ensemble", "RASTERS")
inputs.update(
    {name: model.input("threshold", name) for name in ("ABSENCES", "RULE", "RULE_VALUE", "WEIGHT_FIELD", "SAME_POINTS")}
)
method = model.input("ensemble", "METHOD")
tested = model.step("threshold", {"REPORT": "report", "RUNS": "runs"}, **inputs)
model.step(
    "ensemble",
    {"OUTPUT": "suitability", "BINARY": "binary", "VOTE": "vote", "SPREAD": "spread"},
    RASTERS=inputs["RASTERS"],
    METHOD=method,
    RUNS=tested("RUNS"),
)
model.save()
