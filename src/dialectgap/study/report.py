"""Write a study's report: one page with the leaderboard, and its tables as files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from markupsafe import Markup

from dialectgap.analysis.leaderboard.entries import entry_of
from dialectgap.report.leaderboard.leaderboard import Leaderboard, boards_of
from dialectgap.report.leaderboard.page import LeaderboardPage
from dialectgap.report.leaderboard.runs import read_runs
from dialectgap.report.render.page import Page
from dialectgap.study.grid import Measure, gather
from dialectgap.study.jobs import JobRecord, Reporting
from dialectgap.study.tables import study_tables


def write_study_report(work: Reporting, records: Mapping[str, JobRecord]) -> None:
    """Write the tables with the cells that the jobs have finished."""
    page, published = Page(work.out), work.published
    done = {name for name, record in records.items() if record.state == "done"}
    grid = gather(work, records)
    tables = study_tables(grid, work.languages)
    credit = " ".join([f"Published: {published.source or 'elsewhere'}.", *published.notes])
    files = {}
    for table in tables:
        # A table's file may end up far from the page, so it carries the notes on what it quotes.
        quotes = any(column.key.endswith("published") for column in table.columns)
        kept = replace(table, note=f"{table.note} {credit}") if quotes else table
        files[table.name] = page.add_table(table.name, kept)
    page.write(
        "study.html",
        title=work.title,
        leaderboard=_leaderboard(work, grid),
        tables=tables,
        files=files,
        published=published,
        warnings=[f"{job}: {each}" for job, record in records.items() for each in record.warnings],
        missing=[job for job in work.keys if job not in done],
    )


def _leaderboard(work: Reporting, grid: Sequence[Measure]) -> Markup:
    """Write the leaderboard's own page and files, and return its content."""
    found = read_runs(dict.fromkeys(work.runs))
    # The study knows which runs are seeds of one system, and what its user calls that system.
    found.entries[:0] = (
        replace(entry_of(run), stated_system=cell.title, seed=cell.seed)
        for each in grid
        for run, cell in zip(each.runs, each.cells, strict=True)
    )
    ranked = Leaderboard(found)
    return LeaderboardPage(work.out).write(boards_of(ranked), ranked.to_dict())
