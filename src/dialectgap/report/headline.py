"""A result in everyday words: how large the gap is, how sure, whom it hits, and any caveats."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from dialectgap.analysis.caveats import (
    Caveat,
    ConstantAnswer,
    FaultyItems,
    UnchangedVariants,
    UnknownLabels,
)
from dialectgap.analysis.gap import Forecast, Gap
from dialectgap.analysis.headline import (
    SMALL_GAP,
    Headline,
    Measurement,
    Verdict,
    cautious_range,
    depends_on_weighting,
    dialects_with,
    is_clear_gap,
    may_be_chance,
    verdict_of,
    with_one_informant,
)
from dialectgap.errors import counted, quoted
from dialectgap.report.phrases import capitalised, in_words, listed, points
from dialectgap.report.words import Words, words_for, words_of
from dialectgap.stats.intervals import Sign, sign_of
from dialectgap.tasks.benchmark import Doubt
from dialectgap.tasks.metric import ACCURACY

NO_CONCLUSION = "No conclusion can be drawn until the data is checked."
_LABELS: Mapping[Verdict, str] = {
    Verdict.WORSE: "worse",
    Verdict.BETTER: "better",
    Verdict.ANY_GAP_IS_SMALL: "small, if any",
    Verdict.NO_CLEAR_GAP: "too little data",
    Verdict.CANNOT_TELL: "too little data",
}
_ANSWERS = {
    Verdict.WORSE: "the model does worse in dialect",
    Verdict.BETTER: "the model does better in dialect",
    Verdict.NO_CLEAR_GAP: "too little data to tell",
    Verdict.CANNOT_TELL: "too little data to tell",
    Verdict.NOTHING_MEASURED: "no conclusion can be drawn",
    Verdict.NO_VARIANTS: "no gap was measured",
    Verdict.FORECAST: "this is a forecast from simulated dialect, not a measurement",
    Verdict.ANSWERS_CHANGE: "the model's answers change in dialect",
}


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
        notes.append(f"This is a sample of {counted(benchmark.sampling[0], 'source text')}.")
    warnings = [warning(caveat) for caveat in headline.caveats if not is_note(caveat)]
    if unfinished := headline.scored.run.unfinished:
        warnings.append(f"Left out because the run has not finished them: {listed(unfinished)}.")
    return Result(
        **vars(measured),
        verdict=headline.verdict,
        conclusion=_conclusion(headline, words_of(headline.scored)),
        notes=tuple(filter(None, notes)),
        warnings=tuple(warnings),
    )


def words_in(result: Result) -> Words:
    """Return the words for a result's kind."""
    return words_for(result.metric, simulated=isinstance(result.gap, Forecast))


def _conclusion(headline: Headline, words: Words) -> str:
    gap, dialects = headline.measured.gap, headline.measured.dialects
    if headline.measured.unpaired_dialects:
        return (
            "These scores are not gaps: each dialect has its own sentences and no standard "
            "originals, so a difference may come from the sentences."
        )
    if gap is None:
        return f"This benchmark has no variants, so it gives {words.metric} and no gap."
    if headline.verdict is Verdict.NOTHING_MEASURED:
        cause = headline.caveats[0]
        return f"{NO_CONCLUSION} {cause.message}" if isinstance(cause, Doubt) else warning(cause)
    each = _by_dialect(dialects, headline.verdict, words)
    return " ".join([words.say(words.size, gap), certainty(gap, words), *each])


def label(result: Result, gap: Gap) -> str:
    """Return what stands beside one of a result's gaps in a table or a chart."""
    if result.verdict is Verdict.NOTHING_MEASURED or not words_in(result).has_verdicts:
        return ""
    return "may be chance" if may_be_chance(gap) else _LABELS[verdict_of(gap)]


def hidden_losers(result: Result) -> list[str]:
    """Return the dialects that are clearly worse, where the average over all does not show it."""
    hides = result.verdict not in (Verdict.WORSE, Verdict.NOTHING_MEASURED)
    return dialects_with(Verdict.WORSE, result.dialects) if hides else []


