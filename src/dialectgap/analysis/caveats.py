"""What can make a result misleading. Each caveat holds the counts behind it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Literal, get_args

from rapidfuzz.distance.Indel import normalized_similarity

from dialectgap.analysis.scored import ScoredRun
from dialectgap.analysis.scores import SIDES
from dialectgap.runs.records import Prediction
from dialectgap.stats.intervals import Estimate, mean_difference
from dialectgap.tasks.benchmark import Doubt
from dialectgap.tasks.example import Example

_NEARLY_ALL, _NEARLY_ALL_OTHERS = 0.95, 0.9
_ENOUGH_TO_CALL_CONSTANT = 6
_FEW_UNREADABLE = 0.01
_FEW, _MANY = 0.02, 0.2
_MUCH_MORE_ALIKE = 0.1

Fault = Literal["truncated", "unreadable", "out_of_tokens", "refused"]


@dataclass(frozen=True)
class ConstantAnswer:
    """The system gives the same answer, or no answer, to nearly every item, whatever its gold."""

    label: str | None
    times: int
    items: int
    side: str | None = None
    """`standard` or `variant`, if it does so on one side only."""
    missed: tuple[str, ...] = ()
    """The other gold answers, the commonest first."""


@dataclass(frozen=True)
class UnchangedVariants:
    """Nearly all the variants of these dialects equal their standard items."""

    dialects: tuple[str, ...]
    whole: bool
    """Whether that holds for the benchmark as a whole."""


@dataclass(frozen=True)
class FaultyItems:
    """How many predictions of each side have one of the faults that a `Prediction` records."""

    fault: Fault
    standard: int
    variant: int
    excess: Estimate | None = None
    """For refusals: how much more often a variant is refused than its standard item."""
    is_scored: bool = False
    """Whether a reply that was cut off still counts, as generated text does."""


@dataclass(frozen=True)
class UnknownLabels:
    """Predictions of each side with labels that the benchmark lacks. They are wrong answers."""

    labels: tuple[str, ...]
    standard: int
    variant: int


Caveat = ConstantAnswer | UnchangedVariants | FaultyItems | UnknownLabels | Doubt


def find_caveats(scored: ScoredRun) -> Iterator[Caveat]:
    """Yield the caveats of a result."""
    yield from doubts_of(scored)
    yield from constant_answers(scored)
    yield from filter(None, [_unchanged_variants(scored), _unknown_labels(scored)])
    items = len(scored.benchmark.standard) + len(scored.benchmark.variants)
    for fault in get_args(Fault):
        counts = count_faults(scored, fault)
        if sum(counts) > (_FEW_UNREADABLE * items if fault == "unreadable" else 0):
            excess = _excess(scored, fault) if fault == "refused" else None
            yield FaultyItems(
                fault, counts[0], counts[1], excess, scored.benchmark.task.writes_text
            )


def doubts_of(scored: ScoredRun) -> list[Doubt]:
    """Return the doubts on a benchmark's data, and those that only its answers can raise."""
    found = _unanswered_pairs(scored), _one_score(scored), _shifted_references(scored)
    return [*scored.benchmark.doubts, *filter(None, found)]


def voids_gap(caveat: Caveat) -> bool:
    """Tell whether a caveat leaves nothing to conclude from the gap."""
    match caveat:
        case ConstantAnswer(side=None) | UnchangedVariants(whole=True) | Doubt(voids_gap=True):
            return True
    return False


def count_faults(scored: ScoredRun, fault: Fault) -> list[int]:
    """Return how many standard and how many variant predictions have a fault."""
    # A reply that gave a short answer before the token limit has lost nothing.
    harmless = fault == "out_of_tokens" and not scored.benchmark.task.writes_text
    faulty = (filter(attrgetter(fault), side) for side in scored.predictions)
    return [sum(not harmless or each.label is None for each in side) for side in faulty]


def _has(prediction: Prediction, fault: Fault) -> bool:
    return bool(getattr(prediction, fault))


def _excess(scored: ScoredRun, fault: Fault) -> Estimate | None:
    standard, variants = scored.benchmark.standard, scored.benchmark.variants
    if not variants:
        return None
    import pandas as pd

    answers = (map(scored.run.prediction, (v, standard[v.standard])) for v in variants)
    more = pd.Series([_has(new, fault) - _has(old, fault) for new, old in answers])
    return mean_difference(more.groupby(scored.scores.items["source"]).mean())


