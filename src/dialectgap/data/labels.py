"""Read each row's gold answer as its task writes it."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import get_args

from dialectgap.data.layout import GoldForm, Layout
from dialectgap.data.rows import FileRow, Sheet
from dialectgap.data.task import gold_answers
from dialectgap.errors import InputError, counted, quoted
from dialectgap.tasks.answer import AnswerTask
from dialectgap.tasks.choice import LETTERS, ChoiceTask
from dialectgap.tasks.label import NO_GOLD, LabelTask, label_key
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)

_FORMS: dict[GoldForm, str] = {
    "letter": "a letter",
    "text": "the option's text",
    "from-0": "an index from 0",
    "from-1": "an index from 1",
}


class GoldReader:
    """Reads the label column of a benchmark's sheets. The standard one comes first."""

    def __init__(self, layout: Layout, task: Task) -> None:
        self._task, self._declared, self._labelled = task, layout.gold, layout.labelled
        self._form: GoldForm | None = None

    def read(self, sheet: Sheet) -> None:
        """Replace each row's label with the task's, or with nothing if it has none.

        Raises InputError if a choice task's labels can be read in two ways.
        """
        if not self._labelled or "label" not in sheet.roles:
            for row in sheet.rows:  # A variant without a label has its partner's.
                row.label = row.original.label if self._labelled else ""
            return
        task = self._task
        golds_of = self._reader(sheet)
        unknown: dict[str, list[FileRow]] = defaultdict(list)
        for row in sheet.rows:
            raw, golds = label_key(row.label), golds_of(row)
            if not golds and raw in (task.no_gold if isinstance(task, LabelTask) else {NO_GOLD}):
                row.has_gold = False
            elif not golds:
                unknown[raw].append(row)
            row.label, row.alternatives = golds[0] if golds else "", tuple(golds[1:])
            row.numbered = raw.isdecimal()
        for raw, (first, *rest) in unknown.items():
            cause = self._unknown(raw)
            if rest:
                numbers = ", ".join(str(r.number) for r in rest[:10]) + ", …" * (len(rest) > 10)
                cause += f" The same holds for {counted(len(rest), 'more row')}: {numbers}."
            for row in (first, *rest):
                row.problem = row.problem or f"{first.place}: {cause}"

    def _unknown(self, raw: str) -> str:
        if not raw:
            return "the label is empty. Fill it in, or write - for none."
        if self._form:
            return f"the answer {quoted(raw)}, read as {_FORMS[self._form]}, names no option."
        return self._task.unknown_label(raw)

    def _reader(self, sheet: Sheet) -> Callable[[FileRow], list[str]]:
        """Return the function that gives a row's gold answers, or none if it cannot be read."""
        task = self._task
        if isinstance(task, AnswerTask):
            return lambda row: _open_answers(task, row.label)
        if isinstance(task, ChoiceTask):
            form = self._form = self._declared or self._choose_form(task, sheet)
            return lambda row: [*filter(None, [_letter(task, form, row)])]
        assert isinstance(task, LabelTask)  # No table holds an imported task.
        labels = {raw: task.by_name_or_number(raw) for raw in {row.label for row in sheet.rows}}
        keys = {label_key(raw): label for raw, label in labels.items()}
        if any(label and key.isdecimal() and key != label for key, label in keys.items()):
            log.info(f"{sheet.part.file}: {task.numbering()}")
        return lambda row: [*filter(None, [labels[row.label]])]

    def _choose_form(self, task: ChoiceTask, sheet: Sheet) -> GoldForm:
        """Return the form in which most labels name an option, or the standard sheet's on a tie."""
        read = {form: [_letter(task, form, r) for r in sheet.rows] for form in get_args(GoldForm)}
        failures = {form: letters.count(None) for form, letters in read.items()}
        # One stray 0 or 4 must not decide where every other index starts.
        slack = min(failures.values()) + len(sheet.rows) // 50
        best: list[GoldForm] = sorted(
            (f for f in read if failures[f] <= slack), key=failures.__getitem__
        )
        if self._form in best:
            return self._form
        for rival in best[1:]:
            if any(a and b and a != b for a, b in zip(read[best[0]], read[rival], strict=True)):
                raise InputError(
                    f"{sheet.part.file}: the right answer could be {_FORMS[best[0]]} or "
                    f"{_FORMS[rival]}. Say which, with --gold {best[0]} or --gold {rival}, or as "
                    f'gold = "{best[0]}" in a benchmark file.'
                )
        return best[0]


def _letter(task: ChoiceTask, form: GoldForm, row: FileRow) -> str | None:
    key = label_key(row.label)
    if form == "text":  # A variant may keep the answer in the standard's words.
        return task.by_text(row.label, row.texts) or task.by_text(row.label, row.original.texts)
    if form == "letter":
        letter = task.by_name(key)
    else:
        letter = {str(n): each for n, each in enumerate(LETTERS, form == "from-1")}.get(key)
    return letter if letter in task.options_of(row.texts) else None


def _open_answers(task: AnswerTask, cell: str) -> list[str]:
    golds = [task.by_name(gold) for gold in gold_answers(cell) if gold and cell != NO_GOLD]
    return [] if None in golds else list(dict.fromkeys(filter(None, golds)))


def check_option_order(task: ChoiceTask, variants: Sequence[FileRow]) -> None:
    """Give a problem to each variant that has its partner's right option under another letter."""
    for row in (row for row in variants if row.label and not row.problem):
        right = task.options_of(row.original.texts).get(row.label, "")
        options = task.options_of(row.texts)
        if right in options.values() and options[row.label] != right:
            row.fail(
                f"{quoted(right)} is the right option in {row.original.place}, but has another "
                "letter here. A variant keeps the order of the options."
            )


def share_golds(variants: Sequence[FileRow]) -> None:
    """Give each variant its standard row's gold answers, and then any others of its own."""
    for row in variants:
        if row.has_gold and (row.alternatives or row.original.alternatives):
            golds = row.original.label, *row.original.alternatives, row.label, *row.alternatives
            row.label, *others = dict.fromkeys(golds)
            row.alternatives = tuple(others)


def renumbers(layout: Layout, task: Task) -> bool:
    """Tell whether a layout numbers a well-known task's labels in an unusual order."""
    if not isinstance(task, LabelTask) or not task.convention:
        return False
    names = {label_key(old): new for old, new in layout.label_names.items()}
    numbered = (task.by_name_or_number(names.get(str(n), str(n))) for n in range(len(task.labels)))
    return tuple(numbered) != task.usual.labels
