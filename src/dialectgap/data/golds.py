"""Have a benchmark's kind of task build itself from the tables, and read their gold answers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dialectgap.data.layout import Layout
from dialectgap.data.rows import FileRow, Sheet
from dialectgap.errors import InputError, counted, quoted, suggestion
from dialectgap.tasks.example import field_name
from dialectgap.tasks.label import label_key
from dialectgap.tasks.task import GoldTable, PromptDefaults, Task

_EMPTY = "the label is empty. Fill it in, or write - for none."


def gold_table(layout: Layout, sheet: Sheet) -> GoldTable:
    """Return a sheet as a task sees it. Call it before `read_golds` replaces the cells."""
    keys = {key: value for key in layout.kind.own_keys if (value := getattr(layout, key))}
    return GoldTable(
        file=sheet.part.file,
        columns=sheet.text_columns,
        cells=[row.label if layout.labelled else "" for row in sheet.rows],
        texts=[row.texts for row in sheet.rows],
        standard_texts=[row.original.texts for row in sheet.rows],
        keys=keys,
    )


def task_of(layout: Layout, sheets: Sequence[Sheet]) -> Task:
    """Return the task that a layout declares, or else the one that its standard rows show."""
    standard, *variants = (gold_table(layout, sheet) for sheet in sheets)
    task = layout.kind.from_tables(standard, variants)
    changes: dict[str, Any] = {"asking": _prompt_defaults(layout, task)}
    return replace(task, **changes)


def _prompt_defaults(layout: Layout, task: Task) -> PromptDefaults:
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
    others = table.model_dump(exclude=set(keys))
    return PromptDefaults(**others, names=tuple(sorted(names.items())), untranslated=untranslated)


def read_golds(layout: Layout, task: Task, sheet: Sheet, standard: GoldTable | None) -> GoldTable:
    """Replace each row's label with the task's, or with nothing if it has none.

    `standard` is what this returned for the standard sheet, or None for that sheet itself. Raises
    InputError if the column can be read in two ways.
    """
    table = gold_table(layout, sheet)
    if not layout.labelled or "label" not in sheet.roles:
        for row in sheet.rows:  # A variant without a label has its partner's.
            row.label = row.original.label if layout.labelled else ""
        return table
    unread: dict[str, list[FileRow]] = defaultdict(list)
    for row, gold in zip(sheet.rows, task.read_golds(table, standard or table), strict=True):
        if gold.problem:
            unread[gold.problem if row.label else _EMPTY].append(row)
        row.has_gold = bool(gold.answers or gold.problem)
        row.label, row.alternatives = next(iter(gold.answers), ""), gold.answers[1:]
    for cause, (first, *rest) in unread.items():
        if rest:
            numbers = ", ".join(str(row.number) for row in rest[:10]) + ", …" * (len(rest) > 10)
            cause += f" The same holds for {counted(len(rest), 'more row')}: {numbers}."
        for row in (first, *rest):
            row.problem = row.problem or f"{first.place}: {cause}"
    return table


def check_option_order(task: Task, variants: Sequence[FileRow]) -> None:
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
    if not task.convention:
        return False
    names = {label_key(old): new for old, new in layout.label_names.items()}
    written = (names.get(str(n), str(n)) for n in range(len(task.labels)))
    return tuple(map(task.by_name_or_number, written)) != task.usual.labels
