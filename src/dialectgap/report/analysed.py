"""What a report is about: each run's results, analysed, named and grouped by benchmark."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import langcodes

from dialectgap.analysis.chapters.plan import Plan
from dialectgap.analysis.compare import Ranking, ranking_of
from dialectgap.analysis.diagnosis import Diagnosis
from dialectgap.analysis.headline import Headline, Verdict, headline_of
from dialectgap.analysis.scored import ScoredRun
from dialectgap.progress import progress
from dialectgap.report.advice import Step, step_to_choose, steps_for
from dialectgap.report.findings.finding import Finding, findings_of
from dialectgap.report.headline import Result, hidden_losers, leading_gap, result_of
from dialectgap.report.words import Words, words_of
from dialectgap.runs.run import Run
from dialectgap.tasks.benchmark import Benchmark

Tone = Literal["bad", "good", "open"]


@dataclass(frozen=True, eq=False)
class AnalysedResult:
    """One run on one benchmark, with the finding of every analysis."""

    headline: Headline
    findings: Mapping[str, Finding]
    system: str
    """The system's name, made unique among the runs."""
    name: str
    """What tells this result from the others in the report; empty if there are none."""
    file_prefix: str
    detect: float
    """The gap, in points, for which a next step says how many sources are needed."""

    @cached_property
    def result(self) -> Result:
        """The figures, with their conclusion, notes and warnings."""
        return result_of(self.headline)

    @property
    def words(self) -> Words:
        """What its kind of result is called."""
        return words_of(self.headline.scored)

    @property
    def diagnosis(self) -> Diagnosis | None:
        """What `explain` found, if it has been run."""
        found: Diagnosis | None = self.findings["causes"].summary
        return found

    @cached_property
    def steps(self) -> list[Step]:
        """What to do about this result."""
        return steps_for(self.headline, self.detect, is_explained=bool(self.diagnosis))

    @property
    def is_void(self) -> bool:
        """Whether a fault of the data or of the system leaves nothing to conclude."""
        return self.result.verdict is Verdict.NOTHING_MEASURED

    @property
    def tone(self) -> Tone:
        """Whether there is a clear loss, clearly none that matters, or neither."""
        verdict = self.result.verdict
        if verdict is Verdict.WORSE or hidden_losers(self.result):
            return "bad"
        return "good" if verdict in (Verdict.BETTER, Verdict.ANY_GAP_IS_SMALL) else "open"


@dataclass(frozen=True, eq=False)
class BenchmarkResults:
    """The results of all systems on one benchmark."""

    name: str
    """The benchmark's name, made unique among the runs."""
    title: str
    """Its language, where that is known and tells it from the others."""
    results: Sequence[AnalysedResult]

    @cached_property
    def ranking(self) -> Ranking | None:
        """How the systems compare, if there are several."""
        return ranking_of([each.headline for each in self.results])

    def result_with(self, headline: Headline) -> AnalysedResult:
        """Return the result that one of the ranking's headlines belongs to."""
        return next(each for each in self.results if each.headline is headline)

    @property
    def best(self) -> AnalysedResult:
        """The result of the system that does best in dialect, or else one that is in doubt."""
        if self.ranking:
            return self.result_with(self.ranking.best)
        return max(self.results, key=lambda each: any(d.voids_gap for d in each.result.doubts))

    @property
    def clear_loss(self) -> float:
        """The gap of the best system, if that is a clear loss, and else zero."""
        _, gap = leading_gap(self.best.result)
        return gap.points if gap and self.best.tone == "bad" else 0

    @property
    def steps(self) -> list[Step]:
        """What to do: choose between the systems, if there are several, and go on from the best."""
        best = self.best
        if best.is_void or not self.ranking:
            return best.steps
        other = self.result_with(self.ranking.margins[0].other)
        choose = step_to_choose(self.ranking, best.system, other.system, best.detect)
        # One system's own need for more sentences is another question.
        return [choose, *(step for step in best.steps if not (step.adds_data and choose.adds_data))]

    @property
    def task(self) -> str:
        """What the systems were asked, as the end of a sentence that starts with "The model"."""
        return self.best.headline.scored.benchmark.task.description()

    @property
    def notes(self) -> list[str]:
        """The notes that are true of every system."""
        first, *others = (each.result.notes for each in self.results)
        return [note for note in first if all(note in notes for notes in others)]


def by_benchmark(runs: Sequence[Run]) -> dict[str, list[ScoredRun]]:
    """Group results on the same data. Another sample, or another way to score it, stands apart."""
    groups = defaultdict(list)
    for run in runs:
        for name, benchmark in run.benchmarks.items():
            marks = {"data": benchmark.fingerprint()[:8], **benchmark.scoring_rules}
            groups[name, ", ".join(map(" ".join, marks.items()))].append(ScoredRun(run, benchmark))
    names = Counter(name for name, _ in groups)
    return {
        name if names[name] == 1 else f"{name} ({marks})": group
        for (name, marks), group in groups.items()
    }


def system_names(runs: Sequence[Run]) -> dict[Path, str]:
    """Return each system's name, or its folder's where runs share one."""
    named: dict[Path, dict[str, None]] = defaultdict(dict)
    for run in runs:  # An LLM's name has its prompt's, which differs by task.
        named[run.root][run.manifest.system.name] = None
    names = {root: ", ".join(each) for root, each in named.items()}
    uses = Counter(names.values())
    return {root: name if uses[name] == 1 else str(root) for root, name in names.items()}


def analyse(
    groups: Mapping[str, Sequence[ScoredRun]],
    systems: Mapping[Path, str],
    plan: Plan,
    detect: float,
) -> list[BenchmarkResults]:
    """Run the analyses on each benchmark's results. `systems` has each run folder's name."""
    analysed, several = [], len(systems) > 1
    with progress("Analysing", sum(map(len, groups.values())), "results") as advance:
        for benchmark, title in _titles(groups).items():
            results = []
            for scored in groups[benchmark]:
                folder, system = scored.run.root, systems[scored.run.root]
                name = " · ".join([title] * (len(groups) > 1) + [system] * several)
                prefix = f"{benchmark}-{folder.resolve().name}" if several else benchmark
                found = headline_of(scored), findings_of(scored, plan)
                results.append(AnalysedResult(*found, system, name, prefix[:50], detect))
                advance(1)
            analysed.append(BenchmarkResults(benchmark, title, results))
    return analysed


def language_of(benchmark: Benchmark) -> str | None:
    """Return the English name of a benchmark's language, or what its file says if it has none."""
    code = benchmark.language
    if not code or not langcodes.tag_is_valid(code):
        return code
    return langcodes.get(code).language_name()


def _titles(groups: Mapping[str, Sequence[ScoredRun]]) -> dict[str, str]:
    """Return each benchmark's language, with its name where that is not enough."""
    languages = {name: language_of(group[0].benchmark) for name, group in groups.items()}
    uses = Counter(languages.values())
    return {
        name: name if not language else language if uses[language] == 1 else f"{language} ({name})"
        for name, language in languages.items()
    }
