"""Read labels as people and tools spell them, and tell which task a set of labels is."""

import re
from collections.abc import Collection

from dialectgap.data.benchmark import NLI, Task
from dialectgap.data.tables import clean
from dialectgap.errors import quoted, suggestion

NO_GOLD = frozenset({"-", "-1"})
_NLI_SPELLINGS = {"contradictory": "contradiction"}


def label_key(raw: str) -> str:
    """Return the form in which ` Neutral` equals `neutral`, and `1.0` equals `1`."""
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", clean(raw).casefold())


def named_label(raw: str, task: Task) -> str | None:
    """Return the task's label with this name, if there is one. A number is no name."""
    key = label_key(raw)
    if task == NLI:
        key = _NLI_SPELLINGS.get(key, key)
    return key if key in task.labels else None


def read_label(raw: str, task: Task) -> str | None:
    """Return the task's label with this name or at this position, if there is one."""
    if any(label.lstrip("-").isdecimal() for label in task.labels):
        return named_label(raw, task)
    by_number = {str(number): label for number, label in enumerate(task.labels)}
    return named_label(raw, task) or by_number.get(label_key(raw))


def unknown_label(raw: str, task: Task) -> str:
    """Return the message for a label that the task lacks."""
    known = ", ".join(task.labels[:12]) + (", …" if task.labels[12:] else "")
    # "not_entailment" is near "entailment" in spelling only.
    hint = "" if re.match("not|non", label_key(raw)) else suggestion(raw, task.labels)
    remedy = hint or " For other labels, set labels or label_names in a benchmark file."
    return f"label {quoted(raw)} is not one of {known}.{remedy}"


def numeric_order(task: Task) -> str:
    """Return the sentence that tells users how numbers were read as labels."""
    order = ", ".join(f"{number} {label}" for number, label in enumerate(task.labels[:12]))
    return f"numeric labels are read in {'XNLI' if task == NLI else 'the task'}'s order: {order}."


def fields_for(texts: int) -> tuple[str, ...]:
    """Return the names of the texts of a task other than NLI."""
    return ("text",) if texts == 1 else ("text1", "text2")


def infer_task(texts: int, raw_labels: Collection[str], *, nli_columns: bool) -> Task:
    """Return NLI if the labels say so, or else a task with the labels that occur.

    Numbers alone say so under premise and hypothesis columns, or when they are 0, 1 and 2.
    """
    keys = {label_key(raw) for raw in raw_labels} - {"", "-"}
    numbers = {"0", "1", "2"}
    named = any(named_label(key, NLI) in ("entailment", "contradiction") for key in keys)
    numbered = keys - NO_GOLD == numbers or (nli_columns and keys & {*numbers, "neutral"})
    if texts == 2 and (named or numbered):
        return NLI
    return Task(fields_for(texts), tuple(sorted(keys)))
