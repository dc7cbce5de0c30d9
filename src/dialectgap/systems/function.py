"""A user's Python function as a system."""

import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from types import CodeType

from dialectgap.errors import InputError, quoted
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.storage.hashing import digest
from dialectgap.systems.protocol import Reuse, System
from dialectgap.tasks.example import Item
from dialectgap.tasks.task import Task

Classify = Callable[..., str | Mapping[str, float] | None]
"""Takes an item's texts; returns a label's name, each label's probability, or None (no answer)."""


class Function(System):
    """Identified by its name and its code, since what it calls cannot be seen."""

    def __init__(self, function: Classify, task: Task) -> None:
        self._function, self._task = function, task
        inner = inspect.unwrap(function.func if isinstance(function, partial) else function)
        name = getattr(inner, "__qualname__", type(inner).__qualname__)
        identity = {"function": name}
        if code := getattr(inner, "__code__", None):
            identity["code"] = digest(_outline(code))
        self.card = SystemCard(name.rpartition("<locals>.")[2], identity)
        # Two closures, methods or objects with the same code can hold different models.
        stateless = inspect.isfunction(function) and not (
            function.__closure__ or function.__defaults__ or function.__kwdefaults__
        )
        self.reuse = Reuse.WITH_WARNING if stateless else Reuse.ON_REQUEST

    def predict(self, items: Sequence[Item]) -> Iterator[Prediction]:
        for item in items:
            answer = self._function(*item.texts)
            if isinstance(answer, Mapping):
                scores = {self._label(name, item): float(p) for name, p in answer.items()}
                if not are_probabilities(scores, self._task):
                    raise self._fault(item, f"{scores} is not a probability for each label.")
                yield Prediction.of(item, max(scores, key=scores.__getitem__), probabilities=scores)
            else:
                yield Prediction.of(item, None if answer is None else self._label(answer, item))

    def _label(self, name: object, item: Item) -> str:
        label = self._task.by_name(str(name))
        if label is None:
            raise self._fault(item, self._task.unknown_label(str(name)))
        return label

    def _fault(self, item: Item, reason: str) -> InputError:
        return InputError(f"{self.card.name}, on {quoted(item.texts[0])}: {reason}")


def are_probabilities(scores: Mapping[str, float], task: Task) -> bool:
    """Tell whether there is a score for each label, and they add up to 1 but for rounding."""
    return (
        set(scores) == set(task.labels)
        and all(0 <= score <= 1 for score in scores.values())
        and math.isclose(sum(scores.values()), 1, abs_tol=0.02)
    )


def _outline(value: object) -> object:
    """Return compiled code as JSON values, without its place in a file or a notebook."""
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_names, [_outline(c) for c in value.co_consts]]
    return sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)
