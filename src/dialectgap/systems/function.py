"""A user's Python function as a system."""

import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from types import CodeType

from dialectgap.errors import InputError, quoted
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.storage.hashing import digest
from dialectgap.tasks.example import Texts
from dialectgap.tasks.task import Task

Classify = Callable[..., str | Mapping[str, float] | None]
"""Takes an item's texts; returns a label's name, each label's probability, or None (no answer)."""


class Function:
    """Known by its name and its code, since what it calls cannot be seen."""

    def __init__(self, function: Classify, task: Task) -> None:
        self._function, self._task = function, task
        inner = inspect.unwrap(function.func if isinstance(function, partial) else function)
        name = getattr(inner, "__qualname__", type(inner).__qualname__)
        identity = {"function": name}
        if code := getattr(inner, "__code__", None):
            identity["code"] = digest(_outline(code))
        self.card = SystemCard(name.rpartition("<locals>.")[2], identity)

    @property
    def carries_state(self) -> bool:
        """Whether this is a closure, method or object, whose twin may hold another model."""
        function = self._function
        if not inspect.isfunction(function):
            return True
        return bool(function.__closure__ or function.__defaults__ or function.__kwdefaults__)

    def load(self) -> Mapping[str, str]:
        return {}

    def predict(self, items: Sequence[Texts]) -> Iterator[Prediction]:
        for texts in items:
            answer = self._function(*texts)
            if isinstance(answer, Mapping):
                scores = {self._label(name, texts): float(p) for name, p in answer.items()}
                if not are_probabilities(scores, self._task):
                    raise self._fault(texts, f"{scores} is not a probability for each label.")
                yield Prediction(texts, max(scores, key=scores.__getitem__), scores)
            else:
                yield Prediction(texts, None if answer is None else self._label(answer, texts))

    def _label(self, name: object, texts: Texts) -> str:
        label = self._task.by_name(str(name))
        if label is None:
            raise self._fault(texts, self._task.unknown_label(str(name)))
        return label

    def _fault(self, texts: Texts, reason: str) -> InputError:
        return InputError(f"{self.card.name}, on {quoted(texts[0])}: {reason}")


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
