"""Small pieces that the panel's parts share. None takes the keyboard's focus, so the keys always label."""

from __future__ import annotations

import html
from collections.abc import Callable
from typing import Any

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor, QIcon, QPixmap
from qgis.PyQt.QtWidgets import QComboBox, QHBoxLayout, QLabel, QLayout, QMenu, QPushButton, QVBoxLayout


def text_label(text: str = "", *, wrap: bool = True) -> QLabel:
    """Users' text is never taken for HTML."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    return label


def literal(text: str) -> str:
    """For a button or a menu, where & would mark a shortcut."""
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    return f"<p>{html.escape(text)}</p>"


def swatch(colour: str) -> QIcon:
    pixmap = QPixmap(16, 16)
    pixmap.fill(QColor(colour))
    return QIcon(pixmap)


def button(text: str, action: Callable[[], object], tip: str = "") -> QPushButton:
    widget = QPushButton(literal(text))
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.setToolTip(tip and tooltip(tip))
    widget.clicked.connect(lambda: action())
    return widget


def menu_button(text: str, fill: Callable[[QMenu], object]) -> QPushButton:
    """`fill` makes the menu anew each time that it opens."""
    widget = QPushButton(literal(text))
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    menu = QMenu(widget)
    menu.aboutToShow.connect(menu.clear)
    menu.aboutToShow.connect(lambda: fill(menu))
    widget.setMenu(menu)
    return widget


def add_action(menu: QMenu, text: str, action: Callable[[], object], checked: bool | None = None) -> Any:
    item = menu.addAction(literal(text))
    item.setCheckable(checked is not None)
    item.setChecked(bool(checked))
    item.triggered.connect(lambda: action())
    return item


def choices(options: dict[Any, str], action: Callable[[], object]) -> QComboBox:
    """`action` runs when the user chooses, not when the program does."""
    widget = QComboBox()
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    for value, text in options.items():
        widget.addItem(text, value)
    widget.activated.connect(lambda: action())
    return widget


def choose(widget: QComboBox, value: Any) -> None:
    widget.setCurrentIndex(max(widget.findData(value), 0))


def row(*parts: Any) -> Any:
    return _filled(QHBoxLayout(), parts)


def column(*parts: Any) -> Any:
    return _filled(QVBoxLayout(), parts)


def _filled(layout: Any, parts: tuple[Any, ...]) -> Any:
    """None is a stretch."""
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        else:
            (layout.addLayout if isinstance(part, QLayout) else layout.addWidget)(part)
    return layout


def clear(layout: Any) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


class Notice(QLabel):
    """A line for news, which turns red for failures."""

    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.is_failure = False

    def say(self, text: str = "", *, failure: bool = False) -> None:
        self.setText(text)
        if failure != self.is_failure:
            self.setStyleSheet("background: #b3261e; color: white; font-weight: bold; padding: 6px" if failure else "")
        self.is_failure = failure
