"""`--max-gap` and `--min-accuracy`, which `evaluate` and `report` share."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dialectgap.cli.console import err, out, print_json, tell

if TYPE_CHECKING:
    from dialectgap.analysis.headline import Headline
    from dialectgap.report.gate import Gate

GATE_FAILED = 3

MaxGap = Annotated[
    float | None,
    typer.Option(metavar="POINTS", help="Exit 3 unless the gap's whole interval is below this."),
]
MinAccuracy = Annotated[
    float | None,
    typer.Option(metavar="PERCENT", help="Exit 3 if the accuracy on either side is below this."),
]


def enforce(gate: "Gate", found: Iterable["Headline"], document: Mapping[str, Any] | None) -> None:
    """Print a command's JSON document, if any, and the gate's checks. Exit 3 if one fails."""
    from dialectgap.report.terminal import plain

    decision = gate.judge(found)
    if document is not None:
        print_json({**document, "gate": asdict(decision) if decision.checks else None})
    if not decision.checks:
        return
    if gate.min_accuracy is None:
        tell(
            "warning", "A model that guesses has no gap. Add --min-accuracy so that it cannot pass."
        )
    console = out if document is None else err
    several = len({check.system for check in decision.checks}) > 1
    for check in decision.checks:
        word, style = ("PASS", "") if check.outcome == "passed" else ("FAIL", "bold red")
        name = f"{check.benchmark} · {check.system}" if several else check.benchmark
        console.print(plain(f"{word} {name}: {check.reason}", style), soft_wrap=True)
    if not decision.passed:
        raise typer.Exit(GATE_FAILED)
