"""What can make a result misleading. Each caveat holds the counts behind it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from dialectgap.analysis.scored import Scored

_NEARLY_ALL = 0.95
_ENOUGH_TO_CALL_CONSTANT = 6
_FEW_UNREADABLE = 0.01

Fault = Literal["truncated", "unreadable", "out_of_tokens"]


@dataclass(frozen=True)
class ConstantAnswer:
    """The system gives the same answer, or no answer, to nearly every item."""

    label: str | None
    times: int
    items: int


@dataclass(frozen=True)
class UnchangedVariants:
    """Nearly all the variants of these dialects equal their standard items."""

    dialects: tuple[str, ...]


@dataclass(frozen=True)
class FaultyItems:
    """How many predictions of each side have one of the faults that a `Prediction` records."""

    fault: Fault
    standard: int
    variant: int


Caveat = ConstantAnswer | UnchangedVariants | FaultyItems


def find_caveats(scored: Scored) -> Iterator[Caveat]:
    """Yield the caveats of a result, starting with those that make its gap meaningless."""
    yield from filter(None, [constant_answer(scored), _unchanged_variants(scored)])
    items = len(scored.benchmark.standard) + len(scored.benchmark.variants)
    tolerated: dict[Fault, float]
    tolerated = {"truncated": 0, "unreadable": _FEW_UNREADABLE * items, "out_of_tokens": 0}
    for fault, most in tolerated.items():
        if sum(counts := count_faults(scored, fault)) > most:
            yield FaultyItems(fault, *counts)


def count_faults(scored: Scored, fault: Fault) -> list[int]:
    """Return how many standard and how many variant predictions have a fault."""
    sides = scored.benchmark.standard, scored.benchmark.variants
    faulty = ([p for p in map(scored.run.prediction, side) if getattr(p, fault)] for side in sides)
    # A reply that gave its answer before the token limit has lost nothing.
    return [sum(fault != "out_of_tokens" or p.label is None for p in side) for side in faulty]


def constant_answer(scored: Scored) -> ConstantAnswer | None:
    """Return the answer that the system nearly always gives, unless the gold answers do so too."""
    answers = Counter(scored.run.prediction(e).label for e in scored.benchmark.examples())
    golds = Counter[str | None](example.label for example in scored.benchmark.examples())
    [(label, times)], items = answers.most_common(1), answers.total()
    if items >= _ENOUGH_TO_CALL_CONSTANT and golds[label] < _NEARLY_ALL * items <= times:
        return ConstantAnswer(label, times, items)
    return None


def _unchanged_variants(scored: Scored) -> UnchangedVariants | None:
    standard, variants = scored.benchmark.standard, scored.benchmark.variants
    totals = Counter(variant.dialect for variant in variants)
    same = Counter(v.dialect for v in variants if v.texts == standard[v.standard].texts)
    copies = tuple(name for name in sorted(same) if same[name] >= _NEARLY_ALL * totals[name])
    return UnchangedVariants(copies) if copies else None
