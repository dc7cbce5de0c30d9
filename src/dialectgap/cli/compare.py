"""`dialectgap compare`."""

from typing import Annotated

import typer

from dialectgap.cli import options
from dialectgap.cli.console import print_json, show
from dialectgap.errors import InputError

_VERSUS = "vs"


def compare(
    runs: Annotated[
        list[str],
        typer.Argument(
            metavar="RUN_A RUN_B",
            help="Two runs, or each system's seeds with `vs` between: a-1 a-2 vs b-1 b-2.",
        ),
    ],
    as_json: options.Json = False,
) -> None:
    """Tell whether system B is more accurate than A, and whether its gap is smaller."""
    if runs.count(_VERSUS) == 1:
        a, b = runs[: runs.index(_VERSUS)], runs[runs.index(_VERSUS) + 1 :]
    elif len(runs) == 2:
        a, b = runs[:1], runs[1:]
    else:
        raise InputError(
            "Name two runs, or each system's seeds with one `vs` between them: "
            "dialectgap compare a-1 a-2 vs b-1 b-2"
        )

    from dialectgap.report.comparison import compare as run
    from dialectgap.report.comparison import comparison_view

    comparisons = run(a, b)
    if as_json:
        print_json(comparisons.to_dict())
    else:
        show(map(comparison_view, comparisons))
