"""What the report on an adaptation leads with: whether the fix helps, and whom."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from dialectgap.analysis.adaptation import Change, FixVerdict, MeasuredFix
from dialectgap.analysis.gap import Gap, Row
from dialectgap.analysis.headline import Verdict, cautious_range, verdict_of
from dialectgap.analysis.scored import ALL, group_name
from dialectgap.report import overview
from dialectgap.report.adaptation import change_values, method_of, verdict_on
from dialectgap.report.advice import Step, check_guesses, collect_more_pairs, use_fix
from dialectgap.report.analysed import AnalysedResult, BenchmarkResults, Tone
from dialectgap.report.appendix import subject_of
from dialectgap.report.document import (
    MOST_CHART_ROWS,
    Chart,
    Mark,
    Paragraph,
    Plot,
    PlotRow,
    Section,
    Span,
    interval_chart,
    paragraphs,
)
from dialectgap.report.examples import examples_link
from dialectgap.report.headline import reply_notes
from dialectgap.report.phrases import capitalised, points
from dialectgap.report.table import INTERVAL, Column, table_of
from dialectgap.stats.intervals import Sign, is_clear, sign_of

_LEGEND = (
    (Mark("circle", "orange", hollow=True), "Dialect, before"),
    (Mark("circle", "blue"), "Dialect, after"),
    (Mark("diamond", "grey"), "Standard, before"),
)
_COLUMNS = (
    Column("dialect", "Dialect", "text"),
    Column("variant_before", "Dialect before"),
    Column("variant_after", "Dialect after"),
    Column("gain_points", "Gain"),
    Column("gain_", INTERVAL.heading, "interval"),
    Column("gap_before_points", "Gap before"),
    Column("gap_after_points", "Gap after"),
    Column("standard_change_points", "Change in standard"),
    Column("pairs", "Pairs", "count"),
)


@dataclass(frozen=True)
class FixOverview:
    """A measured fix, with the results before and after it."""

    measured: MeasuredFix
    benchmark: BenchmarkResults
    before: AnalysedResult
    after: AnalysedResult

    @property
    def description(self) -> str:
        """A sentence on what the fix consists of."""
        model = ", and a copy of the model that was trained on dialect"
        also = model if self.measured.normaliser_alone else ""
        return f"The fix is a normaliser, which rewrites dialect into the standard first{also}."

    @property
    def steps(self) -> list[Step]:
        """What to do next."""
        is_measured = self.measured.verdict is not FixVerdict.NOTHING_MEASURED
        first = [check_guesses()] if self.measured.record.unpaired and is_measured else []
        return first + self._steps_by_verdict()

    def _steps_by_verdict(self) -> list[Step]:
        if self.measured.verdict is FixVerdict.HELPS:
            return use_fix(self.measured)
        if self.measured.verdict is FixVerdict.NOTHING_MEASURED or self.before.tone != "bad":
            return (self.after if self.after.is_void else self.before).steps
        return [collect_more_pairs(self.measured.before.scored)]

    def title(self) -> Paragraph:
        """Return whether to use the fix, after the language if that is known."""
        language = self.benchmark.title
        named = [Span(f"{language}. ", role="strong")] * (language != self.benchmark.name)
        return Paragraph([*named, next(verdict_on(self.measured))], "title")

    def summary(self) -> Section:
        """Return the verdict and its reasons, for a terminal."""
        (verdict, *why), result = verdict_on(self.measured), self.after.result
        notes = paragraphs([method_of(self.measured), *result.notes], "note")
        blocks = Paragraph(" ".join(why)), *notes, *paragraphs(reply_notes(result))
        return Section(*blocks, title=f"{self.benchmark.title}: {verdict}")

    def card(self) -> Section:
        """Return the gain, how sure it is, and the next step."""
        (_, *why), (gain, tone) = verdict_on(self.measured), self._gain_in_words()
        size = Paragraph(gain, "headline"), Paragraph(" ".join(why)), *overview.warnings(self.after)
        sure = method_of(self.measured)
        if self.measured.verdict not in (FixVerdict.NOTHING_MEASURED, FixVerdict.CANNOT_TELL):
            sure = f"In brackets is the range to expect on more text of this kind. {sure}"
        fixed = Span("Better after the fix", examples_link(outcome="fixed"))
        spoiled = Span("worse after the fix", examples_link(outcome="spoiled"))
        examples = Paragraph([fixed, ", and ", spoiled], label="Examples")
        facts = Section(Paragraph(sure, label="How sure"), examples, overview.next_step(self.steps))
        return overview.card(self.benchmark, Section(Section(*size), facts, role=f"verdict {tone}"))

    def _gain_in_words(self) -> tuple[str, Tone]:
        change = self.measured.overall
        gain, cost = points(abs(change.gain.points)), points(-change.standard_change.points)
        match self.measured.verdict:
            case FixVerdict.HELPS:
                return f"{gain} points gained in dialect", "good"
            case FixVerdict.HURTS:
                return f"{gain} points lost in dialect", "bad"
            case FixVerdict.COSTS_MORE:
                return f"{gain} points gained in dialect, {cost} lost in the standard", "bad"
            case FixVerdict.NOTHING_MEASURED:
                return "No conclusion can be drawn", "open"
        return "No clear gain", "open"

    def who_gains(self) -> Section:
        """Return each dialect before and after the fix, in charts and a table."""
        ranked = sorted(self.measured.dialects.items(), key=lambda each: -each[1].gain.points)
        changes = {group_name(name): change for name, change in ranked}
        changes = changes if len(changes) == 1 else {ALL: self.measured.overall, **changes}
        rows = [{"dialect": name, **change_values(each)} for name, each in changes.items()]
        words = {"title": "Before and after the fix", "note": method_of(self.measured)}
        table = table_of(rows, _COLUMNS, name="fix-by_dialect", preview=0, bold=[0], **words)
        notes = overview.notes(self.after.result.notes)
        subject = subject_of(self.before.headline.scored, self.before.result.system)
        drawn = (replace(chart, subject=subject) for chart in self._charts(changes))
        charts = Section(*drawn, notes, role="columns")
        return Section(charts, table, title="Who gains", anchor="dialects", menu="Who")

    def _charts(self, changes: Mapping[str, Change]) -> Iterator[Chart]:
        fix, rows = self.measured, [_before_and_after(*each) for each in changes.items()]
        plot = Plot(capitalised(self.before.words.measure), rows[:MOST_CHART_ROWS])
        yield Chart([plot], _LEGEND, "fix-before_and_after", "Before and after, by dialect")
        yield self._gains(changes, "fix-gain", "The gain in each dialect")
        if alone := fix.normaliser_alone:
            parts = {"Normaliser": alone, "With distillation": fix.overall}
            yield self._gains(parts, "fix-parts", "The gain from each part of the fix")
        if curve := {f"{n:,} pairs": change for n, change in sorted(fix.curve.items())}:
            yield self._gains(curve, "fix-curve", "The gain, by how much it learned from")
        left = {name: self._left(change.after) for name, change in changes.items()}
        words = self.before.words
        title = f"The {words.gap} that is left"
        yield interval_chart({"": left}, words.axis, f"{self.benchmark.name}-gap", title)

    def _left(self, gap: Gap) -> Row:
        remark, colour = "cannot tell", "grey"
        if self.measured.verdict is FixVerdict.NOTHING_MEASURED:
            remark = ""
        elif verdict_of(gap) is Verdict.WORSE and self.before.words.has_verdicts:
            remark, colour = "still below the standard", "orange"
        elif (high := cautious_range(gap)[1]) is not None:
            remark = f"at most {points(max(high, 0))}{self.before.words.gap_unit}"
        return vars(gap) | {"remark": remark, "colour": colour, "hollow": colour == "grey"}

    def _gains(self, changes: Mapping[str, Change], name: str, title: str) -> Chart:
        links = {group_name(each): examples_link(dialect=each) for each in self.measured.dialects}
        rows = {key: self._gain(c) | {"link": links.get(key, "")} for key, c in changes.items()}
        measure = "Points gained in dialect, with the 95% interval"
        return interval_chart({"": rows}, measure, name, title)

    def _gain(self, change: Change) -> Row:
        sign = sign_of(change.gain.low, change.gain.high)
        clear = {Sign.POSITIVE: ("helps", "blue"), Sign.NEGATIVE: ("hurts", "orange")}
        remark, colour = clear.get(sign, ("no clear change", "grey"))
        if sign in clear and not is_clear(change.p if change.p_holm is None else change.p_holm):
            remark, colour = "may be chance", "grey"
        if self.measured.verdict is FixVerdict.NOTHING_MEASURED:
            remark, colour = "", "grey"
        return vars(change.gain) | {"remark": remark, "colour": colour, "hollow": colour == "grey"}


def _before_and_after(name: str, change: Change) -> PlotRow:
    before, after = change.before.variant_accuracy, change.after.variant_accuracy
    marks = [
        Mark("range", "grey", min(before, after), max(before, after)),
        Mark("diamond", "grey", change.before.standard_accuracy),
        Mark("circle", "orange", before, hollow=True),
        Mark("circle", "blue", after),
    ]
    return PlotRow(name, marks, f"{before:.1f} → {after:.1f}")
