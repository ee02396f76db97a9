from builder import Model

SUBSETS = ("all", "fst", "top")

model = Model(
    "lidar_species",
    "From lidar waveforms to tree species: decomposes the waveforms into skew-normal echoes, summarises them by "
    "crown, and tests whether their skewness and kurtosis improve a classification from amplitude, energy and "
    "width. Crowns with no species are given one. It needs scikit-learn.",
)
waveforms = model.input("decompose", "INPUT")
crowns = model.input("crownfeatures", "CROWNS")
species = model.input("comparefeatures", "CLASS_FIELD")
groups = model.input("comparefeatures", "GROUP_FIELD")
for name in ("CLASS_FIELD", "GROUP_FIELD"):
    model.model.parameterDefinition(name).setParentLayerParameterName("CROWNS")
top = model.input("crownfeatures", "TOP")
folds = model.input("comparefeatures", "FOLDS")
seed = model.input("comparefeatures", "SEED")

echoes = model.step("decompose", {"OUTPUT": "echoes", "REPORT": "echo_report"}, INPUT=waveforms)
features = model.step("crownfeatures", ECHOES=echoes("OUTPUT"), CROWNS=crowns, TOP=top)
model.step(
    "comparefeatures",
    {"OUTPUT": "predictions", "CLASSES": "classes", "METRICS": "metrics", "REPORT": "report"},
    INPUT=features("OUTPUT"),
    CLASS_FIELD=species,
    GROUP_FIELD=groups,
    BASE_FIELDS=[f"{subset}_{name}" for subset in SUBSETS for name in ("amp", "enr", "wid")],
    EXTRA_FIELDS=[f"{subset}_{name}" for subset in SUBSETS for name in ("skw", "kur")],
    FOLDS=folds,
    SEED=seed,
)
model.save()
