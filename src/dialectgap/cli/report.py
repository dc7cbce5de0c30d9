"""`dialectgap report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dialectgap.cli import options
from dialectgap.cli.console import out as console
from dialectgap.cli.console import show, tell
from dialectgap.cli.gate import GateDialects, MaxGap, MinAccuracy, enforce
from dialectgap.errors import InputError


def report(
    runs: Annotated[
        list[Path], Argument(metavar="RUN...", help="Folders that evaluate, import or adapt wrote.")
    ],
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
    gate_dialects: GateDialects = False,
    full: Annotated[bool, Option("--full", help="Print every analysis, not a summary.")] = False,
    quiet: Annotated[bool, Option("--quiet", help="Print only the page's path.")] = False,
    as_json: options.Json = False,
) -> None:
    """Say if a model is worse in dialect, for whom, why and what to do, and write report.html."""
    from dialectgap.report.appendix import finding_section
    from dialectgap.report.gate import Gate
    from dialectgap.report.report import build_report
    from dialectgap.report.results import result_view

    if full and (quiet or as_json):
        raise InputError("--full does not apply: --quiet and --json print no tables.")
    gate = Gate(max_gap=max_gap, min_accuracy=min_accuracy, dialects=gate_dialects)
    # A gate must not pass because a benchmark was left out.
    path, written = build_report(runs, out, by or (), detect, partly=gate == Gate())
    for each in written.results:
        for warning in each.result.warnings:
            tell("warning", f"{each.name or each.result.benchmark}: {warning}")
    for each in written.results if full else []:
        findings = (finding_section(each, name, f.title) for name, f in each.findings.items())
        show([result_view(each.result), *findings])
    for section in () if quiet or as_json else written.summary():
        # Not cropped, since a long command stays on one line.
        console.print(section, "", sep="\n", width=min(console.width, 80), crop=False)
    if not as_json:
        print(path if quiet else f"The report is {path}")
    gated = [written.fix.after] if written.fix else written.results
    enforce(gate, (each.headline for each in gated), written.to_dict(path) if as_json else None)
