"""`dialectgap data list | fetch | check | export`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from dialectgap.cli import options
from dialectgap.cli.console import out, print_json
from dialectgap.cli.console import out as terminal
from dialectgap.cli.flags import with_flags
from dialectgap.errors import InputError, counted, printable

if TYPE_CHECKING:
    from rich.table import Table

    from dialectgap.data.checks import Problem
    from dialectgap.data.summary import Summary

app = typer.Typer(no_args_is_help=True, help="List, fetch, check and export benchmarks.")

_WARNINGS_OF_A_KIND = 10


@app.command("list")
def list_(as_json: options.Json = False) -> None:
    """Show the built-in benchmarks, and which of them are on this machine."""
    from dialectgap.cli.catalogue import as_listed, print_catalogue

    if as_json:
        print_json({"format": 1, **as_listed()})
    else:
        print_catalogue()


@app.command()
def fetch(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME]...", help="Built-in benchmarks. [default: all]")
    ] = None,
    copy_from: Annotated[
        Path | None,
        Option(
            "--from",
            metavar="DIR",
            help="Copy from a clone of their source, or a folder of clones.",
        ),
    ] = None,
) -> None:
    """Put built-in benchmarks in the cache, so that later commands need no network."""
    from dialectgap.cli.catalogue import fetch_benchmarks

    fetch_benchmarks(names or (), copy_from)


@app.command()
@with_flags
def check(
    *,
    benchmarks: Annotated[
        list[str] | None, Argument(metavar="[BENCHMARK]...", help=options.BENCHMARK_HELP)
    ] = None,
    tables: options.Tables,
    as_json: options.Json = False,
) -> None:
    """Count what a benchmark holds, and list its errors and warnings."""
    from dialectgap.cli.benchmarks import read_arguments
    from dialectgap.data.summary import summarise
    from dialectgap.report.render.terminal import plain

    readings = read_arguments(benchmarks, tables, labelled=None)
    reports = [(summarise(r.benchmark), r.benchmark, r.findings()) for r in readings]
    if as_json:
        listed = [
            asdict(summary)
            | {"notes": benchmark.notes, "doubts": list(map(asdict, benchmark.doubts))}
            | {"findings": list(map(asdict, findings))}
            for summary, benchmark, findings in reports
        ]
        print_json({"format": 1, "benchmarks": listed})
    else:
        for summary, benchmark, findings in reports:
            size = f"{counted(summary.items, 'item')} from {counted(summary.sources, 'source')}"
            title = f"{summary.benchmark}: {size} ({', '.join(summary.fields)})"
            title += f', open answers with match = "{summary.match}"' if summary.match else ""
            terminal.print(plain(title, "bold"), *map(plain, benchmark.notes), "", sep="\n")
            for table in _tables(summary):
                terminal.print(table, "", sep="\n")
            print_findings(findings)
            for doubt in benchmark.doubts:
                terminal.print(plain(f"Doubt: {doubt.message}", "bold"), soft_wrap=True)
            terminal.print()
    stop_at_errors([finding for *_, findings in reports for finding in findings], "evaluate")


def _tables(summary: "Summary") -> "Iterator[Table]":
    from dialectgap.report.render.terminal import new_table, plain

    def shares(title: str, counts: dict[str, dict[str, int]], *columns: str) -> "Table":
        totals = {column: sum(row[column] for row in counts.values()) for column in columns}
        table = new_table(title, *(text for c in columns for text in (f" {c.capitalize()}", "%")))
        for name, row in counts.items():
            cells = ((f"{row[c]:,}", f" {100 * row[c] / (totals[c] or 1):.1f}") for c in columns)
            table.add_row(plain(name or "(none)"), *(text for both in cells for text in both))
        return table

    sides = ("standard", "variant") if summary.variants else ("standard",)
    if summary.labels:
        yield shares("Gold answer", summary.labels, *sides)
    if summary.unpaired_dialects:
        rows = {name: {"items": n} for name, n in summary.unpaired_dialects.items()}
        yield shares("Dialect", rows, "items")
    if summary.variants:
        headings = " Pairs", "%", " Rewrites", " Sources", " Informants", " Mean edit distance"
        table = new_table("Dialect", *headings)
        for name, size in [("All", summary.variants), *summary.dialects.items()]:
            table.add_row(
                plain(name),
                f"{size.pairs:,}",
                f" {100 * size.pairs / summary.variants.pairs:.1f}",
                f"{size.rewrites:,}",
                f"{size.sources:,}",
                str(size.informants or ""),
                f"{size.distance:.1f}",
            )
        yield table
    if summary.change_types:
        yield shares("Change type", summary.change_types, "rewrites", "pairs")


@app.command()
@with_flags
def export(
    *,
    out: Annotated[
        Path, Option(metavar="FILE", help="The .tsv, .csv, .jsonl, .parquet or .xlsx to write.")
    ],
    benchmark: Annotated[
        str | None, Argument(metavar="[BENCHMARK]", help=options.BENCHMARK_HELP)
    ] = None,
    items: Annotated[
        bool, Option("--items", help="Write the distinct items to predict, in place of the pairs.")
    ] = False,
    tables: options.Tables,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the file. An edited one is set aside, not lost.")
    ] = False,
) -> None:
    """Write a benchmark as one paired table, or as the items for a model that runs elsewhere."""
    from dialectgap.cli.benchmarks import read_arguments
    from dialectgap.data.export import item_rows, pair_rows
    from dialectgap.storage.folder import OutputFolder
    from dialectgap.storage.writing import table_bytes

    if benchmark and ("standard" in tables or "variants" in tables):
        raise InputError(f"Export either {benchmark} or the tables, one benchmark at a time.")
    if out.is_dir():
        raise InputError(f"--out {out} is a folder. Name a file, such as {out / 'pairs.tsv'}.")
    if out.exists() and not overwrite:
        raise InputError(f"{out} exists. Choose another --out, or pass --overwrite.")
    names = [benchmark] if benchmark else None
    [reading] = read_arguments(names, tables, labelled=None if items else True)
    rows = (item_rows if items else pair_rows)(reading.checked())
    content = table_bytes(out, rows)
    folder = OutputFolder(out.parent)
    if not folder.may_replace(out.name):
        folder.set_aside([out.name])
    folder.write({out.name: content})
    size = counted(len(rows), "item" if items else "row")
    print(f"{out}: {size} of {printable(reading.benchmark.name)}.")
    if items:
        print("Fill in the prediction column, then pass the file to `evaluate --predictions`.")


def print_findings(findings: "list[Problem]") -> None:
    """Print every error and the first warnings of each kind, one on a line."""
    from dialectgap.report.render.terminal import plain

    for (level, check), total in Counter((f.level, f.check) for f in findings).items():
        style = "bold red" if level == "error" else "yellow"
        out.print(plain(f"{check}: {counted(total, level)}", style))
        messages = [f.message for f in findings if (f.level, f.check) == (level, check)]
        shown = messages if level == "error" else messages[:_WARNINGS_OF_A_KIND]
        for message in shown:
            out.print(plain(f"  {message}"), soft_wrap=True)
        if len(shown) < total:
            out.print(f"  … and {total - len(shown):,} more, which --json lists.")
    if not findings:
        out.print("No errors or warnings.")


def stop_at_errors(findings: "list[Problem]", command: str) -> None:
    """Raise InputError if any finding is an error, which would stop `command`."""
    if errors := sum(finding.level == "error" for finding in findings):
        raise InputError(f"{counted(errors, 'error')} to correct before `{command}` can run.")
