"""The dialog that edits the panel's classes."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from qgis.gui import QgsColorButton
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QDialog, QDialogButtonBox, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from ..algorithms.common.parameters import tr
from ..core.errors import InputError
from ..core.labelling.scheme import CLASS_KEYS, LabelClass, checked_classes, write_classes
from ..core.labels import to_label
from . import widgets as w

_CLASS, _NAME, _COLOUR, _KEY = range(4)


class ClassesDialog(QDialog):
    """Once accepted, `classes` have been saved in the folder."""

    def __init__(self, parent: QWidget, classes: Sequence[LabelClass], folder: Path) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Classes"))
        self.classes, self._folder = list(classes), folder
        self.table, self.notice = QTableWidget(0, 4), w.Notice()
        self.table.setHorizontalHeaderLabels([tr("Class"), tr("Name"), tr("Colour"), tr("Key")])
        self.table.horizontalHeader().setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        self.table.verticalHeader().hide()
        for each in classes:
            self._append(each)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        hint = tr("The class is what is saved: use the map's code for it. Labels that were saved before do not change.")
        edits = (
            w.button(tr("Add"), self.add),
            w.button(tr("Remove"), lambda: self.table.removeRow(self.table.currentRow())),
        )
        for each in edits:
            each.setAutoDefault(False)
        self.setLayout(w.column(w.text_label(hint), self.table, self.notice, w.row(*edits, None, buttons)))
        self.layout().setContentsMargins(8, 8, 8, 8)
        self.resize(560, 380)

    def add(self) -> None:
        codes = [label for text in self._texts(_CLASS) if isinstance(label := to_label(text), int)]
        code, taken = max(codes, default=0) + 1, self._texts(_KEY)
        key = next((key for key in (str(code), *CLASS_KEYS) if key in CLASS_KEYS and key not in taken), "")
        self._append(LabelClass(code, "", QColor.fromHsv(code * 137 % 360, 170, 210).name(), key))
        self.table.setCurrentCell(self.table.rowCount() - 1, _NAME)
        self.table.editItem(self.table.currentItem())

    def accept(self) -> None:
        self.table.setCurrentItem(None)  # ends the edit of a cell
        colours = [self.table.cellWidget(row, _COLOUR).color().name() for row in range(self.table.rowCount())]
        try:
            classes = checked_classes(list(zip(self._texts(_CLASS), self._texts(_NAME), colours, self._texts(_KEY))))
            write_classes(self._folder, classes)
        except (InputError, OSError) as error:
            self.notice.say(tr("Not saved: {}").format(error), failure=True)
            return
        self.classes = classes
        super().accept()

    def _texts(self, column: int) -> list[str]:
        return [self.table.item(row, column).text() for row in range(self.table.rowCount())]

    def _append(self, each: LabelClass) -> None:
        row = self.table.rowCount()
        self.table.insertRow(row)
        for column in (_CLASS, _NAME, _KEY):
            self.table.setItem(row, column, QTableWidgetItem(str(each[column])))
        colour = QgsColorButton()
        colour.setColor(QColor(each.colour))
        self.table.setCellWidget(row, _COLOUR, colour)
