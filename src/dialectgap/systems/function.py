"""A user's Python function or object as a system."""

import inspect
import math
import os
import pkgutil
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any, TypeGuard

from dialectgap.errors import DialectgapError, IncompleteError, InputError, counted, quoted
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.storage.files import digest
from dialectgap.systems.answers import NO_ANSWER, are_probabilities, misread_label
from dialectgap.systems.batched import (
    Batched,
    Decided,
    Estimator,
    answers_in,
    estimator_in,
    in_batches,
)
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Item
from dialectgap.tasks.label import label_key
from dialectgap.tasks.task import Task

Classify = Callable[..., str | float | Mapping[str, float] | Sequence[str] | None]
"""Takes an item's texts and, as one list, any options. Returns an answer, the probability of each
answer, or None for no answer. For spans, it takes a list of tokens and returns their tags."""


FunctionLike = Classify | Batched | Estimator


class Function(System):
    """Identified by its name and its code. The model that it calls cannot be seen."""

    pinned = False

    def __init__(self, given: FunctionLike, task: Task) -> None:
        self._task = task
        self._names = [*task.questions, "options"] if task.has_options else task.fields
        own: Any = given.function if isinstance(given, Batched) else given
        estimator = estimator_in(own)
        if estimator is not None:
            batched = in_batches(estimator, self._names)
            given = replace(batched, size=given.size) if isinstance(given, Batched) else batched
        self._batched = given if isinstance(given, Batched) else None
        self._function: Any = self._batched.function if self._batched else own
        identity = identity_of(own if estimator is None else estimator)
        self.card = SystemCard(identity["function"].rpartition("<locals>.")[2], identity)
        self._benchmarks: list[Benchmark] = []

    def load(self) -> Mapping[str, str]:
        """Raise InputError if the function cannot take this task's items."""
        names = self._names
        with suppress(ValueError):  # A built-in function may have no signature.
            try:
                inspect.signature(self._function, follow_wrapped=False).bind(*names)
            except TypeError as error:
                needed = f"{self.card.name} must take {counted(len(names), 'argument')}"
                raise InputError(f"{needed} for this benchmark: {', '.join(names)}.") from error
        return {}

    def match(self, benchmark: Benchmark) -> Benchmark:
        self._benchmarks.append(benchmark)
        return benchmark

    def predict(self, items: Sequence[Item]) -> Iterator[Prediction]:
        """Yield the predictions. Raises InputError if they seem to be labels in another form."""
        # Unknown labels are held back until the end, so that misread ones are never saved.
        unknown, answers = [], {}
        for item, answer in self._ask(items):
            prediction = self._read(item, answer)
            answers[item] = prediction.label
            if not self._task.unknown_in(prediction.label):
                yield prediction
            else:
                unknown.append(prediction)
        for benchmark in self._benchmarks:
            if fault := misread_label(benchmark, answers):
                raise self._fault(*fault)
        yield from unknown

    def _ask(self, items: Sequence[Item]) -> Iterator[tuple[Item, object]]:
        if (batched := self._batched) is None:
            for item in items:
                with users_code(self.card.name, quoted(item.texts[0])):
                    answer = self._function(*self._arguments(item))
                yield item, answer
            return
        for start in range(0, len(items), batched.size):
            batch = items[start : start + batched.size]
            columns = zip(*map(self._arguments, batch), strict=True)
            name, lists = self.card.name, self._task.has_tokens
            with users_code(name, f"the batch of {len(batch):,} from {quoted(batch[0].texts[0])}"):
                returned = self._function(*map(list, columns))  # It may be a generator.
                answers = answers_in(returned, len(batch), batched, name, lists=lists)
            yield from zip(batch, answers, strict=True)

    def _arguments(self, item: Item) -> Sequence[object]:
        if (task := self._task).has_tokens:
            return [item.texts[0].split()]
        if not task.has_options:
            return item.texts
        return *item.texts[: len(task.questions)], list(task.options_of(item.texts).values())

    def _read(self, item: Item, answer: object) -> Prediction:
        if isinstance(answer, Decided):
            is_open = self._task.has_open_answers
            scored = None if is_open else self._read(item, answer.probabilities)
            chosen = self._read(item, answer.answer)
            return replace(chosen, probabilities=scored.probabilities if scored else None)
        if answer is None or (isinstance(answer, float) and math.isnan(answer)):
            return Prediction.of(item, None)
        if self._task.has_tokens:
            try:
                return Prediction.of(item, self._task.read_given(answer, item.texts))
            except InputError as error:
                raise self._fault(item, str(error)) from error
        if self._task.has_open_answers:
            return Prediction.of(
                item, self._task.read_given(self._single(item, answer), item.texts)
            )
        if not isinstance(answer, Mapping):
            label = self._label(item, answer)
            unanswered = label == NO_ANSWER and label not in self._task.labels
            return Prediction.of(item, None if unanswered else label)
        try:
            scores = {self._label(item, name): float(p) for name, p in answer.items()}
        except (TypeError, ValueError):
            scores = {}
        if not are_probabilities(scores, self._task):
            raise self._fault(item, f"{dict(answer)} is not a probability for each label.")
        best = max(scores, key=scores.__getitem__)
        # A model gives no probability to a label that it has never seen.
        scores |= {name: 0.0 for name in self._task.labels_of(item.texts) if name not in scores}
        return Prediction.of(item, best, probabilities=scores)

    def _label(self, item: Item, name: object) -> str:
        if not (key := label_key(str(self._single(item, name)))):
            raise self._fault(item, f"it returned {quoted(repr(name))}. Return one label, or None.")
        return self._task.read_given(name, item.texts) or key

    def _single(self, item: Item, answer: object) -> object:
        if isinstance(answer, Sized) and not isinstance(answer, str):
            remedy = "Return one label or answer, or None."
            if not self._batched:
                remedy += " If it takes a list of items, pass --batch-size, or wrap it in Batched."
            raise self._fault(item, f"it returned {quoted(repr(answer))}. {remedy}")
        return answer

    def _fault(self, item: Item, reason: str) -> InputError:
        return InputError(f"{self.card.name}, on {quoted(item.texts[0])}: {reason}")


