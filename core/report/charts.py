"""Charts as inline SVG, in one style. matplotlib is imported late, since it takes long to load."""

from __future__ import annotations

import io
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from ..estimation.estimate import Estimate

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PINK, SKY, GREY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#777777"
PALETTE = (BLUE, ORANGE, GREEN, RED, PINK, SKY, GREY)
WIDTH = 8.6  # inches: the page's text width

_LOCK = threading.Lock()  # matplotlib's settings are global
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "mapassay",
    "text.parse_math": False,  # a class name may hold dollar signs
    "text.usetex": False,
    "font.size": 9.5,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#999999",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.titlesize": 10,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}


def chart(draw: Callable[[Any], object], description: str, height: float = 3.4, width: float = WIDTH) -> Markup:
    """Call `draw` with a new matplotlib Figure, and give the SVG. `description` is for screen readers."""
    import matplotlib
    from cycler import cycler
    from matplotlib.figure import Figure

    style: Any = {key: value for key, value in _STYLE.items() if key in matplotlib.rcParams}
    text = io.StringIO()
    with _LOCK, matplotlib.rc_context({**style, "axes.prop_cycle": cycler(color=PALETTE)}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # the browser draws the text
        figure = Figure(figsize=(width, height), constrained_layout=True)
        draw(figure)
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    body = text.getvalue().split("<svg", 1)[1]
    return Markup('<svg role="img" aria-label="{}"').format(description) + Markup(body)


def rows_height(rows: int, per_row: float = 0.3) -> float:
    """The height of a chart with this many named rows."""
    return 1.1 + per_row * rows


def shortened(name: object, most: int = 32) -> str:
    text = str(name)
    return text if len(text) <= most else text[: most - 1] + "\N{HORIZONTAL ELLIPSIS}"


def name_rows(axes: Any, names: Sequence[object]) -> None:
    """Name the rows of a horizontal chart, with the first at the top."""
    axes.set_yticks(range(len(names)))
    axes.set_yticklabels([shortened(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def draw_intervals(
    axes: Any, estimates: Sequence[Estimate], label: str, colour: str = BLUE, shift: float = 0.0, marker: str = "o"
) -> None:
    """A dot and its interval on each row."""
    rows = np.arange(len(estimates)) + shift
    axes.hlines(rows, [each.lower for each in estimates], [each.upper for each in estimates], colour, linewidth=1.6)
    axes.plot(
        [each.estimate for each in estimates], rows, marker, color=colour, markersize=5, label=label, clip_on=False
    )


def legend_above(axes: Any, columns: int = 3) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=columns, borderaxespad=0.2)
