from builder import Model

model = Model(
    "assess_map",
    "The whole chain in one run: measures a class map, draws a stratified sample, labels it from a better map "
    "(a raster or polygons), and reports accuracy and error-adjusted area.",
)
class_map = model.input("mapareas", "MAP")
boundary = model.input("mapareas", "BOUNDARY")
raster = model.input("label", "REFERENCE_RASTER")
layer = model.input("label", "REFERENCE_LAYER")
label_field = model.input("label", "LABEL_FIELD")
size = model.input("allocate", "SIZE")
seed = model.input("drawsample", "SEED")

areas = model.step("mapareas", MAP=class_map, BOUNDARY=boundary)
allocation = model.step("allocate", STRATA=areas("OUTPUT"), SIZE=size)
sample = model.step("drawsample", MAP=class_map, BOUNDARY=boundary, ALLOCATION=allocation("OUTPUT"), SEED=seed)
labelled = model.step(
    "label",
    {"OUTPUT": "sample"},
    SAMPLE=sample("OUTPUT"),
    REFERENCE_RASTER=raster,
    REFERENCE_LAYER=layer,
    LABEL_FIELD=label_field,
)
model.step("assess", {"CLASSES": "classes", "MATRIX": "matrix", "REPORT": "report"}, SAMPLE=labelled("OUTPUT"))
model.save()