@contextmanager
def users_code(name: str, given: str) -> Iterator[None]:
    """Raise IncompleteError, with the user's own line, in place of what their function raises."""
    try:
        yield
    except DialectgapError:
        raise
    except (Exception, SystemExit) as error:
        raise IncompleteError(
            f"{name}, on {given}, raised {_described(error)}. Any answers so far are saved."
        ) from error


def _described(error: BaseException) -> str:
    """Return an exception with its last line in the user's files, or its first in a library."""
    ours, paths = f"{Path(__file__).parents[1]}{os.sep}", sysconfig.get_paths()
    libraries = paths["purelib"], paths["platlib"]
    frames = [
        f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(ours)
    ]
    own = [f for f in frames if not f.filename.startswith((*libraries, paths["stdlib"], "<frozen"))]
    chosen = own[-1:] or [f for f in frames if f.filename.startswith(libraries)][:1]
    what = f"{type(error).__name__}: {error}".rstrip(":. ")
    return what + "".join(f" ({frame.filename}, line {frame.lineno})" for frame in chosen)


def identity_of(function: Any) -> dict[str, str]:
    """Return a function's name, and a hash of its code if it has any."""
    inner = inspect.unwrap(function.func if isinstance(function, partial) else function)
    identity = {"function": getattr(inner, "__qualname__", type(inner).__qualname__)}
    code = getattr(inner, "__code__", None)
    return identity | ({"code": digest(_outline(code))} if code else {})


def is_function_like(system: object) -> TypeGuard[FunctionLike]:
    """Tell whether `Function` can ask a system."""
    return callable(system) or isinstance(system, Batched | Estimator)


def import_function(name: str, flag: str = "--function") -> FunctionLike:
    """Return the function or estimator `MODULE:NAME`, whose module may be in the working folder.

    Raises InputError if there is none.
    """
    module, colon, attribute = name.rpartition(":")
    if not colon:
        raise InputError(f'{flag} "{name}" is not MODULE:NAME, such as my_model:predict.')
    folder = Path(module).parent if module.endswith(".py") else Path()
    sys.path.insert(0, str(folder.resolve()))
    try:
        found = pkgutil.resolve_name(f"{Path(module).name.removesuffix('.py')}:{attribute}")
    except (Exception, SystemExit) as error:
        raise InputError(f'{flag} "{name}" could not be imported: {_described(error)}.') from error
    if not is_function_like(found):
        raise InputError(
            f'{flag} "{name}" is a {type(found).__name__}, not a function or an object with '
            "a predict method."
        )
    function: FunctionLike = found
    return function


def _outline(value: object) -> object:
    """Return compiled code as JSON values, without its place in a file or a notebook."""
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_names, [_outline(c) for c in value.co_consts]]
    return sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)
