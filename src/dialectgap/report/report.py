"""The report on one or several runs, or on an adaptation: findings, examples and analyses."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from dialectgap.analysis.adaptation import MeasuredFix, read_adaptation
from dialectgap.analysis.chapters.plan import Plan
from dialectgap.analysis.headline import SMALL_GAP, headline_of, survives_pooling
from dialectgap.analysis.scored import Scored
from dialectgap.errors import InputError
from dialectgap.progress import progress
from dialectgap.report import verdicts
from dialectgap.report.advice import Step, steps_for
from dialectgap.report.by_benchmark import JSON_FORMAT
from dialectgap.report.chapters import CHAPTER_TITLES, checked_plan, tables_of
from dialectgap.report.chart import Chart
from dialectgap.report.charts import chart_for
from dialectgap.report.examples import example_data, examples_link
from dialectgap.report.fix import AFTER, BEFORE, FixOverview
from dialectgap.report.headline import result_of
from dialectgap.report.naming import language_of
from dialectgap.report.overview import Lead, Panel, answers, by_urgency, distinct_steps
from dialectgap.report.page import Page
from dialectgap.report.reasons import breaking_words, reasons
from dialectgap.report.table import Table
from dialectgap.runs.run import Run, load_runs
from dialectgap.storage.files import StrPath, as_paths


@dataclass(frozen=True)
class Report:
    """A written report."""

    path: Path
    panels: Sequence[Panel]
    leads: Sequence[Lead]
    """The most urgent first."""
    fix: FixOverview | None
    steps: Mapping[Step, Sequence[Lead]]
    """What to do next, and on which benchmarks' account."""

    def to_dict(self) -> dict[str, Any]:
        """Return what `report --json` prints."""
        results = [
            asdict(panel.result)
            | {"run": str(panel.headline.scored.run.root)}
            | {"analyses": {name: _values(table) for name, table in panel.tables.items()}}
            for panel in self.panels
        ]
        return {"format": JSON_FORMAT, "report": str(self.path), "results": results}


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
    damaged, and IncompleteError if no benchmark is finished.
    """
    return build_report(as_paths(runs), out, by, detect).path


def build_report(
    runs: list[Path],
    out: StrPath | None,
    by: str | Sequence[str],
    detect: float,
    partly: bool = True,
) -> Report:
    """Do as `write_report` does, and return the analyses too. `partly` is `load_runs`'s."""
    if not runs:
        raise InputError("Name at least one run.")
    folders = list({run.resolve(): run for run in runs}.values())
    fixes = {folder: read_adaptation(folder) for folder in folders}
    loaded = _load(fixes, partly)
    page = Page(Path(out or (folders[0] / "report" if len(folders) == 1 else "report")))
    fix = fixes[folders[0]] if len(folders) == 1 else None
    systems = _system_names(loaded)
    if fix:
        systems = dict(zip(systems, (BEFORE, AFTER), strict=True))
    groups = _by_benchmark(loaded)
    chapters = checked_plan([scored for group in groups.values() for scored in group], by, detect)
    leads = _leads(page, groups, systems, chapters, detect)
    panels, leads = [panel for lead in leads for panel in lead.panels], by_urgency(leads)
    overview = FixOverview(fix, *panels) if fix else None
    steps = dict.fromkeys(overview.steps, leads) if overview else distinct_steps(leads)
    shown = ((p.headline.scored, p.system, p.tables["causes"].summary) for p in panels)
    charts: dict[str, Chart | None] = {f"{lead.name}-gap": lead.chart for lead in leads}
    charts |= overview.charts if overview else {}
    path = page.write(
        "report.html",
        systems=list(systems.values()),
        leads=leads,
        answers=answers(leads),
        fix=overview,
        fix_files=overview and page.add_table("fix-by_dialect", overview.table),
        figures={name: page.add_chart(name, each) for name, each in charts.items() if each},
        steps=steps,
        chapters={CHAPTER_TITLES[name]: analyses for name, analyses in chapters.items()},
        panels=panels,
        examples=example_data(shown) | {"is_fix": bool(fix)},
        tables_named=lambda name: [panel.tables[name] for panel in panels],
        small_gap=SMALL_GAP,
        survives_pooling=survives_pooling,
        verdicts=verdicts,
        reasons=reasons,
        breaking_words=breaking_words,
        examples_link=examples_link,
    )
    return Report(path, panels, leads, overview, steps)


