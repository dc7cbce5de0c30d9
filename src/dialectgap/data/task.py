"""Decide a benchmark's task from its layout and its rows."""

import re
from collections.abc import Sequence
from dataclasses import replace

import regex

from dialectgap.data.columns import field_name
from dialectgap.data.layout import Layout
from dialectgap.data.rows import Sheet
from dialectgap.errors import InputError, suggestion
from dialectgap.storage.records import listed_in
from dialectgap.storage.text import column_key
from dialectgap.tasks.answer import AnswerTask
from dialectgap.tasks.asking import Asking
from dialectgap.tasks.choice import LETTERS, ChoiceTask
from dialectgap.tasks.label import LabelTask, declared_task, infer_task, label_key
from dialectgap.tasks.task import Task

_RESERVED = re.compile(r"\d.*|option_.|choices|options?|label|prediction|score|correct|p_gold|")
_CAMEL_CASE = regex.compile(r"\p{Ll}\p{Lu}|\p{Lu}{2}\p{Ll}{2}")
_THREE_DIGITS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_COMMA = re.compile(r"-?[\d.]+,\d\d?")
_PLAIN_NUMBER = re.compile(r"\W*\d[\d\W]*")


def task_of(layout: Layout, sheets: Sequence[Sheet]) -> Task:
    """Return the task that a layout declares, or else the one that its standard rows show."""
    standard = sheets[0]
    task: Task
    if layout.kind == "label":
        spellings = {*(layout.labels or ()), *(row.label for row in standard.rows)}
        camel_case = tuple(sorted(filter(_CAMEL_CASE.search, spellings)))
        task = replace(_label_task(layout, standard), camel_case=camel_case)
    elif layout.kind == "choice":
        most = max(len(row.texts) - len(s.text_columns) for s in sheets for row in s.rows)
        task = ChoiceTask(_field_names(standard), min(max(most, 2), len(LETTERS)))
    else:
        golds = [gold for row in standard.rows for gold in gold_answers(row.label)]
        # One mistyped number must be an error, and not turn all the others into text.
        numeric = sum(bool(_PLAIN_NUMBER.fullmatch(gold)) for gold in golds) >= 0.9 * len(golds)
        match = layout.match or ("number" if numeric else "exact")
        if match == "number":
            _check_decimal_mark(layout, standard, golds)
        task = AnswerTask(_field_names(standard), match, layout.decimal or ".")
    return replace(task, asking=_asking(layout, task))


def gold_answers(cell: str) -> list[str]:
    """Return the answers in a cell. As in GSM8K, a worked solution may end in `#### 72`."""
    return listed_in(cell.rpartition("\n#### ")[2])


def _check_decimal_mark(layout: Layout, standard: Sheet, golds: Sequence[str]) -> None:
    """Raise InputError if a gold answer such as 1.200 may be a thousand times larger or smaller."""
    file, unclear = standard.part.file, [gold for gold in golds if _THREE_DIGITS.fullmatch(gold)]
    commas = [gold for gold in golds if _DECIMAL_COMMA.fullmatch(gold)]
    if unclear and commas and layout.decimal is None:
        raise InputError(
            f"{file} has the answers {commas[0]} and {unclear[0]}, so its decimal mark is unclear. "
            'Set decimal = "," or decimal = "." in a benchmark file.'
        )
    points = [gold for gold in unclear if "." in gold]
    if points and layout.decimal == "," and file.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise InputError(
            f"{file} has the answer {points[0]}. Such a file stores numbers with a decimal point, "
            'but decimal is ",". Write that answer as text, with a decimal comma or no mark.'
        )


def _label_task(layout: Layout, standard: Sheet) -> LabelTask:
    columns = tuple(map(column_key, standard.text_columns))
    if not layout.labelled:
        return declared_task(len(columns), ())
    if layout.labels is None:
        return infer_task(columns, {row.label for row in standard.rows})
    declared = tuple(map(label_key, layout.labels))
    if len(set(declared)) < len(declared):
        raise InputError(f"{layout.name}: a label is listed twice in {', '.join(declared)}.")
    return declared_task(len(columns), declared)


def _field_names(standard: Sheet) -> tuple[str, ...]:
    """Return the text columns' names, in a form that a prompt can have between braces."""
    names = [field_name(name) for name in standard.text_columns]
    unfit = (_RESERVED.fullmatch(name) or names.count(name) > 1 for name in names)
    return tuple(f"text{n}" if bad else names[n - 1] for n, bad in enumerate(unfit, 1))


def _asking(layout: Layout, task: Task) -> Asking:
    table = layout.asking
    names = {label_key(label): name for label, name in table.names.items()}
    untranslated = tuple(map(field_name, table.untranslated))
    keys = {"names": (names, task.labels), "untranslated": (untranslated, task.fields)}
    for key, (given, known) in keys.items():
        for name in (name for name in given if name not in known):
            raise InputError(
                f'{layout.name}: asking.{key} has "{name}", which the benchmark lacks.'
                f"{suggestion(name, known)}"
            )
    keys_as_given = table.model_dump(exclude=set(keys))
    return Asking(**keys_as_given, names=tuple(sorted(names.items())), untranslated=untranslated)
