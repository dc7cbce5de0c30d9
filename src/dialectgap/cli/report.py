"""`dialectgap report`."""

import gc
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dialectgap.cli import options
from dialectgap.cli.console import out as terminal
from dialectgap.cli.console import tell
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
    # Drawing makes many small objects, and collecting them at the usual rate costs a second.
    gc.set_threshold(50_000)
    from dialectgap.analysis.gate import Gate
    from dialectgap.report.listing import table_view
    from dialectgap.report.report import build_report
    from dialectgap.report.terminal import WIDTH, result_view

    gate = Gate(max_gap=max_gap, min_accuracy=min_accuracy)
    written = build_report(runs, out, by=by or (), detect=detect)
    for panel in written.panels:
        for warning in panel.result.warnings:
            tell("warning", f"{panel.name or panel.result.benchmark}: {warning}")
    for panel in [] if quiet or as_json else written.panels:
        for view in (result_view(panel.result), *map(table_view, panel.tables.values())):
            terminal.print(view, "", sep="\n", width=min(terminal.width, WIDTH))
    if not as_json:
        print(written.path if quiet else f"The report is {written.path}")
    enforce(gate, (p.result for p in written.panels), written.to_dict() if as_json else None)
