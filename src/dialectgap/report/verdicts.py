"""A verdict in everyday words: how large the gap is, how sure that is, and whom it hits."""

from collections.abc import Iterator, Mapping

from dialectgap.analysis.gap import Gap
from dialectgap.analysis.headline import (
    SMALL_GAP,
    Measurement,
    Verdict,
    dialects_with,
    survives_pooling,
    verdict_of,
)
from dialectgap.errors import counted
from dialectgap.report.phrases import listed, points

LABELS: Mapping[Verdict, str] = {
    Verdict.WORSE: "worse",
    Verdict.BETTER: "better",
    Verdict.ANY_GAP_IS_SMALL: "small, if any",
    Verdict.NO_CLEAR_GAP: "too little data",
    Verdict.CANNOT_TELL: "too little data",
    Verdict.MAY_BE_CHANCE: "may be chance",
    Verdict.NOTHING_MEASURED: "",
}
"""What stands beside a gap in a table or a chart."""

_CLEAR = Verdict.WORSE, Verdict.BETTER
_ANSWERS = {
    Verdict.WORSE: "the model does worse in dialect",
    Verdict.BETTER: "the model does better in dialect",
    Verdict.ANY_GAP_IS_SMALL: "any gap is small",
    Verdict.NO_CLEAR_GAP: "too little data to tell",
    Verdict.CANNOT_TELL: "too little data to tell",
    Verdict.NOTHING_MEASURED: "no conclusion can be drawn",
    Verdict.NO_VARIANTS: "no gap was measured",
}


def hidden_losers(measured: Measurement, verdict: Verdict) -> list[str]:
    """Return the dialects that are clearly worse, where the average over all does not show it."""
    hides = verdict not in (Verdict.WORSE, Verdict.NOTHING_MEASURED)
    return dialects_with(Verdict.WORSE, measured.dialects) if hides else []


def answer(measured: Measurement, verdict: Verdict) -> str:
    """Return the answer to "is it worse?", in lower case and without a figure."""
    if losers := hidden_losers(measured, verdict):
        return f"the model does worse in {listed(losers)}"
    could_gain_much = measured.gap and (measured.gap.low or 0) <= -SMALL_GAP
    if verdict is Verdict.ANY_GAP_IS_SMALL and could_gain_much:
        return "any loss is small"
    return _ANSWERS[verdict]


def leading_gap(measured: Measurement, verdict: Verdict) -> tuple[str, Gap | None]:
    """Return the gap to lead with, and where it lies: overall, unless that hides a dialect's."""
    losers = hidden_losers(measured, verdict)
    return (losers[0], measured.dialects[losers[0]]) if losers else ("dialect", measured.gap)


def title(measured: Measurement, verdict: Verdict) -> str:
    """Return the verdict in a few words, with its one figure."""
    where, gap = leading_gap(measured, verdict)
    if gap is None:
        return f"{measured.standard.accuracy:.1f}% {measured.metric}"
    if verdict is not Verdict.NOTHING_MEASURED and verdict_of(gap) in _CLEAR:
        return f"{points(abs(gap.points))} points {LABELS[verdict_of(gap)]} in {where}"
    return answer(measured, verdict).capitalize()


def scores(gap: Gap, right: str, where: str) -> str:
    """Return the two figures whose difference is the gap. `right` says what they measure."""
    return (
        f"{gap.standard_accuracy:.1f}% {right} in the standard and "
        f"{gap.variant_accuracy:.1f}% in {where}"
    )


def difference(gap: Gap, metric: str) -> str:
    """Return a sentence on the gap in this sample."""
    size = f"{points(abs(gap.points))} points {'lower' if gap.points > 0 else 'higher'}"
    return f"{metric.capitalize()} is {size if gap.points else 'the same'} in dialect."


def certainty(gap: Gap) -> str:
    """Return what the interval says of the gap beyond this sample."""
    if gap.low is None or gap.high is None:
        sources = counted(gap.sources, "source sentence")
        return f"With {sources}, too few answers differ to tell if there is a gap."
    if (verdict := verdict_of(gap)) is Verdict.ANY_GAP_IS_SMALL:
        return f"If there is a loss in dialect, it is very likely below {points(gap.high)} points."
    if verdict is Verdict.NO_CLEAR_GAP:
        return (
            f"On more text of this kind, dialect could be anywhere from {points(-gap.low)} points "
            f"better to {points(gap.high)} worse."
        )
    near, far = map(points, sorted((abs(gap.low), abs(gap.high))))
    what = "loss" if verdict is Verdict.WORSE else "gain"
    return (
        f"This is unlikely to be chance. On more text of this kind, expect a {what} of "
        f"{near} to {far} points."
    )


def weighting(gap: Gap) -> str:
    """Return whether the verdict survives the other weighting, or nothing if there is no other."""
    if (survives := survives_pooling(gap)) is None:
        return ""
    other = "if each rewrite, not each sentence, counts once"
    if survives:
        return f"The verdict is the same {other}."
    then = {
        Verdict.WORSE: "is a clear loss",
        Verdict.BETTER: "is a clear gain",
        Verdict.ANY_GAP_IS_SMALL: "any loss is small",
    }.get(verdict_of(gap.pooled), "may be chance" if verdict_of(gap) in _CLEAR else "is uncertain")
    return f"But {other}, the gap is {points(gap.pooled.points)} points, and {then}."


def by_dialect(dialects: Mapping[str, Gap], overall: Verdict) -> str:
    """Return what the dialects show one by one, or nothing if there is only one."""
    return " ".join(_by_dialect(dialects, overall)) if len(dialects) > 1 else ""


def _by_dialect(dialects: Mapping[str, Gap], overall: Verdict) -> Iterator[str]:
    worse, better = (dialects_with(verdict, dialects) for verdict in _CLEAR)
    doubtful = dialects_with(Verdict.MAY_BE_CHANCE, dialects)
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
        if overall in _CLEAR:
            yield (
                "The difference shows when the dialects are taken together. Taken alone, each has "
                "less data, and none shows it clearly."
            )
        else:
            yield f"No {'other ' * bool(small)}dialect has enough sentences to tell."
    if doubtful:
        stands = "stand" if doubtful[1:] else "stands"
        yield (
            f"{listed(doubtful)} {stands} out, but among {len(dialects)} dialects that "
            "can happen by chance."
        )
