"""Writes docs/algorithms.md from the algorithms themselves."""

import re

from headless import ROOT, start_qgis
from qgis.core import NULL, QgsApplication, QgsProcessingParameterDefinition

PAGE = ROOT / "docs" / "algorithms.md"
INTRODUCTION = """# Algorithm reference

`scripts/python scripts/reference.py` writes this page from the code. Run an algorithm from the toolbox, in a
model, with `processing.run("mapassay:ID", {...})`, or with `qgis_process run mapassay:ID -- KEY=value`.
Every output can be skipped or temporary. *Advanced* parameters are folded away in the dialog.
[Tables](tables.md) describes the columns that pass between algorithms.
"""
KINDS = {
    "source": "layer or table",
    "sink": "table or layer",
    "multilayer": "rasters",
    "field": "column",
    "string": "text",
    "boolean": "true, false",
    "rasterDestination": "GeoTIFF",
    "fileDestination": "file",
}


def markdown(html):
    return re.sub("</?i>", "*", re.sub("</?b>", "**", html)).replace("|", "\\|")


def parameter_row(definition):
    flags, flag = definition.flags(), QgsProcessingParameterDefinition.Flag
    kind = definition.type()
    kind = ", ".join(definition.options()) if kind == "enum" else KINDS.get(kind, kind)
    default = definition.defaultValue()
    if default is None or default == NULL:
        default = "" if flags & flag.FlagOptional else "required"
    role = "output: " if definition.isDestination() else ""
    meaning = markdown(definition.description()) + (" *(advanced)*" if flags & flag.FlagAdvanced else "")
    default = f"{default:g}" if isinstance(default, float) else str(default).lower()
    return f"| `{definition.name()}` | {meaning} | {role}{kind} | {default} |"


def section(algorithm):
    is_model = not hasattr(algorithm, "help")
    paragraphs = [algorithm.helpContent()["ALG_DESC"]] if is_model else algorithm.help()
    lines = [f"### {algorithm.name()}", "", *([] if is_model else [f"**{algorithm.displayName()}.**"])]
    lines += [f"{markdown(paragraph)}\n" for paragraph in paragraphs]
    lines += ["| Name | Meaning | Kind | Default |", "| --- | --- | --- | --- |"]
    hidden = QgsProcessingParameterDefinition.Flag.FlagHidden
    lines += [parameter_row(each) for each in algorithm.parameterDefinitions() if not each.flags() & hidden]
    numbers = [each for each in algorithm.outputDefinitions() if each.type() == "outputNumber"]
    lines += [f"| `{each.name()}` | {markdown(each.description())} | output: number | |" for each in numbers]
    return "\n".join(lines) + "\n"


def reference():
    start_qgis()
    algorithms = QgsApplication.processingRegistry().providerById("mapassay").algorithms()
    parts = [INTRODUCTION]
    for group in sorted({each.group() for each in algorithms}):
        members = sorted((each for each in algorithms if each.group() == group), key=lambda each: each.name())
        parts += [f"## {group}\n", *map(section, members)]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
