"""The report on one or several runs, or on an adaptation: its page and its summary."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from dialectgap.analysis.adaptation import MeasuredFix, read_adaptation
from dialectgap.errors import InputError, counted
from dialectgap.report import headline, overview
from dialectgap.report.advice import Step
from dialectgap.report.analysed import (
    AnalysedResult,
    BenchmarkResults,
    analyse,
    by_benchmark,
    system_names,
)
from dialectgap.report.appendix import appendix
from dialectgap.report.by_benchmark import JSON_FORMAT
from dialectgap.report.document import Paragraph, Section, paragraphs
from dialectgap.report.examples import examples_section
from dialectgap.report.findings.finding import checked_plan
from dialectgap.report.fix import FixOverview
from dialectgap.report.phrases import listed
from dialectgap.report.render.page import Page
from dialectgap.report.words import shared_words
from dialectgap.runs.run import REPORT, Run, load_runs
from dialectgap.storage.files import StrPath, as_paths

_MOST_IN_DETAIL = 2


@dataclass(frozen=True)
class Report:
    """A report's results."""

    results: Sequence[AnalysedResult]
    benchmarks: Sequence[BenchmarkResults]
    """Those with a clear loss come first, from the largest."""
    fix: FixOverview | None

    def to_dict(self, path: Path) -> dict[str, Any]:
        """Return what `report --json` prints, for the page at a path."""
        results = []
        for each in self.results:
            analyses = {
                name: {"title": found.title, "finding": found.text, "rows": found.table.rows}
                for name, found in each.findings.items()
            }
            run = str(each.headline.scored.run.root)
            results.append(asdict(each.result) | {"run": run, "analyses": analyses})
        return {"format": JSON_FORMAT, "report": str(path), "results": results}

    def steps(self) -> dict[Step, list[str]]:
        """Return what to do next, each step once, with the benchmarks that call for it."""
        if self.fix:
            return {step: [self.fix.benchmark.title] for step in self.fix.steps}
        alike: dict[Step, list[tuple[Step, str]]] = defaultdict(list)
        for benchmark in self.benchmarks:
            for step in benchmark.steps:
                alike[replace(step, commands=())].append((step, benchmark.title))
        steps = {}
        for bare, each in alike.items():
            commands = dict.fromkeys(command for step, _ in each for command in step.commands)
            steps[replace(bare, commands=tuple(commands))] = [title for _, title in each]
        return steps

    def summary(self) -> Iterator[Section]:
        """Yield one screen for a terminal: each benchmark's verdict, and the first step."""
        if self.fix:
            yield self.fix.summary()
        elif len(self.benchmarks) > _MOST_IN_DETAIL:
            yield Section(*paragraphs(map(_verdict, self.benchmarks)), *_left_out(self.results))
        else:
            yield from map(self._in_brief, self.benchmarks)
        step, titles = next(iter(self.steps().items()))
        whose = f" for {listed(titles)}" if len(titles) < len(self.benchmarks) else ""
        yield step.section(f"Next{whose}: {step.title}.")

    def _in_brief(self, benchmark: BenchmarkResults) -> Section:
        best = benchmark.best
        if benchmark.ranking:
            verdicts = (f"{r.system}: {headline.title(r.result)}." for r in benchmark.results)
            said = paragraphs([*overview.margins(benchmark)[:1], *verdicts])
        else:
            dialects = Paragraph("" if best.is_void else headline.by_dialect(best.result))
            said = [overview.scores(best), *overview.facts(best, links=False), dialects]
            said += paragraphs(overview.hard_sentences(best))
        # Notes are long, so they fit only beside a single result.
        notes = paragraphs(benchmark.notes if len(self.results) == 1 else (), "note")
        return Section(*said, *notes, *_left_out(benchmark.results), title=_verdict(benchmark))

    def document(self, appendix: Section) -> Section:
        """Return the whole page."""
        fix, benchmarks = self.fix, self.benchmarks
        systems = list(dict.fromkeys(each.system for each in self.results))
        model = fix.before.result.system if fix else ", ".join(systems)
        tasks = list({each.task for each in benchmarks})
        subject = "Each model" if systems[1:] and not fix else "The model"
        intro = "" if tasks[1:] else f"{subject} {tasks[0]}. "
        words = shared_words(each.words for each in self.results)
        who: Section | None
        if fix:
            title, cards, intro = fix.title(), [fix.card()], intro + fix.description
            who = fix.who_gains()
            why = overview.why_answers_break([fix.after], "What still goes wrong")
        else:
            title, who = overview.title(benchmarks), overview.who_is_affected(benchmarks)
            cards = [overview.results_card(each, with_task=len(tasks) > 1) for each in benchmarks]
            intro += (
                f"Each item came in the standard language and in {words.dialect}." if who else ""
            )
            results = [each for benchmark in benchmarks for each in benchmark.results]
            why = overview.why_answers_break(results)
        top = (
            Paragraph(f"{words.subject} report · {model}", "note"),
            title,
            Paragraph(intro, "note"),
        )
        return Section(
            Section(*top, Section(*cards, role="cards"), anchor="findings", menu="Result"),
            who,
            why,
            self._next_steps(),
            examples_section(self.results, is_fix=bool(fix)),
            appendix,
            title=f"{words.subject} in {', '.join(each.title for each in benchmarks)}: {model}",
        )

    def _next_steps(self) -> Section:
        steps = (
            step.section(step.title, ", ".join(titles) if self.benchmarks[1:] else "")
            for step, titles in self.steps().items()
        )
        listing = Section(*steps, role="steps", layout="list")
        return Section(listing, title="What to do next", anchor="next", menu="Next")