def answer(result: Result) -> str:
    """Return the answer to "is it worse?", in lower case and without a figure."""
    if losers := hidden_losers(result):
        return f"the model does worse in {listed(losers)}"
    if (gap := result.gap) and result.verdict is Verdict.ANY_GAP_IS_SMALL:
        could_gain_much = (cautious_range(gap)[0] or 0) <= -SMALL_GAP
        return "any loss is small" if could_gain_much else words_in(result).small
    if gap and result.verdict is Verdict.NO_CLEAR_GAP and may_be_chance(gap):
        way = "worse" if gap.points > 0 else "better"
        return f"the model may do {way} in dialect, but that is not certain"
    return _ANSWERS[result.verdict]


def leading_gap(result: Result) -> tuple[str, Gap | None]:
    """Return the gap to lead with, and where it lies: overall, unless that hides a dialect's."""
    losers = hidden_losers(result)
    return (losers[0], result.dialects[losers[0]]) if losers else ("dialect", result.gap)


def title(result: Result) -> str:
    """Return the verdict in a few words, with its one figure."""
    (where, gap), words = leading_gap(result), words_in(result)
    if gap is None:
        return f"{result.standard.accuracy:.1f}{words.unit} {result.metric}"
    if result.verdict in (Verdict.FORECAST, Verdict.ANSWERS_CHANGE):
        return words.say(words.title, gap)
    if result.verdict is not Verdict.NOTHING_MEASURED and may_be_chance(gap):
        return words.say("{difference} in dialect, which may be chance", gap)
    if result.verdict is not Verdict.NOTHING_MEASURED and is_clear_gap(gap):
        return f"{points(abs(gap.points))} points {label(result, gap)} in {where}"
    return capitalised(answer(result))


def certainty(gap: Gap, words: Words) -> str:
    """Return what the interval says of the gap beyond this sample."""
    if gap.low is None or gap.high is None:
        sources = counted(gap.sources, "source text")
        return f"With {sources}, too few answers differ to give a range. {words.limit}".strip()
    if not words.has_verdicts:
        return f"{words.say(words.expect, gap)} {words.limit}"
    if (verdict := verdict_of(gap)) is Verdict.ANY_GAP_IS_SMALL:
        most = points(cautious_range(gap)[1] or 0)
        return f"If there is a loss in dialect, it is very likely below {most} points."
    near, far = map(points, sorted((abs(gap.low), abs(gap.high))))
    what = "loss" if gap.points > 0 else "gain"
    if may_be_chance(gap):
        return (
            f"The {what} shows with each sentence counted once ({near} to {far} points), but not "
            "with each rewrite counted once, so it may be chance."
        )
    if depends_on_weighting(gap):
        return "A loss that matters is not ruled out with each rewrite counted once."
    if verdict is Verdict.NO_CLEAR_GAP:
        return (
            f"On more text of this kind, dialect could be anywhere from {points(-gap.low)} points "
            f"better to {points(gap.high)} worse."
        )
    return (
        f"This is unlikely to be chance. On more text of this kind, expect a {what} of "
        f"{near} to {far} points."
    )


def by_dialect(result: Result) -> str:
    """Return what the dialects show one by one, or nothing if there is only one."""
    return " ".join(_by_dialect(result.dialects, result.verdict, words_in(result)))


def _by_dialect(dialects: Mapping[str, Gap], overall: Verdict, words: Words) -> Iterator[str]:
    if len(dialects) < 2:
        return
    most = max(dialects, key=lambda name: dialects[name].points)
    if words.has_verdicts:
        yield from _verdicts_by_dialect(dialects, overall)
    elif dialects[most].points > 0:
        yield f"The {words.gap} is highest in {most}."


