"""Classification: every item is answered with one of a fixed set of labels."""

import logging
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import regex

from dialectgap.errors import InputError, quoted, suggestion
from dialectgap.storage.cells import structure_in
from dialectgap.storage.text import clean, column_key, number_key
from dialectgap.tasks.task import (
    NO_GOLD,
    NO_PROMPT_DEFAULTS,
    Gold,
    GoldTable,
    PromptDefaults,
    Task,
    literal,
)

log = logging.getLogger(__name__)

_CAMEL_CASE = regex.compile(r"\p{Ll}\p{Lu}|\p{Lu}{2}\p{Ll}{2}")
_MOST_LABELS_TO_NAME = 4


def label_key(raw: str) -> str:
    """Return the form in which ` Neutral` equals `neutral`, and `1.0` equals `1`."""
    return number_key(clean(raw).casefold())


@dataclass(frozen=True)
class LabelTask(Task):
    """The names of an item's texts, and the labels in the order in which they are numbered.

    A benchmark without gold answers may leave the labels to the system, and list none.
    """

    kind: ClassVar[str] = "label"
    run_format: ClassVar[int] = 1
    own_keys: ClassVar[tuple[str, ...]] = ("labels",)
    has_classes: ClassVar[bool] = True

    fields: tuple[str, ...]
    labels: tuple[str, ...]
    asking: PromptDefaults = NO_PROMPT_DEFAULTS
    camel_case: tuple[str, ...] = field(default=(), compare=False)
    """Labels as the files spell them, where capitals mark the words, as in `PlayMusic`."""

    @property
    def questions(self) -> tuple[str, ...]:
        return self.fields

    @classmethod
    def from_tables(cls, standard: GoldTable, variants: Sequence[GoldTable]) -> Self:
        columns, declared = tuple(map(column_key, standard.columns)), standard.keys.get("labels")
        if declared is None:
            task = _infer_task(standard, columns)
        else:
            labels = tuple(map(label_key, declared))
            if len(set(labels)) < len(labels):
                raise InputError(f"A label is listed twice in {', '.join(labels)}. Keep one.")
            task = declared_task(len(columns), labels)
        spellings = filter(_CAMEL_CASE.search, {*(declared or ()), *standard.cells})
        return cls(task.fields, task.labels, camel_case=tuple(sorted(spellings)))

    def read_golds(self, table: GoldTable, standard: GoldTable) -> list[Gold]:
        labels = {cell: self.by_name_or_number(cell) for cell in set(table.cells)}
        keys = {label_key(cell): label for cell, label in labels.items()}
        if any(label and key.isdecimal() and key != label for key, label in keys.items()):
            log.info(f"{table.file}: {self.numbering()}")
        golds = {
            cell: Gold((label,)) if label else self._unread(label_key(cell))
            for cell, label in labels.items()
        }
        return [golds[cell] for cell in table.cells]

    def _unread(self, key: str) -> Gold:
        return Gold() if key in self.no_gold else Gold(problem=self.unknown_label(key))

    def spelling(self, label: str) -> str:
        return {label_key(each): each for each in self.camel_case}.get(label, label)

    def benchmark_keys(self) -> dict[str, object]:
        return {"labels": self.labels} if self.labels[1:] else {}

    def description(self) -> str:
        if self.fields == NLI.fields:
            return "was asked whether one sentence follows from another"
        if not self.labels:
            return "was asked to label each item"
        *others, last = names = [f"“{name}”" for name in self.label_names().values()]
        each = "each text" if len(self.fields) == 1 else "each item"
        if len(names) > _MOST_LABELS_TO_NAME:
            some = " and ".join(names[:2])
            return f"was asked to give {each} one of {len(names)} labels, such as {some}"
        return f"was asked to label {each} {' or '.join(filter(None, [', '.join(others), last]))}"

    def default_template(self, *, in_json: bool) -> str:
        subject = "text" if len(self.fields) == 1 else "pair of texts"
        return (
            f"Classify the {subject}. Reply with one of these labels and nothing else: "
            f"{literal(', '.join(self.label_names().values()))}.{self._tag_request(in_json)}\n\n"
            f"{self._shown_texts()}Label:"
        )

    @property
    def convention(self) -> "Convention | None":
        return _BY_FIELDS.get(self.fields)

    @property
    def usual(self) -> Self:
        labels = self.convention.task.labels if self.convention else self.labels
        return self if labels == self.labels else replace(self, labels=labels)

    @property
    def no_gold(self) -> set[str]:
        """The labels that mark a row as having no gold answer."""
        return {NO_GOLD, *(self.convention.no_gold if self.convention else ())}

    def by_name(self, raw: str) -> str | None:
        """Return the label with this name in any spelling, or None. Without labels, any is one."""
        key = label_key(raw)
        key = self.convention.spellings.get(key, key) if self.convention else key
        return key if key in self.labels or (key and not self.labels) else None

    def by_name_or_number(self, raw: str) -> str | None:
        """Return the label with this name or at this position, or None."""
        if any(label.lstrip("-").isdecimal() for label in self.labels):
            return self.by_name(raw)
        by_number = {str(number): label for number, label in enumerate(self.labels)}
        return self.by_name(raw) or by_number.get(label_key(raw))

    def unknown_label(self, raw: str) -> str:
        if not self.labels:
            return "the label is empty."
        known = ", ".join(self.labels[:12]) + (", …" if self.labels[12:] else "")
        # "not_entailment" is close to "entailment" in spelling only.
        hint = "" if re.match("not|non", label_key(raw)) else suggestion(raw, self.labels)
        remedy = hint or " List the labels with --labels, or set label_names in a benchmark file."
        return f"label {quoted(raw)} is not one of {known}.{remedy}"

    def numbering(self) -> str:
        """Return the sentence that tells users how numbers were read as labels."""
        order = ", ".join(f"{number} {label}" for number, label in enumerate(self.labels[:12]))
        whose = self.convention.numbered_by if self.convention and self == self.usual else None
        return f"numeric labels are read in {whose or 'the task'}'s order: {order}."


