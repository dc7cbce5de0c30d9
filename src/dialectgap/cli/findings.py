"""Show the errors and warnings of `data check` and `collect status`."""

from collections import Counter
from typing import TYPE_CHECKING

from dialectgap.cli.console import out
from dialectgap.errors import InputError, counted

if TYPE_CHECKING:
    from dialectgap.data.checks import Finding

_WARNINGS_OF_A_KIND = 10


def print_findings(findings: "list[Finding]") -> None:
    """Print every error and the first warnings of each kind, one on a line."""
    from dialectgap.report.terminal import plain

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


def stop_at_errors(findings: "list[Finding]", command: str) -> None:
    """Raise InputError if any finding is an error, which would stop `command`."""
    if errors := sum(finding.level == "error" for finding in findings):
        raise InputError(f"{counted(errors, 'error')} to correct before `{command}` can run.")
