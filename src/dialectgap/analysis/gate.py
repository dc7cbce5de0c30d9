"""A gate for continuous integration: pass only on evidence that the gap is small."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from dialectgap.analysis.caveats import Caveat, ConstantAnswer, UnchangedVariants, voids_gap
from dialectgap.analysis.gap import Gap, measure_gap
from dialectgap.analysis.headline import Headline, cautious_range
from dialectgap.analysis.scored import ScoredRun
from dialectgap.analysis.scores import Scores, as_seeds
from dialectgap.stats.contrasts import Figure, contrast
from dialectgap.stats.intervals import Sign, sign_of
from dialectgap.tasks.benchmark import Doubt
from dialectgap.tasks.example import Example

_SHUFFLES = 10

GateOutcome = Literal[
    "passed",
    "proven_gap",
    "sample_too_small",
    "no_variants",
    "nothing_measured",
    "doubtful_data",
    "low_accuracy",
    "at_chance",
]


@dataclass(frozen=True)
class Judgement:
    """How a figure compares with a limit."""

    outcome: GateOutcome
    value: float | None = None
    cause: Caveat | None = None
    """The caveat that decided the outcome, if one did."""
    gap: Gap | None = None
    without: tuple[str, ...] = ()
    """The dialects that `gap` leaves out, because they are copies of the standard."""
    side: str | None = None
    """The side whose accuracy is the value, in a benchmark that has two."""


def check_gap(headline: Headline, limit: float, dialect: str | None = None) -> Judgement:
    """Compare the gap's cautious range with a limit. The value is the range's upper end."""
    gap, caveats = headline.measured.gap, headline.caveats
    if gap is None:
        return Judgement("no_variants")
    if dialect is not None:
        return _check_dialect_gap(headline, limit, dialect)
    if void := next(filter(voids_gap, caveats), None):
        return _undecided(void)
    # Copies have no gap, so they would dilute that of the real dialects.
    copies = next((each.dialects for each in caveats if isinstance(each, UnchangedVariants)), ())
    if copies:
        scores = headline.scored.scores
        rest = measure_gap(scores.where("dialect", headline.measured.dialects.keys() - copies))
        # They may also hold a few real rewrites, so the worse of the two gaps counts.
        (_, high), (_, rest_high) = cautious_range(gap), cautious_range(rest)
        is_worse = rest_high is None or (high is not None and rest_high > high)
        gap, copies = (rest, copies) if is_worse else (gap, ())
    judged = replace(_judge_gap(gap, limit, caveats), without=copies)
    # A system that ignores the text has no gap either.
    if judged.outcome == "passed" and not beats_chance(headline.scored):
        return replace(judged, outcome="at_chance")
    return judged


def dialects_over(headline: Headline, limit: float) -> list[str]:
    """Return the dialects that either weighting shows to be over a limit. No average hides them."""
    return [
        name
        for name, gap in headline.measured.dialects.items()
        if max(gap.low or 0, gap.pooled.low or 0) > limit
        and check_gap(headline, limit, name).cause is None
    ]


def beats_chance(scored: ScoredRun) -> bool:
    """Tell whether the standard figure is clearly higher than guessing would make it.

    Without labels, the answers in dialect must agree with the standard's more than by chance.
    """
    task, references = scored.benchmark.task, scored.references
    examples: Sequence[Example] = references.standard
    answers = scored.standard_scores.answers[0, :, 0]
    if scored.benchmark.by_agreement:
        examples, answers = references.variants, scored.scores.answers[0, :, 1]
    figure = scored.standard_scores.figure("standard")
    if scored.benchmark.metric.needs_gold:
        # By the task's own metric, so that two missing answers never count as agreeing.
        figure = Scores.of(task.metric, examples, answers.tolist()).figure("standard")
        times = 1 if task.writes_text else _SHUFFLES  # Texts vary little, and are slow to score.
        shuffles = _shuffled(answers, [task.shape_of(e.texts) for e in examples], times)
        guesses = as_seeds([Scores.of(task.metric, examples, each) for each in shuffles])
        chance = guesses.figure("standard")
    else:  # Only the scores are known, so a guess is taken to be any of the gold answers.
        golds = {example.label for example in examples}
        chance = Figure.of([1 / len(golds) if len(golds) > 1 else 0] * len(figure), figure.sources)
    return _is_ahead(figure, chance) and _beats_copying(scored)


def _beats_copying(scored: ScoredRun) -> bool:
    """Tell whether generated text in dialect clearly scores more than its input would."""
    benchmark, variants = scored.benchmark, scored.benchmark.variants
    if not (benchmark.task.writes_text and benchmark.metric.needs_gold and variants):
        return True
    copies = Scores.of(benchmark.metric, variants, [variant.texts[-1] for variant in variants])
    return _is_ahead(scored.scores.figure("variant"), copies.figure("standard"))


def _is_ahead(figure: Figure, baseline: Figure) -> bool:
    lead = contrast(figure, baseline)
    return sign_of(lead.low, lead.high) is Sign.POSITIVE


def _shuffled(
    answers: NDArray[np.object_], choices: Sequence[object], times: int
) -> Iterator[list[str | None]]:
    """Yield a system's answers in seeded random orders. Each stays among items with its choices."""
    places = defaultdict(list)
    for position, own in enumerate(choices):
        places[own].append(position)
    generator = np.random.default_rng(0)
    for _ in range(times):
        shuffled = answers.copy()
        for positions in places.values():
            shuffled[positions] = generator.permutation(answers[positions])
        yield shuffled.tolist()


def _check_dialect_gap(headline: Headline, limit: float, dialect: str) -> Judgement:
    for caveat in headline.caveats:
        is_copy = isinstance(caveat, UnchangedVariants) and dialect in caveat.dialects
        if is_copy or voids_gap(caveat):
            return _undecided(caveat)
    # All dialects must pass, so their number cannot make a pass likelier, and needs no correction.
    return _judge_gap(headline.measured.dialects[dialect], limit, headline.caveats)


def _judge_gap(gap: Gap, limit: float, caveats: Sequence[Caveat]) -> Judgement:
    outcome: GateOutcome = "sample_too_small"
    low, high = cautious_range(gap)
    if low is not None and low > limit:
        outcome = "proven_gap"
    elif high is not None and high < limit:
        for caveat in caveats:
            if isinstance(caveat, Doubt) or (
                isinstance(caveat, ConstantAnswer) and caveat.side == "standard"
            ):
                return _undecided(caveat)
        outcome = "passed"
    return Judgement(outcome, high, gap=gap)


def check_accuracy(headline: Headline, limit: float, dialect: str | None = None) -> Judgement:
    """Compare the accuracy of the lower side with a limit."""
    measured = headline.measured
    score, gap = measured.standard, measured.gap
    if dialect is not None:
        score, gap = measured.unpaired_dialects.get(dialect, score), measured.dialects.get(dialect)
    value, side = score.accuracy, None
    if gap:
        value, side = min((gap.standard_accuracy, "standard"), (gap.variant_accuracy, "variant"))
    # A mean of thirds can miss a round limit by its last bit.
    if round(value, 9) < limit:
        return Judgement("low_accuracy", value, side=side)
    if doubts := measured.doubts:
        return Judgement("doubtful_data", value, doubts[0])
    return Judgement("passed", value, side=side)


def _undecided(cause: Caveat) -> Judgement:
    outcome: GateOutcome = "doubtful_data" if isinstance(cause, Doubt) else "nothing_measured"
    return Judgement(outcome, cause=cause)
