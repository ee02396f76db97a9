"""Recognises other tools' sample files, and gives their columns our names."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

import numpy as np

from ..errors import InputError, listed
from ..labels import distinct
from ..sample.stored import carries_design
from .coordinates import LONLAT, with_points
from .table import Table, column_key

_YES = ("true", "t", "yes", "y", "1", "wahr", "vrai", "verdadero", "verdadeiro")
_REMARKS = re.compile(r"notes?|comments?|remarks?|confidence|(comentario|observacion)e?s?|commentaires?", re.IGNORECASE)
_MAP_COLUMNS = ("map", "map_code", "map_class", "map_value")


@dataclass(frozen=True)
class Layout:
    tool: str
    signs: tuple[str, ...]  # the columns that it is recognised by
    names: dict[str, tuple[str, ...]]  # our column, and the tool's names for it
    position: tuple[str, str] | None = None
    answers: tuple[str, ...] = ()  # where the label is, best first
    own: re.Pattern[str] = field(default=re.compile(".*"))  # the columns that are not survey questions

    @property
    def holds_labels(self) -> bool:
        return bool(self.answers or "interpreter" in self.names)


_CEO_NAMES = {"id": ("plotid", "plot_id"), "interpreter": ("email",), "time": ("collection_time",)}
_CEO_OWN = re.compile(
    r"(pl|smpl|imagery|used|flagged|confidence|center|sample)(_.*)?|(plot|sample)_?id|lon|lat|email|shape|size_m"
    r"|collection_time|analysis_duration|analyses|.*securewatch.*|guest_interpreters|fid",
    re.IGNORECASE,
)
CEO_SAMPLES = Layout(
    "Collect Earth Online", ("plotid", "sampleid", "lon", "lat", "email"), _CEO_NAMES, ("lon", "lat"), own=_CEO_OWN
)
CEO_PLOTS = Layout(
    "Collect Earth Online", ("plotid", "center_lon", "center_lat"), _CEO_NAMES, ("center_lon", "center_lat")
)
COLLECT_EARTH = Layout(
    "Collect Earth",
    ("location_x", "location_y", "operator"),
    {"interpreter": ("operator",)},
    ("location_x", "location_y"),
    ("ref_code",),
    re.compile(
        r"f?id|(location|actively_saved|map|adm[0-9])(_.*)?|operator|elevation|slope|aspect|plot_file|country|region"
        r"|geometry|area|stratum|weight|cluster|.*_label",
        re.IGNORECASE,
    ),
)
_LAYOUTS = (
    CEO_SAMPLES,
    CEO_PLOTS,
    COLLECT_EARTH,
    Layout("Collect Earth Online", ("plotid", "lon", "lat"), {"id": ("plotid",)}, ("lon", "lat")),
    Layout("SEPAL", ("YCoordinate", "XCoordinate"), {}, ("XCoordinate", "YCoordinate")),
    Layout("AcATaMa", ("Is labeled as", "Match"), {"map": ("In thematic map as",)}, answers=("Is labeled as",)),
    Layout("AcATaMa", ("ID", "Label", "Label ID"), {}, answers=("Label",)),
    Layout("Earth Engine", ("system:index", ".geo"), {"id": ("id", "plotid", "system:index")}),
)


def layout_of(table: Table) -> Layout | None:
    """The layout of another tool's file. A table that has been through `with_our_names` is ours."""
    if table.find("from_tool") or carries_design(table):
        return None
    return next((each for each in _LAYOUTS if all(table.find(sign) for sign in each.signs)), None)


def with_our_names(table: Table) -> Table:
    """The table with `id`, `map`, `interpreter`, `flagged` and positions, where the tool has them by other names."""
    layout = layout_of(table)
    if layout is None:
        return table
    extras = {name[3:]: cells for name, cells in table.columns.items() if re.match("pl[_ ]", name, re.IGNORECASE)}
    named = table.with_columns({name: cells for name, cells in extras.items() if not table.find(name)})
    names = {"map": _MAP_COLUMNS, **layout.names}
    named = named.with_columns(
        {ours: named.columns[found] for ours, theirs in names.items() if (found := named.find(*theirs))}
    )
    if layout is COLLECT_EARTH and table.find("actively_saved"):  # a plot that was opened but never sent
        named = named.with_columns({"flagged": [not saved for saved in truths(table, "actively_saved")]})
    named = named.with_columns({"from_tool": [layout.tool] * len(table)})
    if layout.position is None or table.points is not None:
        return with_points(named)
    systems = distinct(table.labels("location_srs")) if table.find("location_srs") else []
    if len(systems) > 1:
        raise InputError(f"Column 'location_srs' of {table.name} mixes {listed(systems)}. Export it in one CRS.")
    points = np.column_stack([table.numbers(name) for name in layout.position])
    return replace(named, points=points, shapes=None, crs=str(systems[0]) if systems else LONLAT)


def answer_column(table: Table, layout: Layout | None, chosen: str | None, parameter: str) -> str:
    """The column that holds the labels: the chosen one, a usual one, or the survey's only question."""
    if chosen:
        return table.require(chosen, parameter)
    usual = ("reference", "ref", "ref_code", "ref_class", "label")
    if found := table.find(*(layout.answers if layout else ()), *usual, None if layout else "class"):
        return found
    if layout:
        others = [name for name in table.columns if not layout.own.fullmatch(re.sub(r"[\s-]+", "_", name))]
    else:
        others = [name for name in table.columns if column_key(name) not in ("id", "fid", "interpreter")]
        others = [name for name in others if column_key(name) not in (*map(column_key, _MAP_COLUMNS), "stratum")]
    filled = [name for name in others if distinct(table.labels(name))]
    return only_question(table, filled, parameter)


def only_question(table: Table, questions: list[str], parameter: str) -> str:
    questions = [name for name in questions if not _REMARKS.fullmatch(name.strip())]
    if len(questions) == 1:
        return questions[0]
    if not questions:
        raise InputError(
            f"No column of {table.name} seems to hold labels. Its columns are: {listed(table.columns, 30)}. "
            f"Label the units first, or set {parameter} to the right column."
        )
    raise InputError(f"The labels of {table.name} could be in {listed(questions, 30)}. Set {parameter} to one of them.")


def truths(table: Table, column: str) -> list[bool]:
    """A column of yes and no; all no where it is absent."""
    if not table.find(column):
        return [False] * len(table)
    return [str(label).casefold() in _YES for label in table.labels(column)]
