"""How far the labelling has come, in all and in each stratum."""

from __future__ import annotations

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QFormLayout, QProgressBar, QWidget

from ..algorithms.common.parameters import tr
from ..core.labelling.sitting import Sitting
from ..core.labels import Label
from . import widgets as w

_BLIND_STEP = 10
_MOST_BARS = 100


class StrataProgress(QWidget):
    """A bar that moved with each label would name the unit's stratum, so blind bars move in steps."""

    def __init__(self, sitting: Sitting, names: dict[Label, str]) -> None:
        super().__init__()
        self._sitting, self._shown_at = sitting, -_BLIND_STEP
        self.total, self.bars = _bar(len(sitting.ids)), {}
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.setVerticalSpacing(2)
        form.addRow(w.text_label(tr("All units"), wrap=False), self.total)
        strata = sitting.by_stratum()
        for stratum, (_, size) in strata.items() if 1 < len(strata) <= _MOST_BARS else ():
            name = names.get(stratum, str(stratum))
            title = w.text_label(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, 130), wrap=False)
            title.setToolTip(w.tooltip(name))
            self.bars[stratum] = _bar(size)
            form.addRow(title, self.bars[stratum])
        self._note = w.text_label(tr("Strata are counted every {} labels, to keep you blind.").format(_BLIND_STEP))
        self._note.setStyleSheet("font-style: italic")
        form.addRow(self._note)

    def refresh(self, blind: bool) -> None:
        done = self._sitting.done
        self.total.setValue(done)
        self._note.setVisible(blind and bool(self.bars))
        if self.bars and (not blind or abs(done - self._shown_at) >= _BLIND_STEP or done == len(self._sitting.ids)):
            self._shown_at = done
            for stratum, (its_done, _) in self._sitting.by_stratum().items():
                self.bars[stratum].setValue(its_done)


def _bar(size: int) -> QProgressBar:
    bar = QProgressBar()
    bar.setRange(0, size)
    bar.setFormat("%v / %m")
    bar.setFixedHeight(bar.fontMetrics().height() + 2)
    return bar