def constant_answers(scored: ScoredRun) -> list[ConstantAnswer]:
    """Return the answer that the system nearly always gives: on both sides, or on each alone."""
    benchmark = scored.benchmark
    if not benchmark.task.can_be_asked:  # Its answers are scores. The import checks the replies.
        return []
    if len(benchmark.standard) + len(benchmark.variants) < _ENOUGH_TO_CALL_CONSTANT:
        return []
    sides = [side for side in (benchmark.standard, benchmark.variants) if side]
    found = [
        _constant_answer(scored, *side) for side in zip(sides, scored.predictions, strict=False)
    ]
    constant = list(filter(None, found))
    if len(constant) == len(sides) and len({each.label for each in constant}) == 1:
        times, items = sum(c.times for c in constant), sum(c.items for c in constant)
        return [replace(constant[0], times=times, items=items)]
    alone = [(side, each) for side, each in zip(SIDES, found, strict=False) if each]
    return [replace(c, side=side) for side, c in alone if c.items >= _ENOUGH_TO_CALL_CONSTANT]


def _constant_answer(
    scored: ScoredRun, examples: Sequence[Example], predictions: Sequence[Prediction]
) -> ConstantAnswer | None:
    answers = [scored.benchmark.task.gist(each.label) for each in predictions]
    [(label, times)] = Counter(answers).most_common(1)
    if times < _NEARLY_ALL * len(examples):
        return None
    if scored.benchmark.by_agreement or scored.benchmark.scorer:
        return ConstantAnswer(label, times, len(examples))
    # Where one gold answer is nearly universal, only the other items show if the system is blind.
    score = scored.benchmark.metric.score
    others = [(e, a) for e, a in zip(examples, answers, strict=True) if score(e, label) < 1]
    missed = Counter(example.label for example, answer in others if answer == label)
    if missed.total() >= _NEARLY_ALL_OTHERS * len(others) > 0:
        return ConstantAnswer(label, times, len(examples), None, tuple(dict(missed.most_common())))
    return None


def _unanswered_pairs(scored: ScoredRun) -> Doubt | None:
    """Without labels, a pair that has no answer on either side passes for one that agrees."""
    if not (scored.benchmark.by_agreement and scored.benchmark.variants):
        return None
    silent, pairs = int(scored.scores.unanswered[0].all(axis=1).sum()), len(scored.scores)
    if not _FEW * pairs < silent < pairs:  # With none answered, the system is a constant one.
        return None
    message = (
        f"{silent:,} of {pairs:,} pairs have no answer on either side, and so count as unchanged. "
        "If no answer is a valid outcome, have the system give a label for it."
    )
    return Doubt("unanswered", message, voids_gap=silent > _MANY * pairs)


def _one_score(scored: ScoredRun) -> Doubt | None:
    """A scorer that gives every reply the same score, unless a perfect one, tells none apart."""
    examples = list(scored.benchmark.examples())
    scores = {example.score for example in examples}
    if len(scores) > 1 or scores & {None, 1} or len(examples) < _ENOUGH_TO_CALL_CONSTANT:
        return None
    message = (
        f"Every reply got the score {scores.pop():g}. Check the scorer, or the judge's rubric."
    )
    return Doubt("one-score", message, voids_gap=True)


def _shifted_references(scored: ScoredRun) -> Doubt | None:
    """References in the wrong rows lower both sides' scores, which hides a gap."""
    if not (scored.benchmark.task.writes_text and scored.benchmark.labelled):
        return None
    golds = [example.label for example in scored.benchmark.standard]
    replies = [each.label or "" for each in scored.predictions[0]]
    own = list(map(normalized_similarity, replies, golds))

    def fitting(others: list[str]) -> int:
        """Count the replies that are much more like another reference than like their own."""
        alike = map(normalized_similarity, replies, others)
        return sum(other > mine + _MUCH_MORE_ALIKE for other, mine in zip(alike, own, strict=False))

    fewer, more = sorted((fitting(golds[1:]), fitting(["", *golds])))
    if more <= max(_FEW * len(golds), 3 * (fewer + 1)):
        return None
    message = (
        f"{more:,} of {len(golds):,} standard replies fit the reference of the row before or after "
        "better than their own. Look for a missing line, or a header, in the references or replies."
    )
    return Doubt("misaligned", message, voids_gap=True)


def _unchanged_variants(scored: ScoredRun) -> UnchangedVariants | None:
    standard, variants = scored.benchmark.standard, scored.benchmark.variants
    totals = Counter(variant.dialect for variant in variants)
    same = Counter(v.dialect for v in variants if v.texts == standard[v.standard].texts != ())
    copies = tuple(name for name in sorted(same) if same[name] >= _NEARLY_ALL * totals[name])
    return UnchangedVariants(copies, len(copies) == len(totals)) if copies else None


def _unknown_labels(scored: ScoredRun) -> UnknownLabels | None:
    unknown_in = scored.benchmark.task.unknown_in
    sides = [[unknown_in(each.label) for each in side] for side in scored.predictions]
    labels = Counter(label for side in sides for own in side for label in own)
    standard, variant = (sum(map(bool, side)) for side in sides)
    return UnknownLabels(tuple(dict(labels.most_common())), standard, variant) if labels else None
