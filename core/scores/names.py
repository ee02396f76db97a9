"""The threshold rules' names, in a module that the toolbox can import without numpy."""

RULES = {
    "max_sss": "maximum sensitivity + specificity",
    "equal_ss": "sensitivity equal to specificity",
    "max_kappa": "maximum kappa",
    "max_accuracy": "maximum overall accuracy",
    "max_f1": "maximum F1",
    "prevalence": "predicted prevalence equal to the observed",
    "top_left": "closest to the ROC plot's top left corner",
    "min_presence": "lowest score of a presence",
    "p10": "at most 10% of presences omitted",
    "sensitivity": "required sensitivity",
    "specificity": "required specificity",
    "cost": "least cost",
    "fixed": "fixed threshold",
}
