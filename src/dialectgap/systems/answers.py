"""Read the answer that a function returns, or a prediction file holds, for any kind of task."""

import math
from collections.abc import Mapping

from dialectgap.errors import InputError, quoted
from dialectgap.tasks.answer import AnswerTask
from dialectgap.tasks.choice import ChoiceTask
from dialectgap.tasks.example import Texts
from dialectgap.tasks.replies.open_answer import read_open_answer
from dialectgap.tasks.replies.place import AnswerPlace
from dialectgap.tasks.task import Task


def read_answer(task: Task, raw: str, texts: Texts) -> str | None:
    """Return an answer as the task stores it, or None if the task or the item has no such one.

    Raises InputError if it is one option's letter and another's text.
    """
    if isinstance(task, AnswerTask) and (tag := task.asking.answer_tag) and f"<{tag}>" in raw:
        return read_open_answer(raw, task, AnswerPlace(tag), asked=texts[0])
    if not isinstance(task, ChoiceTask):
        return task.by_name(raw)
    options, letter, by_text = task.options_of(texts), task.by_name(raw), task.by_text(raw, texts)
    if letter not in options or (raw.islower() and raw in options.values()):
        return by_text
    if raw in options.values() and by_text != letter:
        raise InputError(
            f"For {quoted(texts[0])}, the answer {quoted(raw)} is the letter of one option and the "
            f"text of another. Write letters in brackets, as ({letter})."
        )
    return letter


def labels_of(task: Task, texts: Texts) -> tuple[str, ...]:
    """Return an item's possible answers, or none if they are open."""
    return tuple(task.options_of(texts)) if isinstance(task, ChoiceTask) else task.labels


def are_probabilities(scores: Mapping[str, float], task: Task) -> bool:
    """Tell whether scores add up to 1 but for rounding, and cover a closed set of labels."""
    return (
        (not task.convention or set(scores) >= set(task.labels))
        and all(0 <= score <= 1 for score in scores.values())
        and math.isclose(sum(scores.values()), 1, abs_tol=0.02)
    )
