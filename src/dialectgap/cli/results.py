"""The end of a command that has made a run: its results, its folder and the gate."""

from typing import TYPE_CHECKING

from dialectgap.cli.console import show, tell
from dialectgap.cli.gate import enforce

if TYPE_CHECKING:
    from dialectgap.report.gate import Gate
    from dialectgap.report.results import Results


def print_results(results: "Results", gate: "Gate", *, as_json: bool) -> None:
    """Print results as tables or as JSON, and then the gate's checks. Exit 3 if one fails."""
    from dialectgap.report.results import headlines_of, result_view

    if not as_json:
        show(map(result_view, results))
    tell("note", f"The run is in {results.folder}")
    enforce(gate, headlines_of(results), results.to_dict() if as_json else None)
