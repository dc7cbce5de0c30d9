"""`dialectgap report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dialectgap.cli import options
from dialectgap.cli.console import show, tell
from dialectgap.cli.gate import MaxGap, MinAccuracy, enforce


def report(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Folders that evaluate wrote.")],
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Break the results down by a column too. Repeatable."),
    ] = None,
    detect: Annotated[
        float, Option(metavar="POINTS", help="Say how many sources would detect this gap.")
    ] = 2,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where to write. [default: RUN/report; for several, report]"),
    ] = None,
    max_gap: MaxGap = None,
    min_accuracy: MinAccuracy = None,
    quiet: Annotated[bool, Option("--quiet", help="Print only the page's path.")] = False,
    as_json: options.Json = False,
) -> None:
    """Analyse where runs fail and why, and write report.html with its tables and figures."""
    from dialectgap.report.gate import Gate
    from dialectgap.report.report import build_report
    from dialectgap.report.terminal import result_view, table_view

    gate = Gate(max_gap=max_gap, min_accuracy=min_accuracy)
    # A gate must not pass because a benchmark was left out.
    written = build_report(runs, out, by or (), detect, partly=gate == Gate())
    for panel in written.panels:
        for warning in panel.result.warnings:
            tell("warning", f"{panel.name or panel.result.benchmark}: {warning}")
    for panel in [] if quiet or as_json else written.panels:
        show([result_view(panel.result), *map(table_view, panel.tables.values())])
    if not as_json:
        print(written.path if quiet else f"The report is {written.path}")
    enforce(gate, (p.headline for p in written.panels), written.to_dict() if as_json else None)
