"""Why a system loses in dialect: what the analyses found, without their statistics."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from dialectgap.analysis.diagnosis import Cause
from dialectgap.analysis.scored import Scored
from dialectgap.errors import counted
from dialectgap.report.table import Table
from dialectgap.stats.intervals import Sign, sign_of

MOST_WORDS = 6


@dataclass(frozen=True)
class Reason:
    """A finding, and the name of the analysis that has its figures."""

    text: str
    analysis: str


def breaking_words(tables: Mapping[str, Table]) -> tuple[Cause, ...]:
    """Return the edits that `explain` ranks highest, if it has been run."""
    diagnosis = tables["causes"].summary
    return diagnosis.effects.edits[:MOST_WORDS] if diagnosis else ()


def reasons(scored: Scored, tables: Mapping[str, Table]) -> list[Reason]:
    """Return what is known of the pairs that break. It leaves out what does not apply."""
    return [Reason(*each) for each in _reasons(tables, scored.benchmark.task.has_classes)]


def _reasons(tables: Mapping[str, Table], has_classes: bool) -> Iterator[tuple[str, str]]:
    if mix := tables["edit_mix"].rows:
        share = f"{mix[0]['respelling']:.0f}% of the changes are new spellings or endings"
        yield f"{share}; the rest are other, added or dropped words.", "edit_mix"
    if extra := tables["edit_kinds"].summary:
        harm = {
            Sign.POSITIVE: "Sentences with only new spellings lose more than those with new words.",
            Sign.NEGATIVE: "Sentences with only new words lose more than those with new spellings.",
        }
        unclear = "The data cannot tell whether new spellings or new words do more harm."
        yield harm.get(sign_of(extra.low, extra.high), unclear), "edit_kinds"
    slope = tables["distance_bands"].summary
    if slope and sign_of(slope.low, slope.high) is Sign.POSITIVE:
        yield "The further a sentence is from the standard, the more is lost.", "distance_bands"
    if tables["overlap_test"].summary == "explains_some":
        yield "Part of the gap goes with words that the two texts no longer share.", "overlap_test"
    error = tables["confusion_by_dialect"].summary
    if has_classes and error and error["variant"] > error["standard"]:
        fate = f"taken for “{error['prediction']}”" if error["prediction"] else "left unanswered"
        growth = f"from {error['standard']:,} to {counted(error['variant'], 'time')}"
        yield (
            f"The mistake that grows most is “{error['label']}” {fate}, {growth}.",
            "confusion_by_dialect",
        )
