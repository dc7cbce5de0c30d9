"""`dialectgap gate`, and the flags and the output that commands with a gate share."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dialectgap.cli import options
from dialectgap.cli.console import err, out, print_json, show, tell
from dialectgap.errors import InputError

if TYPE_CHECKING:
    from dialectgap.analysis.headline import Headline
    from dialectgap.report.gate import Gate
    from dialectgap.report.results import Results

GATE_FAILED = 3

MaxGap = Annotated[
    float | None,
    typer.Option(metavar="POINTS", help="Exit 3 unless the gap is shown to be below this."),
]
MinAccuracy = Annotated[
    float | None,
    typer.Option(metavar="PERCENT", help="Exit 3 if the accuracy on either side is below this."),
]
GateDialects = Annotated[
    bool,
    typer.Option("--gate-dialects", help="Also fail unless each dialect is shown to keep them."),
]


def gate(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Finished runs.")],
    max_gap: MaxGap = None,
    min_accuracy: MinAccuracy = None,
    gate_dialects: GateDialects = False,
    as_json: options.Json = False,
) -> None:
    """Exit 3 unless stored runs keep the limits. It needs no model, and writes no file."""
    from dialectgap.report.by_benchmark import JSON_FORMAT
    from dialectgap.report.gate import Gate
    from dialectgap.report.results import headlines_of, load

    if max_gap is None and min_accuracy is None:
        raise InputError("A gate needs a limit: --max-gap, --min-accuracy or both.")
    limits = Gate(max_gap=max_gap, min_accuracy=min_accuracy, dialects=gate_dialects)
    found = [headline for run in runs for headline in headlines_of(load(run))]
    enforce(limits, found, {"format": JSON_FORMAT} if as_json else None)


def enforce(gate: "Gate", found: Iterable["Headline"], document: Mapping[str, Any] | None) -> None:
    """Print a command's JSON document, if any, and the gate's checks. Exit 3 if one fails."""
    from dialectgap.report.render.terminal import plain

    decision = gate.judge(found)
    if document is not None:
        print_json({**document, "gate": asdict(decision) if decision.checks else None})
    if not decision.checks:
        return
    console = out if document is None else err
    for check, line in zip(decision.checks, decision.lines(), strict=True):
        console.print(plain(line, "" if check.outcome == "passed" else "bold red"), soft_wrap=True)
    if not decision.passed:
        raise typer.Exit(GATE_FAILED)


def print_results(results: "Results", gate: "Gate", *, as_json: bool) -> None:
    """Print results as tables or as JSON, and then the gate's checks. Exit 3 if one fails."""
    from dialectgap.report.results import headlines_of, result_view

    if not as_json:
        show(map(result_view, results))
    tell("note", f"The run is in {results.folder}")
    enforce(gate, headlines_of(results), results.to_dict() if as_json else None)