def _verdicts_by_dialect(dialects: Mapping[str, Gap], overall: Verdict) -> Iterator[str]:
    worse, better = dialects_with(Verdict.WORSE, dialects), dialects_with(Verdict.BETTER, dialects)
    small = dialects_with(Verdict.ANY_GAP_IS_SMALL, dialects)

    def named(names: list[str]) -> str:
        return "every dialect" if len(names) == len(dialects) else listed(names)

    if worse:
        hidden = "" if overall is Verdict.WORSE else ", which the average hides"
        yield f"The model is clearly worse in {named(worse)}{hidden}."
        if len(worse) == len(dialects):
            yield f"The largest gap measured is in {worse[0]}."
    if better:
        yield f"{'It' if worse else 'The model'} is clearly better in {named(better)}."
    if small:
        yield f"In {named(small)}, any loss is small."
    if not worse and not better and len(small) < len(dialects):
        yield f"No {'other' if small else 'single'} dialect has enough sentences to tell."
    if doubtful := [name for name, gap in dialects.items() if may_be_chance(gap)]:
        stands = "stand" if doubtful[1:] else "stands"
        yield f"{listed(doubtful)} {stands} out, but that may be chance."


def reply_notes(result: Result) -> Iterator[str]:
    """Yield how many items were left unanswered, and how many were asked a second time."""
    both = {"standard": result.standard, "variant": result.variant}
    sides = {name: side for name, side in both.items() if side}
    for opening, counts in {
        "Unanswered" + ", so wrong" * (result.metric == ACCURACY.name): {
            name: side.unanswered for name, side in sides.items()
        },
        "Asked again after an unclear reply": result.asked_twice,
    }.items():
        if any(counts.values()):
            shares = (f"{counts[k]:,} of {counted(s.n, f'{k} item')}" for k, s in sides.items())
            yield f"{opening}: {' and '.join(shares)}."


def informant_note(dialects: Sequence[str]) -> str | None:
    """Return a note on the dialects that have one informant, if there are any."""
    if not dialects:
        return None
    verb = "has one informant" if len(dialects) == 1 else "have one informant each"
    return f"{listed(dialects)} {verb}, so a result there may be that person's, not the dialect's."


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
                "nearly, so they can hardly show a difference. If the dialect is in another "
                "column, name it in a benchmark file or as --dialect-column."
            )
        case UnknownLabels():
            return (
                f"{caveat.standard:,} standard and {caveat.variant:,} variant answers have labels "
                f"that this benchmark lacks, which score nothing: {_labels(caveat.labels)}."
            )
    return _faulty(caveat)


def _labels(labels: Sequence[str]) -> str:
    return listed(list(map(quoted, labels)))


def _constant(caveat: ConstantAnswer) -> str:
    what = "gave no answer to" if caveat.label is None else f"answered {quoted(caveat.label)} to"
    did = f"{what} {caveat.times:,} of {caveat.items:,} items"
    if caveat.side is None:
        return f"The system {did}, so the result says nothing about dialects."
    where = "dialect" if caveat.side == "variant" else "the standard"
    so = f", so there it fails on {_labels(caveat.missed)}" if caveat.missed else ""
    return f"In {where} the system {did}{so}."


def _faulty(caveat: FaultyItems) -> str:
    inputs = f"{caveat.standard:,} standard and {caveat.variant:,} variant inputs"
    loss = "and was scored as far as it got" if caveat.is_scored else "before it gave a label"
    text = {
        "truncated": f"{inputs} were too long for the model and were cut. Cuts on one side can "
        "pass for an effect of dialect.",
        "unreadable": f"The tokenizer cannot read some characters of {inputs}, so part of a gap "
        "may be lost characters.",
        "out_of_tokens": f"For {counted(caveat.standard + caveat.variant, 'item')} the reply "
        f"reached the token limit {loss}. A higher --max-new-tokens may help.",
        "refused": f"The server refused {inputs}, which count as unanswered.",
    }[caveat.fault]
    if (excess := caveat.excess) and sign_of(excess.low, excess.high) is Sign.POSITIVE:
        text += f" That happens more often in dialect, by {in_words(vars(excess))}."
    return text