@dataclass(frozen=True, kw_only=True)
class Convention:
    """A well-known task. Its labels are a closed set, and their numbers have a usual meaning."""

    name: str
    task: LabelTask
    numbered_by: str
    """The data set whose numbering of the labels is the usual one."""
    columns: tuple[tuple[str, ...], ...]
    """Names of text columns that only this task uses."""
    own_labels: tuple[str, ...]
    """Labels that only this task uses."""
    spellings: Mapping[str, str]
    no_gold: tuple[str, ...]


NLI = LabelTask(("premise", "hypothesis"), ("entailment", "neutral", "contradiction"))
_CONVENTIONS = (
    Convention(
        name="NLI",
        task=NLI,
        numbered_by="XNLI",
        columns=(NLI.fields, ("prem", "hyp")),
        own_labels=("entailment", "contradiction"),
        spellings={"contradictory": "contradiction"},
        no_gold=("-1",),
    ),
)
_BY_FIELDS = {each.task.fields: each for each in _CONVENTIONS}
CONVENTIONAL_COLUMNS = tuple(names for each in _CONVENTIONS for names in each.columns)


def not_entailment(labels: Collection[str]) -> str | None:
    """Return the other label of two-way NLI, as in RTE and HANS, if these are its labels."""
    other = next(
        (label for label in labels if re.fullmatch("no[nt]?[ _-]?entailment", label)), None
    )
    return other if set(labels) == {"entailment", other} else None


def declared_task(texts: int, labels: tuple[str, ...]) -> LabelTask:
    """Return the task with this many texts and these labels, in this order."""
    for known in (each.task for each in _CONVENTIONS):
        if (len(known.fields), set(known.labels)) == (texts, set(labels)):
            return LabelTask(known.fields, labels)
    fields = ("text",) if texts == 1 else tuple(f"text{n + 1}" for n in range(texts))
    return LabelTask(fields, labels)


def _infer_task(table: GoldTable, columns: tuple[str, ...]) -> LabelTask:
    """Return the well-known task that a table fits, or else one with the labels that occur."""
    cells = dict.fromkeys(table.cells)
    for cell in (cell for cell in cells if structure_in(cell) is not None):
        raise InputError(
            f"{table.file}: the label {quoted(cell)} is a list or an object, but an item has one "
            "label. Write that alone or, if this is its name, list the labels with --labels."
        )
    keys = {label_key(cell) for cell in cells} - {"", NO_GOLD}
    if NO_GOLD in cells and any(not key.strip("+-±/") for key in keys):
        keys.add(NO_GOLD)  # Beside a plus, it is a minus.
    for known in _CONVENTIONS:
        if len(columns) == len(known.task.fields) and _follows(known, table, columns, keys):
            return known.task
    return declared_task(len(columns), tuple(sorted(keys)))


def _follows(known: Convention, table: GoldTable, columns: tuple[str, ...], keys: set[str]) -> bool:
    """Tell whether a table holds a well-known task. Raises InputError if numbers leave it open."""
    task, keys = known.task, keys - known.task.no_gold
    own_columns, numbers = columns in known.columns, set(map(str, range(len(task.labels))))
    if names := set(filter(None, map(task.by_name, keys))):
        return not not_entailment(keys) and (own_columns or not names.isdisjoint(known.own_labels))
    if own_columns and keys in (numbers, set()):
        return True
    if keys == numbers or (own_columns and keys & numbers):
        found = ",".join(sorted(keys)[:12])
        raise InputError(
            f"{table.file} has two texts and the labels {found}, which may or may not be "
            f"{known.name}. Name them from 0 upwards, as in --labels {','.join(task.labels)}, "
            f"or keep the numbers with --labels {found}."
        )
    return False
