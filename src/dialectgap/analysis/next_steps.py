"""What to do about a result. report/advice.py puts each step into words and a command."""

from enum import Enum, auto

from dialectgap.analysis.caveats import ConstantAnswer
from dialectgap.analysis.gate import beats_chance
from dialectgap.analysis.headline import SMALL_GAP, Headline, Verdict, dialects_with, is_small
from dialectgap.analysis.scored import ScoredRun
from dialectgap.stats.power import sources_needed


class Action(Enum):
    """A kind of next step."""

    CHECK_DATA = auto()
    CHECK_SYSTEM = auto()
    ADD_VARIANTS = auto()
    USE_ALL_SENTENCES = auto()
    COLLECT_MORE = auto()
    EXPLAIN = auto()
    ADAPT = auto()
    TRY_ANOTHER_SYSTEM = auto()
    GUARD = auto()


def next_actions(headline: Headline, *, is_explained: bool) -> list[Action]:
    """Return the steps that fit a result, the most pressing first. There is at least one."""
    scored, verdict = headline.scored, headline.verdict
    if verdict is Verdict.NO_VARIANTS:
        return [Action.ADD_VARIANTS]
    if verdict is Verdict.NOTHING_MEASURED:
        is_constant = isinstance(headline.caveats[0], ConstantAnswer)
        return [Action.CHECK_SYSTEM if is_constant else Action.CHECK_DATA]
    worse = dialects_with(Verdict.WORSE, headline.measured.dialects)
    if is_small(scored.gap) and all(is_small(scored.dialect_gaps[name]) for name in worse):
        return [Action.GUARD if beats_chance(scored) else Action.CHECK_SYSTEM]
    if verdict is not Verdict.WORSE and not worse:
        return [Action.USE_ALL_SENTENCES if scored.benchmark.sampling else Action.COLLECT_MORE]
    steps = [Action.EXPLAIN] if can_be_asked_again(scored) and not is_explained else []
    can_adapt = scored.benchmark.task.can_be_asked and not is_rewritten(scored)
    return [*steps, Action.ADAPT if can_adapt else Action.TRY_ANOTHER_SYSTEM]


def is_rewritten(scored: ScoredRun) -> bool:
    """Tell whether a translator or a normaliser stands in front of a run's system."""
    return any(example.translation for example in scored.benchmark.examples())


def can_be_asked_again(scored: ScoredRun) -> bool:
    """Tell whether `explain` can put new sentences to a run's system."""
    card = scored.run.manifest.system
    return not (
        not scored.benchmark.task.can_be_asked
        or scored.run.manifest.read_only
        or "predictions" in card.identity
        or card.identity.get("translate") == "released"
        # The normalisers of a cross-validation are not stored.
        or (card.recipe or {}).get("normalise", "") is None
    )


def sources_to_add(scored: ScoredRun, detect: float) -> tuple[int, float] | None:
    """Return how many more sources would detect a gap, and that gap in points.

    It is `detect`, unless the sample is large enough for that already: then it is a small gap,
    or else the one that was measured.
    """
    values = scored.scores.gap().by_source
    for target in (detect, SMALL_GAP, round(scored.gap.points, 1)):
        if target > 0 and (more := sources_needed(values, target) - len(values)) > 0:
            return more, target
    return None
