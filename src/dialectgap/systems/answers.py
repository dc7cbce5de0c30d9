"""Read the answer that a function returns, or a prediction file holds, for any kind of task."""

import math
from collections.abc import Mapping

from dialectgap.tasks.choice import ChoiceTask
from dialectgap.tasks.example import Texts
from dialectgap.tasks.task import Task


def read_answer(task: Task, raw: str, texts: Texts) -> str | None:
    """Return an answer as the task stores it, or None if the task or the item has no such one."""
    if not isinstance(task, ChoiceTask):
        return task.by_name(raw)
    letter = task.by_name(raw)
    return letter if letter in task.options_of(texts) else task.by_text(raw, texts)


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
