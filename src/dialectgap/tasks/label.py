"""Classification: every item is answered with one of a fixed set of labels."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

from dialectgap.errors import quoted, suggestion
from dialectgap.storage.text import clean, number_key
from dialectgap.tasks.asking import USUAL_ASKING, Asking
from dialectgap.tasks.example import Example

NO_GOLD = "-"
"""The label of a row that has no gold answer, unless the task has this label."""


def label_key(raw: str) -> str:
    """Return the form in which ` Neutral` equals `neutral`, and `1.0` equals `1`."""
    return number_key(clean(raw).casefold())


@dataclass(frozen=True)
class LabelTask:
    """The names of an item's texts, and the labels in the order in which they are numbered."""

    kind: ClassVar[str] = "label"

    fields: tuple[str, ...]
    labels: tuple[str, ...]
    asking: Asking = USUAL_ASKING
    camel_case: tuple[str, ...] = field(default=(), compare=False)
    """Labels as the files spell them, where capitals mark the words, as in `PlayMusic`."""

    def score(self, example: Example, answer: str | None) -> float:
        """Return 1 for the gold label, and 0 for any other answer or none."""
        return float(answer == example.label)

    @property
    def convention(self) -> "Convention | None":
        """What the field has agreed on for this task, if it is a well-known one."""
        return next((each for each in _CONVENTIONS if each.task.fields == self.fields), None)

    @property
    def usual(self) -> "LabelTask":
        """This task with its labels in the conventional order, if there is one."""
        labels = self.convention.task.labels if self.convention else self.labels
        return self if labels == self.labels else replace(self, labels=labels)

    @property
    def no_gold(self) -> set[str]:
        """The labels that mark a row as having no gold answer."""
        return {NO_GOLD, *(self.convention.no_gold if self.convention else ())}

    def by_name(self, raw: str) -> str | None:
        """Return the label with this name in any spelling, or None."""
        key = label_key(raw)
        key = self.convention.spellings.get(key, key) if self.convention else key
        return key if key in self.labels else None

    def by_name_or_number(self, raw: str) -> str | None:
        """Return the label with this name or at this position, or None."""
        if any(label.lstrip("-").isdecimal() for label in self.labels):
            return self.by_name(raw)
        by_number = {str(number): label for number, label in enumerate(self.labels)}
        return self.by_name(raw) or by_number.get(label_key(raw))

    def unknown_label(self, raw: str) -> str:
        """Return the message for a label that the task lacks."""
        known = ", ".join(self.labels[:12]) + (", …" if self.labels[12:] else "")
        # "not_entailment" is close to "entailment" in spelling only.
        hint = "" if re.match("not|non", label_key(raw)) else suggestion(raw, self.labels)
        remedy = hint or " For other labels, set labels or label_names in a benchmark file."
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

    def fits(self, columns: tuple[str, ...], keys: set[str]) -> bool:
        """Tell whether a table with these text columns and labels holds this task."""
        numbers = {str(number) for number in range(len(self.task.labels))}
        return len(columns) == len(self.task.fields) and (
            any(self.task.by_name(key) in self.own_labels for key in keys)
            or keys - self.task.no_gold == numbers
            or (columns in self.columns and not keys.isdisjoint({*numbers, *self.task.labels}))
        )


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


def infer_task(columns: tuple[str, ...], raw_labels: Collection[str]) -> LabelTask:
    """Return the well-known task that a table fits, or else one with the labels that occur."""
    keys = {label_key(raw) for raw in raw_labels} - {"", NO_GOLD}
    if NO_GOLD in raw_labels and any(not key.strip("+-±/") for key in keys):
        keys.add(NO_GOLD)  # Beside a plus, it is a minus.
    known = next((each.task for each in _CONVENTIONS if each.fits(columns, keys)), None)
    if known and not not_entailment(keys):
        return known
    return declared_task(len(columns), tuple(sorted(keys)))
