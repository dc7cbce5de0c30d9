"""What the report on an adaptation leads with: whether the fix helps, and whom."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from dialectgap.analysis.adaptation import Change, FixVerdict, MeasuredFix
from dialectgap.analysis.gap import Row
from dialectgap.analysis.headline import Verdict
from dialectgap.analysis.scored import ALL, group_name
from dialectgap.report.adaptation import change_values, method_of, verdict_on
from dialectgap.report.advice import Step, argument, collecting, system_flags, with_command
from dialectgap.report.chart import Chart, Line, Mark, plot_of
from dialectgap.report.charts import MOST_ROWS, estimates
from dialectgap.report.examples import examples_link
from dialectgap.report.overview import Panel
from dialectgap.report.phrases import points
from dialectgap.report.table import Column, Table
from dialectgap.runs.adaptation import MODEL
from dialectgap.stats.intervals import Sign, is_clear, sign_of

BEFORE, AFTER = "Before the fix", "After the fix"

_GAIN = "Points gained in dialect, with the 95% interval"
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
    Column("gain_", "95% interval", "interval"),
    Column("gap_before_points", "Gap before"),
    Column("gap_after_points", "Gap after"),
    Column("standard_change_points", "Change in standard"),
    Column("pairs", "Pairs", "count"),
)


@dataclass(frozen=True)
class FixOverview:
    """A measured fix, with the results before and after it."""

    measured: MeasuredFix
    before: Panel
    after: Panel

    @property
    def sentences(self) -> list[str]:
        """Whether to use the fix, and then why."""
        return list(verdict_on(self.measured))

    @property
    def method(self) -> str:
        """What the fix learned from, and what it was measured on."""
        return method_of(self.measured)

    @property
    def has_ranges(self) -> bool:
        """Whether the sentences give the gain with an interval."""
        return self.measured.verdict not in (FixVerdict.NOTHING_MEASURED, FixVerdict.CANNOT_TELL)

    @property
    def tone(self) -> str:
        """Whether the result is `bad`, `good` or `open`."""
        tones = {FixVerdict.HELPS: "good", FixVerdict.HURTS: "bad", FixVerdict.COSTS_MORE: "bad"}
        return tones.get(self.measured.verdict, "open")

    @property
    def title(self) -> str:
        """The verdict in a few words, with its one figure."""
        if self.measured.verdict is FixVerdict.NOTHING_MEASURED:
            return "No conclusion can be drawn"
        if self.tone == "open":
            return "No clear gain"
        gain = self.measured.overall.gain.points
        if self.measured.verdict is FixVerdict.COSTS_MORE:
            cost = -self.measured.overall.standard_change.points
            return f"{points(gain)} points gained in dialect, {points(cost)} lost in the standard"
        return f"{points(abs(gain))} points {'gained' if gain > 0 else 'lost'} in dialect"

    @cached_property
    def _changes(self) -> dict[str, Change]:
        ranked = sorted(self.measured.dialects.items(), key=lambda each: -each[1].gain.points)
        each = {group_name(name): change for name, change in ranked}
        return each if len(each) == 1 else {ALL: self.measured.overall, **each}

    @cached_property
    def table(self) -> Table:
        """Before and after, by dialect."""
        rows = [{"dialect": name, **change_values(each)} for name, each in self._changes.items()]
        title, frame = "Before and after the fix", pd.DataFrame(rows)
        return Table(name="fix", title=title, note=self.method, frame=frame, columns=_COLUMNS)

    @cached_property
    def charts(self) -> dict[str, Chart]:
        """The charts, by the names of their files."""
        lines = [_before_and_after(name, each) for name, each in self._changes.items()]
        measure = f"{self.before.result.metric.capitalize()} (%)"
        links = {
            group_name(name): {"link": examples_link(dialect=name)}
            for name in self.measured.dialects
        }
        gains = {name: self._gain(c) | links.get(name, {}) for name, c in self._changes.items()}
        charts = {
            "fix-before_and_after": Chart([plot_of(measure, lines[:MOST_ROWS])], _LEGEND),
            "fix-gain": estimates({"": gains}, _GAIN),
        }
        if alone := self.measured.normaliser_alone:
            parts = {"Normaliser": alone, "With distillation": self.measured.overall}
            charts["fix-parts"] = self._gains(parts)
        if curve := self.measured.curve:
            charts["fix-curve"] = self._gains({f"{n:,} pairs": c for n, c in sorted(curve.items())})
        return charts

    def _gains(self, changes: Mapping[str, Change]) -> Chart:
        return estimates({"": {name: self._gain(each) for name, each in changes.items()}}, _GAIN)

    def _gain(self, change: Change) -> Row:
        sign = sign_of(change.gain.low, change.gain.high)
        clear = {Sign.POSITIVE: ("helps", "blue"), Sign.NEGATIVE: ("hurts", "orange")}
        remark, colour = clear.get(sign, ("no clear change", "grey"))
        if sign in clear and not is_clear(change.p if change.p_holm is None else change.p_holm):
            remark, colour = "may be chance", "grey"
        if self.measured.verdict is FixVerdict.NOTHING_MEASURED:
            remark, colour = "", "grey"
        return vars(change.gain) | {"remark": remark, "colour": colour, "hollow": colour == "grey"}

    @property
    def steps(self) -> list[Step]:
        """What to do next."""
        fix, folder = self.measured, argument(self.measured.folder)
        if fix.verdict is FixVerdict.HELPS:
            model, flags = "the model", system_flags(fix.before.scored)
            if fix.normaliser_alone:
                model, flags = "the distilled model", ["--model", argument(fix.folder / MODEL)]
            return [
                Step(
                    f"Put the normaliser in front of {model}",
                    "Pass every text through it, standard or not: that is what was measured.",
                    (f"import dialectgap; normalise = dialectgap.Normaliser.load({folder!r})",),
                    "This is Python. normalise(text) returns the rewritten text.",
                ),
                with_command(
                    "Confirm the gain on your own data",
                    "Sentences that the fix has learned from are left out.",
                    ["evaluate", "BENCHMARK", *flags, "--normalise", folder],
                ),
            ]
        if fix.verdict is FixVerdict.NOTHING_MEASURED or self.before.tone != "bad":
            void = self.after.result.verdict is Verdict.NOTHING_MEASURED
            return list((self.after if void else self.before).steps)
        reason = "Leave this fix out. One that learns from more pairs may do better."
        return [collecting(Step("Collect more pairs to learn from", reason), fix.before.scored)]


def _before_and_after(name: str, change: Change) -> Line:
    before, after = change.before.variant_accuracy, change.after.variant_accuracy
    marks = [
        Mark("range", "grey", min(before, after), max(before, after)),
        Mark("diamond", "grey", change.before.standard_accuracy),
        Mark("circle", "orange", before, hollow=True),
        Mark("circle", "blue", after),
    ]
    return Line(name, marks, f"{before:.1f} → {after:.1f}", is_total=name == ALL)
