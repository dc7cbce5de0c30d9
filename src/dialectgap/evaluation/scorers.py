"""Score replies with a user's function or a judge, in place of the task's metric.

A scorer sees the standard item on both sides, so that its own trouble with a dialect is not
blamed on the system.
"""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from dialectgap.errors import InputError, counted, quoted
from dialectgap.runs.records import Prediction
from dialectgap.systems.function import identity_of, users_code
from dialectgap.tasks.benchmark import Benchmark, Doubt
from dialectgap.tasks.example import Example, Item, Texts
from dialectgap.tasks.task import Task

ScoreFunction = Callable[[Mapping[str, str], str, str | None], Any]
"""Takes the standard texts by name, a reply and any gold answer. Returns 0 to 1, or None."""

_FEW_UNSCORED = 0.02


class Case(NamedTuple):
    """All that a scorer sees. It does not show which side the reply is from."""

    texts: Texts
    reply: str
    gold: str


Score = Callable[[Sequence[Case]], Mapping[Case, float | None]]


class Scorer(ABC):
    """Gives each reply a score from 0 to 1, or none."""

    @abstractmethod
    def rules(self, benchmark: Benchmark) -> dict[str, str]:
        """Return what is signed. Raises InputError if it cannot score this benchmark."""

    @abstractmethod
    def scoring(
        self, benchmark: Benchmark, folder: Path, *, fresh: bool, reuse: bool
    ) -> AbstractContextManager[Score]:
        """Return a context in which it scores a benchmark of the locked run in a folder."""


class FunctionScorer(Scorer):
    """A Python function. It is asked again on every call."""

    def __init__(self, function: ScoreFunction) -> None:
        if not callable(function):
            raise InputError("A scorer is a function of an item, a reply and a gold answer.")
        self._function, self._identity = function, identity_of(function)

    def rules(self, benchmark: Benchmark) -> dict[str, str]:
        return {"scorer": self._identity["function"], "scorer_code": self._identity.get("code", "")}

    def scoring(
        self, benchmark: Benchmark, folder: Path, *, fresh: bool, reuse: bool
    ) -> AbstractContextManager[Score]:
        known: dict[Case, float | None] = {}

        def score(cases: Sequence[Case]) -> Mapping[Case, float | None]:
            known.update((c, self._score(c, benchmark.task)) for c in cases if c not in known)
            return known

        return nullcontext(score)

    def _score(self, case: Case, task: Task) -> float | None:
        item = dict(zip(task.fields, case.texts, strict=True))
        given = f"{quoted(case.texts[0])} and the reply {quoted(case.reply)}"
        with users_code(self._identity["function"].rpartition("<locals>.")[2], given):
            value = self._function(item, case.reply, case.gold or None)
        value = value.item() if hasattr(value, "item") else value  # A scalar of NumPy or torch.
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return None
        if not (isinstance(value, Real) and 0 <= float(value) <= 1):
            raise InputError(
                f"The scorer returned {quoted(repr(value))} for the reply {quoted(case.reply)}. "
                "Return a number from 0 to 1, or None. The replies are saved."
            )
        return float(value)


def cases_of(benchmark: Benchmark, answers: Mapping[Item, Prediction]) -> list[Case | None]:
    """Return what a scorer gets for each example, or None where there is no reply."""
    originals = (*benchmark.standard, *(benchmark.standard[v.standard] for v in benchmark.variants))
    replies = (answers[e.item].label if e.item in answers else None for e in benchmark.examples())
    return [
        Case(original.texts, reply, original.label) if reply else None
        for original, reply in zip(originals, replies, strict=True)
    ]


def with_scores(
    benchmark: Benchmark, answers: Mapping[Item, Prediction], score: Score
) -> Benchmark:
    """Return a benchmark with each example's score. A missing reply scores 0.

    A pair is left out if either reply got no score. Raises InputError if that leaves none.
    """
    cases = cases_of(benchmark, answers)
    given = score(list(dict.fromkeys(filter(None, cases))))
    scores = (given[case] if case else 0.0 for case in cases)
    standard = tuple(replace(e, score=next(scores)) for e in benchmark.standard)
    variants = tuple(replace(v, score=next(scores)) for v in benchmark.variants)
    scored = replace(benchmark, standard=standard, variants=variants)
    lacking = [sum(not _is_scored(example) for example in side) for side in (standard, variants)]
    if not any(lacking):
        return scored
    rest = scored.only(map(_is_scored, standard), map(_is_scored, variants))
    said = (
        f"The scorer gave no readable score to {lacking[0]:,} standard and {lacking[1]:,} variant "
        f"replies, so {counted(len(variants) - len(rest.variants), 'pair')} are left out."
    )
    if not (rest.variants if variants else rest.standard):
        raise InputError(f"{said} Nothing remains of {benchmark.name}. The replies are saved.")
    sides = [(getattr(example, "dialect", None), example) for example in scored.examples()]
    sizes, lost = Counter(s for s, _ in sides), Counter(s for s, e in sides if not _is_scored(e))
    if any(lost[side] > _FEW_UNSCORED * sizes[side] for side in lost):
        doubt = Doubt("unscored", f"{said} They may be the worst ones.")
        return replace(rest, doubts=(*rest.doubts, doubt))
    return replace(rest, notes=(*rest.notes, said))


def _is_scored(example: Example) -> bool:
    return example.score is not None
