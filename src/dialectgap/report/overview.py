"""What the page and the terminal lead with: is it worse, for whom, why, and what to do."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dialectgap.analysis.compare import Ranking, ranking_of
from dialectgap.analysis.gap import Gap, Row
from dialectgap.analysis.headline import Headline, Verdict, dialects_with, verdict_of
from dialectgap.analysis.scored import ALL, group_name
from dialectgap.report import contest, verdicts
from dialectgap.report.advice import Step, argument, with_command
from dialectgap.report.chart import Chart
from dialectgap.report.charts import MOST_ROWS, estimates
from dialectgap.report.examples import examples_link
from dialectgap.report.headline import Result
from dialectgap.report.phrases import listed
from dialectgap.report.table import Table

_CLEAR = {Verdict.WORSE: "orange", Verdict.BETTER: "blue"}
_MOST_ANSWERS = 4


@dataclass(frozen=True, eq=False)
class Panel:
    """One run on one benchmark."""

    headline: Headline
    result: Result
    system: str
    """The system's name, made unique among the runs."""
    name: str
    """What tells this panel from the others; empty if there are none."""
    tables: Mapping[str, Table]
    files: Mapping[str, Mapping[str, str]]
    charts: Mapping[str, Chart]
    steps: Sequence[Step]

    @property
    def tone(self) -> str:
        """Whether the result is `bad`, `good` or `open`."""
        verdict = self.result.verdict
        if verdict is Verdict.WORSE or verdicts.hidden_losers(self.result, verdict):
            return "bad"
        return "good" if verdict in (Verdict.BETTER, Verdict.ANY_GAP_IS_SMALL) else "open"

    @property
    def measure(self) -> str:
        """What follows a percentage, as in "70% right"."""
        return "right" if self.result.metric == "accuracy" else self.result.metric

    @property
    def hard_hit(self) -> str | None:
        """The dialect with the largest clear loss, if it clearly loses more than another one."""
        larger = {name for name, _ in self.tables["contrasts"].summary or ()}
        worst = dialects_with(Verdict.WORSE, self.result.dialects)[:1]
        return next((name for name in worst if {name, group_name(name)} & larger), None)

    def link(self, **filters: str) -> str:
        """Return the address of this panel's examples."""
        return examples_link(set=self.result.benchmark, system=self.system, **filters)

    @property
    def cause_links(self) -> list[str]:
        """For each edit that broke an answer, the address of those pairs."""
        edits = self.tables["causes"].rows
        return [self.link(standard=row["standard"], variant=row["variant"]) for row in edits]


@dataclass(frozen=True, eq=False)
class Lead:
    """The results on one benchmark."""

    name: str
    """The benchmark's name, made unique among the runs."""
    title: str
    """Its language, where that is known and tells it from the others."""
    panels: Sequence[Panel]

    @cached_property
    def contest(self) -> Ranking | None:
        """How the systems compare, if there are several."""
        return ranking_of([panel.headline for panel in self.panels])

    @property
    def best(self) -> Panel:
        """The result of the system that does best in dialect, or else one that is in doubt."""
        if self.contest:
            return self._panel(self.contest.best)
        return max(self.panels, key=lambda panel: any(d.voids_gap for d in panel.result.doubts))

    @property
    def answer(self) -> str:
        """The verdict in a few words."""
        if self.contest:
            return contest.winner(self.contest, lambda each: self._panel(each).system)
        return verdicts.answer(self.best.result, self.best.result.verdict)

    @property
    def margins(self) -> list[str]:
        """How far the best system is ahead of each other one, and how sure that is."""
        if not self.contest:
            return []
        return contest.margins(self.contest, lambda each: self._panel(each).system)

    @property
    def steps(self) -> list[Step]:
        """What to do: choose the system that is clearly best, if any, and go on from its result."""
        void = self.best.result.verdict is Verdict.NOTHING_MEASURED
        if void or not (self.contest and self.contest.is_decided):
            return list(self.best.steps)
        runs = self.contest.margins[0].other, self.contest.best
        command = ["compare", *(argument(each.scored.run.root) for each in runs)]
        reason = "It is clearly ahead. This gives the difference for each dialect."
        return [with_command(f"Prefer {self.best.system}", reason, command), *self.best.steps]

    @property
    def asked(self) -> str:
        """What the model was asked to do."""
        return self.best.headline.scored.benchmark.task.description()

    @property
    def notes(self) -> list[str]:
        """The notes that are true of every system."""
        first, *others = (panel.result.notes for panel in self.panels)
        return [note for note in first if all(note in notes for notes in others)]

    @property
    def hidden(self) -> int:
        """How many dialects the chart has no room for."""
        return max(0, len(self.best.result.dialects) + 1 - MOST_ROWS)

    @cached_property
    def chart(self) -> Chart | None:
        """Each dialect's gap, the largest first."""
        several = len(self.panels) > 1
        series = {p.system * several: _gaps(p, p.result.gap) for p in self.panels if p.result.gap}
        return (
            estimates(series, "Points lost in dialect, with the 95% interval") if series else None
        )

    def _panel(self, headline: Headline) -> Panel:
        return next(panel for panel in self.panels if panel.headline is headline)


def by_urgency(leads: Sequence[Lead]) -> list[Lead]:
    """Return the benchmarks with a clear loss, from the largest, and then the others."""

    def loss(panel: Panel) -> float:
        _, gap = verdicts.leading_gap(panel.result, panel.result.verdict)
        return gap.points if gap and panel.tone == "bad" else 0

    return sorted(leads, key=lambda lead: -loss(lead.best))


def answers(leads: Sequence[Lead]) -> list[tuple[str, str]]:
    """Return a few verdicts, each with the benchmarks that share it."""
    titles = defaultdict(list)
    for lead in leads:
        titles[lead.answer].append(lead.title)
    return [(listed(names), answer) for answer, names in titles.items()][:_MOST_ANSWERS]


def distinct_steps(leads: Sequence[Lead]) -> dict[Step, list[Lead]]:
    """Return the steps for the best systems, each once, with the benchmarks that call for it."""
    alike: dict[Step, list[tuple[Step, Lead]]] = defaultdict(list)
    for lead in leads:
        for step in lead.steps:
            alike[replace(step, commands=())].append((step, lead))
    steps = {}
    for bare, each in alike.items():
        commands = dict.fromkeys(command for step, _ in each for command in step.commands)
        steps[replace(bare, commands=tuple(commands))] = [lead for _, lead in each]
    return steps


def _gaps(panel: Panel, overall: Gap) -> dict[str, Row]:
    def row(gap: Gap, **filters: str) -> Row:
        void = panel.result.verdict is Verdict.NOTHING_MEASURED
        verdict = panel.result.verdict if void else verdict_of(gap)
        look = {"colour": _CLEAR.get(verdict, "grey"), "hollow": verdict not in _CLEAR}
        return (
            vars(gap) | look | {"remark": verdicts.LABELS[verdict], "link": panel.link(**filters)}
        )

    largest = sorted(panel.result.dialects.items(), key=lambda each: -each[1].points)
    each = {group_name(name): row(gap, dialect=name) for name, gap in largest}
    return each if len(each) == 1 else {ALL: row(overall), **each}
