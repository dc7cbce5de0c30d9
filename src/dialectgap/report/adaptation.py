"""What `adapt` found, as a record, in words and as tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from dialectgap.analysis.adaptation import Change, FixVerdict, MeasuredFix
from dialectgap.analysis.gap import Gap, Row
from dialectgap.analysis.headline import Verdict
from dialectgap.analysis.scored import ALL, group_name
from dialectgap.errors import counted
from dialectgap.report.by_benchmark import JSON_FORMAT
from dialectgap.report.document import Paragraph, Section, paragraphs
from dialectgap.report.headline import result_of, warning
from dialectgap.report.phrases import both, capitalised, in_words, listed, points
from dialectgap.report.table import Column, Table, table_of
from dialectgap.report.words import words_for
from dialectgap.runs.adaptation import WORD_LIST, AdaptationRecord, Unpaired
from dialectgap.stats.intervals import Estimate, Sign, sign_of

_SHOWN_WORDS = 20
_IN_DIALECT = (
    Column("in_dialect", "In dialect", "written"),
    Column("gain_points", "Gain"),
    Column("gain_", "", "interval"),
    Column("closed", "Closed", "written"),
    Column("closed_range", "", "written"),
)
_IN_STANDARD = (
    Column("in_standard", "In standard", "written"),
    Column("standard_change_points", "Change"),
    Column("standard_change_", "", "interval"),
    Column("gap", "Gap", "written"),
    Column("gap_after_", "Gap after", "interval"),
)


@dataclass(frozen=True, kw_only=True)
class Adaptation:
    """A learned fix. Its fields are the keys of `adapt --json`, which docs/reference.md describes.

    Without a system and labels nothing is measured, and the figures are None or empty.
    """

    folder: str
    model: str | None = None
    learned_from: str
    pairs: int
    unpaired: Unpaired | None = None
    dialect_share: float | None = None
    answers_changed: Estimate | None = None
    benchmark: str | None = None
    system: str | None = None
    metric: str | None = None
    folds: int | None = None
    before: Gap | None = None
    after: Gap | None = None
    gain: Estimate | None = None
    closed: Estimate | None = None
    standard_change: Estimate | None = None
    recommended: bool = False
    dialects: Mapping[str, Change] = field(default_factory=dict)
    normaliser_alone: Change | None = None
    curve: Mapping[int, Change] = field(default_factory=dict)
    learned: Mapping[str, int] | None = None
    runs: Mapping[str, str] | None = None
    signatures: Mapping[str, str] | None = None
    conclusion: str
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def __fspath__(self) -> str:
        return self.folder

    def __repr__(self) -> str:
        return self.conclusion

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        curve = [{"pairs": size, **asdict(change)} for size, change in self.curve.items()]
        return {"format": JSON_FORMAT, "adaptation": {**asdict(self), "curve": curve}}

    def to_frame(self) -> pd.DataFrame:
        """Return a row for all pairs, whose `dialect` is "all", and one for each dialect."""
        changes = {"all": overall, **self.dialects} if (overall := self._overall) else {}
        return pd.DataFrame([{"dialect": d, **change_values(c)} for d, c in changes.items()])

    @property
    def _overall(self) -> Change | None:
        if not (self.before and self.after and self.gain and self.standard_change):
            return None
        figures = ("before", "after", "gain", "closed", "standard_change")
        return Change(**{name: getattr(self, name) for name in figures})


def change_values(change: Change) -> Row:
    """Return a change as one flat row."""
    row: Row = {"pairs": change.before.pairs, "sources": change.before.sources}
    for when, gap in {"before": change.before, "after": change.after}.items():
        row |= {f"standard_{when}": gap.standard_accuracy, f"variant_{when}": gap.variant_accuracy}
        row |= {f"gap_{when}_{key}": getattr(gap, key) for key in ("points", "low", "high")}
    for name in ("gain", "closed", "standard_change"):
        estimate = getattr(change, name)
        row |= {f"{name}_{k}": estimate and getattr(estimate, k) for k in ("points", "low", "high")}
    return row | {"p": change.p, "p_holm": change.p_holm}


def adaptation_of(
    folder: Path, record: AdaptationRecord, fix: MeasuredFix | None, model: Path | None
) -> Adaptation:
    """Return the result of `adapt`. `model` is the folder of the distilled one."""
    known: dict[str, Any] = {"folder": str(folder), "model": model and str(model)}
    known |= {"learned_from": record.origin, "pairs": record.pairs}
    if text := record.unpaired:
        known |= {"unpaired": text, "dialect_share": 100 * text.in_dialect / text.messages}
    if fix is None:
        needs = "a system, and pairs to --test it on" if text else "a system"
        unmeasured = f"Whether it helps was not measured: that takes {needs}."
        return Adaptation(**known, conclusion=unmeasured)
    results = {"before": result_of(fix.before), "after": result_of(fix.after)}
    figures = {name: each for name, each in vars(fix.overall).items() if name != "p_holm"}
    return Adaptation(
        **known,
        **figures,
        benchmark=results["before"].benchmark,
        system=results["before"].system,
        metric=results["before"].metric,
        folds=fix.trial.folds,
        recommended=fix.verdict is FixVerdict.HELPS,
        dialects=fix.dialects,
        normaliser_alone=fix.normaliser_alone,
        curve=fix.curve,
        learned=results["before"].learned,
        runs={"before": str(fix.before.scored.run.root), "after": str(fix.after.scored.run.root)},
        signatures={when: result.signature for when, result in results.items()},
        conclusion=" ".join(verdict_on(fix)),
        notes=(method_of(fix), *results["after"].notes),
        warnings=tuple(dict.fromkeys(w for result in results.values() for w in result.warnings)),
    )


def source_of(record: "AdaptationRecord | Adaptation") -> str:
    """Return what a fix learned from, as a phrase."""
    origin = record.learned_from if isinstance(record, Adaptation) else record.origin
    if text := record.unpaired:
        sentences = counted(text.standard_sentences, "standard sentence")
        return f"{counted(text.messages, 'message')} of {origin} and {sentences}"
    return f"{counted(record.pairs, 'pair')} of {origin}"


def unpaired_findings(found: Adaptation) -> Iterator[str]:
    """Yield paragraphs on the messages, if the fix was learned without pairs."""
    if (text := found.unpaired) is None:
        return
    yield (
        f"{found.dialect_share:.1f}% of the distinct messages look like dialect "
        f"({text.in_dialect:,} of {text.messages:,})."
    )
    if changed := found.answers_changed:
        reach = "" if changed.low is None else f" ({changed.low:.1f} to {changed.high:.1f}%)"
        yield (
            f"The fix changes {changed.points:.1f}% of the answers{reach} that {found.system} "
            "gives to the messages. Without labels, nothing shows whether the new ones are better."
        )
    yield f"Its words are guesses, and some may be wrong. Have a speaker read {WORD_LIST}."
    if words := list(text.unplaced.items())[:_SHOWN_WORDS]:
        yield (
            "The commonest words that it could not place are: "
            f"{', '.join(f'{word} ({count:,})' for word, count in words)}. To teach it one, add a "
            f"row to {WORD_LIST} with the word and its standard form."
        )


def method_of(fix: MeasuredFix) -> str:
    """Return a sentence on what the fix learned from, and what it was measured on."""
    record, gap = fix.record, fix.overall.before
    tested = f"{counted(gap.pairs, 'pair')} of {fix.before.measured.benchmark}"
    if fix.trial.folds:
        return (
            f"Measured by cross-validation on {tested}: each of {fix.trial.folds} parts of the "
            "sentences was scored with a fix that had learned from the other parts only."
        )
    return f"Learned from {source_of(record)}; measured on {tested}."


def verdict_on(fix: MeasuredFix) -> Iterator[str]:
    """Yield sentences: whether to use the fix, and then why."""
    change, metric = fix.overall, fix.before.measured.metric
    if fix.verdict is FixVerdict.NOTHING_MEASURED:
        spoiled = fix.before if fix.before.verdict is Verdict.NOTHING_MEASURED else fix.after
        yield "Not recommended: no conclusion can be drawn."
        yield warning(spoiled.caveats[0])
        return
    yield {
        FixVerdict.HELPS: "Recommended: the fix helps.",
        FixVerdict.HURTS: "Not recommended: the fix makes things worse.",
        FixVerdict.NO_CLEAR_GAIN: "Not recommended: the fix does not clearly help.",
        FixVerdict.CANNOT_TELL: "Not recommended: too few answers changed to tell if it helps.",
        FixVerdict.COSTS_MORE: "Not recommended: it loses as much on standard text as it gains.",
    }[fix.verdict]
    words = words_for(metric)
    was, now = both(change.before.variant_accuracy, change.after.variant_accuracy, words.unit)
    gain = in_words(vars(change.gain))
    yield f"{capitalised(metric)} in dialect goes from {was} to {now}, a change of {gain}."
    if change.closed is None:
        yield f"There was no clear {words.gap} to close."
    elif fix.verdict is FixVerdict.HELPS:
        low, high = change.closed.low, change.closed.high
        reach = "" if low is None else f" ({low:z.0f} to {high:z.0f}%)"
        verb = "closes" if words.has_verdicts else "removes"
        yield f"That {verb} {change.closed.points:z.0f}% of the {words.gap}{reach}."
        if round(change.closed.points) > 100:
            yield "Over 100% means that dialect now scores higher than the standard did."
    cost = change.standard_change
    step = " → ".join(
        both(change.before.standard_accuracy, change.after.standard_accuracy, words.unit)
    )
    if sign_of(cost.low, cost.high) is Sign.NEGATIVE:
        yield f"It has a cost on standard text: {step}, a change of {in_words(vars(cost))}."
    elif cost.low is None:
        yield f"There is too little standard text to tell whether it has a cost there: {step}."
    else:
        yield f"No measurable cost on standard text: {step}."
    if fix.harmed_dialects and len(fix.dialects) > 1:
        yield f"It clearly makes things worse for {listed(fix.harmed_dialects)}."


def adaptation_view(found: Adaptation) -> Section:
    """Return the tables, the notes and signatures and, last, the verdict."""
    findings = paragraphs(list(unpaired_findings(found)))
    if (overall := found._overall) is None:
        learned = f"Learned from {source_of(found)}."
        return Section(*findings, Paragraph(found.conclusion), title=learned)
    dialects = {group_name(name): each for name, each in found.dialects.items()}
    rows = {ALL: overall, **(dialects if len(dialects) > 1 else {})}
    tables = [_table("Dialect", rows), _table("Dialect", rows, _IN_STANDARD)]
    if found.normaliser_alone:
        tables.append(_table("Fix", {"Normaliser": found.normaliser_alone, "+ distilled": overall}))
    if found.curve:
        tables.append(_table("Pairs", {f"{n:,}": each for n, each in found.curve.items()}))
    legend = (
        f"In dialect, In standard: {words_for(found.metric or '').measure} before → after the fix. "
        "Closed: the gain as a share of the gap before. In brackets: 95% intervals."
    )
    return Section(
        *tables,
        Paragraph(legend, "note"),
        *paragraphs(found.notes),
        *findings,
        *(Paragraph(line, "signature", when) for when, line in (found.signatures or {}).items()),
        Paragraph(found.conclusion, "conclusion"),
        title=f"{found.benchmark} · {found.system}",
    )


def _table(
    heading: str, changes: Mapping[str, Change], columns: Sequence[Column] = _IN_DIALECT
) -> Table:
    rows = [{"name": name, **change_values(c), **_written(c)} for name, c in changes.items()]
    named = Column("name", heading, "text")
    return table_of(rows, [named, *columns], bold=[0] if ALL in changes else ())


def _written(change: Change) -> Row:
    keys = {"in_dialect": "variant_accuracy", "in_standard": "standard_accuracy", "gap": "points"}
    row = {
        cell: " → ".join(points(getattr(gap, key)) for gap in (change.before, change.after))
        for cell, key in keys.items()
    }
    if (closed := change.closed) is None:
        return row | {"closed": "", "closed_range": "no clear gap"}
    reach = "" if closed.low is None else f"[{closed.low:z.0f}, {closed.high:z.0f}]"
    return row | {"closed": f"{closed.points:z.0f}%", "closed_range": reach}
