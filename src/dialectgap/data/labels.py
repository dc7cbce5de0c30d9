"""Decide a benchmark's task, and read each row's label as one of that task's."""

import logging
from collections import defaultdict

from dialectgap.data.layout import Layout
from dialectgap.data.rows import FileRow, Sheet
from dialectgap.errors import InputError, counted
from dialectgap.storage.text import column_key
from dialectgap.tasks.label import declared_task, infer_task, label_key
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)


def task_of(layout: Layout, standard: Sheet) -> Task:
    """Return the task that a layout declares, or else the one that its standard rows show."""
    columns = tuple(map(column_key, standard.text_columns))
    if layout.labels is None:
        return infer_task(columns, {row.label for row in standard.rows})
    declared = tuple(map(label_key, layout.labels))
    if len(set(declared)) < len(declared):
        raise InputError(f"{layout.name}: a label is listed twice in {', '.join(declared)}.")
    return declared_task(len(columns), declared)


def read_labels(sheet: Sheet, task: Task) -> None:
    """Replace each label with the task's name for it, or with nothing if it has none."""
    labels = {raw: task.by_name_or_number(raw) for raw in {row.label for row in sheet.rows}}
    if any(label and raw.isdecimal() and raw != label for raw, label in labels.items()):
        log.info(f"{sheet.part.file}: {task.numbering()}")
    unknown: dict[str, list[FileRow]] = defaultdict(list)
    for row in sheet.rows:
        raw, row.label = row.label, labels[row.label] or ""
        row.numbered = raw.isdecimal()
        if not row.label and raw in task.no_gold:
            row.has_gold = False
        elif not row.label:
            unknown[raw].append(row)
    for raw, (first, *rest) in unknown.items():
        empty = "the label is empty. Fill it in, or write - for none."
        cause = task.unknown_label(raw) if raw else empty
        if rest:
            numbers = ", ".join(str(row.number) for row in rest[:10]) + ", …" * (len(rest) > 10)
            cause += f" The same holds for {counted(len(rest), 'more row')}: {numbers}."
        for row in (first, *rest):
            row.problem = f"{first.place}: {cause}"


def renumbers(layout: Layout, task: Task) -> bool:
    """Tell whether a layout numbers a well-known task's labels in an unusual order."""
    names = {label_key(old): new for old, new in layout.label_names.items()}
    numbered = (task.by_name_or_number(names.get(str(n), str(n))) for n in range(len(task.labels)))
    return bool(task.convention) and tuple(numbered) != task.usual.labels