def _load(folders: Mapping[Path, MeasuredFix | None], partly: bool) -> list[Run]:
    """Return the folders' runs. An adaptation has two: before and after its fix."""
    loaded = []
    for folder, fix in folders.items():
        loaded += (
            [fix.before.scored.run, fix.after.scored.run]
            if fix
            else load_runs(folder, partly=partly)
        )
    return list({run.folder.resolve(): run for run in loaded}.values())


def _leads(
    page: Page,
    groups: Mapping[str, Sequence[Scored]],
    systems: Mapping[Path, str],
    chapters: Plan,
    detect: float,
) -> list[Lead]:
    leads, several = [], len(systems) > 1
    with progress("Analysing", sum(map(len, groups.values())), "results") as advance:
        for benchmark, title in _titles(groups).items():
            panels = []
            for scored in groups[benchmark]:
                folder, system = scored.run.root, systems[scored.run.root]
                name = " · ".join([title] * (len(groups) > 1) + [system] * several)
                stem = f"{benchmark}-{folder.resolve().name}" if several else benchmark
                headline, tables = headline_of(scored), tables_of(scored, chapters)
                doubts = "".join(f"; doubt: {each.check}" for each in scored.benchmark.doubts)
                kept = _keep(page, stem, f"{benchmark}, {system}{doubts}", tables)
                steps = steps_for(headline, detect, is_explained=bool(tables["causes"].summary))
                result = result_of(headline)
                panels.append(Panel(headline, result, system, name, tables, *kept, steps))
                advance(1)
            leads.append(Lead(benchmark, title, panels))
    return leads


def _titles(groups: Mapping[str, Sequence[Scored]]) -> dict[str, str]:
    """Return each benchmark's language, with its name where that is not enough."""
    languages = {name: language_of(group[0].benchmark) for name, group in groups.items()}
    uses = Counter(languages.values())
    return {
        name: name if not language else language if uses[language] == 1 else f"{language} ({name})"
        for name, language in languages.items()
    }


def _by_benchmark(runs: Sequence[Run]) -> dict[str, list[Scored]]:
    """Group results on the same data. Another sample, or another way to score it, stands apart."""
    groups = defaultdict(list)
    for run in runs:
        for name, benchmark in run.benchmarks.items():
            scored = Scored(run, benchmark)
            marks = {"data": benchmark.fingerprint()[:8], **benchmark.task.scoring_rules}
            groups[name, ", ".join(map(" ".join, marks.items()))].append(scored)
    names = Counter(name for name, _ in groups)
    return {
        name if names[name] == 1 else f"{name} ({marks})": group
        for (name, marks), group in groups.items()
    }


def _system_names(runs: Sequence[Run]) -> dict[Path, str]:
    """Return each system's name, or its folder's where runs share one."""
    named: dict[Path, dict[str, None]] = defaultdict(dict)
    for run in runs:  # An LLM's name has its prompt's, which differs by task.
        named[run.root][run.manifest.system.name] = None
    names = {root: ", ".join(each) for root, each in named.items()}
    uses = Counter(names.values())
    return {root: name if uses[name] == 1 else str(root) for root, name in names.items()}


def _keep(
    page: Page, stem: str, about: str, tables: Mapping[str, Table]
) -> tuple[dict[str, dict[str, str]], dict[str, Chart]]:
    files, charts = {}, {}
    for name, table in tables.items():
        # A file may end up far from the page, so it says what it is about.
        signed = replace(table, note=f"{table.note} ({about})")
        files[name] = page.add_table(f"{stem[:50]}-{name}", signed)
        if chart := chart_for(table):
            charts[name], files[name]["pdf"] = chart, page.add_chart(f"{stem[:50]}-{name}", chart)
    return files, charts


def _values(table: Table) -> dict[str, Any]:
    return {"title": table.title, "finding": table.finding, "rows": table.rows}
