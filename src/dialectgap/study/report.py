"""Write a study's report: one page, and its tables as CSV, Markdown and LaTeX."""

from collections.abc import Mapping
from dataclasses import replace

from dialectgap.report.page import Page
from dialectgap.study.grid import gather
from dialectgap.study.jobs import JobRecord, Reporting
from dialectgap.study.tables import study_tables


def write_study_report(work: Reporting, records: Mapping[str, JobRecord]) -> None:
    """Write the tables with the cells that the jobs have finished."""
    page, published = Page(work.out), work.published
    done = {name for name, record in records.items() if record.state == "done"}
    tables = study_tables(gather(work, records), work.languages)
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
        tables=tables,
        files=files,
        published=published,
        warnings=[f"{job}: {each}" for job, record in records.items() for each in record.warnings],
        missing=[job for job in work.keys if job not in done],
    )
