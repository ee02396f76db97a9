"""The column of the panel in which a unit is labelled. Each button has a key."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QLineEdit, QSizePolicy, QWidget

from ..algorithms.common.parameters import tr
from ..core.errors import InputError
from ..core.labelling.scheme import LabelClass
from ..core.labelling.sitting import QUEUES, Sitting
from ..core.labelling.votes import Vote
from ..core.labels import Label
from . import widgets as w


class Controls(QWidget):
    """The widgets show only what the sitting holds, so what was not saved never looks saved."""

    moved = pyqtSignal()  # to another unit, or after a change to this one

    def __init__(self, sitting: Sitting, notice: w.Notice) -> None:
        super().__init__()
        self.sitting, self.notice = sitting, notice
        self.classes: list[LabelClass] = []
        self.buttons: dict[Label, Any] = {}
        self.title, self.state = w.text_label(), w.text_label()
        self.title.setStyleSheet("font-size: 14pt; font-weight: bold")
        self._class_list = w.column()
        sure = {"high": tr("Confidence: high"), "medium": tr("Confidence: medium"), "low": tr("Confidence: low")}
        self.confidence = w.choices({value: f"{text} (C)" for value, text in sure.items()}, self.save_details)
        self.flag = w.button(tr("Flag (F)"), self.toggle_flag, tr("Mark the unit for a second look"))
        self.flag.setCheckable(True)
        self.note, self.goto = QLineEdit(), QLineEdit()
        self.note.setPlaceholderText(tr("Note (N)"))
        self.note.setMaxLength(2000)
        self.note.editingFinished.connect(self.save_details)
        self.goto.setPlaceholderText(tr("Go to id (G)"))
        self.goto.returnPressed.connect(self._jump)
        queues = tr("Unlabelled units"), tr("All units"), tr("Flagged units"), tr("Disputed units")
        self.queue = w.choices(dict(zip(QUEUES, queues)), self._choose_queue)
        moves = (
            w.button(tr("Back (←)"), self.back),
            w.button(tr("Skip (→)"), self.skip),
            w.button(tr("Undo (U)"), self.undo, tr("Take back the last change. Delete clears this unit's label.")),
        )
        for each in moves:
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        parts = w.row(self.confidence, self.flag), self.note, w.row(*moves), w.row(self.queue, self.goto)
        self.setLayout(w.column(self.title, self.state, self._class_list, *parts))

    def set_classes(self, classes: list[LabelClass]) -> None:
        w.clear(self._class_list)
        self.classes, self.buttons = classes, {}
        for each in classes:
            button = w.button(f"{each.key.upper()}   {each.name}".strip(), partial(self.label, each.label), each.name)
            button.setIcon(w.swatch(each.colour))
            button.setCheckable(True)
            button.setStyleSheet(
                "QPushButton { text-align: left; padding: 5px } QPushButton:checked { font-weight: bold }"
            )
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            self._class_list.addWidget(button)
            self.buttons[each.label] = button
        self.show_unit()

    def action_for(self, event: Any) -> Callable[[], object] | None:
        """What a key press does. A key that is held down labels only once."""
        key, modifiers = Qt.Key, Qt.KeyboardModifier
        moves = {
            key.Key_Left: self.back,
            key.Key_Backspace: self.back,
            key.Key_Right: self.skip,
            key.Key_Space: self.skip,
        }
        if event.modifiers() & (modifiers.ControlModifier | modifiers.AltModifier | modifiers.MetaModifier):
            is_undo = event.key() == key.Key_Z and event.modifiers() == modifiers.ControlModifier
            action = self.undo if is_undo else None
        elif event.key() in moves:
            return moves[event.key()]
        else:
            letters: dict[str, Any] = {each.key: partial(self.label, each.label) for each in self.classes if each.key}
            letters.update(
                c=self.next_confidence, f=self.toggle_flag, g=self.goto.setFocus, n=self.note.setFocus, u=self.undo
            )
            action = self.clear_label if event.key() == key.Key_Delete else letters.get(event.text().lower())
        return action and (bool if event.isAutoRepeat() else action)

    def show_unit(self) -> None:
        sitting, vote = self.sitting, self.sitting.vote
        self.title.setText(tr("Unit {}").format(sitting.ids[sitting.row]))
        if vote.label is not None:
            self.state.setText(tr("Your label: {}").format(self._name(vote.label)))
        else:
            self.state.setText(
                tr("Has a label in the layer") if sitting.prelabelled[sitting.row] else tr("No label yet")
            )
        for label, button in self.buttons.items():
            button.setChecked(label == vote.label)
        self.flag.setChecked(vote.flagged)
        self.note.setText(vote.note or "")
        w.choose(self.confidence, vote.confidence)
        w.choose(self.queue, sitting.queue)

    def label(self, label: Label) -> None:
        unit = self.sitting.ids[self.sitting.row]
        if self._record(self._entered()._replace(label=label)):
            saved = tr("Saved unit {} as {}.").format(unit, self._name(label))
            self._arrive(saved if self.sitting.advance() else f"{saved} {self._end_of_queue()}")

    def clear_label(self) -> None:
        if self.sitting.vote.label is not None and self._record(self._entered()._replace(label=None)):
            self._arrive(tr("The label was cleared."))

    def toggle_flag(self) -> None:
        vote = self._entered()._replace(flagged=not self.sitting.vote.flagged)
        if self._record(vote):
            self._arrive(tr("Flagged. Now label it, or skip it.") if vote.flagged else tr("The flag was taken off."))

    def next_confidence(self) -> None:
        self.confidence.setCurrentIndex((self.confidence.currentIndex() + 1) % self.confidence.count())
        self.save_details()

    def save_details(self) -> bool:
        """Save a changed note or confidence. False if that failed."""
        vote, saved = self._entered(), self.sitting.vote
        if vote.note == saved.note and (saved.label is None or vote.confidence == saved.confidence):
            return True
        if self._record(vote):
            self.notice.say(tr("Saved."))
            return True
        return False

    def skip(self) -> None:
        if self.save_details():
            self._arrive("" if self.sitting.skip() else self._end_of_queue())

    def back(self) -> None:
        if self.save_details():
            self._arrive("" if self.sitting.back() else tr("This is the first unit."))

    def undo(self) -> None:
        try:
            self._arrive(tr("Undone.") if self.sitting.undo() else tr("There is nothing to undo."))
        except OSError as error:
            self._failed(error)

    def _jump(self) -> None:
        wanted = self.goto.text().strip()
        self.goto.clear()
        if wanted and self.save_details():
            self._arrive("" if self.sitting.jump(wanted) else tr("There is no unit with the id {}.").format(wanted))

    def _choose_queue(self) -> None:
        queue = self.queue.currentData()
        if not self.save_details():
            return
        try:
            if queue in ("flagged", "disputed"):
                self.sitting.read_folder()
        except (InputError, OSError) as error:
            self.show_unit()
            self.notice.say(str(error), failure=True)
        else:
            self._arrive("" if self.sitting.choose_queue(queue) else self._end_of_queue())

    def _entered(self) -> Vote:
        return self.sitting.vote._replace(
            confidence=self.confidence.currentData(), note=self.note.text().strip() or None
        )

    def _record(self, vote: Vote) -> bool:
        try:
            self.sitting.record(vote)
        except OSError as error:
            self._failed(error)
            return False
        return True

    def _failed(self, error: OSError) -> None:
        note = self.note.text()
        self.show_unit()
        self.note.setText(note)  # for the next try
        text = tr("NOT SAVED: {}. Check that {} is there, can be written to and has space. Then try again.")
        self.notice.say(text.format(error.strerror or error, self.sitting.folder), failure=True)

    def _arrive(self, news: str) -> None:
        self.show_unit()
        self.notice.say(news)
        self.moved.emit()

    def _end_of_queue(self) -> str:
        if self.sitting.queue in ("unlabelled", "all") and self.sitting.done == len(self.sitting.ids):
            return tr("Every unit has a label. Go on with Results, below.")
        return tr("There is no other unit among '{}'.").format(self.queue.currentText())

    def _name(self, label: Label) -> str:
        return next((each.name for each in self.classes if each.label == label), str(label))