def write_report(
    runs: StrPath | Sequence[StrPath],
    out: StrPath | None = None,
    *,
    by: str | Sequence[str] = (),
    detect: float = 2,
) -> Path:
    """Write report.html, its tables and its figures into a folder, and return the page's path.

    `runs` may also be a folder that `adapt` wrote. The report's folder is `report` inside a single
    run, or else in the working directory. Raises InputError for a folder that is no run or is
    damaged, or if a file would be replaced that dialectgap did not write or that was edited since.
    Raises IncompleteError if no benchmark is finished.
    """
    return build_report(as_paths(runs), out, by, detect)[0]


def build_report(
    runs: list[Path],
    out: StrPath | None,
    by: str | Sequence[str],
    detect: float,
    partly: bool = True,
) -> tuple[Path, Report]:
    """Do as `write_report` does, and return the results too. `partly` is `load_runs`'s."""
    if not runs:
        raise InputError("Name at least one run.")
    folders = list({run.resolve(): run for run in runs}.values())
    fixes = {folder: read_adaptation(folder) for folder in folders}
    loaded = _load(fixes, partly)
    page = Page(Path(out or (folders[0] / REPORT if len(folders) == 1 else REPORT)))
    fix = fixes[folders[0]] if len(folders) == 1 else None
    groups, systems = by_benchmark(loaded), system_names(loaded)
    if fix:
        systems = dict(zip(systems, ("Before the fix", "After the fix"), strict=True))
        groups = {fix.before.measured.benchmark: [fix.before.scored, fix.after.scored]}
    plan = checked_plan([scored for group in groups.values() for scored in group], by, detect)
    benchmarks = analyse(groups, systems, plan, detect)
    results = [each for benchmark in benchmarks for each in benchmark.results]
    benchmarks.sort(key=lambda each: -each.clear_loss)
    report = Report(results, benchmarks, FixOverview(fix, benchmarks[0], *results) if fix else None)
    return page.write("report.html", document=report.document(appendix(results, plan))), report


def _load(folders: Mapping[Path, MeasuredFix | None], partly: bool) -> list[Run]:
    """Return the folders' runs. An adaptation has two: before and after its fix."""
    loaded = []
    for folder, fix in folders.items():
        if fix:
            loaded += [fix.before.scored.run, fix.after.scored.run]
        else:
            loaded += load_runs(folder, partly=partly)
    return list({run.folder.resolve(): run for run in loaded}.values())


def _verdict(benchmark: BenchmarkResults) -> str:
    name = benchmark.title + ("" if benchmark.name in benchmark.title else f" ({benchmark.name})")
    if benchmark.ranking:
        return f"{name}: {overview.answer(benchmark)}"
    return f"{name}: {headline.title(benchmark.best.result)}"


def _left_out(results: Sequence[AnalysedResult]) -> Iterator[Paragraph]:
    """Yield what the figures alone would hide: unclear replies, and items that were not scored."""
    for each in results:
        yield from (Paragraph(text, label=each.name) for text in headline.reply_notes(each.result))
        # A single result has this among its notes.
        if each.name and (learned := each.result.learned["standard"]):
            text = f"{counted(learned, 'item')} left out, as it has learned from them."
            yield Paragraph(text, label=each.name)
