"""The report on one or several runs: findings, analyses and examples in one page."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from dialectgap.analysis.gap import Row
from dialectgap.analysis.headline import Headline, headline_of
from dialectgap.analysis.scored import ALL, Scored, group_name
from dialectgap.errors import InputError
from dialectgap.progress import progress
from dialectgap.report.by_benchmark import JSON_FORMAT
from dialectgap.report.chapters import checked_plan, tables_of
from dialectgap.report.charts import MOST_ROWS, chart_for, gap_chart
from dialectgap.report.examples import example_data
from dialectgap.report.headline import Result, result_of
from dialectgap.report.page import Chart, Page
from dialectgap.report.table import Table
from dialectgap.runs.run import Run, load_runs
from dialectgap.storage.files import StrPath, as_paths


@dataclass(frozen=True)
class Panel:
    """The part of the page for one run on one benchmark."""

    headline: Headline
    result: Result
    system: str
    """The system's name, made unique among the runs."""
    name: str
    """What tells this panel from the others; empty if there are none."""
    tables: Mapping[str, Table]
    files: Mapping[str, Mapping[str, str]]
    charts: Mapping[str, Chart]


@dataclass(frozen=True)
class Report:
    """A written report."""

    path: Path
    panels: Sequence[Panel]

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

    The folder is `report` inside a single run, or else in the working directory. Raises InputError
    for a folder that is no run or is damaged, and IncompleteError if no benchmark is finished.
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
    folders = {run.resolve(): run for run in runs}.values()
    loaded = [run for folder in folders for run in load_runs(folder, partly=partly)]
    page = Page(Path(out or (loaded[0].root / "report" if len(folders) == 1 else "report")))
    groups = _by_benchmark(loaded)
    everything = [scored for group in groups.values() for scored in group]
    chapters, systems = checked_plan(everything, by, detect), _system_names(loaded)
    leads, panels, several = [], [], len(folders) > 1
    with progress("Analysing", len(everything), "results") as advance:
        for benchmark, group in groups.items():
            for scored in group:
                folder, system = scored.run.root, systems[scored.run.root]
                name = " · ".join([benchmark] * (len(groups) > 1) + [system] * several)
                stem = f"{benchmark}-{folder.resolve().name}" if several else benchmark
                headline, tables = headline_of(scored), tables_of(scored, chapters)
                doubts = "".join(f"; doubt: {each.check}" for each in scored.benchmark.doubts)
                kept = _keep(page, stem, f"{benchmark}, {system}{doubts}", tables)
                panels.append(Panel(headline, result_of(headline), system, name, tables, *kept))
                advance(1)
            leads.append(_lead(page, benchmark, panels[-len(group) :]))
    examples = example_data({panel.headline.scored: panel.system for panel in panels})
    path = page.write(
        "report.html",
        systems=list(systems.values()),
        leads=leads,
        chapters=chapters,
        panels=panels,
        tables_by_name={name: [p.tables[name] for p in panels] for name in panels[0].tables},
        examples=examples,
    )
    return Report(path, panels)


def _by_benchmark(runs: Sequence[Run]) -> dict[str, list[Scored]]:
    """Group results on the same data. Another sample, or another way to score it, stands apart."""
    groups = defaultdict(list)
    for run in runs:
        for name, benchmark in run.benchmarks.items():
            scored = Scored(run, benchmark)
            marks = {"data": benchmark.fingerprint()[:8], **scored.matching}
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
        if draw := chart_for(table):
            charts[name] = page.add_chart(f"{stem[:50]}-{name}", draw)
            files[name]["pdf"] = charts[name].pdf
    return files, charts


def _lead(page: Page, benchmark: str, panels: Sequence[Panel]) -> dict[str, Any]:
    """Return a benchmark's part of the first screen."""
    series = {panel.system: _gaps(panel.result) for panel in panels if panel.result.gap}
    chart = page.add_chart(f"{benchmark}-gap", lambda: gap_chart(series)) if series else None
    hidden = max(0, len(panels[0].result.dialects) + 1 - MOST_ROWS)
    return {"benchmark": benchmark, "panels": panels, "chart": chart, "hidden": hidden}


def _gaps(result: Result) -> dict[str, Row]:
    largest = sorted(result.dialects.items(), key=lambda each: -each[1].points)
    each = {group_name(name): vars(gap) for name, gap in largest}
    return each if len(each) == 1 else {ALL: vars(result.gap), **each}


def _values(table: Table) -> dict[str, Any]:
    return {"title": table.title, "finding": table.finding, "rows": table.rows}
