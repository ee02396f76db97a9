"""Builds the .model3 files in workflows/. Run `scripts/python scripts/models/NAME.py` with QGIS 3.22.

Built with the oldest supported QGIS, a model opens in all later ones.
"""

import pathlib
import sys

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1]))

from headless import ROOT, start_qgis
from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
)
from qgis.PyQt.QtCore import QPointF

Source = QgsProcessingModelChildParameterSource


class Model:
    """It runs as `mapassay:<name>`."""

    def __init__(self, name, description):
        start_qgis()
        self.model = QgsProcessingModelAlgorithm(name, "Ready-made workflows", "workflows")
        self.model.setHelpContent({"ALG_DESC": description})
        self.inputs, self.steps = [], 0

    def input(self, algorithm, parameter, name=None, label=None):
        """A model input that copies an algorithm's parameter."""
        template = QgsApplication.processingRegistry().algorithmById(f"mapassay:{algorithm}")
        definition = template.parameterDefinition(parameter).clone()
        definition.setName(name or parameter)
        definition.setDescription(label or definition.description())
        component = QgsProcessingModelParameter(definition.name())
        component.setPosition(QPointF(140, 60 + 70 * len(self.inputs)))
        self.model.addModelParameter(definition, component)
        self.inputs.append(definition.name())
        return Source.fromModelParameter(definition.name())

    def step(self, algorithm, outputs=None, **parameters):
        """Add a step. `outputs` maps its outputs to the model's. Gives a function from output name to source."""
        child = QgsProcessingModelChildAlgorithm(f"mapassay:{algorithm}")
        child.setChildId(algorithm)
        child.setDescription(child.algorithm().displayName())
        x, y = 480 + 60 * self.steps, 80 + 170 * self.steps
        child.setPosition(QPointF(x, y))
        definitions = child.algorithm().parameterDefinitions()
        required = [each for each in definitions if not each.flags() & each.Flag.FlagOptional]
        for name, value in {**{each.name(): each.defaultValue() for each in required}, **parameters}.items():
            child.addParameterSources(name, [value if isinstance(value, Source) else Source.fromStaticValue(value)])
        declared = {}
        for i, (name, title) in enumerate((outputs or {}).items()):
            declared[title] = output = QgsProcessingModelOutput(title, title)
            output.setChildId(algorithm)
            output.setChildOutputName(name)
            output.setPosition(QPointF(x + 300, y + 45 * i))
        child.setModelOutputs(declared)
        self.model.addChildAlgorithm(child)
        self.steps += 1
        return lambda name: Source.fromChildOutput(algorithm, name)

    def save(self):
        self.model.updateDestinationParameters()
        self.model.setParameterOrder(self.inputs)
        valid, problems = self.model.validate()
        if not valid or not self.model.toFile(str(ROOT / "workflows" / f"{self.model.name()}.model3")):
            raise SystemExit(f"The model was not saved: {problems}")
