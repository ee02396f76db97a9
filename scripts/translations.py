"""Writes or updates i18n/mapassay_LANGUAGE.ts for Qt Linguist: translations.py de.

Qt's own extractors would file each `tr` under the class around it, while the plugin has one context.
"""

import ast
import pathlib
import sys
from xml.etree import ElementTree

ROOT = pathlib.Path(__file__).resolve().parents[1]


def tr_arguments():
    """The argument of every call to `tr`, as a syntax node."""
    for path in [ROOT / "plugin.py", *sorted(ROOT.glob("algorithms/**/*.py")), *sorted(ROOT.glob("gui/**/*.py"))]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "tr":
                yield node.args[0]


def update(path, language):
    messages = ElementTree.parse(path).iter("message") if path.exists() else ()
    known = {message.findtext("source"): message for message in messages}
    root = ElementTree.Element("TS", version="2.1", language=language)
    context = ElementTree.SubElement(root, "context")
    ElementTree.SubElement(context, "name").text = "MapAssay"
    for text in dict.fromkeys(node.value for node in tr_arguments()):
        if text not in known:
            known[text] = ElementTree.Element("message")
            ElementTree.SubElement(known[text], "source").text = text
            ElementTree.SubElement(known[text], "translation", type="unfinished")
        context.append(known[text])
    ElementTree.indent(root)
    path.parent.mkdir(exist_ok=True)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


if __name__ == "__main__":
    update(ROOT / "i18n" / f"mapassay_{sys.argv[1]}.ts", sys.argv[1])
