"""A headline in words: what a result does and does not show."""

from collections.abc import Sequence
from dataclasses import dataclass

from dialectgap.analysis.caveats import (
    Caveat,
    ConstantAnswer,
    FaultyItems,
    UnchangedVariants,
    UnknownLabels,
)
from dialectgap.analysis.headline import Headline, Measurement, Verdict, with_one_informant
from dialectgap.errors import counted, quoted
from dialectgap.report import verdicts
from dialectgap.report.phrases import in_words, listed
from dialectgap.stats.intervals import Sign, sign_of
from dialectgap.tasks.benchmark import Doubt

NO_CONCLUSION = "No conclusion can be drawn until the data is checked."


@dataclass(frozen=True, kw_only=True)
class Result(Measurement):
    """Its fields are the keys of a result in `--json`, which docs/reference.md describes."""

    verdict: Verdict
    conclusion: str
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def result_of(headline: Headline) -> Result:
    """Return a headline's figures with its conclusion, notes and warnings."""
    benchmark, measured = headline.scored.benchmark, headline.measured
    notes = [*map(warning, filter(is_note, headline.caveats)), *benchmark.notes]
    notes.append(informant_note(with_one_informant(measured.dialects)) or "")
    if benchmark.sampling:
        notes.append(f"This is a sample of {counted(benchmark.sampling[0], 'source sentence')}.")
    warnings = [warning(caveat) for caveat in headline.caveats if not is_note(caveat)]
    if unfinished := headline.scored.run.unfinished:
        warnings.append(f"Left out because the run has not finished them: {listed(unfinished)}.")
    return Result(
        **vars(measured),
        verdict=headline.verdict,
        conclusion=_conclusion(headline),
        notes=tuple(filter(None, notes)),
        warnings=tuple(warnings),
    )


def _conclusion(headline: Headline) -> str:
    gap, dialects = headline.measured.gap, headline.measured.dialects
    metric = headline.measured.metric
    if headline.measured.unpaired_dialects:
        scores = "accuracies" if metric == "accuracy" else "scores"
        return (
            f"These {scores} are not gaps: each dialect has its own sentences and no standard "
            "originals, so a difference may come from the sentences."
        )
    if gap is None:
        return f"This benchmark has no variants, so it gives {metric} and no gap."
    if headline.verdict is Verdict.NOTHING_MEASURED:
        cause = headline.caveats[0]
        return f"{NO_CONCLUSION} {cause.message}" if isinstance(cause, Doubt) else warning(cause)
    sentences = verdicts.difference(gap, metric), verdicts.certainty(gap), verdicts.weighting(gap)
    return " ".join(filter(None, [*sentences, verdicts.by_dialect(dialects, headline.verdict)]))


def informant_note(dialects: Sequence[str]) -> str | None:
    """Return a note on the dialects that have one informant, if there are any."""
    if not dialects:
        return None
    verb = "has one informant" if len(dialects) == 1 else "have one informant each"
    return f"{listed(dialects)} {verb}, so a gap there may be that person's, not the dialect's."


def is_note(caveat: Caveat) -> bool:
    """Tell whether a caveat only describes the result, and casts no doubt on it."""
    match caveat:
        case UnknownLabels() | UnchangedVariants(whole=False) | ConstantAnswer(side="variant"):
            return True
    return False


def warning(caveat: Caveat) -> str:
    """Return a caveat in words."""
    match caveat:
        case Doubt():
            return caveat.message
        case ConstantAnswer():
            return _constant(caveat)
        case UnchangedVariants():
            return (
                f"The variants of {listed(caveat.dialects)} equal their standard items, all or "
                "nearly, so they can hardly show a gap. If the rewrites are in another column, "
                "name it in a benchmark file or as --dialect-column."
            )
        case UnknownLabels():
            return (
                f"{caveat.standard:,} standard and {caveat.variant:,} variant answers are labels "
                f"that this benchmark lacks, and count as wrong: {_labels(caveat.labels)}."
            )
    return _faulty(caveat)


def _labels(labels: Sequence[str]) -> str:
    return listed(list(map(quoted, labels)))


def _constant(caveat: ConstantAnswer) -> str:
    what = "gave no answer to" if caveat.label is None else f"answered {quoted(caveat.label)} to"
    did = f"{what} {caveat.times:,} of {caveat.items:,} items"
    if caveat.side is None:
        why = "a constant answer has none"
        return f"The system {did}, so its gap says nothing about dialects: {why}."
    where = "dialect" if caveat.side == "variant" else "the standard"
    return f"In {where} the system {did}, so there it fails on {_labels(caveat.missed)}."


def _faulty(caveat: FaultyItems) -> str:
    inputs = f"{caveat.standard:,} standard and {caveat.variant:,} variant inputs"
    text = {
        "truncated": f"{inputs} were too long for the model and were cut. Cuts on one side can "
        "pass for a gap.",
        "unreadable": f"The tokenizer cannot read some characters of {inputs}, so part of a gap "
        "may be lost characters.",
        "out_of_tokens": f"For {counted(caveat.standard + caveat.variant, 'item')} the reply "
        "reached the token limit before it gave a label. A higher --max-new-tokens may help.",
        "refused": f"The server refused {inputs}, which count as unanswered.",
    }[caveat.fault]
    if (excess := caveat.excess) and sign_of(excess.low, excess.high) is Sign.POSITIVE:
        text += f" That happens more often in dialect, by {in_words(vars(excess))}."
    return text
